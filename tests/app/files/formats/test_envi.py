import numpy as np
import pytest
from numpy.testing import assert_array_equal

from patchcore.errors import InputError
from patchscope.files import read_image, read_upload

AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
TYPES = {"u1": 1, "i2": 2, "f4": 4, "f8": 5, "u2": 12}
CUBE = np.arange(10 * 14 * 3, dtype=np.int16).reshape(10, 14, 3)
HEADER = "ENVI\nsamples = 14\nlines = 10\nbands = 3\ndata type = 2\ninterleave = bip\n"
DATA = CUBE.astype("<i2").tobytes()


def upload(header=HEADER, data=DATA):
    return read_upload({"scene.img": data, "scene.hdr": header.encode("latin-1")})


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("interleave", AXES)
def test_layouts(noise, interleave, order, dtype):
    cube = noise(10, 14, 3, dtype=dtype)
    header = HEADER.replace("bip", interleave).replace("type = 2", f"type = {TYPES[dtype]}")
    header += f"byte order = {'<>'.index(order)}\nheader offset = 7\n"
    picture = upload(header, bytes(7) + cube.transpose(AXES[interleave]).astype(order + dtype).tobytes())
    assert_array_equal(picture.pixels, cube, strict=True)
    assert not picture.colour


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "header",
    [
        HEADER,
        HEADER.upper(),
        HEADER.replace("bip", "Bip"),
        HEADER.replace("\n", "\r\n"),
        HEADER.replace("\n", "\r"),
        HEADER + "description = {Made by {us},\nbands = 9\n} in May\n; lines = 2\n",
        "\xef\xbb\xbf" + HEADER,
        HEADER + "wavelength units = µm\ndescription = {\nbands = 9\n}\n",
        HEADER + "header offset =\nreflectance scale factor =\ndata ignore value =\n",
        HEADER + "wavelength = {400, 500, 600,\n}\nfwhm = {}\n",
    ],
)
def test_headers_as_cameras_write_them(header, caplog):
    assert_array_equal(upload(header, DATA + bytes(100)).pixels, CUBE, strict=True)
    assert not caplog.records


def test_no_data_is_missing_and_the_scale_factor_is_left_out():
    picture = upload(HEADER + "data ignore value = 5.0e+00\nreflectance scale factor = 10000\n")
    assert_array_equal(picture.pixels, CUBE)
    assert_array_equal(picture.observed, CUBE != 5)


@pytest.mark.parametrize(
    "names",
    [("a.hdr", "a"), ("a.hdr", "a.img"), ("a.bil.hdr", "a.bil"), ("A.HDR", "A.RAW"), ("a.v1.hdr", "a.v1")],
)
def test_either_file_names_the_cube(tmp_path, names):
    data = b"BM" + DATA[2:]  # raw values that happen to spell BMP's signature
    files = dict(zip(names, (HEADER.encode(), DATA if names[1] == "a.v1" else data), strict=True))
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for picture in (*(read_image(tmp_path / name) for name in names), read_upload(files)):
        assert_array_equal(picture.pixels[1:], CUBE[1:])


def test_a_preview_beside_a_header_is_itself(tmp_path):
    (tmp_path / "scene.hdr").write_text(HEADER)
    (tmp_path / "scene.pgm").write_bytes(b"P2 2 1 255\n3 4")
    assert read_image(tmp_path / "scene.pgm").pixels.tolist() == [[3, 4]]
    with pytest.raises(InputError, match=r"no data file such as scene\.img"):
        read_image(tmp_path / "scene.hdr")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (HEADER.replace("lines = 10", "lines = 11"), "truncated: it has 840 bytes"),
        (HEADER.replace("lines = 10\n", ""), '"lines"'),
        (HEADER.replace("lines = 10", "lines = -1"), "no pixels"),
        (HEADER.replace("lines = 10", "lines = ten"), '"lines" is not a whole number'),
        (HEADER.replace("type = 2", "type = 1"), "declares only 420"),
        (HEADER + "data ignore value = none\n", "not one number"),
        (HEADER.replace("bip", "tiled"), "interleave"),
        (HEADER.replace("type = 2", "type = 6"), "complex"),
        (HEADER + "file compression = 1\n", "compressed"),
    ],
)
def test_bad_headers(header, message):
    with pytest.raises(InputError, match=message):
        upload(header)


def test_half_a_pair_is_not_completed_from_the_disk(tmp_path):
    files = {tmp_path / "scene.hdr": HEADER.encode(), tmp_path / "scene.img": DATA}
    for path, data in files.items():
        path.write_bytes(data)
    for path, data in files.items():
        with pytest.raises(InputError, match=r"ENVI.*together"):
            read_upload({str(path): data})


def test_a_header_does_not_take_another_scenes_data():
    with pytest.raises(InputError, match="same name"):
        read_upload({"scene.hdr": HEADER.encode(), "other.img": DATA})


def test_another_formats_header_is_not_taken_for_envi(tmp_path):
    (tmp_path / "scene.hdr").write_text("NROWS 10\nNCOLS 14\n")
    (tmp_path / "scene.bil").write_bytes(DATA)
    with pytest.raises(InputError, match="unknown"):
        read_image(tmp_path / "scene.bil")

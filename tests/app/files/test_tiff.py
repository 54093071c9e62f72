import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from patchcore.errors import InputError
from patchscope.files import AmbiguousFile, read_image, read_upload


def choices_of(path):
    with pytest.raises(AmbiguousFile) as asked:
        read_image(path)
    return asked.value.choices


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"compression": "lzw", "tile": (16, 16)}, {"bigtiff": True}])
def test_types_and_storage(path, noise, dtype, options):
    pixels = noise(20, 30, dtype=dtype)
    tifffile.imwrite(path, pixels, **options)
    assert_array_equal(read_image(path).pixels, pixels, strict=True)


@pytest.mark.parametrize("bands", [2, 3, 4, 12])
@pytest.mark.parametrize("way", ["shaped", "plain", "appended", "imagej", "ome", "planar", "contiguous"])
def test_gray_pages_are_bands_not_colour_or_alpha(path, noise, way, bands):
    pages = noise(bands, 10, 14, dtype=np.uint16)
    pages[-1, :3] = 0
    cube = np.moveaxis(pages, 0, 2)
    options = {
        "plain": {"metadata": None},
        "imagej": {"imagej": True},
        "ome": {"ome": True},
        "planar": {"planarconfig": "separate"},
        "contiguous": {"planarconfig": "contig"},
        "appended": {"append": True},
    }.get(way, {})
    for part in {"appended": pages, "contiguous": [cube]}.get(way, [pages]):
        tifffile.imwrite(path, part, photometric="minisblack", **options)
    picture = read_image(path)
    assert_array_equal(picture.pixels, cube, strict=True)
    assert not picture.colour
    assert picture.observed is None


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(path, noise, orientation):
    upright = noise(10, 14, 3)
    turned = [upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]]
    stored = [*turned, *(image.swapaxes(0, 1) for image in turned)][orientation - 1]
    tifffile.imwrite(path, stored, extratags=[(274, "H", 1, orientation)])
    assert_array_equal(read_image(path).pixels, upright)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_min_is_white(path, noise, dtype, white):
    stored = noise(10, 14, dtype=dtype)
    tifffile.imwrite(path, stored, photometric="miniswhite")
    assert_array_equal(read_image(path).pixels, white - stored, strict=True)


def test_packed_twelve_bits_have_their_own_peak(path, noise):
    stored = noise(10, 14, dtype=np.uint16) >> 4
    tifffile.imwrite(path, stored, photometric="miniswhite", bitspersample=12)
    picture = read_image(path)
    assert_array_equal(picture.pixels, 4095 - stored)
    assert picture.peak == 4095


@pytest.mark.parametrize(("dtype", "factor"), [("u1", 1), ("u1", 256), ("u1", 257), ("u2", 1)])
def test_palettes_give_colours_at_their_depth(path, noise, dtype, factor):
    index, palette = noise(10, 14), noise(256, 3, dtype=dtype)
    tifffile.imwrite(path, index, colormap=palette.T.astype(np.uint16) * factor)
    picture = read_image(path)
    assert_array_equal(picture.pixels, palette[index], strict=True)
    assert picture.peak == np.iinfo(dtype).max


def test_ycbcr_becomes_rgb(path, noise):
    rgb = noise(16, 16, 3)
    Image.fromarray(rgb).convert("YCbCr").save(path, "TIFF")
    assert_allclose(read_image(path).pixels, rgb, atol=3)


def test_jpeg_compressed_ycbcr_is_converted_once(path):
    rgb = np.full((16, 16, 3), (200, 30, 90), np.uint8)
    tifffile.imwrite(path, rgb, compression="jpeg")
    assert_allclose(read_image(path).pixels, rgb, atol=3)


def test_lab_is_refused(path, noise):
    tifffile.imwrite(path, noise(10, 14, 3), photometric="cielab")
    with pytest.raises(InputError, match="Save it as RGB"):
        read_image(path)


@pytest.mark.parametrize("kind", ["assocalpha", "unassalpha"])
def test_alpha_among_extra_samples(path, noise, kind):
    stored = noise(10, 14, 5) | 1
    stored[:3, :, 4] = 0
    tifffile.imwrite(path, stored, photometric="rgb", extrasamples=["unspecified", kind])
    picture = read_image(path)
    assert_array_equal(picture.pixels, stored[..., :4])
    assert_array_equal(picture.observed[..., 0], stored[..., 4] > 0)
    assert not picture.colour


@pytest.mark.parametrize(
    ("dtype", "text"), [("i2", "-9999"), ("u2", "0"), ("f4", "nan"), ("f4", "-3.4028235e+38"), ("f4", "0.1")]
)
def test_gdal_no_data(path, dtype, text):
    stored = np.ones((10, 14), dtype)
    stored[2, 3] = float(text)
    tifffile.imwrite(path, stored, extratags=[(42113, "s", 0, text)])
    assert np.argwhere(~read_image(path).observed).tolist() == [[2, 3]]


def test_no_data_outside_the_type_matches_nothing(path):
    tifffile.imwrite(path, np.full((10, 14), 255, np.uint8), extratags=[(42113, "s", 0, "-1")])
    assert read_image(path).observed is None


def test_a_mask_page_marks_missing_pixels(path, noise):
    mask = noise(10, 14) > 50
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(noise(10, 14, 3), metadata=None)
        tiff.write(mask, photometric="mask", subfiletype=4, metadata=None)
    assert_array_equal(read_image(path).observed, np.dstack([mask] * 3))


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize("layout", ["thumbnail first", "thumbnail last", "pyramid", "sub-pages"])
def test_thumbnails_and_pyramids_are_passed_over(path, noise, layout, metadata):
    full = noise(64, 96, 3)
    small = {
        "data": full[::2, ::2] if layout in ("pyramid", "sub-pages") else full[:9, :11],
        "subfiletype": 1,
    }
    pages = [{"data": full, "subifds": 1 if layout == "sub-pages" else None}, small]
    with tifffile.TiffWriter(path) as tiff:
        for page in pages[::-1] if layout == "thumbnail first" else pages:
            tiff.write(**page, metadata=metadata)
    assert_array_equal(read_image(path).pixels, full)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_a_hyperstack_offers_each_axis_as_the_bands(path, noise, flavour):
    stack = noise(2, 5, 3, 10, 14)
    tifffile.imwrite(path, stack, photometric="minisblack", metadata={"axes": "TZCYX"}, **{flavour: True})
    assert len(choices_of(path)) == 2 * 5 + 2 * 3 + 5 * 3
    expected = {
        "time 1, slice 4": stack[1, 4],
        "time 0, channel 2": stack[0, :, 2],
        "slice 3, channel 1": stack[:, 3, 1],
    }
    for choice, pages in expected.items():
        assert_array_equal(read_image(path, variable=choice).pixels, np.moveaxis(pages, 0, 2))


def test_colour_pages_are_a_choice(path, noise):
    pages = noise(2, 10, 14, 3)
    tifffile.imwrite(path, pages)
    assert choices_of(path) == ["page 0", "page 1"]
    assert_array_equal(read_image(path, variable="page 1").pixels, pages[1])


def test_unlike_series_are_a_choice(path, noise):
    images = [noise(10, 14), noise(21, 9, dtype=np.uint16)]
    for image in images:
        tifffile.imwrite(path, image, append=True)
    for choice, image in zip(choices_of(path), images, strict=True):
        assert_array_equal(read_image(path, variable=choice).pixels, image, strict=True)


@pytest.mark.parametrize("options", [{}, {"metadata": None, "compression": "jpeg"}, {"imagej": True}])
def test_a_stack_cut_anywhere_is_refused_or_whole(path, noise, options):
    tifffile.imwrite(path, noise(5, 16, 16), photometric="minisblack", **options)
    data, whole, refused = path.read_bytes(), read_image(path).pixels, 0
    for length in range(9, len(data), 23):
        try:
            assert_array_equal(read_upload({"cut.tif": data[:length]}).pixels, whole)
        except InputError:
            refused += 1
    assert refused > 0.8 * len(data) / 23


@pytest.mark.filterwarnings("ignore:.*reading array from closed file")
def test_ome_companions_are_not_opened(tmp_path, noise):
    own, other = noise(10, 14), tmp_path / "other.tif"
    tifffile.imwrite(other, noise(10, 14), compression="zlib")
    xml = (
        '<?xml version="1.0"?><OME UUID="urn:uuid:1"><Image ID="Image:0"><Pixels DimensionOrder="XYZCT" '
        'Type="uint8" SizeX="14" SizeY="10" SizeZ="1" SizeC="1" SizeT="1"><Channel SamplesPerPixel="1"/>'
        f'<TiffData PlaneCount="1"><UUID FileName="{other}">urn:uuid:2</UUID></TiffData>'
        "</Pixels></Image></OME>"
    )
    tifffile.imwrite(path := tmp_path / "own.tif", own, description=xml, metadata=None)
    assert_array_equal(tifffile.imread(path), tifffile.imread(other))
    assert_array_equal(read_image(path).pixels, own)
    assert_array_equal(read_upload({str(path): path.read_bytes()}).pixels, own)

"""What holds for every format: signatures, names, messages and the cost of starting."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat

import patchscope
from patchcore.errors import InputError
from patchscope.files import read_image, read_upload


def encoded(pixels, format):
    stream = BytesIO()
    if format == "npy":
        np.save(stream, pixels)
    elif format == "mat":
        savemat(stream, {"image": pixels}, do_compression=True)
    else:
        Image.fromarray(pixels).save(stream, format)
    return stream.getvalue()


@pytest.mark.parametrize("share", [0, 0.002, 0.02, 0.5, 0.95])
@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "npy", "mat"])
def test_a_truncated_file_gets_a_sentence_without_a_path(path, noise, capfd, format, share):
    data = encoded(noise(40, 50, 3), format)
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=r"^Cannot read image\. .*\.$") as refused:
        read_image(path)
    assert path.parent.name not in str(refused.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("data", "message"), [(b"", "empty"), (b"%PDF-1.7", "unknown. Give PNG, JPEG")])
def test_empty_and_unknown_files(data, message):
    with pytest.raises(InputError, match=message):
        read_upload({"image.png": data})


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.png"):
        with pytest.raises(InputError, match="Check the path") as refused:
            read_image(path)
        assert str(tmp_path.parent) not in str(refused.value)


@pytest.mark.parametrize("folder", ["", "../../", "/srv/", "C:\\Users\\me\\"])
def test_the_name_is_only_a_name(noise, folder):
    pixels, name = noise(10, 14), "=*細胞* <b> (v1.2).JPG"
    picture = read_upload({folder + name: encoded(pixels, "PNG")})
    assert picture.name == name
    assert_array_equal(picture.pixels, pixels)


@pytest.mark.parametrize("count", [0, 2, 3])
def test_an_upload_is_one_image(noise, count):
    with pytest.raises(InputError, match="Upload a single file"):
        read_upload({f"{index}.png": encoded(noise(10, 14), "PNG") for index in range(count)})


@pytest.mark.parametrize("format", ["TIFF", "npy", "mat"])
def test_values_are_never_rescaled(noise, format):
    twelve_bits = noise(10, 14, dtype=np.uint16) >> 4
    hot = np.where(np.arange(14) == 3, 1, 1e-3 * noise(10, 14, dtype=np.float32))
    for pixels in (twelve_bits, twelve_bits + 60_000, hot, np.zeros((1 + (format == "mat"), 2), np.uint8)):
        assert_array_equal(read_upload({"image": encoded(pixels, format)}).pixels, pixels, strict=True)


def test_gray_saved_as_rgb_stays_rgb(noise):
    pixels = np.dstack([noise(10, 14)] * 3)
    assert_array_equal(read_upload({"image": encoded(pixels, "PNG")}).pixels, pixels, strict=True)


def test_the_cube_sample_loads_no_other_formats_library():
    code = (
        "import sys; from patchscope.files import read_image;"
        "pixels = read_image(sys.argv[1]).pixels; print(pixels.shape, pixels.dtype);"
        "heavy = {'PIL', 'imagecodecs', 'tifffile', 'h5py', 'spectral', 'scipy.io', 'streamlit'};"
        "print(heavy & sys.modules.keys())"
    )
    package = Path(patchscope.__file__).parent
    command = [sys.executable, "-c", code, package / "samples" / "indian_pines.npy"]
    assert subprocess.check_output(command, cwd=package.parent, text=True) == "(64, 64, 200) uint16\nset()\n"

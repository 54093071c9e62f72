import os
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from patchcore.errors import InputError
from patchscope.files import (
    Picture,
    encode_image,
    output_format,
    read_upload,
    writable_formats,
    write_atomically,
)


def picture_of(pixels, colour=False):
    peak = None if pixels.dtype.kind == "f" else float(np.iinfo(pixels.dtype).max)
    return Picture(pixels, None, "image", colour, peak)


def round_trip(image, like, format):
    return read_upload({"saved": encode_image(np.asarray(image, float), like, format)})


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("shape", "colour"),
    [((10, 14, 3), True), ((1, 1), False), ((10, 3), False), ((10, 1, 3), False)]
    + [((10, 14, *bands), False) for bands in [(), (2,), (3,), (4,), (30,)]],
)
def test_every_writable_format_reads_back_exactly(noise, shape, colour, dtype):
    like = picture_of(noise(*shape, dtype=dtype), colour)
    png = ["png"] if dtype in ("u1", "u2") and (colour or len(shape) == 2) else []
    assert writable_formats(like) == [*png, "tiff", "npy"]
    for format in writable_formats(like):
        saved = round_trip(like.pixels, like, format)
        assert_array_equal(saved.pixels, like.pixels, strict=True)
        assert saved.observed is None
        assert saved.colour == colour or format == "npy"


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_other_programs_read_the_result(noise, format):
    like = picture_of(noise(10, 14, 3), colour=True)
    assert_array_equal(Image.open(BytesIO(encode_image(like.pixels * 1.0, like, format))), like.pixels)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i8", "u8"])
def test_values_are_rounded_and_clipped_never_wrapped(dtype):
    image = np.array([[-1e30, 1.4, 1.6, 1e30]])
    low, down, up, high = round_trip(image, picture_of(np.zeros((1, 4), dtype)), "npy").pixels[0].tolist()
    assert (low, down, up) == (np.iinfo(dtype).min, 1, 2)
    assert high == pytest.approx(np.iinfo(dtype).max, rel=1e-15)
    assert image[0, 1] == 1.4


def test_the_headers_maximum_bounds_the_result():
    like = read_upload({"image.pgm": b"P2 2 1 4095\n0 4000"})
    assert round_trip([[-3, 4200]], like, "png").pixels.tolist() == [[0, 4095]]


def test_floats_are_clipped_only_to_their_type():
    like = picture_of(np.zeros((1, 3), np.float16))
    assert round_trip([[-0.5, 1.5, 1e9]], like, "tiff").pixels.tolist() == [[-0.5, 1.5, 65504]]


def test_results_that_do_not_fit_their_picture(noise):
    like = picture_of(noise(2, 2))
    with pytest.raises(InputError, match="NaN"):
        encode_image(np.full((2, 2), np.nan), like, "png")
    with pytest.raises(InputError, match="shape"):
        encode_image(np.ones((2, 3)), like, "png")


def test_the_suffix_gives_the_format(noise):
    gray, cube = picture_of(noise(9, 9)), picture_of(noise(9, 9, 4))
    assert [output_format(name, gray) for name in ("a.PNG", "a.b.tif", "a.npy")] == ["png", "tiff", "npy"]
    with pytest.raises(InputError, match=r"a\.gif .* \.png or \.tiff or \.npy"):
        output_format("a.gif", gray)
    with pytest.raises(InputError, match=r"PNG cannot hold 4 bands .* as \.tiff or \.npy"):
        output_format("a.png", cube)


def test_a_file_is_replaced_only_with_force(path):
    write_atomically(path, b"first")
    with pytest.raises(InputError, match="--force"):
        write_atomically(path, b"second")
    assert path.read_bytes() == b"first"
    write_atomically(path, b"third", force=True)
    assert path.read_bytes() == b"third"
    assert list(path.parent.iterdir()) == [path]


def test_permissions_are_those_of_any_new_file(path):
    write_atomically(path, b"")
    path.with_name("plain").write_bytes(b"")
    assert path.stat().st_mode == path.with_name("plain").stat().st_mode


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, b"new", force=True)
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="links, modes and pipes")
def test_force_keeps_links_and_permissions_and_replaces_only_files(path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    write_atomically(link, b"new", force=True)
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)
    os.mkfifo(pipe := path.with_name("pipe"))
    with pytest.raises(InputError, match="not an ordinary file"):
        write_atomically(pipe, b"new", force=True)
    assert pipe.is_fifo()

"""PNG, JPEG, BMP, GIF, WebP and PGM/PPM."""

import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from patchcore.errors import InputError
from patchscope.files import AmbiguousFile, read_image


def exif_with(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_pixels_come_upright(path, noise, format, orientation):
    Image.fromarray(noise(10, 14, 3)).save(path, format, exif=exif_with(orientation))
    with Image.open(path) as image:
        assert_array_equal(read_image(path).pixels, ImageOps.exif_transpose(image))


@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_is_passed_over(path, noise, format, exif):
    Image.fromarray(noise(10, 14, 3)).save(path, format, exif=exif)
    assert read_image(path).pixels.shape == (10, 14, 3)


def test_png_exif_behind_the_pixels_turns_them_and_their_holes(path, noise):
    rgba = noise(10, 14, 4, dtype=np.uint16) | 1
    rgba[0, 0, 3] = 0
    png, body = imagecodecs.png_encode(rgba), b"eXIf" + exif_with(6).tobytes()[6:]
    chunk = (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)
    path.write_bytes(png[:-12] + chunk + png[-12:])
    picture = read_image(path)
    assert_array_equal(picture.pixels, np.rot90(rgba[..., :3], -1), strict=True)
    assert np.argwhere(~picture.observed[..., 0]).tolist() == [[0, 9]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [2, 4])
def test_only_fully_transparent_pixels_are_missing(path, noise, channels, dtype):
    stored = noise(10, 14, channels, dtype=dtype)
    stored[..., -1] = np.arange(14) % 3
    path.write_bytes(imagecodecs.png_encode(stored))
    picture = read_image(path)
    assert_array_equal(picture.pixels, stored[..., :-1].squeeze(), strict=True)
    assert picture.observed.shape == picture.pixels.shape
    assert_array_equal(np.atleast_3d(picture.observed)[..., -1], stored[..., -1] > 0)
    assert (picture.colour, picture.peak) == (channels == 4, np.iinfo(dtype).max)


@pytest.mark.parametrize("format", ["PNG", "WEBP", "BMP"])
def test_opaque_alpha_is_no_band_and_no_mask(path, noise, format):
    rgb = noise(10, 14, 3)
    Image.fromarray(rgb).convert("RGBA").save(path, format, lossless=True)
    picture = read_image(path)
    assert_array_equal(picture.pixels, rgb)
    assert picture.observed is None


def test_webp_holes(path, noise):
    rgba = noise(10, 14, 4)
    rgba[2:5, :, 3] = 0
    Image.fromarray(rgba).save(path, "WEBP", lossless=True)
    assert_array_equal(read_image(path).observed[..., 0], rgba[..., 3] > 0)


@pytest.mark.parametrize(
    ("format", "mode", "key"), [("PNG", "L", 7), ("PNG", "RGB", (7, 7, 7)), ("PNG", "P", 7), ("GIF", "P", 7)]
)
def test_a_transparent_colour_is_missing(path, format, mode, key):
    gray = np.arange(140, dtype=np.uint8).reshape(10, 14) % 9
    Image.fromarray(gray).convert(mode).save(path, format, transparency=key)
    assert_array_equal(np.atleast_3d(read_image(path).observed)[..., 0], gray != 7)


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP"])
def test_palettes_give_colours(path, noise, format):
    index, palette = noise(10, 14), noise(256, 3)
    image = Image.fromarray(index)
    image.putpalette(palette.tobytes())
    image.save(path, format)
    assert_array_equal(read_image(path).pixels, palette[index], strict=True)


@pytest.mark.parametrize("format", ["PNG", "BMP", "PPM", "TIFF"])
def test_bilevel_is_black_and_white(path, noise, format):
    bits = noise(10, 14) > 127
    Image.fromarray(bits).save(path, format)
    picture = read_image(path)
    assert_array_equal(picture.pixels, bits * np.uint8(255), strict=True)
    assert picture.peak == 255


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_black_is_ink_not_alpha(path, format):
    Image.new("CMYK", (16, 16), (255, 51, 0, 102)).save(path, format, quality=100 if format == "JPEG" else None)
    picture = read_image(path)
    assert_allclose(picture.pixels[8, 8], [0, 122, 153], atol=2)
    assert picture.observed is None
    assert picture.colour


def test_a_phone_jpeg_is_its_main_image(path):
    preview = Image.new("RGB", (8, 8), "black")
    main = Image.new("RGB", (32, 16), "white")
    main.save(path, "MPO", save_all=True, append_images=[preview], exif=exif_with(6))
    assert_array_equal(read_image(path).pixels, np.full((32, 16, 3), 255))


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
def test_an_animation_asks_for_its_frame(path, noise, format):
    frames = [noise(10, 14, 3)]
    for row in (2, 6):  # small changes, which encoders store as patches on the frame before
        frames.append(frames[-1].copy())
        frames[-1][row : row + 2, 3:6] = noise(2, 3, 3)
    first, *rest = map(Image.fromarray, frames)
    first.save(path, format, save_all=True, append_images=rest, lossless=True)
    with pytest.raises(AmbiguousFile) as asked:
        read_image(path)
    for choice, frame in zip(asked.value.choices, frames, strict=True):
        assert_array_equal(read_image(path, variable=choice).pixels, frame)


def test_a_deep_animation_is_not_cut_to_eight_bits(path, noise):
    frames = noise(2, 10, 14, 3, dtype=np.uint16)
    path.write_bytes(imagecodecs.apng_encode(frames))
    assert_array_equal(read_image(path, variable="frame 0").pixels, frames[0], strict=True)
    with pytest.raises(InputError, match="only frame 0"):
        read_image(path, variable="frame 1")


@pytest.mark.parametrize("peak", [1, 100, 255, 256, 1000, 4095, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_netpbm_keeps_its_units(path, noise, magic, peak):
    shape = (5, 7, 3) if magic in ("P3", "P6") else (5, 7)
    pixels = (noise(*shape, dtype=np.uint32) % (peak + 1)).astype(np.uint8 if peak < 256 else np.uint16)
    pixels.flat[0] = min(peak, ord("\n"))  # a first sample that looks like the header's white space
    text, binary = " ".join(map(str, pixels.flat)).encode(), pixels.astype(pixels.dtype.newbyteorder(">"))
    body = text if magic in ("P2", "P3") else binary.tobytes()
    path.write_bytes(f"{magic}\n# a comment\n7 5\n{peak}\n".encode() + body)
    picture = read_image(path)
    assert_array_equal(picture.pixels, pixels, strict=True)
    assert (picture.peak, picture.colour) == (peak, len(shape) == 3)


def test_netpbm_values_above_the_maximum_are_refused(path):
    path.write_bytes(b"P2 2 1 15\n3 16")
    with pytest.raises(InputError, match="maximum of 15"):
        read_image(path)


def test_float_pgm(path, noise):
    pixels = noise(5, 7, dtype=np.float32)
    path.write_bytes(b"Pf\n7 5\n-1.0\n" + pixels[::-1].astype("<f4").tobytes())
    assert_array_equal(read_image(path).pixels, pixels, strict=True)

from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from patchcore.errors import InputError
from patchscope.files import as_mask, read_image, read_upload

KEEP = np.random.default_rng(0).random((24, 32)) < 0.7
WHITE = KEEP * np.uint8(255)
BLACK = np.zeros_like(WHITE)
PHOTO = np.random.default_rng(1).integers(0, 256, (24, 32, 3), np.uint8)


def saved(pixels, format="npy"):
    stream = BytesIO()
    if format == "npy":
        np.save(stream, pixels)
    else:
        Image.fromarray(pixels).save(stream, format)
    return read_upload({"mask": stream.getvalue()})


MASKS = {
    "bool": (KEEP, "npy"),
    "bilevel": (KEEP, "PNG"),
    "0/1": (WHITE // 255, "PNG"),
    "0/255": (WHITE, "PNG"),
    "0/255 in 16 bits": (WHITE.astype(np.uint16), "PNG"),
    "floats": (KEEP * 0.9 + 0.05, "npy"),
    "NaN": (np.where(KEEP, 1, np.nan), "npy"),
    "labels": (KEEP * (1 + np.arange(32) % 5), "npy"),
    "labels in 8 bits": (KEEP * np.arange(1, 64, 2, np.uint8), "PNG"),
    "labels in 16 bits": (KEEP * np.arange(1, 320, 10, np.uint16), "PNG"),
    "red on white": (np.dstack([~BLACK, WHITE, WHITE]), "PNG"),
    "RGB": (np.dstack([WHITE] * 3), "PNG"),
    "JPEG": (WHITE, "JPEG"),
    "RGB JPEG": (np.dstack([WHITE] * 3), "JPEG"),
    "red on black": (np.dstack([WHITE, BLACK, BLACK]), "PNG"),
    "opaque alpha": (np.dstack([WHITE, WHITE, WHITE, ~BLACK]), "PNG"),
    "white, erased": (np.dstack([~BLACK, WHITE]), "PNG"),
    "black, erased": (np.dstack([BLACK, WHITE]), "PNG"),
    "red, erased": (np.dstack([~BLACK, BLACK, BLACK, WHITE]), "PNG"),
    "photograph, erased": (np.dstack([PHOTO, WHITE]), "PNG"),
    "half painted, half erased": (np.dstack([WHITE, WHITE | np.uint8(255) * (np.arange(32) < 16)]), "PNG"),
}


@pytest.mark.parametrize("shape", [(24, 32), (24, 32, 3), (24, 32, 7)])
@pytest.mark.parametrize("kind", MASKS)
def test_every_kind_of_mask_is_the_same(kind, shape):
    assert_array_equal(as_mask(saved(*MASKS[kind]), shape), KEEP, strict=True)


@pytest.mark.parametrize(("value", "observed"), [(0, False), (1, True), (255, True)])
def test_a_flat_mask(value, observed):
    assert_array_equal(as_mask(saved(BLACK + value), (24, 32)), np.full((24, 32), observed))


def test_a_tint_is_no_mask_for_each_channel():
    pixels = np.dstack([WHITE] * 3)
    pixels[0, 0] = (120, 135, 140)
    assert as_mask(saved(pixels, "PNG"), (24, 32, 3)).shape == (24, 32)


@pytest.mark.parametrize(("bands", "format"), [(3, "PNG"), (7, "npy")])
def test_a_mask_for_each_band_is_kept(noise, bands, format):
    keep = noise(24, 32, bands) < 50
    assert_array_equal(as_mask(saved(keep * np.uint8(255), format), keep.shape), keep, strict=True)


def test_the_castle_mask(data_folder):
    picture = read_image(data_folder / "images" / "castle_observed20.png")
    assert_array_equal(as_mask(picture, (481, 321, 3)), picture.pixels == 255, strict=True)


def test_wrong_sizes(noise):
    with pytest.raises(InputError, match="mask is 32 × 24 pixels and the image is 24 × 32"):
        as_mask(saved(KEEP), (32, 24))
    with pytest.raises(InputError, match="mask has 5 bands and the image has 7"):
        as_mask(saved(noise(24, 32, 5) < 50), (24, 32, 7))


@pytest.mark.parametrize("shape", [(24, 32), (24, 32, 3)])
@pytest.mark.parametrize("background", [0, 255])
def test_strokes_of_several_colours_are_one_mask(background, shape):
    pixels = np.full((24, 32, 3), background, np.uint8)
    pixels[2:5], pixels[9, 4:], pixels[14:, 7] = (237, 28, 36), (34, 177, 76), (0, 0, 255)
    untouched = (pixels == background).all(axis=2)
    assert_array_equal(as_mask(saved(pixels, "PNG"), shape), untouched if background else ~untouched, strict=True)


def test_booleans_are_never_paint():
    keep = np.ones((24, 32, 3), bool)
    keep[5:9, :, 1] = False
    assert_array_equal(as_mask(saved(keep), keep.shape), keep, strict=True)


def test_a_photograph_is_no_mask():
    with pytest.raises(InputError, match="photograph"):
        as_mask(saved(PHOTO * KEEP[..., None], "PNG"), PHOTO.shape)

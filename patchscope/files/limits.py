"""How much a file may hold. Every header is checked against these before anything is decoded."""

import os
from collections.abc import Sequence
from math import prod

from patchcore.errors import InputError

# Phones reach 200 megapixels.
MAX_PIXELS = int(os.environ.get("PATCHSCOPE_MAX_MEGAPIXELS", 250)) * 10**6
# Room for that photograph in 16-bit colour, or for 3,000 16-bit frames of 512 × 512.
MAX_BYTES = int(os.environ.get("PATCHSCOPE_MAX_DECODED_MB", 1_600)) * 10**6
# Twice the channels of an X-ray spectrometer.
MAX_BANDS = int(os.environ.get("PATCHSCOPE_MAX_BANDS", 8_192))
# A longer list is of no use as a menu.
MAX_CHOICES = 10_000


def check_image(height: int, width: int, bands: int = 1) -> None:
    if min(height, width, bands) < 1:
        raise InputError("The image has no pixels. Export it again.")
    if height * width > MAX_PIXELS:
        raise too_many_pixels(f"The image is {width:,} × {height:,} pixels")
    if bands > MAX_BANDS:
        raise InputError(f"The image has {bands:,} bands, and the limit is {MAX_BANDS:,}. Save fewer bands.")


def too_many_pixels(cause: str) -> InputError:
    return InputError(f"{cause}, and the limit is {MAX_PIXELS // 10**6} megapixels. Crop it or scale it down.")


class TooLarge(InputError):
    """The values do not fit in memory at once. `open_image` may still read them in pieces."""


def check_bytes(shape: Sequence[int], itemsize: int) -> None:
    """Check anything that is decoded in one piece: an array, a tile or a chunk."""
    if (size := prod(map(int, shape)) * itemsize) > MAX_BYTES:
        raise TooLarge(
            f"Its values take {-(-size // 10**6):,} MB, and the limit is {MAX_BYTES // 10**6:,} MB. "
            "Save a crop, or fewer bands or frames."
        )


def check_choices(count: int) -> None:
    if count > MAX_CHOICES:
        raise InputError(
            f"The file holds {count:,} images, and the limit is {MAX_CHOICES:,}. Save the one that you need."
        )

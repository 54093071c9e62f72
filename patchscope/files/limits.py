"""How much a file may hold. Every reader checks its header against these before it decodes."""

from collections.abc import Sequence
from math import prod

from patchcore.errors import InputError

# A high-end camera's frame.
MAX_PIXELS = 64_000_000
# Room for that frame in colour; 800 MB as the float32 that the core works in.
MAX_VALUES = 200_000_000
# More than an imaging spectrometer has.
MAX_BANDS = 2_048
# Frames or slices of one array to choose from: a longer list is of no use as a menu.
MAX_CHOICES = 10_000


def check_image(height: int, width: int, bands: int = 1) -> None:
    if min(height, width, bands) < 1:
        raise InputError("The image has no pixels. Export it again.")
    if height * width > MAX_PIXELS:
        raise InputError(
            f"The image is {width:,} × {height:,} pixels, and the limit is "
            f"{MAX_PIXELS // 10**6} megapixels. Crop it or scale it down."
        )
    if bands > MAX_BANDS:
        raise InputError(f"The image has {bands:,} bands, and the limit is {MAX_BANDS:,}. Save fewer bands.")
    check_values((height, width, bands))


def check_values(shape: Sequence[int]) -> None:
    """Check anything that is decoded in one piece: an array, a tile or a chunk."""
    if prod(shape) > MAX_VALUES:
        raise InputError(
            f"The file declares {prod(shape):,} values, and the limit is "
            f"{MAX_VALUES // 10**6} million. Save a crop or fewer bands."
        )


def check_choices(count: int) -> None:
    if count > MAX_CHOICES:
        raise InputError(
            f"The file holds {count:,} images, and the limit is {MAX_CHOICES:,}. Save the one that you need."
        )

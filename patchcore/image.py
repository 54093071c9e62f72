"""What counts as an image, and the one scale on which its values are judged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from patchcore.errors import InputError, as_array, as_mask

# The side of a patch and of a sensed block, as in the papers. No method is given a smaller image.
PATCH = 8
# An image with more bands than colour has is a cube, and is restored in a few spectral components.
COLOUR_BANDS = 3
# The share of values left out at each end of the range: more than a sensor's hot pixels, less than a subject.
TAIL = 0.001
# A flat field with a few outliers has no robust range; a range this small is float rounding.
COINCIDENT = 1e-12
# One value this many times further off than all others, of so many levels, reach is no measurement.
SENTINEL_GAP, SENTINEL_LEVELS = 30, 16


def as_image(image: ArrayLike, observed: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    """Return an image as (H, W, C) without copying it, and its mask of the same shape, or None if complete.

    `observed` is (H, W) or the image's shape, nonzero where a value is known. NaN and infinity are missing.
    """
    pixels = as_array("image", image)
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise InputError(f"An array of shape {pixels.shape} is no image. Give (H, W) or (H, W, bands).")
    if pixels.dtype.kind not in "buif":
        raise InputError(f"Values of type {pixels.dtype} are no pixels. Give real numbers.")
    pixels = np.atleast_3d(pixels.view(np.uint8) if pixels.dtype == bool else pixels)
    shapes = pixels.shape, pixels.shape[:2], (*pixels.shape[:2], 1)
    known = None if observed is None else np.broadcast_to(np.atleast_3d(as_mask(observed, shapes)), pixels.shape)
    if np.ma.is_masked(image):
        unmasked = ~np.atleast_3d(np.ma.getmaskarray(np.asanyarray(image)))
        known = unmasked if known is None else known & unmasked
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        known = finite if known is None else known & finite
    if known is not None and not known.any():
        raise InputError("No pixel is observed. Check the mask: it may need inverting.")
    return pixels, None if known is None or known.all() else known


@dataclass(frozen=True)
class Scale:
    """The affine map between a file's units and the working range, where most values lie in 0..1."""

    low: float
    span: float

    @classmethod
    def of(cls, pixels: np.ndarray, observed: np.ndarray | None = None) -> "Scale":
        """The range from the 0.1th to the 99.9th percentile; minimum to maximum where those coincide."""
        values = pixels.flatten() if observed is None else pixels[observed]
        cut = min(int(np.ceil(TAIL * values.size)), (values.size - 1) // 2)
        low, high = _order_statistics(values, cut)
        if (inner := _without_sentinels(values, low, high)) is not None:
            return cls.of(inner)
        if high - low <= COINCIDENT * abs(high):
            low, high = float(values.min()), float(values.max())
        return cls(low, high - low or 1.0)

    def to_unit(self, values: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
        """Map to the working range. The offset goes first, in float64, so that it costs no precision."""
        unit = np.empty(values.shape, dtype)
        rows = max(1, 2**18 * len(values) // max(values.size, 1))
        for start in range(0, len(values), rows):
            part = slice(start, start + rows)
            unit[part] = np.subtract(values[part], self.low, dtype=np.float64) / self.span
        return unit

    def from_unit(self, unit: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        values = np.multiply(unit, self.span, dtype=dtype)
        values += self.low
        return values


def _without_sentinels(values: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """The other values, if an end of the range is a no-data value that was not declared, such as 2³² − 1."""
    if values.dtype.itemsize == 1:
        return None
    probe = values[:: 1 + values.size // 4096].astype(np.float64)
    for kept in (probe > low, probe < high, (probe > low) & (probe < high)):
        others = np.unique(probe[kept])
        if len(others) > SENTINEL_LEVELS and high - low > SENTINEL_GAP * np.ptp(others):
            return values[((values > low) | (others[0] <= low)) & ((values < high) | (others[-1] >= high))]
    return None


def _order_statistics(values: np.ndarray, cut: int) -> tuple[float, float]:
    """The values `cut` places from each end of the sorted order. Reorders `values`."""
    if values.dtype.itemsize == 1:
        values.sort(kind="stable")  # a radix sort: NumPy has no fast partition for bytes
        return float(values[cut]), float(values[-1 - cut])
    values.partition(cut)
    low = float(values[cut])
    values.partition(values.size - 1 - cut)
    return low, float(values[-1 - cut])

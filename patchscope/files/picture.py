"""What every format is read into, and the steps that the formats share on the way."""

from dataclasses import dataclass

import numpy as np

from patchcore.errors import InputError

# EXIF and TIFF orientation -> (swap rows and columns, then the steps along rows and along columns).
UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True, eq=False)
class Picture:
    """An image as its file holds it.

    Attributes
    ----------
    pixels : ndarray, (H, W) or (H, W, C)
        Upright, in the file's type and units, in native byte order, read-only.
    observed : ndarray of bool or None
        False where a value is transparent, not finite or no-data; the pixels' shape. None if complete.
    name : str
        The file's name, without folders.
    colour : bool
        Whether the bands are red, green and blue, as opposed to a stack or a cube.
    peak : float or None
        The largest value that the file's type or header allows. None for floats.
    """

    pixels: np.ndarray
    observed: np.ndarray | None
    name: str
    colour: bool
    peak: float | None


@dataclass(frozen=True, eq=False)
class Decoded:
    """What a format's library reports: pixels as stored, (H, W) or (H, W, C), and how to take them."""

    pixels: np.ndarray
    colour: bool = False
    observed: np.ndarray | None = None  # (H, W) or the pixels' shape
    peak: int | None = None  # where the header allows less than the type
    orientation: int = 1

    def as_picture(self, name: str) -> Picture:
        require_real(self.pixels.dtype)
        dtype = np.dtype(np.uint8) if self.pixels.dtype == bool else self.pixels.dtype.newbyteorder("=")
        pixels = self._upright(self.pixels, dtype)
        return Picture(pixels, self._observed(), name, self.colour, self._peak())

    def _observed(self) -> np.ndarray | None:
        stored = np.atleast_3d(self.pixels)
        known = None if self.observed is None else np.atleast_3d(self.observed)
        if stored.dtype.kind == "f":
            known = np.isfinite(stored) if known is None else np.isfinite(stored) & known
        if known is None or known.all():
            return None
        if not known.any():
            raise InputError("Every pixel is missing: transparent, NaN or no-data. Export the image again.")
        return self._upright(np.broadcast_to(known, stored.shape), np.dtype(bool))

    def _peak(self) -> float | None:
        dtype = self.pixels.dtype
        if dtype.kind == "f":
            return None
        return float(self.peak or (1 if dtype.kind == "b" else np.iinfo(dtype).max))

    def _upright(self, stored: np.ndarray, dtype: np.dtype) -> np.ndarray:
        swap, down, across = UPRIGHT.get(self.orientation, (False, 1, 1))
        turned = np.atleast_3d(stored.swapaxes(0, 1) if swap else stored)[::down, ::across]
        array = np.ascontiguousarray(turned[..., 0] if turned.shape[2] == 1 else turned, dtype)
        array.flags.writeable = False
        return array


def require_real(dtype: np.dtype) -> None:
    if dtype.kind == "c" or dtype.names == ("real", "imag"):
        raise InputError("The values are complex. Save their magnitude or their real part.")
    if dtype.kind not in "buif":
        raise InputError("The array holds objects, text or records. Save a plain array of numbers.")


def from_channels(channels: np.ndarray, orientation: int) -> Decoded:
    """Take gray, gray and alpha, RGB or RGBA. Only a fully transparent pixel is missing."""
    channels = np.atleast_3d(channels)
    colour = channels.shape[2] >= 3
    observed = channels[..., -1] != 0 if channels.shape[2] in (2, 4) else None
    return Decoded(channels[..., : 3 if colour else 1], colour, observed, orientation=orientation)


def from_array(pixels: np.ndarray) -> Decoded:
    """Take an array that says nothing of its bands: three are colour, and none is alpha."""
    return Decoded(pixels, colour=pixels.shape[2:] == (3,))


def has_data(pixels: np.ndarray, no_data: float) -> np.ndarray:
    """Where the pixels differ from a header's no-data value, which is compared at their own precision."""
    with np.errstate(over="ignore"):
        return pixels != no_data

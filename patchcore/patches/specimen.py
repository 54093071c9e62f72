"""An image made ready for the microscope: at most three channels, a mask of whole pixels, and its scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, require_whole
from patchcore.image import Scale, as_image

MOST_CHANNELS = 3
# Spectra enough to fix three principal directions; more would only cost time.
SPECTRA_FITTED = 20_000
# An orthonormal mix of three principal components whose channel mean is the first one. Distances are
# unchanged, and "intensity" and the picture on screen both follow the component that matters most.
OPPONENT_AXES = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


@dataclass(frozen=True, eq=False)
class Specimen:
    """What depends on the whole image. With it, exploring a point costs the same in an image of any size."""

    pixels: np.ndarray
    """(H, W, C) in the file's units, with C at most 3."""
    observed: np.ndarray | None
    """(H, W), or None if complete."""
    scale: Scale
    spectral_share: float | None = None
    """For a cube seen through its first principal components, the share of its variance that they hold."""

    @classmethod
    def of(
        cls, image: "ArrayLike | Specimen", observed: ArrayLike | None = None, bands: Sequence[int] | None = None
    ) -> "Specimen":
        """Prepare an image. A cube is reduced to `bands`, or else to three spectral principal components."""
        if isinstance(image, Specimen):
            if observed is not None or bands is not None:
                raise InputError("A specimen already has its mask and bands. Give them to Specimen.of instead.")
            return image
        pixels, known = as_image(image, observed)
        if bands is not None:
            _check_bands(bands, pixels.shape[2])
            pixels, known = pixels[..., list(bands)], None if known is None else known[..., list(bands)]
        if known is not None and not (present := known.any(axis=(0, 1))).all() and present.any():
            pixels, known = pixels[..., present], known[..., present]
        whole = None if known is None or known.all() else np.asarray(known.all(axis=2))
        if whole is not None and not whole.any():
            raise InputError("No pixel is observed in all its bands. Inpaint the image, then explore it.")
        share = None
        if pixels.shape[2] > MOST_CHANNELS:
            pixels, share = _principal_channels(pixels, whole)
        return cls(pixels, whole, Scale.of(pixels, None if whole is None else _each(whole, pixels)), share)

    def point(self, at: Sequence[float]) -> tuple[int, int]:
        """The pixel at (x, y), which must lie in the image."""
        height, width = self.pixels.shape[:2]
        if np.shape(at) != (2,) or not (-0.5 <= at[0] < width and -0.5 <= at[1] < height):
            raise InputError(
                f"The point {at} is not in the image. Give x from 0 to {width - 1} and y from 0 to {height - 1}."
            )
        return min(int(at[0] + 0.5), width - 1), min(int(at[1] + 0.5), height - 1)


def _each(whole: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return np.broadcast_to(whole[..., None], pixels.shape)


def _check_bands(bands: Sequence[int], count: int) -> None:
    if np.ndim(bands) != 1 or not 1 <= len(bands) <= MOST_CHANNELS:
        raise InputError(f"bands cannot be {bands!r}. Give a list of one, two or three.")
    for band in bands:
        require_whole("A band", band, 0, count - 1)


def _principal_channels(cube: np.ndarray, whole: np.ndarray | None) -> tuple[np.ndarray, float]:
    height, width, bands = cube.shape
    places = np.arange(height * width) if whole is None else np.flatnonzero(whole)
    places = places[:: -(-len(places) // SPECTRA_FITTED)]
    spectra = cube[places // width, places % width].astype(np.float64)
    # A hot pixel would otherwise claim a principal direction for itself.
    spectra = spectra.clip(*np.quantile(spectra, [0.001, 0.999], axis=0, method="nearest"))
    mean = spectra.mean(axis=0)
    spectra -= mean
    variances, directions = np.linalg.eigh(spectra.T @ spectra)
    directions = directions[:, : -MOST_CHANNELS - 1 : -1]
    directions = directions * np.where((directions**3).sum(axis=0) < 0, -1, 1)
    # Scaled so that a difference per channel is the cube's root-mean-square difference per band.
    mix = directions @ OPPONENT_AXES * np.sqrt(MOST_CHANNELS / bands)
    channels = np.stack([np.nan_to_num(row - mean, posinf=0, neginf=0) @ mix for row in cube])
    share = variances[-MOST_CHANNELS:].sum() / variances.sum() if variances.sum() > 0 else 1.0
    return channels + mean.mean(), float(share)

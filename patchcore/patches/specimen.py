"""An image made ready for the microscope: at most three channels, a mask of whole pixels, and its scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt

from patchcore.box import Box
from patchcore.display import shown
from patchcore.errors import InputError, require_whole
from patchcore.image import COLOUR_BANDS, Scale, as_image
from patchcore.lazy import lazy
from patchcore.noise.model import NoiseModel
from patchcore.numerics.bands import opponent_basis, principal_spectra
from patchcore.restore.api import estimate_noise

# Spectra enough to fix three principal directions; more would only cost time.
SPECTRA_FITTED = 20_000
# The noise is measured on at most about this many pixels, in strips of so many rows.
NOISE_PIXELS, NOISE_STRIP = 2**21, 64


@shown()
@dataclass(frozen=True, eq=False)
class Specimen:
    """An image prepared by `Specimen.of`. With it, exploring a point costs the same in an image of any size.

    Attributes
    ----------
    pixels : (H, W, C) ndarray
        In the file's units, with C at most 3.
    observed : (H, W) ndarray or None
        True where all channels are known; None if the image is complete.
    scale : Scale
        The robust range of the values, as `.low` and `.span`.
    spectral_share : float or None
        For a cube reduced to its first principal components, the share of its variance that they hold.
    noise : NoiseModel
        The noise of `pixels`, estimated on first use.
    """

    pixels: np.ndarray
    observed: np.ndarray | None
    scale: Scale
    spectral_share: float | None = None

    @classmethod
    def of(
        cls, image: "ArrayLike | Specimen", observed: ArrayLike | None = None, bands: Sequence[int] | None = None
    ) -> "Specimen":
        """Prepare an image for `explore` and `map_dimensions`.

        Parameters
        ----------
        image : (H, W) or (H, W, C) array_like
            The image, in any units.
        observed : array_like, optional
            (H, W) or the image's shape, true where a value is known.
        bands : sequence of int, optional
            One to three bands to keep. By default a cube is reduced to three spectral principal components.

        Returns
        -------
        Specimen
            To pass in place of the image.

        Examples
        --------
        >>> Specimen.of(np.random.default_rng(0).random((16, 16, 50))).pixels.shape
        (16, 16, 3)
        """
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
        if pixels.shape[2] > COLOUR_BANDS:
            pixels, share = _principal_channels(pixels, whole)
        return cls(pixels, whole, Scale.of(pixels, None if whole is None else _each(whole, pixels)), share)

    @lazy
    def noise(self) -> NoiseModel:
        """That of a large image comes from evenly spaced strips, so that its size does not delay the first verdict."""
        height, width = self.pixels.shape[:2]
        rows = np.arange(height) // NOISE_STRIP % (1 + height * width // NOISE_PIXELS) == 0
        if self.observed is not None and not self.observed[rows].any():
            rows[:] = True
        return estimate_noise(self.pixels[rows], observed=None if self.observed is None else self.observed[rows])

    def crop(self, box: Box) -> tuple[np.ndarray, np.ndarray | None]:
        """The values in a box, a missing one replaced by its nearest observed one, and the mask of those, if any."""
        values = self.pixels[box.slices]
        if self.observed is None or not (missing := ~self.observed[box.slices]).any():
            return values, None
        if missing.all():
            return np.full(values.shape, self.scale.low), missing
        return values[*distance_transform_edt(missing, return_distances=False, return_indices=True)], missing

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
    if np.ndim(bands) != 1 or not 1 <= len(bands) <= COLOUR_BANDS:
        raise InputError(f"bands cannot be {bands!r}. Give a list of one, two or three.")
    for band in bands:
        require_whole("A band", band, 0, count - 1)


def _principal_channels(cube: np.ndarray, whole: np.ndarray | None) -> tuple[np.ndarray, float]:
    height, width, bands = cube.shape
    places = np.arange(height * width) if whole is None else np.flatnonzero(whole)
    places = places[:: -(-len(places) // SPECTRA_FITTED)]
    spectra = cube[places // width, places % width].astype(np.float64)
    # Clipping keeps a hot pixel from becoming a principal direction.
    spectra = spectra.clip(*np.quantile(spectra, [0.001, 0.999], axis=0, method="nearest"))
    mean = spectra.mean(axis=0)
    variances, directions = principal_spectra(spectra)
    directions = directions[:COLOUR_BANDS].T
    directions = directions * np.where((directions**3).sum(axis=0) < 0, -1, 1)
    # The opponent basis keeps distances, and makes the channels' mean the first component.
    # Scaled so that a difference per channel is the cube's root-mean-square difference per band.
    mix = directions @ opponent_basis(COLOUR_BANDS) * np.sqrt(COLOUR_BANDS / bands)
    channels = np.stack([np.nan_to_num(row - mean, posinf=0, neginf=0) @ mix for row in cube])
    share = variances[:COLOUR_BANDS].sum() / variances.sum() if variances.sum() > 0 else 1.0
    return channels + mean.mean(), float(share)

"""The way from a caller's image to a method's problem, and from the method's estimate back."""

from dataclasses import dataclass, replace
from math import prod
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import correlate

from patchcore.errors import InputError, require_choice, require_whole
from patchcore.image import PATCH, as_image
from patchcore.noise.model import NoiseModel
from patchcore.numerics.tiles import tiles
from patchcore.restore.degrade import require_noise_level
from patchcore.restore.operators import Mask
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.preparation.units import Units
from patchcore.restore.problem import Problem
from patchcore.restore.result import Effort

# Methods see values up to this far outside 0..1. A hot pixel's excess would swamp their float32 sums, so it
# bypasses them and is added back.
HEADROOM = 3.0
# The flanks of a star lie at least this far outside 0..1, and noise does not.
STANDOUT = 0.5
# Methods divide by σ². Noise below this share of the range is lost in float32 rounding there.
LEAST_SIGMA = 1e-4
# Noise as large as the range leaves nothing to find, and more would overflow float32.
MOST_SIGMA = 1.0


@dataclass(frozen=True, eq=False)
class Frame:
    """A checked image, with its units."""

    units: Units
    pixels: np.ndarray
    observed: np.ndarray | None
    planes: tuple[int, int]
    """As in a `Problem`."""

    @classmethod
    def of(cls, image: ArrayLike, observed: ArrayLike | None, planes: tuple[int, int] = (1, 1)) -> "Frame":
        pixels, known = as_image(image, observed)
        height, width = len(pixels) // prod(planes), pixels.shape[1]
        if min(height, width) < PATCH:
            raise InputError(
                f"The image is {width}×{height} pixels, smaller than one {PATCH}×{PATCH} "
                f"patch. Give an image at least {PATCH} pixels wide and high."
            )
        return cls(Units.of(pixels, known), pixels, known, planes)

    def problem(self, effort: Effort, seed: int) -> Problem:
        """The varying bands on the working range, as exact values."""
        observed = None if self.observed is None else self.units.bands.select(self.observed)
        with np.errstate(over="ignore", invalid="ignore"):  # missing places may hold anything
            values = self.units.to_unit(self.pixels)
        if observed is not None:
            np.copyto(values, 0, where=~observed)
            observed = None if observed.all() else observed
        np.clip(values, -HEADROOM, 1 + HEADROOM, out=values)
        mask = None if observed is None else Mask(observed, self.planes)
        return Problem(values, mask, 0.0, False, effort, seed, planes=self.planes)

    def working_noise(self, noise: NoiseModel) -> NoiseModel:
        """The noise of the whole image in its units, as that of the varying bands on the working range."""
        noise.require_bands(self.pixels.shape[2])
        scale = self.units.scale
        return noise.of_bands(self.units.bands.kept).rescaled(
            1 / scale.span, -(scale.low + self.units.shifts) / scale.span
        )

    def own_noise(self, noise: NoiseModel) -> NoiseModel:
        """The inverse of `working_noise`. Constant bands have none."""
        mixing = self.units.bands.mixing
        noise = noise.rescaled(self.units.scale.span, self.units.scale.low + self.units.shifts)
        noise, varying = noise.of_bands(mixing.argmax(axis=0)), mixing.any(axis=0)
        return replace(noise, band_sigma=noise.band_sigma * varying, levels=noise.levels * varying)

    def among_observed(self, measured: np.ndarray | None) -> np.ndarray | bool:
        """Where the image is observed, and so is its problem, whose mask may also leave out impulses."""
        known = True if self.observed is None else self.observed
        return known if measured is None else known & ~self.units.bands.copies(~measured)

    def change(self, image: np.ndarray) -> float:
        """The root mean square by which an image differs from the observed values."""
        known, squares = np.broadcast_to(self.among_observed(None), image.shape), 0.0
        for tile in tiles(image.shape, max(32, 512 // image.shape[2])):
            differences = np.where(known[tile.core], image[tile.core] - self.pixels[tile.core], 0)
            squares += np.sum(np.square(differences / self.units.scale.span))
        return float(self.units.scale.span * np.sqrt(squares / np.count_nonzero(known)))

    def image(self, unit: np.ndarray, measured: np.ndarray | None) -> np.ndarray:
        """An estimate as the whole image in its units, with the excess that bypassed the method."""
        image, kept = self.units.from_unit(unit), self.units.bands.select(self.pixels)
        known = np.broadcast_to(True, kept.shape) if measured is None else measured
        limits = self.units.scale.from_unit(np.array([[-HEADROOM], [1 + HEADROOM], [-STANDOUT], [1 + STANDOUT]]))
        low, high, dark, bright = limits + self.units.shifts
        beyond = ((kept < low) | (kept > high)) & known
        for band in np.flatnonzero(beyond.any(axis=0).any(axis=0)):
            values, seen, places = kept[..., band], known[..., band], beyond[..., band]
            excess = np.zeros(values.shape)
            excess[places] = values[places] - values[places].astype(np.float64).clip(low[band], high[band])
            if not seen.all():
                _fill_stars(excess, seen, ((values < dark[band]) | (values > bright[band])) & seen)
            for copy in np.flatnonzero(self.units.bands.mixing[band]):
                image[..., copy] += self.units.bands.mixing[band, copy] * excess
        if beyond.any():  # exactly, since a no-data value may be among them
            np.copyto(image, self.pixels, where=self.units.bands.copies(beyond))
        return image


def working_sigma(sigma: float) -> float:
    """A level that methods can work with. In float32, so that the last bits of LAPACK's threaded sums are lost."""
    return max(float(np.float32(min(sigma, MOST_SIGMA))), LEAST_SIGMA)


def _fill_stars(excess: np.ndarray, seen: np.ndarray, standing_out: np.ndarray) -> None:
    """Continue the excess into the gaps, in place, where it has neighbours that stand out. A hot pixel has none."""
    stars = excess * (correlate(standing_out.view(np.uint8), np.ones((3, 3), np.uint8), mode="constant") > 1)
    if peak := np.abs(stars).max():
        stars /= peak
        np.copyto(excess, peak * smooth_fill(stars[..., None], seen[..., None])[..., 0], where=~seen)


def require_settings(sigma: float | None, effort: Effort, seed: int) -> None:
    if sigma is not None:
        require_noise_level(sigma)
    require_choice("effort", effort, get_args(Effort))
    require_whole("seed", seed, 0)

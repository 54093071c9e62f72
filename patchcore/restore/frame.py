"""The way from a caller's image to a method's problem, and from the method's estimate back."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, require_choice, require_whole
from patchcore.image import Scale, as_image
from patchcore.progress import Callback, Progress
from patchcore.restore.bands import Bands
from patchcore.restore.degrade import require_noise_level
from patchcore.restore.noise import estimate_sigma
from patchcore.restore.problem import PATCH, Problem
from patchcore.restore.result import Dictionary, Effort

# Methods see values up to this far outside 0..1. A hot pixel's excess would swamp their float32 sums, so it
# goes round them and is added back.
HEADROOM = 3.0
# Methods divide by σ². Noise below this share of the range is lost in float32 rounding there.
LEAST_SIGMA = 1e-4


@dataclass(frozen=True, eq=False)
class Frame:
    """A checked image, with its scale and the bands that need work."""

    pixels: np.ndarray
    observed: np.ndarray | None
    bands: Bands
    scale: Scale

    @classmethod
    def of(cls, image: ArrayLike, observed: ArrayLike | None) -> "Frame":
        pixels, known = as_image(image, observed)
        if min(pixels.shape[:2]) < PATCH:
            raise InputError(
                f"The image is {pixels.shape[1]}×{pixels.shape[0]} pixels, smaller than one {PATCH}×{PATCH} "
                f"patch. Give an image at least {PATCH} pixels wide and high."
            )
        bands = Bands.of(pixels, known)
        if not len(bands.kept):
            return cls(pixels, known, bands, Scale(0.0, 1.0))
        scale = Scale.of(bands.select(pixels), None if known is None else bands.select(known))
        return cls(pixels, known, bands, scale)

    @property
    def is_constant(self) -> bool:
        """Whether every band is constant, so that there is no problem to pose."""
        return not len(self.bands.kept)

    def problem(self, sigma: float | None, effort: Effort, seed: int) -> Problem:
        """The varying bands on the working range. `sigma` is in the image's units, or None to estimate it."""
        observed = None if self.observed is None else self.bands.select(self.observed)
        with np.errstate(over="ignore", invalid="ignore"):  # missing places may hold anything
            values = self.scale.to_unit(self.bands.select(self.pixels))
        if observed is not None:
            np.copyto(values, 0, where=~observed)
            observed = None if observed.all() else observed
        np.clip(values, -HEADROOM, 1 + HEADROOM, out=values)
        level = estimate_sigma(values, observed) if sigma is None else sigma / self.scale.span
        # In float32, so that the last bits of LAPACK's threaded sums cannot reach the result.
        return Problem(values, observed, max(float(np.float32(level)), LEAST_SIGMA), sigma is None, effort, seed)

    def image(self, unit: np.ndarray) -> np.ndarray:
        """An estimate of the varying bands as the whole image in its units, in float64."""
        image = self.bands.spread(self.scale.from_unit(unit))
        image += self.bands.offset
        low, high = self.scale.from_unit(np.array([-HEADROOM, 1 + HEADROOM]))
        beyond = (self.pixels < low) | (self.pixels > high)
        beyond &= self.bands.mixing.any(axis=0)
        if self.observed is not None:
            beyond &= self.observed
        outliers = self.pixels[beyond].astype(np.float64)
        image[beyond] += outliers - outliers.clip(low, high)
        return image

    def dictionary(self, dictionary: Dictionary) -> Dictionary:
        """A dictionary of the varying bands as one of all bands, with its trace in the image's units."""
        atoms = self.bands.spread(dictionary.atoms.reshape(-1, *dictionary.patch_shape))
        flat = atoms.reshape(len(atoms), -1)
        return replace(
            dictionary,
            atoms=flat / np.linalg.norm(flat, axis=1, keepdims=True),
            patch_shape=atoms.shape[1:],
            sigma_trace=dictionary.sigma_trace * self.scale.span,
        )

    def listener(self, progress: Callback) -> Callback:
        """The callback for a method, whose previews and atoms lack the bands that it was not given."""

        def relay(report: Progress) -> object:
            preview, atoms = (
                None if part is None else self.bands.spread(part) for part in (report.preview, report.atoms)
            )
            return progress(replace(report, preview=preview, atoms=atoms))

        return relay


def require_settings(sigma: float | None, effort: Effort, seed: int) -> None:
    if sigma is not None:
        require_noise_level(sigma)
    require_choice("effort", effort, get_args(Effort))
    require_whole("seed", seed, 0)

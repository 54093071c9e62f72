"""An image as the three searches see it: with no gaps, with even noise, and at the scale of its structure."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage

from patchcore.errors import InputError, require_whole
from patchcore.noise.model import NoiseModel
from patchcore.numerics.grids import interpolated
from patchcore.numerics.tiles import sample_tiles
from patchcore.patches.pyramid import BLUR, downsample
from patchcore.patches.specimen import Specimen
from patchcore.restore.preparation.fill import smooth_fill

MOST_SCALE = 16
# A coarser scale is taken while it keeps this share of the structure's variance,
KEPT_SHARE = 0.6
# and leaves the image this many samples high and wide.
LEAST_SIDE = 96
# Longer waves than this, in pixels, are lighting or whole regions, and not structure.
LONGEST_WAVE = 80
# Structure weaker than this share of the noise cannot be told from an error in the noise's level.
FAINT = 0.1


@dataclass(frozen=True, eq=False)
class Field:
    values: np.ndarray
    """(H, W, C) float32. Missing pixels are filled in smoothly."""
    observed: np.ndarray | None
    """(H, W): the share of each sample that was observed; None if all was."""
    in_file_units: Callable[[np.ndarray], np.ndarray]
    """The way back from such values."""
    noise: NoiseModel | None = None
    """The image's noise, if the values are in units of it."""
    step: int = 1
    """The image's pixels to a sample."""

    @classmethod
    def of(cls, specimen: Specimen) -> "Field":
        """On the working range."""
        return cls(*_filled(specimen.scale.to_unit(specimen.pixels), specimen.observed), specimen.scale.from_unit)

    @classmethod
    def with_even_noise(cls, specimen: Specimen) -> "Field":
        """In units of the noise, so that a difference counts the same at every brightness."""
        noise = specimen.noise
        if not noise.band_sigma.all():
            return cls.of(specimen)
        return cls(*_filled(noise.stabilize(specimen.pixels), specimen.observed), noise.stabilizer.inverse, noise)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def coarser(self, step: int) -> "Field":
        observed = None if self.observed is None else downsample(self.observed[..., None], step)[..., 0]
        return replace(self, values=downsample(self.values, step), observed=observed, step=self.step * step)

    def enlarged(self, samples: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A map over the samples, interpolated to the pixels of an image of this shape."""
        for axis in (0, 1) * (self.step > 1):
            samples = between_knots(samples, self.step * np.arange(samples.shape[axis]), shape[axis], axis)
        return samples

    def well_observed(self, side: int, least: float) -> np.ndarray:
        """(H, W): where the square around a sample has `least` times the observed share that is usual outside holes."""
        if self.observed is None:
            return np.ones(self.shape, bool)
        share = ndimage.uniform_filter(self.observed, side)
        usual = np.median(share[share >= share.max() / 10])
        # Pixels that are missing at random leave some squares emptier than others.
        return share >= least * usual - 3 * np.sqrt(abs(usual * (1 - usual))) / (side * self.step)

    def noise_variance(self, blur: float) -> float:
        """What is left of the noise in a sample, after a Gaussian blur of so many samples."""
        if self.noise is None:
            return 0.0
        width = np.sqrt((blur * self.step) ** 2 + BLUR**2 * (self.step**2 - 1))
        frequencies, amplitudes, _ = self.noise.radial_spectrum()
        return float(
            np.interp(1 / (2 * np.pi * width), frequencies, np.mean(amplitudes**2, axis=1)) / (4 * np.pi * width**2)
        )

    def at_scale(self, scale: int | None, least_side: int) -> "Field":
        """At the user's scale or the natural one. It must leave `least_side` samples each way."""
        if scale is not None:
            require_whole("scale", scale, 1, MOST_SCALE)
        step = scale or self.natural_scale()
        if min(self.shape) < least_side * step:
            raise InputError(
                f"An image of {self.shape[1]} × {self.shape[0]} pixels is too small for this search at scale {step}. "
                f"It needs {least_side * step} pixels each way."
            )
        return self.coarser(step)

    def natural_scale(self) -> int:
        """The coarsest step at which most of the image's structure is still seen."""
        observed = np.broadcast_to(True if self.observed is None else self.observed[..., None] > 0, self.values.shape)
        steps = np.arange(1, np.clip(min(self.shape) // LEAST_SIDE, 1, MOST_SCALE) + 1)
        kept, noise = np.zeros(len(steps)), 0.0
        for window in sample_tiles(observed, 256, 4 * 256**2):
            power, squared_frequency = _periodogram(self.values[window])
            floor = power[squared_frequency > squared_frequency.max() / 3].mean()
            structure = (power - floor) * (1 - np.exp(-squared_frequency * LONGEST_WAVE**2)) ** 2
            decay = -4 * np.pi**2 * BLUR**2 * squared_frequency
            kept += [(structure * np.exp(decay * float(step**2 - 1))).sum() for step in steps]
            noise += floor * power.size
        return int(steps[kept >= KEPT_SHARE * kept[0]].max()) if kept[0] > FAINT * noise else 1


def between_knots(values: np.ndarray, knots: np.ndarray, length: int, axis: int) -> np.ndarray:
    """Values that lie at `knots` along an axis, at each of its `length` pixels. Beyond the knots they stay level."""
    return interpolated(values, np.interp(np.arange(length), knots, np.arange(len(knots))), axis)


def _filled(values: np.ndarray, observed: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    if observed is None:
        return values, None
    known = np.broadcast_to(observed[..., None], values.shape)
    return smooth_fill(np.where(known, values, 0), known), observed.astype(np.float32)


def _periodogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The power in each cosine wave, summed over the channels, and its squared frequency in cycles per pixel."""
    power = np.square(fft.dctn(values - values.mean(axis=(0, 1)), axes=(0, 1), norm="ortho")).sum(axis=2)
    down, across = (np.arange(length, dtype=np.float32) / (2 * length) for length in power.shape)
    return power, down[:, None] ** 2 + across**2

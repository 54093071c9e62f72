"""The noise's spatial spectrum, from the flattest blocks, and how much of what they hold is noise at all.

Flat blocks hold texture too. Three things tell it from noise. Texture's power keeps rising towards low frequencies,
where noise's levels off. It varies from block to block. And it lies in brightness, where a camera's noise is as
strong in colour.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft2, rfft2
from scipy.ndimage import gaussian_filter

from patchcore.noise.blocks import SPECTRUM_BLOCK, Sample, cosine_powers, halves, radii
from patchcore.numerics.bands import opponent_basis

FLAT_SHARE, LEAST_BLOCKS = 0.15, 60
# Rings of frequency, as indices of a block's cosines.
LOW, MIDDLE, UPPER, HIGH, HIGHEST = (2.5, 4.5), (4.5, 7), (7, 10), (10, 14), (16, 23)
# White noise has the same amplitude at HIGH as at HIGHEST. Chance may add the first factor, and texture the second.
PLATEAU = (1.1, 1.3)
# Each pair is a figure at which the flat blocks are taken for texture, and one at which they are taken for noise.
TEXTURE_SIGNS = (0.25, 0.17)  # the excess over 1 of the unevenness, plus SLOPE_WEIGHT times that of LOW over MIDDLE
UNEVENNESS = (1.05, 1.025)  # so even that any slope will do
LEVELLING = (1.65, 1.45)  # LOW over MIDDLE
STEEPNESS = (2.5, 3.2)  # MIDDLE over HIGH: a camera smooths its noise, and a sharp picture falls more slowly
CURVATURE = (1.45, 1.7)  # the steepness over the levelling
COLOURFULNESS = (0.25, 0.42)  # colour over brightness, at LOW
SKEWNESS = (0.55, 0.4)
BUMP = (0.75, 0.9)  # LOW over MIDDLE: a lattice's spectrum rises to a peak
SLOPE_WEIGHT = 0.3
# A camera leaves up to this amplitude at MIDDLE, in 255ths of the range, in noise that is neither level nor colourful.
CAMERA_AMPLITUDE = 7.5
# Noise below this amplitude has been smoothed, and blocks above this LOW over MIDDLE hold texture.
SMOOTHED_BELOW, LEAK_ABOVE = 6.0, 1.35
LEAST_BIAS, MOST_BIAS = 0.72, 1.5
# A picture whose autocorrelation returns to this is periodic: a lattice is as even as noise.
PERIODIC = 0.25
# Frequencies below LOW hold mostly signal. They get at most this multiple of what the slope above them predicts.
EXTRAPOLATION = (1.15, 1.5)  # in uneven blocks, and in even ones
COLOUR_CAP = 1.2


@dataclass(frozen=True, eq=False)
class FlatBlocks:
    powers: np.ndarray
    """(C, 16, 16): their mean power at each frequency, in brightness and in the differences between bands."""
    unevenness: float
    """The amplitude of the next flattest blocks over theirs: 1 for pure noise."""
    skewness: float
    """Of the flatter blocks' brightness. Particles and blades of grass are skewed; a sum of many photons is not."""

    @classmethod
    def of(cls, blocks: np.ndarray) -> "FlatBlocks":
        """From (n, C, 16, 16) blocks."""
        basis = opponent_basis(blocks.shape[1]).astype(np.float32)
        powers = cosine_powers((basis @ blocks.reshape(*blocks.shape[:2], -1)).reshape(blocks.shape))
        count = max(int(FLAT_SHARE * len(blocks)), LEAST_BLOCKS // 3)
        flat, following = np.median(powers[:: 1 + len(powers) // 256], axis=0), np.empty_like(powers[0])
        for _ in range(2):
            weights = 1 / (flat + 0.3 * flat.mean(axis=(1, 2), keepdims=True) + 1e-3 * flat.mean() + 1e-30)
            for chosen, measured in (halves(SPECTRUM_BLOCK), halves(SPECTRUM_BLOCK)[::-1]):
                order = np.argsort(np.einsum("ncij,cij->n", powers, weights * chosen), kind="stable")
                np.copyto(flat, powers[order[:count]].mean(axis=0), where=measured)
                np.copyto(following, powers[order[count : 2 * count]].mean(axis=0), where=measured)
        both = (LOW[0], UPPER[1])
        return cls(
            flat.astype(float),
            _amplitude(following[0], both) / _amplitude(flat[0], both),
            _skewness(blocks[order[: 2 * count]]),
        )

    def slope(self, lower: tuple[float, float], upper: tuple[float, float]) -> float:
        return _amplitude(self.powers[0], lower) / _amplitude(self.powers[0], upper)

    @property
    def has_plateau(self) -> bool:
        """Whether the highest frequencies hold white noise, and more than the rounding of a camera's file."""
        most = np.clip(self.slope(MIDDLE, HIGH) ** 0.35, *PLATEAU)
        return bool(self.slope(HIGH, HIGHEST) < most and self.slope(MIDDLE, HIGHEST) < 6)

    @property
    def has_smoothed_colour(self) -> bool:
        """Whether brightness is white and colour has lost its high frequencies, as in a JPEG."""
        colour = self.powers[1:].sum(axis=0)
        return self.slope(MIDDLE, HIGHEST) < PLATEAU[1] and _amplitude(colour, MIDDLE) > 2 * _amplitude(colour, HIGHEST)

    @property
    def plateau(self) -> np.ndarray:
        """(C,): each channel's amplitude at the highest frequencies."""
        return np.array([_amplitude(channel, HIGHEST) for channel in self.powers])

    def evenness(self, sample: Sample) -> float:
        """From 0 to 1: how much the blocks look like noise that nothing has processed."""
        even = _ramp(self.unevenness - 1 + SLOPE_WEIGHT * (self.slope(LOW, MIDDLE) - 1), TEXTURE_SIGNS)
        gaussian = _ramp(self.unevenness, UNEVENNESS)
        return gaussian if gaussian > even and not _is_periodic(sample) else even

    def credibility(self, even: float, unit: float) -> float:
        """The share of the amplitude above the plateau that is taken for noise. `unit` is a 255th of the range."""
        levelling, steepness = self.slope(LOW, MIDDLE), self.slope(MIDDLE, HIGH)
        # A camera's processing leaves uneven noise, which is known by its shape, if it is weak, level or colourful.
        shaped = max(_ramp(steepness, STEEPNESS), _ramp(steepness / levelling, CURVATURE))
        weak = CAMERA_AMPLITUDE * unit * np.sqrt(len(self.powers)) / _amplitude(self.powers[0], MIDDLE)
        colour = _amplitude(self.powers[1:].mean(axis=0), LOW) if len(self.powers) > 1 else 0
        colourful = _ramp(colour / _amplitude(self.powers[0], LOW), COLOURFULNESS)
        weak, gaussian = min(weak, 1) ** 3, min(_ramp(abs(self.skewness), SKEWNESS), _ramp(levelling, BUMP))
        credibility = max(even, shaped * max(weak, _ramp(levelling, LEVELLING), colourful))
        return float(min(credibility, max(weak, colourful, gaussian)))

    def camera_bias(self, even: float, unit: float) -> float:
        """What uneven noise is, over what its flat blocks show.

        A camera smooths weak noise most where the picture is flat. And blocks that do not level off hold texture.
        """
        weakness = SMOOTHED_BELOW * unit * np.sqrt(len(self.powers)) / _amplitude(self.powers[0], MIDDLE)
        leak = np.clip(LEAK_ABOVE / self.slope(LOW, MIDDLE), LEAST_BIAS, 1)
        return float((np.clip(weakness**0.5, 1, MOST_BIAS) * leak) ** (1 - even))

    def spectra(self, credibility: float, even: float) -> np.ndarray:
        """(C, 16, 16) amplitudes of the noise."""
        amplitudes = np.sqrt(self.powers)
        # A blurred white noise's amplitude falls as much from 0 to MIDDLE as from there to UPPER.
        caps = [_amplitude(channel, MIDDLE) ** 2 / _amplitude(channel, UPPER) for channel in self.powers]
        caps[0] = np.interp(even, (0, 1), EXTRAPOLATION) * max(caps[0], _amplitude(self.powers[0], MIDDLE))
        caps[1:] = [COLOUR_CAP * caps[0]] * len(caps[1:])
        # Shading lies mostly in the first cosine along each axis.
        amplitudes[:, :2, :2] = np.minimum(amplitudes[:, :2, :2], 1.1 * amplitudes[:, 1:2, 1:2])
        amplitudes[:, 0, 0] = (amplitudes[:, 0, 1] + amplitudes[:, 1, 0]) / 2
        amplitudes = np.minimum(amplitudes, np.reshape(caps, (-1, 1, 1)))
        floor = np.minimum(amplitudes, self.plateau[:, None, None])
        return floor + credibility * (amplitudes - floor)


def _amplitude(powers: np.ndarray, ring: tuple[float, float]) -> float:
    radius = radii(SPECTRUM_BLOCK)
    return float(np.sqrt(powers[(radius >= ring[0]) & (radius < ring[1])].mean() + 1e-30))


def _skewness(blocks: np.ndarray) -> float:
    brightness = blocks.mean(axis=1)
    detail = brightness - gaussian_filter(brightness, SPECTRUM_BLOCK / 8, axes=(1, 2))
    return float(np.mean(np.mean(detail**3, axis=(1, 2)) / (np.mean(detail**2, axis=(1, 2)) ** 1.5 + 1e-30)))


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return float(np.clip((value - ends[0]) / (ends[1] - ends[0]), 0, 1))


def _is_periodic(sample: Sample) -> bool:
    """Whether the tiles' detail resembles itself again, at a distance that noise does not reach."""
    height, width = np.min([values.shape[:2] for values, _ in sample], axis=0)
    tiles = np.array([np.mean(values * known, axis=2)[:height, :width] for values, known in sample[:16]])
    signs = np.sign(tiles - gaussian_filter(tiles, 3, axes=(1, 2)))  # so that no edge outweighs the rest
    sums, pairs = (
        irfft2(np.sum(np.abs(rfft2(part, (2 * height, 2 * width))) ** 2, axis=0)) for part in (signs, signs**2)
    )
    lags = np.hypot.outer(*(np.minimum(np.arange(2 * n), 2 * n - np.arange(2 * n)) for n in (height, width)))
    far = (lags >= SPECTRUM_BLOCK / 2) & (pairs > max(pairs[0, 0] / 16, 1000))
    return bool(np.any(sums[far] > PERIODIC * pairs[far]))

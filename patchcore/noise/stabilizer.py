"""The variance-stabilising transform ∫ dx / σ(x), and an inverse that keeps means.

For shot noise it is the generalised Anscombe transform (Murtagh, Starck and Bijaoui, 1995).
"""

from dataclasses import dataclass

import numpy as np

# Anscombe adds 3/8 of a count, which keeps the transform from being infinitely steep at no counts.
ANSCOMBE = 3 / 8
# With n counts, the transform leaves a variance of about 1 − exp(−1.3 n). Lone counts look like detail, so a
# little more is assumed.
SATURATION = 2.0
# The inverse is calibrated in bins this wide, in σ, on about so many values.
BIN, CALIBRATION_VALUES = 0.25, 2**19
# Values handled at a time, so that temporaries stay in the cache.
CHUNK = 2**16


@dataclass(frozen=True, eq=False)
class Stabilizer:
    """For each band a rising, piecewise linear map."""

    values: list[np.ndarray]
    stabilized: list[np.ndarray]

    @classmethod
    def of(cls, curves: list[tuple[np.ndarray, np.ndarray]]) -> "Stabilizer":
        """From each band's knots of brightness and variance, the last of them far beyond the others."""
        values, stabilized = zip(*(_integral(*curve) for curve in curves), strict=True)
        return cls(list(values), list(stabilized))

    def forward(self, image: np.ndarray) -> np.ndarray:
        return _mapped(image, self.values, self.stabilized)

    def inverse(self, stabilized: np.ndarray) -> np.ndarray:
        return _mapped(stabilized, self.stabilized, self.values)

    def unbiased_inverse(self, estimate: np.ndarray, noisy: np.ndarray, observed: np.ndarray | None) -> np.ndarray:
        """The mean of the noisy values, given an `estimate` of the mean of their stabilised form, `noisy`.

        The two differ by what the inverse's curvature adds to the noise (Mäkitalo and Foi, 2013). That is
        measured here at each brightness, so it holds for noise of any shape.
        """
        if all(len(values) == 3 for values in self.values):  # straight lines
            return self.inverse(estimate)
        rows = np.s_[:: 1 + estimate.size // CALIBRATION_VALUES] if observed is None else np.s_[:]
        known = np.ones(estimate[rows].shape, bool) if observed is None else observed
        knots, means = [], []
        for band, (values, stabilized) in enumerate(zip(self.values, self.stabilized, strict=True)):
            clean, raw = (image[rows, :, band][known[..., band]] for image in (estimate, noisy))
            slopes = np.interp(clean, stabilized, np.gradient(values, stabilized))
            tangent = np.interp(clean, stabilized, values) + slopes * (raw - clean)
            bins = np.unique(np.floor(clean / BIN), return_inverse=True)[1]
            counts = np.bincount(bins)
            centres = np.bincount(bins, clean) / counts
            biases = np.bincount(bins, np.interp(raw, stabilized, values) - tangent) / counts
            knots.append(np.union1d(stabilized, centres))
            means.append(np.interp(knots[-1], stabilized, values) + np.interp(knots[-1], centres, biases))
        return _mapped(estimate, knots, means)


def _integral(brightness: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = brightness[0], brightness[-2]
    far = brightness[-1] - high
    if not np.ptp(variances):
        ends = np.array([-far, 0, far])
        return low + ends, ends / (np.sqrt(variances[0]) or 1)
    beyond = np.geomspace((high - low) / 16, far, 96)
    values = np.concatenate([low - beyond[::-6], low + (high - low) * np.linspace(0, 1, 64) ** 2, high + beyond])
    middles = (values[1:] + values[:-1]) / 2
    count = max((variances[-1] - variances[-2]) / far, 0)  # the value of one count, if this is shot noise
    floor = max(ANSCOMBE * count**2, variances[:-1].max() * 1e-6)
    steps = np.diff(values) / np.sqrt(np.interp(middles, brightness, variances) + floor)
    if count:  # an image of very few counts even where it is brightest
        steps /= np.sqrt(-np.expm1(-SATURATION * variances[-2] / count**2))
    stabilized = np.concatenate([[0], np.cumsum(steps)])
    return values, stabilized - np.interp(low, values, stabilized)


def _mapped(image: np.ndarray, knots: list[np.ndarray], targets: list[np.ndarray]) -> np.ndarray:
    result = np.empty(image.shape, np.float32)
    rows = max(1, CHUNK // image.shape[1])
    for top in range(0, len(image), rows):
        for band, (before, after) in enumerate(zip(knots, targets, strict=True)):
            result[top : top + rows, :, band] = np.interp(image[top : top + rows, :, band].astype(float), before, after)
    return result

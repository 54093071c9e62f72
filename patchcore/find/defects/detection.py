"""What stands out in a residual: its score in standard deviations, and the score that chance does not reach."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special
from scipy.spatial import KDTree

from patchcore.errors import InputError
from patchcore.find.defects.prediction import SIZE
from patchcore.find.field import Field
from patchcore.find.peaks import local_minima, vertex
from patchcore.numerics.bands import opponent_basis
from patchcore.progress import Callback, Progress

BLURS = 1.3, 2.2, 3.6
# No residual's spread is taken to be less than this share of the image's range: interpolation errs by that much.
LEAST_SPREAD = 0.002
BRIGHTNESS_CLASSES = 8
VALUES_SAMPLED = 60_000
# The side of the square over which a rougher part of the image gets a spread of its own.
LOCAL = 49
MEDIAN_OF_ABSOLUTE = 0.6745
# Peaks this near are one. A peak within a patch of one that is this many times as high is its side lobe.
APART = 5.0
SIDE_LOBE_RATIO = 3.0
# The tail is judged by the score that this share of the quiet places exceeds.
TAIL = 0.003
# A tail that is this much wider than a Gaussian's cannot be extrapolated to a false-alarm rate.
WIDEST_TAIL = 1.2
SURELY_A_DEFECT = 5.5
# Nor is there one rate for an image of which this share is explained clearly worse than the rest, as a photograph is.
CLEARLY_LARGER, MOST_UNEVEN = 1.25, 0.25
LOWEST_PEAK = 2.0


@dataclass(frozen=True, eq=False)
class Residual:
    """The differences between an image and its prediction, blurred a few ways and standardised."""

    score: np.ndarray
    """(H, W): the greatest magnitude over blurs and channels; 0 where nothing is known."""
    known: np.ndarray
    roughness: np.ndarray
    """For each blur and channel that is tested, the variance of the standardised field's slope."""
    uneven: float
    """The share of the image where the differences are clearly larger than in the rest."""

    @classmethod
    def of(cls, image: Field, expected: np.ndarray, coverage: np.ndarray, progress: Callback) -> "Residual":
        """`coverage` is how many predicted patches hold each sample."""
        values, weights = image.values, (coverage > 0) * (np.float32(1) if image.observed is None else image.observed)
        if not weights.any():
            raise InputError("Too little of the image is observed to compare its parts. Inpaint it first.")
        known, score, roughness, uneven = weights > 0, np.zeros(weights.shape, np.float32), [], []
        sample = np.random.default_rng(0).choice(np.flatnonzero(known), VALUES_SAMPLED)
        least = LEAST_SPREAD * np.ptp(np.quantile(values.reshape(known.size, -1)[sample], [0.001, 0.999])) + 1e-6
        brightness, basis = expected.mean(axis=2), opponent_basis(values.shape[2]).astype(np.float32)
        for blur in BLURS:
            level = ndimage.gaussian_filter(brightness, blur / 2, truncate=2)
            for colour in basis:
                field = (values - expected) @ colour * weights
                field = ndimage.gaussian_filter(field, blur, mode="constant", truncate=3)
                field /= np.maximum(_spread_by_level(field, level, sample), least)
                field /= _spread_by_coverage(field, coverage, sample)
                spread = _local_spread(field, known)
                uneven.append(np.mean(spread.take(sample) > CLEARLY_LARGER))
                field /= spread
                del spread
                np.maximum(score, np.abs(field), out=score)
                # A field that stays under the least spread, as a gray image's colours do, is no test.
                if np.median(np.abs(field.take(sample))) > MEDIAN_OF_ABSOLUTE / 2:
                    roughness.append(_roughness(field, sample))
            progress(Progress((BLURS.index(blur) + 1) / len(BLURS), "Scoring"))
        of_white_noise = [1 / (2 * blur**2) for blur in BLURS]
        # The blurs share one verdict, and any one channel can give it.
        worst = np.median(np.reshape(uneven, (len(BLURS), -1)), axis=0).max()
        return cls(score * known, known, np.array(roughness or of_white_noise), float(worst))

    def peaks(self) -> tuple[np.ndarray, np.ndarray]:
        """The places (x, y) that stand out, and their scores, the highest first."""
        depth = -np.pad(self.score, 1)
        y, x = local_minima(depth, -LOWEST_PEAK)
        order = np.argsort(depth[y, x], kind="stable")
        y, x = y[order], x[order]
        scores = -depth[y, x]
        right = vertex(depth[y, x - 1], -scores, depth[y, x + 1])[0]
        down = vertex(depth[y - 1, x], -scores, depth[y + 1, x])[0]
        centers = np.column_stack([x - 1 + right, y - 1 + down])
        higher, lower = KDTree(centers).query_pairs(SIZE, output_type="ndarray").T
        near = np.hypot(*(centers[higher] - centers[lower]).T) < APART
        same = near | (scores[higher] > SIDE_LOBE_RATIO * scores[lower])
        return np.delete(centers, lower[same], axis=0), np.delete(scores, lower[same])

    def threshold(self, false_alarms: float) -> float | None:
        """The score that so many peaks of an image without defects exceed. None if its tail is too heavy to tell."""
        heights = np.arange(2, 12, 0.01)
        # The expected Euler characteristic of a smooth Gaussian field above a height, on both sides (Adler, 1981).
        peaks = 2 * self.known.sum() * self.roughness.sum() * heights * np.exp(-(heights**2) / 2) / (2 * np.pi) ** 1.5
        gaussian = float(heights[np.argmax(peaks <= false_alarms)])
        quiet = self.known & ~ndimage.maximum_filter(self.score > SURELY_A_DEFECT, SIZE + 1)
        if self.uneven > MOST_UNEVEN or quiet.sum() <= self.known.sum() / 4:
            return None
        # Neighbouring blurs see much the same, and count as half a test each.
        width = float(np.quantile(self.score[quiet], 1 - TAIL) / -special.ndtri(TAIL / len(self.roughness)))
        if width > WIDEST_TAIL:
            return None
        # The spreads are estimated from few independent values in a small image: Student's correction.
        degrees = self.known.sum() * np.median(self.roughness) / BRIGHTNESS_CLASSES / 2 + 1
        return float(gaussian * (1 + gaussian**2 / (4 * degrees)) * max(width, 1) ** 2)


def _roughness(field: np.ndarray, sample: np.ndarray) -> float:
    slopes = [field.take(sample) - field.take(sample - step, mode="wrap") for step in (1, field.shape[1])]
    return float(np.prod(np.median(np.abs(slopes), axis=1))) / MEDIAN_OF_ABSOLUTE**2


def _spread_by_level(field: np.ndarray, level: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The field's robust standard deviation where the prediction is as bright as at each pixel."""
    ordered = sample[np.argsort(level.take(sample))].reshape(BRIGHTNESS_CLASSES, -1)
    sizes = np.abs(field.take(ordered))
    spreads = np.median(sizes, axis=1, keepdims=True) / MEDIAN_OF_ABSOLUTE
    spreads = np.sqrt(np.mean(np.minimum(sizes, 3 * spreads) ** 2, axis=1))
    levels = np.median(level.take(ordered), axis=1)
    # In strips, because the interpolation works in float64.
    return np.concatenate([np.interp(strip, levels, spreads).astype(np.float32) for strip in np.array_split(level, 16)])


def _spread_by_coverage(field: np.ndarray, coverage: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """At least 1. By the image's edge and beside holes fewer predictions are averaged, and they err more."""
    scarcity = 1 / coverage.clip(min=1)
    scarcity -= scarcity.take(sample).mean()
    known, squares = scarcity.take(sample), np.minimum(field.take(sample) ** 2, 16)
    slope = max(known @ squares / (known @ known + 1e-6), 0)
    return np.sqrt(1 + slope * scarcity.clip(min=0))


def _local_spread(field: np.ndarray, known: np.ndarray) -> np.ndarray:
    """At least 1. Values are clipped, so that a defect hardly raises its own."""
    squares = ndimage.uniform_filter(np.minimum(field**2, 6) * known, LOCAL)
    counts = ndimage.uniform_filter(known.astype(np.float32), LOCAL)
    return np.sqrt(np.maximum(squares / counts.clip(min=0.01), 1))

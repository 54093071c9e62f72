"""The noise of each band of a cube: the fine detail that the other bands do not predict.

Regression on the other bands is from Roger and Arnold (1996).
"""

import numpy as np

from patchcore.image import PATCH
from patchcore.noise.blocks import Sample
from patchcore.noise.model import NoiseModel
from patchcore.numerics.products import covariance, product

# With fewer bands, too few of them are redundant.
LEAST_BANDS = 10
# Bands are regressed in runs of at most this many, and with this many observations for each.
MOST_BANDS, OBSERVATIONS = 128, 6
# Bands are equally noisy if this share of them lies within this factor of their median, and all within twice that.
EQUAL_SHARE, EQUAL_FACTOR = 0.9, 1.12
# The level depends on brightness if that explains this share of a typical band's variance.
SHOT_SHARE = 0.25


def cube_noise(sample: Sample) -> NoiseModel | None:
    """None if the cube has too few bands or whole pixels."""
    means, details = _haar(sample)
    bands = means.shape[1]
    run = min(MOST_BANDS, len(details) // OBSERVATIONS)
    if min(run, bands) < LEAST_BANDS:
        return None
    parts = [_unpredicted(part) for part in np.array_split(details, -(-bands // run), axis=1)]
    squares = np.hstack(parts).reshape(3, len(means), bands).mean(axis=0)
    variances, centred = squares.mean(axis=0), means - means.mean(axis=0)
    weights = 1 / (variances + variances.mean() / 100 + 1e-30) ** 2
    slope = np.sum(weights * centred * squares) / (np.sum(weights * centred**2) + 1e-30)
    if np.median(slope * centred.std(axis=0) - SHOT_SHARE * variances) > 0:
        darkest = np.maximum(means.mean(axis=0) - variances / slope, means.min(axis=0))
        cells = means[: len(means) // PATCH**2 * PATCH**2].reshape(-1, min(PATCH**2, len(means)), bands).mean(axis=1)
        brightest = np.maximum(np.vstack([cells, means.mean(axis=0)]).max(axis=0), darkest + slope / 1000)
        brightness = np.array([darkest, brightest])
        levels = np.sqrt(np.maximum(variances + slope * (brightness - means.mean(axis=0)), [[0], [slope**2 / 1000]]))
        return NoiseModel(np.sqrt(variances), brightness, levels)
    sigmas, typical = np.sqrt(variances), np.sqrt(np.median(variances))
    tolerance = np.log(EQUAL_FACTOR) + 2 / np.sqrt(len(details))
    deviations = np.abs(np.log((sigmas + 1e-30) / (typical + 1e-30))) / tolerance
    equal = np.mean(deviations < 1) >= EQUAL_SHARE and deviations.max() < 3
    return NoiseModel.white(np.full(bands, typical) if equal else sigmas)


def _haar(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The means, (n, C), and the three differences, (3·n, C), of the whole 2×2 blocks that are not constant."""
    corners = []
    for values, known in sample:
        rows, columns = (length // 2 * 2 for length in values.shape[:2])
        windows = [np.s_[down:rows:2, across:columns:2] for down in (0, 1) for across in (0, 1)]
        whole = np.all([known[window].all(axis=2) for window in windows], axis=0)
        corners.append([values[window][whole] for window in windows])
    a, b, c, d = (np.concatenate(corner) for corner in zip(*corners, strict=True))
    details = np.array([a + b - c - d, a - b + c - d, a - b - c + d]) / 2
    varying = details.any(axis=(0, 2))
    return ((a + b + c + d)[varying] / 4).astype(float), details[:, varying].reshape(-1, a.shape[1])


def _unpredicted(details: np.ndarray) -> np.ndarray:
    """The squares of each band's residual from the others, scaled so that their mean is the noise's variance."""
    count, bands = details.shape
    scales = details.std(axis=0, dtype=float) + 1e-30
    correlation = covariance(details) / np.outer(scales, scales) + 1e-7 * np.eye(bands)
    precision = np.linalg.inv(correlation)
    unexplained = 1 / precision.diagonal()
    # A residual also holds the noise of the bands that predict it, the more so the fewer they are.
    directions, strengths, _ = np.linalg.svd(correlation / np.sqrt(np.outer(unexplained, unexplained)))
    strong = strengths > 1.5 * (1 + np.sqrt(bands / count)) ** 2
    leverage = directions[:, strong] ** 2 @ (1 - 1 / strengths[strong])
    factors = unexplained * scales * np.sqrt((1 - leverage.clip(0, 0.5)) * count / (count - bands))
    return product(details / scales, precision * factors) ** 2

"""The noise in measurements, told from the image by how each shows in a block's projections.

Noise is equal in all of a block's measurements, and the same in all blocks. The image is strong along a few
combinations of them, and varies from block to block. So a block is modelled as one of a few Gaussian fields, of
any contrast, and the noise level is found by maximum likelihood.
"""

import numpy as np

from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import DISTANCES, SMOOTH, mean_levels

# Blocks are blurred or like a photograph, with or without grain, or rough.
_BLURRED, _NATURAL, _GRAIN = np.exp(-((DISTANCES / 4) ** 2)), SMOOTH / (1 - SMOOTH[0, -1]), np.eye(len(SMOOTH))
FIELDS = (_BLURRED, _BLURRED + 0.1 * _GRAIN, _NATURAL, _NATURAL + 0.5 * _GRAIN, np.exp(-DISTANCES))
# A block's mean is all but free: its variance is this many times that of the measurements.
BRIGHTNESS = 4.0
# The standard deviations that are tried, as shares of that of the measurements.
CONTRASTS = np.geomspace(1e-3, 4, 12)
LEVELS = np.geomspace(1e-3, 1, 40)
SAMPLE_VALUES = 10_000
EM_STEPS = 20
# The answer is the least level whose log-likelihood is within this of the best, since blurring is the worse error.
LIKELIHOOD_MARGIN = 4.0


def estimate_measurement_noise(equations: Equations) -> float:
    """The standard deviation of the noise in one measurement, or 0 if none shows."""
    centred = equations.rescaled(np.arange(equations.values.shape[2]), mean_levels(equations))
    if not (spread := float(centred.values.std())):
        return 0.0
    rows, values = _sample(centred)
    rows, values = rows / equations.gain, values / spread
    # Along the eigenvectors of Φ Σ Φᵀ the measurements are independent.
    spectra = []
    for field in FIELDS:
        strengths, directions = np.linalg.eigh(rows @ field @ rows.mT)
        parts = strengths.clip(0), np.vecmat(values, directions), np.vecmat(rows.sum(axis=-1), directions)
        spectra.append(parts)
    strengths, values, responses = np.array(spectra, np.float32).swapaxes(0, 1)
    signal = np.multiply.outer(CONTRASTS.astype(np.float32) ** 2, strengths)
    scores = np.array([_log_likelihood(signal + np.float32(level**2), values, responses) for level in LEVELS])
    least = np.argmax(scores >= scores.max() - LIKELIHOOD_MARGIN)
    return float(LEVELS[least] * spread) if least else 0.0


def _sample(equations: Equations) -> tuple[np.ndarray, np.ndarray]:
    """(n, per_block, 64) rows and (n, per_block) values of blocks from all over the image. Always the same."""
    rng, count = np.random.default_rng(0), equations.values.shape[3]
    chunks = [equations.chunks[index] for index in rng.permutation(len(equations.chunks))[:16]]
    rows, values = [], []
    for chunk in chunks:
        grid = equations.values[chunk.core].shape[:3]
        chosen = np.unravel_index(rng.permutation(np.prod(grid))[: SAMPLE_VALUES // (count * len(chunks))], grid)
        rows.append(equations.rows(chunk.core)[chosen])
        values.append(equations.values[chunk.core][chosen])
    return np.concatenate(rows, dtype=np.float64), np.concatenate(values)


def _log_likelihood(variances: np.ndarray, values: np.ndarray, responses: np.ndarray) -> float:
    """For (contrasts, fields, n, per_block) variances, with each block's mean and kind integrated out."""
    weighted = responses / variances
    precision = np.vecdot(weighted, responses) + 1 / BRIGHTNESS
    mean = np.vecdot(weighted, values) / precision
    misfit = (np.square(values - mean[..., None] * responses) / variances + np.log(variances)).sum(axis=-1)
    each = -0.5 * (misfit + mean**2 / BRIGHTNESS + np.log(precision)).reshape(-1, values.shape[1]).astype(np.float64)
    best = each.max(axis=0)
    likelihoods, shares = np.exp(each - best), np.full(len(each), 1 / len(each))
    for _ in range(EM_STEPS):
        shares *= likelihoods @ (1 / (shares @ likelihoods)) / len(best)
    return float(np.sum(best + np.log(shares @ likelihoods)))

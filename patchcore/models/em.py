"""Expectation maximisation for Gaussian mixtures (Algorithms 8 to 10), from many starts at once.

Every array has the starts on its first axis, so that each step is a few large products rather than many small.
"""

from dataclasses import dataclass

import numpy as np

from patchcore.numerics.linalg import inverse_cholesky

MOST_ITERATIONS = 500


@dataclass(frozen=True, eq=False)
class Fits:
    """Where each start ended."""

    log_joint: np.ndarray
    """(starts, K, n): log of weight times density; −∞ for a component that was dropped."""
    log_likelihood: np.ndarray
    """(starts,)"""

    @property
    def labels(self) -> np.ndarray:
        return self.log_joint.argmax(axis=1)

    @property
    def active(self) -> np.ndarray:
        """(starts, K)"""
        return np.isfinite(self.log_joint[:, :, 0])


def expectation_maximization(
    points: np.ndarray, labels: np.ndarray, *, ridge: float, tolerance: float, least_members: int
) -> Fits:
    """Fit centred (n, m) points from each row of (starts, n) initial labels.

    A start stops once the log-likelihood per point rises by less than `tolerance`. A component that is the
    most probable one for fewer than `least_members` points is dropped.
    """
    count = labels.max() + 1
    # With a leading 1, one product gives each component's mass, mean and second moment.
    augmented = np.vstack([np.ones(len(points)), points.T])
    responsibilities = _members(labels, count).astype(np.float64)
    active = _large_enough(labels, count, least_members)
    final = np.empty(responsibilities.shape)
    likelihood = np.full(len(labels), -np.inf)
    running = np.arange(len(labels))
    for _ in range(MOST_ITERATIONS):
        log_joint = _log_joint(augmented, *_maximize(augmented, responsibilities, active, ridge))
        responsibilities, log_density = normalized(log_joint)
        survivors = _large_enough(log_joint.argmax(axis=1), count, least_members)
        dropped = (survivors != active).any(axis=1)
        total = log_density.sum(axis=1)
        moving = dropped | (total - likelihood[running] >= tolerance * len(points))
        # Dropping lowers the likelihood, which must not count as convergence in the next step.
        final[running], likelihood[running] = log_joint, np.where(dropped, -np.inf, total)
        running, responsibilities, active = running[moving], responsibilities[moving], survivors[moving]
        if len(running) == 0:
            break
    return Fits(final, normalized(final)[1].sum(axis=1))


def normalized(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bayes' rule by log-sum-exp: (..., K, n) responsibilities and (..., n) log densities."""
    peak = log_joint.max(axis=-2, keepdims=True)
    # The floor keeps exp off its slow path; e⁻⁶⁰ is below the rounding of 1 in float64.
    joint = np.exp(np.maximum(log_joint - peak, -60))
    total = joint.sum(axis=-2, keepdims=True)
    return joint / total, (peak + np.log(total))[..., 0, :]


def _members(labels: np.ndarray, count: int) -> np.ndarray:
    return labels[:, None, :] == np.arange(count)[:, None]


def _large_enough(labels: np.ndarray, count: int, least: int) -> np.ndarray:
    sizes = _members(labels, count).sum(axis=2)
    return sizes >= np.minimum(least, sizes.max(axis=1, keepdims=True))


def _maximize(
    augmented: np.ndarray, responsibilities: np.ndarray, active: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log weights (starts, K), means (starts, K, m) and covariances (starts, K, m, m)."""
    size, n = augmented.shape
    weighted = (responsibilities[:, :, None, :] * augmented).reshape(-1, n)
    moments = (weighted @ augmented.T).reshape(*active.shape, size, size)
    mass = np.maximum(moments[..., 0, 0], np.finfo(float).tiny)
    means = moments[..., 0, 1:] / mass[..., None]
    covariances = moments[..., 1:, 1:] / mass[..., None, None] - means[..., :, None] * means[..., None, :]
    log_weights = np.log(mass) - np.log((mass * active).sum(axis=1, keepdims=True))
    return np.where(active, log_weights, -np.inf), means, covariances + ridge * np.eye(size - 1)


def _log_joint(
    augmented: np.ndarray, log_weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    m = means.shape[-1]
    whitening = inverse_cholesky(covariances)
    affine = np.concatenate([-whitening @ means[..., None], whitening], axis=-1)
    standardized = (affine.reshape(-1, m + 1) @ augmented).reshape(*log_weights.shape, m, -1)
    log_scale = np.log(whitening.diagonal(axis1=-2, axis2=-1)).sum(axis=-1) - m / 2 * np.log(2 * np.pi)
    return (log_weights + log_scale)[..., None] - np.einsum("skmn,skmn->skn", standardized, standardized) / 2

"""Expectation maximisation for Gaussian mixtures (Algorithms 8 to 10), from many starts at once.

Every array has the starts on its first axis, so that each step is a few large products rather than many small.
"""

from dataclasses import dataclass

import numpy as np

from patchcore.numerics.linalg import diagonals, inverse_cholesky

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
    # With a leading 1, one product gives each component's mass, mean and second moment, and the inverse
    # Cholesky factor of that matrix standardises the points.
    augmented = np.vstack([np.ones(len(points)), points.T])
    responsibilities = (labels[:, None, :] == np.arange(labels.max() + 1)[:, None]).astype(np.float64)
    active = _large_enough(responsibilities, least_members)
    final = np.empty(responsibilities.shape)
    likelihood = np.full(len(labels), -np.inf)
    running = np.arange(len(labels))
    for _ in range(MOST_ITERATIONS):
        log_joint = _step(augmented, responsibilities, active, ridge)
        responsibilities, log_density = normalized(log_joint)
        survivors = _large_enough(log_joint == log_joint.max(axis=1, keepdims=True), least_members)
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


def _large_enough(members: np.ndarray, least: int) -> np.ndarray:
    sizes = members.sum(axis=2)
    return sizes >= np.minimum(least, sizes.max(axis=1, keepdims=True))


def _step(augmented: np.ndarray, responsibilities: np.ndarray, active: np.ndarray, ridge: float) -> np.ndarray:
    """Maximise over the active components' parameters, and return their (starts, K, n) log joint densities."""
    moments = (responsibilities[active][:, None] * augmented) @ augmented.T
    mass, starts = moments[:, 0, 0].copy(), np.nonzero(active)[0]
    moments /= mass[:, None, None]
    diagonals(moments)[:, 1:] += ridge
    whitening = inverse_cholesky(moments)
    log_scale = np.log(diagonals(whitening)).sum(axis=1) + (1 - (len(augmented) - 1) * np.log(2 * np.pi)) / 2
    log_scale += np.log(mass / np.bincount(starts, mass)[starts])
    log_joint = np.full(responsibilities.shape, -np.inf)
    log_joint[active] = log_scale[:, None] - np.square(whitening @ augmented).sum(axis=1) / 2
    return log_joint

"""Expectation maximisation for Gaussian mixtures (Algorithms 8 to 10), from many starts at once.

Every array has the starts on its first axis, so that each step is a few large products rather than many small.
A point x is augmented to a = (1, x). One matrix Σ r·aaᵀ then holds a component's mass, mean and second moment, and its
inverse Cholesky factor maps a to (1, the standardised point).
"""

from dataclasses import dataclass

import numpy as np

from patchcore.numerics.linalg import diagonals, inverse_cholesky

MOST_ITERATIONS = 500
# Up to this length of a, the products aaᵀ are kept, and each of the two steps is one matrix product with them.
TABULATED = 12


@dataclass(frozen=True, eq=False)
class Fits:
    """Where each start ended."""

    log_joint: np.ndarray
    """(starts, K, n): log of weight times density; −∞ for a component that was dropped."""
    log_likelihood: np.ndarray
    """(starts,)"""

    def __getitem__(self, starts: slice) -> "Fits":
        return Fits(self.log_joint[starts], self.log_likelihood[starts])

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
    """Fit centred (n, m) points, in their own precision, from each row of (starts, n) initial labels.

    A start stops once the log-likelihood per point rises by less than `tolerance`. A component that is the
    most probable one for fewer than `least_members` points is dropped.
    """
    augmented = _Augmented(points)
    members = labels[:, None, :] == np.arange(labels.max() + 1)[:, None]
    responsibilities, active = members.astype(points.dtype), _large_enough(members, least_members)
    final = np.empty(members.shape)
    likelihood = np.full(len(labels), -np.inf)
    running = np.arange(len(labels))
    for _ in range(MOST_ITERATIONS):
        log_joint = _step(augmented, responsibilities, active, ridge)
        responsibilities, log_density = normalized(log_joint)
        survivors = _large_enough(log_joint == log_joint.max(axis=1, keepdims=True), least_members)
        dropped = (survivors != active).any(axis=1)
        total = log_density.sum(axis=1, dtype=np.float64)
        moving = dropped | (total - likelihood[running] >= tolerance * len(points))
        # Dropping lowers the likelihood, which must not count as convergence in the next step.
        final[running], likelihood[running] = log_joint, np.where(dropped, -np.inf, total)
        running, responsibilities, active = running[moving], responsibilities[moving], survivors[moving]
        if len(running) == 0:
            break
    return Fits(final, likelihood)


def normalized(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bayes' rule by log-sum-exp: (..., K, n) responsibilities and (..., n) log densities."""
    peak = log_joint.max(axis=-2, keepdims=True)
    joint = log_joint - peak
    # The floor keeps exp off its slow path; e⁻⁴⁰ is below the rounding of 1.
    np.exp(np.maximum(joint, -40, out=joint), out=joint)
    total = joint.sum(axis=-2, keepdims=True)
    joint /= total
    return joint, (peak + np.log(total))[..., 0, :]


def gaussians(moments: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussians with these k sums Σ r·aaᵀ over a = (1, x), as W and c: the log density is c − ‖Wa‖²/2."""
    moments = moments / moments[:, :1, :1]
    diagonals(moments)[:, 1:] += ridge
    whitening = inverse_cholesky(moments)
    return whitening, np.log(diagonals(whitening)).sum(axis=1) + (1 - (moments.shape[1] - 1) * np.log(2 * np.pi)) / 2


class _Augmented:
    """The points a = (1, x), and the two sums over them that EM needs."""

    def __init__(self, points: np.ndarray) -> None:
        self.rows = np.insert(points, 0, 1, axis=1)
        n, self.size = self.rows.shape
        self.outer = (self.rows[:, :, None] * self.rows[:, None]).reshape(n, -1) if self.size <= TABULATED else None

    def moments(self, weights: np.ndarray) -> np.ndarray:
        """Σ r·aaᵀ for each row r of (k, n) weights."""
        if self.outer is None:
            return (weights[:, None] * self.rows.T) @ self.rows
        return (weights @ self.outer).reshape(-1, self.size, self.size)

    def squared_lengths(self, maps: np.ndarray) -> np.ndarray:
        """‖Wa‖² as (k, n), for each of k matrices W."""
        if self.outer is None:
            return np.square(maps @ self.rows.T).sum(axis=1)
        return (maps.mT.copy() @ maps).reshape(len(maps), -1) @ self.outer.T


def _large_enough(members: np.ndarray, least: int) -> np.ndarray:
    sizes = members.sum(axis=2, dtype=np.int32)
    return sizes >= np.minimum(least, sizes.max(axis=1, keepdims=True))


def _step(augmented: _Augmented, responsibilities: np.ndarray, active: np.ndarray, ridge: float) -> np.ndarray:
    """Maximise over the active components' parameters, and return their (starts, K, n) log joint densities."""
    moments = augmented.moments(responsibilities[active])
    mass, starts = moments[:, 0, 0], np.nonzero(active)[0]
    whitening, log_scale = gaussians(moments, ridge)
    log_scale += np.log(mass / np.bincount(starts, mass)[starts])
    log_joint = np.full(responsibilities.shape, -np.inf, responsibilities.dtype)
    log_joint[active] = log_scale.astype(log_joint.dtype)[:, None] - augmented.squared_lengths(whitening) / 2
    return log_joint

"""Noise that was clipped to a file's range: finding it, and undoing its pull on the mean."""

import numpy as np
from scipy.special import ndtr, ndtri

from patchcore.numerics.bands import extremes

# Clipping leaves a pile of equal values at an end of the range: more than this share, and this many.
PILE_SHARE, PILE_COUNT = 0.001, 8
# Clipping further away than this many σ moves a mean by less than σ / 2,000.
REACH = 3.0
# Noise of fewer steps between levels than this may be photon counts, whose zeros are not clipped.
LEAST_STEPS = 2


def clipped_ends(values: np.ndarray, observed: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The levels at which each band was clipped below and above; infinite where it was not."""
    known = np.broadcast_to(True, values.shape) if observed is None else observed

    def count(flags: np.ndarray) -> np.ndarray:
        return flags.sum(axis=0, dtype=np.int32).sum(axis=0)

    pile = np.maximum(PILE_SHARE * count(known), PILE_COUNT)
    low, high = (end.astype(values.dtype) for end in extremes(values, observed))
    return (
        np.where(count((values == low) & known) > pile, low, -np.inf),
        np.where(count((values == high) & known) > pile, high, np.inf),
    )


def clipped_deviation(shares: np.ndarray) -> float:
    """What is left of σ = 1 when these shares of the bands' values are clipped, taken as at most a half."""
    truths = -ndtri(shares.clip(1e-9, 0.5))
    means = _clipped_mean(truths)
    return float(np.sqrt(np.mean(truths * means + ndtr(truths) - means**2)))


def quantum(values: np.ndarray, observed: np.ndarray | None) -> float:
    """The usual step between neighbouring levels: that of the file's integers, whatever they were scaled by."""
    known = values.ravel() if observed is None else values[observed]
    steps = np.diff(np.unique(known[:: 1 + known.size // 2**16]))
    return float(np.median(steps)) if len(steps) else 0.0


def unclip(estimate: np.ndarray, values: np.ndarray, observed: np.ndarray | None, sigma: float) -> None:
    """Correct, in place, an estimate made from noisy `values`, if they were clipped.

    A denoiser finds the mean of the clipped values. This inverts that (after Foi, 2009).
    """
    if sigma <= LEAST_STEPS * quantum(values, observed):
        return
    truths = np.linspace(0, REACH, 64)
    means = _clipped_mean(truths)
    for ends, unit in zip(clipped_ends(values, observed), (sigma, -sigma), strict=True):
        for band in np.flatnonzero(np.isfinite(ends)):
            distances = (estimate[..., band] - ends[band]) / unit
            near = distances < REACH
            estimate[near, band] = ends[band] + unit * np.interp(distances[near], means, truths)


def _clipped_mean(truths: np.ndarray) -> np.ndarray:
    """t Φ(t) + φ(t): the mean of noisy values whose truth is t above the floor, both in units of σ."""
    return truths * ndtr(truths) + np.exp(-(truths**2) / 2) / np.sqrt(2 * np.pi)

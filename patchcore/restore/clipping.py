"""Noise that was clipped to a file's range: finding it, and undoing its pull on the mean."""

import numpy as np
from scipy.special import ndtr

# Clipping leaves a pile of equal values at an end of the range: more than this share, and this many.
PILE_SHARE, PILE_COUNT = 0.001, 8
# Clipping further away than this many σ moves a mean by less than σ / 2,000.
REACH = 3.0
# Noise of fewer steps between levels than this may be photon counts, whose zeros are not clipped.
LEAST_STEPS = 2


def clipped_ends(values: np.ndarray, observed: np.ndarray | None) -> tuple[float, float]:
    """The levels at which the values were clipped below and above; infinite where they were not."""
    known = values if observed is None else values[observed]
    low, high = float(known.min()), float(known.max())
    pile = max(PILE_SHARE * known.size, PILE_COUNT)
    return (
        low if np.count_nonzero(known == low) > pile else -np.inf,
        high if np.count_nonzero(known == high) > pile else np.inf,
    )


def quantum(values: np.ndarray, observed: np.ndarray | None) -> float:
    """The usual step between neighbouring levels: that of the file's integers, whatever they were scaled by."""
    known = values.ravel() if observed is None else values[observed]
    steps = np.diff(np.unique(known[:: 1 + known.size // 2**16]))
    return float(np.median(steps)) if len(steps) else 0.0


def unclip(estimate: np.ndarray, values: np.ndarray, observed: np.ndarray | None, sigma: float) -> None:
    """Correct, in place, an estimate made from noisy `values`, if they were clipped.

    A denoiser finds the mean of the clipped values, which is t Φ(t) + φ(t) for a truth t above the floor, both
    in units of σ. This inverts that (after Foi, 2009).
    """
    if sigma <= LEAST_STEPS * quantum(values, observed):
        return
    truths = np.linspace(0, REACH, 64)
    means = truths * ndtr(truths) + np.exp(-(truths**2) / 2) / np.sqrt(2 * np.pi)
    low, high = clipped_ends(values, observed)
    for end, unit in ((low, sigma), (high, -sigma)):
        near = (estimate - end) / unit < REACH
        estimate[near] = end + unit * np.interp((estimate[near] - end) / unit, means, truths)

"""Nearest patches in Euclidean distance, for the explorer and for restoration alike."""

import numpy as np


def distance_scores(queries: np.ndarray, candidates: np.ndarray, norms: np.ndarray | None = None) -> np.ndarray:
    """(..., q, d) and (..., n, d) -> (..., q, n): squared distances less each query's own squared norm.

    That constant changes no ranking, and what is left is one matrix product. Rounding grows with the
    patches' norms, so subtract something near the queries from both sides first. `norms`, the
    candidates' squared norms, saves computing them again where sets of candidates overlap.
    """
    scores = (-2 * queries) @ candidates.mT
    scores += (np.vecdot(candidates, candidates) if norms is None else norms)[..., None, :]
    return scores


def smallest(scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` smallest scores along the last axis, in no particular order."""
    return np.argpartition(scores, count - 1, axis=-1)[..., :count]

"""How many Gaussians? The Bayesian information criterion of mixtures of 1 to 10."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from patchcore.models.mixture import RESTARTS, fit_in_subspace, subspace
from patchcore.options import MOST_COMPONENTS

# Two labellings with at least this adjusted Rand index are the same split.
SAME_SPLIT = 0.8


@dataclass(frozen=True, eq=False)
class Selection:
    """Entry K − 1 of each array belongs to the mixture started with K components."""

    bic: np.ndarray
    """Less that of one Gaussian; lower is better."""
    kept: np.ndarray
    """The components that its best restart kept."""
    agreeing: np.ndarray
    """The restarts, the best one included, that found the same split as the best."""

    @property
    def best(self) -> int:
        """The index of the preferred mixture."""
        return int(np.argmin(self.bic))


def select_components(scores: np.ndarray, centers: np.ndarray, seed: int = 0) -> Selection:
    """Compare mixtures on the leading columns of the (n, r) principal scores of patches at `centers`, in samples."""
    n, m = subspace(scores).shape
    design_effect = _design_effect(subspace(scores), centers)
    per_component = 1 + m + m * (m + 1) // 2
    every, rows = fit_in_subspace(scores, range(1, MOST_COMPONENTS + 1), seed), []
    for first in range(0, MOST_COMPONENTS * RESTARTS, RESTARTS):
        fits = every[first : first + RESTARTS]
        labels, best = fits.labels, np.argmax(fits.log_likelihood)
        kept = fits.active[best].sum()
        bic = (kept * per_component - 1) * np.log(n) - 2 * fits.log_likelihood[best] / design_effect
        rows.append((bic, kept, sum(adjusted_rand_index(labels[best], other) >= SAME_SPLIT for other in labels)))
    bic, kept, agreeing = map(np.array, zip(*rows, strict=True))
    return Selection(bic - bic[0], kept, agreeing)


def _design_effect(scores: np.ndarray, centers: np.ndarray) -> float:
    """The design effect: the number of patches over the effective number of independent ones.

    In a smooth image, patches one pixel apart are near copies, and a run of them would be fitted as a cluster. A
    mixture gains through third and higher moments, whose correlation is at most the cube of the patches' own.
    """
    first, second = KDTree(centers).query_pairs(1.5, output_type="ndarray").T
    whitened = scores / scores.std(axis=0)
    directions = whitened / np.maximum(np.linalg.norm(whitened, axis=1, keepdims=True), np.finfo(float).tiny)
    return max(1.0, 1 + 2 * float((np.vecdot(directions[first], directions[second]) ** 3).sum()) / len(scores))


def adjusted_rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """1 for the same partition, about 0 for unrelated ones (Hubert and Arabie, 1985)."""

    def pairs(labels: np.ndarray) -> float:
        sizes = np.bincount(labels)
        return float(sizes @ (sizes - 1) / 2)

    both = pairs(first * (second.max() + 1) + second)
    chance = pairs(first) * pairs(second) / (len(first) * (len(first) - 1) / 2)
    most = (pairs(first) + pairs(second)) / 2
    return 1.0 if most == chance else (both - chance) / (most - chance)

"""A Gaussian mixture of patches: fitted where the data can support it, described in the full patch space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from patchcore.display import shown
from patchcore.errors import InputError, as_array, require_choice, require_whole
from patchcore.lazy import lazy
from patchcore.models.em import Fits, expectation_maximization, normalized
from patchcore.models.pca import PCA, fit_pca
from patchcore.options import MOST_COMPONENTS, MixtureFit

# A few hundred patches can fix several covariances of this size, and not of the patch's own 192.
SUBSPACE = 8
# A small group is fitted in fewer: one dimension for so many patches, and at least two.
PATCHES_PER_DIMENSION = 20
RESTARTS = 8
# Added to each component's covariance, as a share of the group's variance in each direction.
SHRINKAGE = 0.01
# The paper's 1e-6 squared gray levels, as a share of a typical group's variance, so that units do not matter.
PAPER_RIDGE = 1e-8


@shown("weights", "labels")
@dataclass(frozen=True, eq=False)
class Mixture:
    """The components in decreasing weight. There may be fewer than were asked for: empty ones are dropped."""

    patches: np.ndarray
    log_joint: np.ndarray
    """(K, n): the log of each component's weight times its density at each patch."""
    resolution: float

    @lazy
    def responsibilities(self) -> np.ndarray:
        """(n, K)"""
        return normalized(self.log_joint)[0].T

    @property
    def labels(self) -> np.ndarray:
        return self.log_joint.argmax(axis=0)

    @property
    def weights(self) -> np.ndarray:
        return self.responsibilities.mean(axis=0)

    @lazy
    def components(self) -> list[PCA]:
        """Each Gaussian in the full patch space, from the patches weighted by their responsibilities."""
        # Patches of no real weight would only add null directions.
        held = self.responsibilities.T > 1e-6
        return [
            fit_pca(self.patches[own], weights[own], self.resolution)
            for own, weights in zip(held, self.responsibilities.T, strict=True)
        ]

    def most_probable(self, component: int, count: int) -> np.ndarray:
        """The indices of the component's own patches at which its density is highest."""
        own = np.flatnonzero(self.labels == component)
        return own[np.argsort(-self.log_joint[component, own], kind="stable")[:count]]


def fit_mixture(patches: ArrayLike, n_components: int = 2, seed: int = 0, fit: MixtureFit = "subspace") -> Mixture:
    """Fit a Gaussian mixture to patches by expectation maximisation (EM).

    Parameters
    ----------
    patches : (n, d) array_like
        One patch, or any other vector, in each row.
    n_components : int
        The Gaussians to start with, from 1 to 10. One that holds fewer than two patches is dropped.
    seed : int
        The seed of the random starts.
    fit : {"subspace", "paper"}
        "subspace" fits up to 8 principal components, from 8 k-means++ starts. "paper" runs Algorithms 8 to 10
        as printed: once, from random patches, in all dimensions, where EM seldom leaves its start.

    Returns
    -------
    Mixture
        `.labels` (n,), `.responsibilities` (n, K), `.weights` (K,) and `.components`, the heaviest first.

    References
    ----------
    J.-L. Lisani and J.-M. Morel, "Exploring Patch Similarity in an Image", Image Processing On Line, 2021.

    Examples
    --------
    >>> fit_mixture([[0.0], [0.1], [0.2], [9.0], [9.1]]).labels
    array([0, 0, 0, 1, 1])
    """
    points = as_array("patches", patches, np.float64)
    if points.ndim != 2 or points.size == 0 or not np.isfinite(points).all():
        raise InputError(f"Patches of shape {points.shape} cannot be fitted. Give (n, d) finite values.")
    require_whole("n_components", n_components, 1, MOST_COMPONENTS)
    require_whole("seed", seed, 0)
    require_choice("fit", fit, get_args(MixtureFit))
    return mixture_of(points, fit_pca(points), n_components, seed, fit)


def mixture_of(
    patches: np.ndarray, pca: PCA, n_components: int, seed: int, fit: MixtureFit, resolution: float = 0.0
) -> Mixture:
    """`fit_mixture`, for patches whose PCA is known."""
    if len(pca.variances) == 0:
        return Mixture(patches, np.zeros((1, len(patches))), resolution)
    if fit == "subspace":
        fits = fit_in_subspace(pca.project(patches, SUBSPACE), [n_components], seed)
    else:
        fits = fit_as_in_paper(pca.project(patches), n_components, seed)
    best = np.argmax(fits.log_likelihood)
    log_joint = fits.log_joint[best, fits.active[best]]
    return Mixture(patches, log_joint[np.argsort(-normalized(log_joint)[0].sum(axis=1), kind="stable")], resolution)


def subspace(scores: np.ndarray) -> np.ndarray:
    """The leading columns of (n, r) principal scores, as many as n patches can support."""
    return scores[:, : np.clip(len(scores) // PATCHES_PER_DIMENSION, 2, SUBSPACE)]


def fit_in_subspace(scores: np.ndarray, counts: Sequence[int], seed: int) -> Fits:
    """EM on the leading principal scores: `RESTARTS` k-means++ starts for each number of components, in that order."""
    leading = subspace(scores)
    labels = initial_labels(leading, max(counts), RESTARTS, seed, kmeans_plus_plus=True)
    starts = np.concatenate([labels[count - 1] for count in counts])
    points = (leading / leading.std(axis=0)).astype(np.float32)
    return expectation_maximization(points, starts, ridge=SHRINKAGE, tolerance=1e-3, least_members=2)


def fit_as_in_paper(scores: np.ndarray, n_components: int, seed: int) -> Fits:
    """EM on all the scores. The null directions that these leave out favour no component."""
    points = scores / scores.std()
    labels = initial_labels(points, n_components, 1, seed, kmeans_plus_plus=False)[-1]
    return expectation_maximization(points, labels, ridge=PAPER_RIDGE, tolerance=1e-6, least_members=1)


def initial_labels(points: np.ndarray, count: int, starts: int, seed: int, *, kmeans_plus_plus: bool) -> np.ndarray:
    """(count, starts, n): in entry k, each point goes to the nearest of k + 1 distinct points, if there are so many.

    With `kmeans_plus_plus`, a point is drawn in proportion to its squared distance from those before.
    """
    draws = np.random.default_rng(seed).random((count, starts, 1))
    weights = np.ones((starts, len(points)))
    nearest = np.full(weights.shape, np.inf)
    labels = np.zeros((count, *weights.shape), np.intp)
    for label, draw in enumerate(draws):
        cumulative = weights.cumsum(axis=1)
        chosen = (cumulative < draw * cumulative[:, -1:]).sum(axis=1)
        differences = points - points[chosen, None]
        squared = np.vecdot(differences, differences)
        labels[label:, squared < nearest] = label
        nearest = np.minimum(nearest, squared)
        weights = nearest if kmeans_plus_plus else (nearest > 0).astype(np.float64)
    return labels

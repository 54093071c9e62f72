"""Principal components (Algorithm 7), and the Gaussian that they describe."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from patchcore.display import shown
from patchcore.numerics.products import product

EFFECTIVE_SHARE = 0.95
# Below this share of the largest eigenvalue, a direction is the eigensolver's rounding, in float64 and in float32.
NULL_SHARE, SINGLE_NULL_SHARE = 1e-12, 1e-6


@shown("dimension", "std", "variances")
@dataclass(frozen=True, eq=False)
class PCA:
    """Only the r directions in which the patches really vary are kept: at most n − 1, none for equal patches."""

    mean: np.ndarray
    """(d,)"""
    variances: np.ndarray
    """(r,), decreasing. The covariance is divided by n, as in the paper."""
    components: np.ndarray
    """(r, d), orthonormal."""

    @property
    def std(self) -> float:
        """The paper's normalised standard deviation, √(trace C / d)."""
        return float(np.sqrt(self.variances.sum() / self.mean.size))

    @property
    def cumulative(self) -> np.ndarray:
        """(r,): the share of the variance that the first components hold."""
        return np.cumsum(self.variances) / self.variances.sum()

    @property
    def dimension(self) -> int:
        """The effective dimension: how many components hold 95% of the variance."""
        return dimension_of(self.variances)

    def project(self, patches: np.ndarray, count: int | None = None) -> np.ndarray:
        """(n, d) -> (n, r) scores, or their first `count` columns."""
        return (patches - self.mean) @ self.components[:count].T

    def rebuild(self, patch: np.ndarray, count: int) -> np.ndarray:
        """A patch from the mean and its first `count` scores."""
        return self.mean + self.project(patch, count) @ self.components[:count]

    def sample(self, count: int, seed: int = 0) -> np.ndarray:
        """(count, d) patches drawn from the Gaussian."""
        scores = np.random.default_rng(seed).standard_normal((len(self.variances), count)).T
        return self.mean + (scores * np.sqrt(self.variances)) @ self.components


def fit_pca(patches: np.ndarray, weights: np.ndarray | None = None, resolution: float = 0.0) -> PCA:
    """The PCA of (n, d) patches, optionally weighted. A standard deviation below `resolution` counts as none.

    >>> fit_pca(np.array([[0.0, 1.0], [4.0, 1.0]])).variances
    array([4.])
    """
    mean, centered = _centered(patches, weights)
    variances, vectors = np.linalg.eigh(_smaller_gram(centered))
    variances = _above_rounding(variances, resolution)
    components = vectors[:, ::-1][:, : len(variances)].T
    if len(centered) < mean.size:
        components = components @ centered / np.sqrt(variances)[:, None]
    # An eigenvector's sign is arbitrary; a fixed weighting picks one that rounding does not flip.
    signs = np.where(components @ np.sqrt(np.arange(1, mean.size + 1)) < 0, -1.0, 1.0)
    return PCA(mean, variances, components * signs[:, None])


def principal_variances(patches: np.ndarray, resolution: float = 0.0) -> np.ndarray:
    """`fit_pca(patches).variances`, at a third of the cost: without the eigenvectors."""
    return _above_rounding(np.linalg.eigvalsh(_smaller_gram(_centered(patches, None)[1])), resolution)


def leading_scores(patches: np.ndarray, count: int, resolution: float = 0.0) -> np.ndarray:
    """The first `count` columns of the patches' own scores, each up to a factor, in float32: a third of the cost."""
    rows = patches - patches.mean(axis=0)
    unit = np.abs(rows).max() * np.sqrt(len(rows)) or 1.0
    rows = (rows / unit).astype(np.float32)
    # SciPy has its own BLAS. NumPy's stays on one thread here, or the two pools of threads would wait for each other.
    gram = product(rows, rows.T) if len(rows) < rows.shape[1] else product(rows.T, rows)
    sums, vectors = eigh(gram, subset_by_index=(max(len(gram) - count, 0), len(gram) - 1), check_finite=False)
    vectors = vectors[:, sums > max(SINGLE_NULL_SHARE * sums[-1], len(rows) * (resolution / unit) ** 2)][:, ::-1]
    return (vectors if len(rows) < rows.shape[1] else product(rows, vectors)).astype(np.float64)


def _centered(patches: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and rows X such that XᵀX is the covariance."""
    shares = np.full(len(patches), 1 / len(patches)) if weights is None else weights / weights.sum()
    # Taking one patch off first makes equal patches exactly zero, on any offset.
    origin = patches[np.argmax(shares)].astype(np.float64)
    centered = patches - origin
    shift = shares @ centered
    centered -= shift
    centered *= np.sqrt(shares)[:, None]
    return origin + shift, centered


def _smaller_gram(rows: np.ndarray) -> np.ndarray:
    """XᵀX or XXᵀ: they have the same nonzero eigenvalues."""
    return rows @ rows.T if len(rows) < rows.shape[1] else rows.T @ rows


def _above_rounding(ascending: np.ndarray, resolution: float) -> np.ndarray:
    return ascending[ascending > max(NULL_SHARE * ascending[-1], resolution**2)][::-1]


def dimension_of(variances: np.ndarray) -> int:
    """How many of these variances, from the first, hold 95% of their sum."""
    if len(variances) == 0:
        return 0
    return int(np.searchsorted(np.cumsum(variances), EFFECTIVE_SHARE * variances.sum())) + 1

"""Textbook normality tests of each principal component. They assume independent patches: see `surrogates`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from patchcore.display import shown

# The p-value formula of D'Agostino and Stephens holds from here.
LEAST_VALUES = 8
# Beyond this many σ the tail underflows. Only an outlier among more than 1,300 values can lie there.
FURTHEST = 37


@shown("p_values", "chi2_p_values")
@dataclass(frozen=True, eq=False)
class Normality:
    """One entry per principal component; none if there are fewer than eight patches."""

    statistics: np.ndarray
    """Anderson-Darling's A²."""
    p_values: np.ndarray
    chi2_statistics: np.ndarray
    """Pearson's χ², on bins of equal probability."""
    chi2_p_values: np.ndarray
    ordered: np.ndarray
    """(r, n): the scores that were tested, standardised and sorted."""


def assess_normality(scores: np.ndarray) -> Normality:
    """Test each column of (n, r) scores against the Gaussian of its own mean and variance."""
    n = len(scores)
    if n < LEAST_VALUES:
        return Normality(*np.empty((5, 0)))
    ordered = standardized(scores)
    statistics = anderson_darling(ordered)
    bins = min(int(np.ceil(2 * n**0.4)), max(4, n // 5))
    edges = np.concatenate([[-np.inf], ndtri(np.arange(1, bins) / bins), [np.inf]])
    counts = np.diff(np.reshape([row.searchsorted(edges) for row in ordered], (-1, bins + 1)))
    chi2 = ((counts - n / bins) ** 2).sum(axis=1) * bins / n
    return Normality(statistics, _p_values(statistics, n), chi2, chdtrc(bins - 3, chi2), ordered)


def standardized(scores: np.ndarray) -> np.ndarray:
    """(n, r) -> (r, n): each column with mean 0 and variance 1, sorted."""
    rows = np.sort(np.ascontiguousarray(scores.T))
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, ddof=1, keepdims=True)


def anderson_darling(ordered: np.ndarray) -> np.ndarray:
    """A² of each row of `standardized` scores. Using the smaller tail keeps an outlier finite."""
    n = ordered.shape[1]
    beyond = ndtr(-np.minimum(np.abs(ordered), FURTHEST))
    tail, bulk = np.log(beyond), np.log1p(-beyond)
    weights = (2 * np.arange(n) + 1) / n
    return -n - np.where(ordered < 0, tail, bulk) @ weights - np.where(ordered < 0, bulk, tail) @ weights[::-1]


def normal_quantiles(n: int) -> np.ndarray:
    """Where n sorted Gaussian values are expected (Blom's positions): a Q-Q plot's axis."""
    return ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))


def gaussian_density(x: np.ndarray, variance: float) -> np.ndarray:
    return np.exp(-(x**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def _p_values(statistics: np.ndarray, n: int) -> np.ndarray:
    """D'Agostino and Stephens (1986). The fit is not meant for A² beyond 13, where p < 1e-30."""
    a = np.minimum(statistics * (1 + 0.75 / n + 2.25 / n**2), 13)
    return np.select(
        [a < 0.2, a < 0.34, a < 0.6],
        [
            -np.expm1(-13.436 + 101.14 * a - 223.73 * a**2),
            -np.expm1(-8.318 + 42.796 * a - 59.938 * a**2),
            np.exp(0.9177 - 4.279 * a - 1.38 * a**2),
        ],
        np.exp(1.2937 - 5.709 * a + 0.0186 * a**2),
    )

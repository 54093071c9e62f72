"""Orthogonal matching pursuit on many signals at once.

Each step finds every signal's next atom and updates its least-squares weights through an inverse Cholesky
factor. The inner product is that of the measurements, uᵀΦᵀΦv, so one loop serves masks and projections too.
Tables are (slots, signals), so that every operation runs along the long axis.
"""

import numpy as np
from scipy.sparse import csr_array

from patchcore.sparse.signals import Signals, seen, seen_energies

# Enough signals to hide the interpreter's overhead, few enough that their correlations stay in the cache.
CHUNK = 2048
# Below this many roundings, a new direction or the gain from it is rounding error.
ROUNDINGS = 100
# Dropping finished signals copies their state, so it waits until only this share is still going.
COMPACT_BELOW = 0.85


def pursue(signals: Signals, atoms: np.ndarray, most: int, tolerance: np.ndarray | float = 0.0) -> csr_array:
    """Codes (n, K) of at most `most` atoms, each stopped once ‖y − ΦDᵀw‖² ≤ tolerance.

    Each row of the result lists its atoms in the order in which they were chosen.
    """
    most = min(most, *atoms.shape)
    chosen = np.zeros((len(signals), most), np.int32)
    weights = np.zeros((len(signals), most), signals.back.dtype)
    excess = signals.energy - tolerance
    unfinished = np.flatnonzero(excess > 0)
    search = _CompleteSearch(atoms) if signals.gram is None else _MeasuredSearch(atoms)
    for start in range(0, len(unfinished), CHUNK):
        rows = unfinished[start : start + CHUNK]
        chosen[rows], weights[rows] = _pursue_chunk(signals[rows], search, most, excess[rows])
    return as_codes(chosen, weights, weights != 0, len(atoms))


def as_codes(chosen: np.ndarray, weights: np.ndarray, filled: np.ndarray, n_atoms: int) -> csr_array:
    """Sparse (n, K) codes from (n, slots) tables of atoms and weights."""
    places = np.flatnonzero(filled)
    starts = np.searchsorted(places, np.arange(len(filled) + 1) * filled.shape[1]).astype(np.int32)
    return csr_array((weights.take(places), chosen.take(places), starts), shape=(len(filled), n_atoms))


class _CompleteSearch:
    """Finds next atoms without forming residuals (Rubinstein, Zibulevsky and Elad's Batch-OMP).

    A residual's correlations are the signal's less a few rows of the atoms' Gram matrix: one sparse product
    with a table that holds both. Single precision is enough to choose.
    """

    def __init__(self, atoms: np.ndarray) -> None:
        self.atoms, self.products, self.unit = atoms, atoms @ atoms.T, unit_atoms(atoms).astype(np.float32)
        self.table = np.empty((len(atoms) + CHUNK, len(atoms)), np.float32)
        self.table[: len(atoms)] = -atoms.astype(np.float32) @ self.unit.T

    def start(self, signals: Signals) -> None:
        own = self.table[len(self.atoms) :][: len(signals)]
        np.matmul(signals.back.astype(np.float32, copy=False), self.unit.T, out=own)

    def next(self, rows: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """The best atoms, their inner products with the chosen ones, and their energies."""
        terms = np.vstack([chosen, len(self.atoms) + rows], dtype=np.int32)
        scores = _combine(terms, np.vstack([weights, np.ones(len(rows))], dtype=np.float32), self.table)
        best = np.abs(scores, out=scores).argmax(axis=1)
        return best, self.products.take(chosen + best * len(self.atoms)), self.products.diagonal()[best]


class _MeasuredSearch:
    """Finds next atoms where each signal sees them differently, and so has a Gram matrix of its own."""

    def __init__(self, atoms: np.ndarray) -> None:
        self.atoms, self.unit = atoms, unit_atoms(atoms)

    def start(self, signals: Signals) -> None:
        energies = seen_energies(signals.gram, self.unit).T.copy()
        energies[energies < np.finfo(np.float32).eps] = np.inf  # an atom that is not seen is not chosen
        self.signals, self.rows = signals, np.arange(len(signals))
        self.reach = 1 / np.sqrt(energies)

    def next(self, rows: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        if len(rows) < len(self.rows):
            keep = np.searchsorted(self.rows, rows)
            self.signals, self.rows, self.reach = self.signals[keep], rows, self.reach[keep]
        earlier = self.atoms.take(chosen.T, axis=0)
        residual = self.signals.back - seen(self.signals.gram, np.vecmat(weights.T.copy(), earlier))
        scores = residual @ self.unit.T
        scores *= self.reach
        best = np.abs(scores, out=scores).argmax(axis=1)
        atom = self.atoms.take(best, axis=0)
        direction = seen(self.signals.gram, atom)
        return best, np.matvec(earlier, direction).T.copy(), np.vecdot(direction, atom)


def _pursue_chunk(
    signals: Signals, search: _CompleteSearch | _MeasuredSearch, most: int, excess: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    search.start(signals)
    n, back = len(signals), signals.back
    tiny = ROUNDINGS * np.finfo(back.dtype).eps
    all_chosen, all_weights = np.zeros((most, n), np.int32), np.zeros((most, n), back.dtype)
    chosen, weights, factor = all_chosen[:0], all_weights[:0], np.zeros((0, 0, n), back.dtype)
    rows, going, least_gain = np.arange(n), np.ones(n, bool), tiny**2 * signals.energy
    for step in range(1, most + 1):
        best, overlaps, energy = search.next(rows, chosen, weights)
        correlation = np.vecdot(back, search.atoms.take(best, axis=0)) - np.sum(overlaps * weights, axis=0)
        within = np.einsum("ijn,jn->in", factor, overlaps)
        novelty = energy - np.sum(within**2, axis=0)
        going &= (novelty > tiny * energy) & (correlation**2 > least_gain * energy)
        inverse = going / np.sqrt(np.where(going, novelty, 1))
        factor = _grown(factor, within, inverse)
        gain = correlation * inverse
        chosen, weights = np.vstack([chosen, best], dtype=np.int32), np.vstack([weights, 0 * gain])
        weights += gain * factor[-1]
        excess = excess - gain**2
        going &= (excess > 0) & (step < most)
        if np.count_nonzero(going) < COMPACT_BELOW * len(rows):
            done, keep = np.flatnonzero(~going), np.flatnonzero(going)
            all_chosen[:step, rows[done]], all_weights[:step, rows[done]] = chosen[:, done], weights[:, done]
            if not len(keep):
                break
            back = back[keep]
            rows, going, excess, least_gain = rows[keep], going[keep], excess[keep], least_gain[keep]
            chosen, weights, factor = chosen.take(keep, -1), weights.take(keep, -1), factor.take(keep, -1)
    return all_chosen.T, all_weights.T


def _grown(factor: np.ndarray, within: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """The inverse Cholesky factor with one more row: the new orthonormal direction in terms of the atoms."""
    slots = len(factor)
    grown = np.empty((slots + 1, slots + 1, len(inverse)), factor.dtype)
    grown[:-1, :-1], grown[:-1, -1], grown[-1, -1] = factor, 0, inverse
    np.einsum("ijn,in->jn", factor, within * -inverse, out=grown[-1, :-1])
    return grown


def _combine(terms: np.ndarray, weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each column of the (slots, n) terms, the weighted sum of those rows of the table."""
    slots, n = terms.shape
    starts = np.arange(0, slots * n + 1, slots, dtype=np.int32)
    return csr_array((weights.T.ravel(), terms.T.ravel(), starts), shape=(n, len(table))) @ table


def unit_atoms(atoms: np.ndarray) -> np.ndarray:
    """(K, d) atoms at length 1. One that is zero stays so."""
    lengths = np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms / np.where(lengths > 0, lengths, 1)

"""Orthogonal matching pursuit on many signals at once.

Each step finds every signal's next atom and updates its least-squares weights through an inverse Cholesky
factor. The inner product is that of the measurements, uᵀΦᵀΦv, so one loop serves masks and projections too.
Tables are (slots, signals), so that every operation runs along the long axis.
"""

import numpy as np
from scipy.sparse import csr_array

from patchcore.numerics.products import product
from patchcore.sparse.signals import Signals, seen, seen_energies

# A chunk has this many correlations: enough to hide the interpreter's overhead, few enough to stay in the cache.
CORRELATIONS = 2**20
# It is smaller where each signal has a Gram matrix, or where long codes need large factors.
MEASURED_CHUNK, FACTOR_ENTRIES = 1024, 2**22
# Below this many roundings, a new direction or the gain from it is rounding error.
ROUNDINGS = 100
# Dropping finished signals copies their state, so it waits until only this share is still going.
COMPACT_BELOW = 0.85
# The factor grows by this many rows at a time. Most codes end long before the limit.
ROOM = 5


def pursue(signals: Signals, atoms: np.ndarray, most: int, tolerance: np.ndarray | float = 0.0) -> csr_array:
    """Codes (n, K) of at most `most` atoms, each stopped once ‖y − ΦDᵀw‖² ≤ tolerance.

    Each row of the result lists its atoms in the order in which they were chosen.
    """
    most = min(most, *atoms.shape)
    chosen = np.zeros((len(signals), most), np.int32)
    weights = np.zeros((len(signals), most), signals.back.dtype)
    excess = signals.energy - tolerance
    unfinished = np.flatnonzero(excess > 0)
    fitting = min(CORRELATIONS // len(atoms), FACTOR_ENTRIES // most**2, len(unfinished))
    chunk = max(1, fitting if signals.gram is None else min(fitting, MEASURED_CHUNK))
    search = _CompleteSearch(atoms, chunk) if signals.gram is None else _MeasuredSearch(atoms)
    for start in range(0, len(unfinished), chunk):
        rows = unfinished[start : start + chunk]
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

    def __init__(self, atoms: np.ndarray, chunk: int) -> None:
        self.atoms, self.unit = atoms, unit_atoms(atoms).astype(np.float32)
        self.products = product(atoms, atoms.T)
        self.table = np.empty((len(atoms) + chunk, len(atoms)), np.float32)
        product(-atoms.astype(np.float32), self.unit.T, out=self.table[: len(atoms)])

    def start(self, signals: Signals) -> None:
        own = self.table[len(self.atoms) :][: len(signals)]
        product(signals.back.astype(np.float32, copy=False), self.unit.T, out=own)

    def next(self, rows: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """The best atoms, their inner products with the chosen ones, and their energies."""
        n, slots = len(rows), len(chosen) + 1
        terms, factors = np.empty((n, slots), np.int32), np.ones((n, slots), np.float32)
        terms.T[:-1], terms.T[-1], factors.T[:-1] = chosen, len(self.atoms) + rows, weights
        starts = np.arange(0, slots * n + 1, slots, dtype=np.int32)
        scores = csr_array((factors.ravel(), terms.ravel(), starts), (n, len(self.table))) @ self.table
        best = np.abs(scores, out=scores).view(np.int32).argmax(axis=1)  # the same order, with no test for NaN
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
        scores = product(residual, self.unit.T)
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
    chosen, weights, factor = all_chosen.copy(), all_weights.copy(), np.zeros((0, 0, n), back.dtype)
    rows, going, least_gain = np.arange(n), np.ones(n, bool), tiny**2 * signals.energy
    for step in range(most):
        chosen[step], overlaps, energy = search.next(rows, chosen[:step], weights[:step])
        correlation = np.vecdot(back, search.atoms.take(chosen[step], axis=0))
        correlation -= np.einsum("jn,jn->n", overlaps, weights[:step])
        within = np.einsum("ijn,jn->in", factor[:step, :step], overlaps)
        novelty = energy - np.einsum("jn,jn->n", within, within)
        going &= (novelty > tiny * energy) & (correlation**2 > least_gain * energy)
        inverse = going / np.sqrt(np.where(going, novelty, 1))
        factor = _extended(factor, within, inverse)
        gain = correlation * inverse
        weights[: step + 1] += gain * factor[step, : step + 1]
        excess = excess - gain**2
        going &= (excess > 0) & (step + 1 < most)
        if np.count_nonzero(going) < COMPACT_BELOW * len(rows):
            filled, keep = slice(step + 1), np.flatnonzero(going)
            all_chosen[filled, rows], all_weights[filled, rows] = chosen[filled], weights[filled]
            if not len(keep):
                break
            back, factor = back[keep], factor[filled, filled].take(keep, -1)
            rows, going, excess, least_gain = rows[keep], going[keep], excess[keep], least_gain[keep]
            chosen, weights = chosen.take(keep, -1), weights.take(keep, -1)
    return all_chosen.T, all_weights.T


def _extended(factor: np.ndarray, within: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """The inverse Cholesky factor with one more row: the new orthonormal direction in terms of the atoms."""
    step = len(within)
    if step == len(factor):
        full, factor = factor, np.zeros((step + ROOM, step + ROOM, len(inverse)), factor.dtype)
        factor[:step, :step] = full
    np.einsum("ijn,in->jn", factor[:step, :step], within * -inverse, out=factor[step, :step])
    factor[step, step] = inverse
    return factor


def unit_atoms(atoms: np.ndarray) -> np.ndarray:
    """(K, d) atoms at length 1. One that is zero stays so."""
    lengths = np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms / np.where(lengths > 0, lengths, 1)

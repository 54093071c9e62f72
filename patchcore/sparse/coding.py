"""The Gibbs step for BPFA's codes: which atoms each signal uses, and with what weights.

Visiting all K indicators of a signal in turn wastes most visits, and can exchange an atom for a similar one
only through an unlikely state in between. So the sampler visits slots. Give a signal that uses n atoms
Poisson(μ) empty slots as well, and shuffle all L of them. An arrangement then has the probability
p(code)·μ^(L−n)/L!, so given the other slots, a slot is empty with weight μ, or holds an atom that is not in
another slot with weight equal to that atom's posterior odds. This leaves the posterior exactly invariant.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from patchcore.numerics.products import product
from patchcore.sparse.pursuit import as_codes
from patchcore.sparse.signals import Signals, apply_gram, measured_energies

# μ. More empty slots let a code grow faster, and each costs as much as a filled one.
EMPTY_SLOTS = 1.0
# The (K, signals) tables of a chunk stay in the cache.
CHUNK = 1024
# An atom is drawn in two stages, a group and then a member, which saves a running sum over all K.
GROUP = 16


@dataclass(frozen=True, eq=False)
class Model:
    """What all signals share: x = Σₖ zₖ sₖ dₖ + noise, with zₖ ~ Bernoulli(πₖ) and sₖ ~ N(0, 1/γₖ)."""

    atoms: np.ndarray
    """(K, d)"""
    usage: np.ndarray
    """(K,): πₖ."""
    weight_precision: np.ndarray
    """(K,): γₖ, the precision of an atom's weights."""
    sigma: float


def draw_codes(signals: Signals, codes: csr_array, model: Model, rng: np.random.Generator) -> csr_array:
    """The next state of each signal's chain, whose current state is `codes`."""
    chosen, weights, slots = _shuffled_slots(codes, rng)
    padded = _padded(model)
    residual = signals.backprojected_residual(codes @ model.atoms)
    order = np.argsort(-slots, kind="stable")[: np.count_nonzero(slots)]
    for start in range(0, len(order), CHUNK):
        rows = order[start : start + CHUNK]
        part = np.s_[rows, : slots[rows[0]]]
        held, values = chosen[part].T.copy(), weights[part].T.copy()
        gram = None if signals.gram is None else signals.gram[rows]
        _visit_slots(residual[rows], gram, held, values, slots[rows], padded, rng)
        chosen[part], weights[part] = held.T, values.T
    return as_codes(chosen, weights, chosen >= 0, len(model.atoms))


def _shuffled_slots(codes: csr_array, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """(n, L) atoms, −1 in an empty slot, and their weights; and each signal's number of slots."""
    counts = np.diff(codes.indptr)
    slots = (counts + rng.poisson(EMPTY_SLOTS, len(counts))).astype(np.int16)
    owner = np.repeat(np.arange(len(slots)), slots)
    firsts = np.cumsum(slots) - slots
    places = np.argsort(owner + rng.random(len(owner))) - firsts[owner]
    filled = np.flatnonzero(np.arange(len(owner)) - firsts[owner] < counts[owner])
    shape = len(slots), slots.max(initial=0)
    chosen, weights = np.full(shape, -1, np.int32), np.zeros(shape, codes.dtype)
    targets = owner[filled] * shape[1] + places[filled]
    chosen.ravel()[targets], weights.ravel()[targets] = codes.indices, codes.data
    return chosen, weights, slots


def _padded(model: Model) -> Model:
    """The model with whole groups of atoms. The added ones are zero and never drawn; the last is atom −1."""
    extra = (0, GROUP - len(model.atoms) % GROUP)
    weight_precision = np.pad(model.weight_precision, extra, constant_values=1)
    return Model(np.pad(model.atoms, (extra, (0, 0))), np.pad(model.usage, extra), weight_precision, model.sigma)


def _visit_slots(
    residual: np.ndarray,
    gram: np.ndarray | None,
    chosen: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    model: Model,
    rng: np.random.Generator,
) -> None:
    """Redraw the (L, n) slots in place. Signals with more slots come first, so the active ones are a prefix."""
    slope, offset = _odds_tables(gram, model)
    for slot in range(len(chosen)):
        n = np.count_nonzero(slots > slot)
        error, columns = residual[:n], np.arange(n)
        view = None if gram is None else gram[:n]
        error += apply_gram(view, model.atoms.take(chosen[slot, :n], axis=0) * weights[slot, :n, None])
        log_odds = product(model.atoms, error.T)
        np.square(log_odds, out=log_odds)
        log_odds *= slope[:, :n]
        log_odds += offset[:, :n]
        chosen[slot, :n] = -1
        log_odds.ravel()[chosen[:, :n] * n + columns] = -np.inf
        drawn = _draw_atoms(log_odds, rng)
        atom = model.atoms.take(drawn, axis=0)
        direction = apply_gram(view, atom)
        precision = model.weight_precision[drawn] * model.sigma**2 + np.vecdot(direction, atom)  # λσ²
        jitter = model.sigma * rng.standard_normal(n, np.float32) * np.sqrt(precision)
        chosen[slot, :n], weights[slot, :n] = drawn, (np.vecdot(error, atom) + jitter) / precision
        direction *= weights[slot, :n, None]
        error -= direction


def _odds_tables(gram: np.ndarray | None, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """With its weight integrated out, an atom's log-odds are slope·c² + offset at correlation c.

    They are logit π + ½ log(γ/λ) + ½ (c/σ²)²/λ, where λ = γ + ‖Φd‖²/σ². The tables are (K, n) or (K, 1).
    """
    variance = np.float32(model.sigma**2)
    ridge = (model.weight_precision * variance).astype(np.float32)
    with np.errstate(divide="ignore"):  # an atom with π = 0 is never drawn
        prior = np.log(model.usage) - np.log1p(-model.usage) + np.log(ridge) / 2
    precision = measured_energies(gram, model.atoms)
    precision += ridge[:, None]
    offset = np.log(precision)
    offset *= -0.5
    offset += prior.astype(np.float32)[:, None]
    return np.divide(0.5 / variance, precision, out=precision), offset


def _draw_atoms(log_odds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column of (K, n) log-odds an atom, or −1 for none. Overwrites them."""
    n = log_odds.shape[1]
    top = log_odds.max(axis=0, initial=np.log(EMPTY_SLOTS))
    log_odds -= top
    odds = np.exp(log_odds, out=log_odds).reshape(-1, GROUP, n)
    group = _draw_rows(np.vstack([odds.sum(axis=1), EMPTY_SLOTS * np.exp(-top)]), rng)
    filled = np.flatnonzero(group < len(odds))
    members = odds.take(group[filled] * (GROUP * n) + filled + n * np.arange(GROUP)[:, None])
    drawn = np.full(n, -1)
    drawn[filled] = group[filled] * GROUP + _draw_rows(members, rng)
    return drawn


def _draw_rows(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column, a row with probability proportional to its weight. Overwrites the weights."""
    for above, row in pairwise(weights):  # several times faster than cumsum down the columns
        row += above
    threshold = (1 - rng.random(weights.shape[1], np.float32)) * weights[-1]
    return (weights < threshold).sum(axis=0, dtype=np.int32)

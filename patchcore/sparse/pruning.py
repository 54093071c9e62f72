"""Pruning atoms that duplicate others, while the sampler burns in.

Two copies of an atom share its signals at no cost in fit. The posterior prefers one, but a Gibbs chain gets
there only by a random walk over about as many sweeps as the atom has signals.
"""

from dataclasses import replace

import numpy as np

from patchcore.sparse.bpfa import SufficientStatistics
from patchcore.sparse.coding import Model
from patchcore.sparse.pursuit import pursue
from patchcore.sparse.signals import Signals

# Copies, and blends of this many atoms that often occur together.
BLEND = 3
# An atom misses its true value by the estimate's error and by the draw's: twice its posterior variance.
# Its signals were also chosen for agreeing with its error.
VARIANCES = 4.0


def prune(
    model: Model, posterior: SufficientStatistics, prior: SufficientStatistics, rng: np.random.Generator
) -> tuple[Model, SufficientStatistics]:
    """The model and the prior, with each redundant atom reset and drawn from the prior."""
    kept = _distinct(model, posterior)
    fresh = rng.standard_normal(model.atoms.shape, np.float32) / model.atoms.shape[1] ** 0.5
    model = replace(model, atoms=np.where(kept[:, None], model.atoms, fresh), usage=model.usage * kept)
    return model, replace(
        prior,
        precision=prior.precision * kept[:, None, None, None],
        precision_mean=prior.precision_mean * kept[:, None],
        uses=prior.uses * kept,
        weight_energy=prior.weight_energy * kept,
    )


def _distinct(model: Model, posterior: SufficientStatistics) -> np.ndarray:
    """False for each atom that equals, within its uncertainty, a blend of more used ones."""
    uses, length = np.asarray(posterior.uses), model.atoms.shape[1]
    measured_share = posterior.values / (posterior.signals * length)
    variance = length / (length + measured_share * np.asarray(posterior.weight_energy) / model.sigma**2)
    order = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses >= 1)]
    kept = np.ones(len(uses), bool)
    for rank, atom in enumerate(order[1:], 1):
        others, signal = model.atoms[order[:rank][kept[order[:rank]]]], Signals.complete(model.atoms[[atom]])
        left = signal.minus(pursue(signal, others, BLEND) @ others)
        kept[atom] = left.energy[0] > VARIANCES * variance[atom]
    return kept

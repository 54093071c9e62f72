"""Beta process factor analysis (Zhou, Chen, Paisley, Ren, Sapiro and Carin, 2009) by Gibbs sampling.

    yᵢ = Φᵢ Σₖ zᵢₖ sᵢₖ dₖ + εᵢ      dₖ ~ N(0, I/d)        εᵢ ~ N(0, σ²I)
    zᵢₖ ~ Bernoulli(πₖ)            πₖ ~ Beta(a₀/K, b₀(K−1)/K)
    sᵢₖ ~ N(0, 1/γₖ)               γₖ ~ Gamma(SLAB_SHAPE, β)       β and 1/σ² have vague Gamma priors

Every conditional is conjugate, so a partition of the signals enters only through `SufficientStatistics`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from patchcore.numerics.linalg import inverse_cholesky
from patchcore.sparse.coding import Model, draw_codes
from patchcore.sparse.signals import Signals, apply_gram, weighted_grams
from patchcore.sparse.updates import atom_supports

# The paper's hyperparameters: a₀ = 1, b₀ = N/8, and Gamma(10⁻⁶, 10⁻⁶).
A0 = 1.0
B0_PER_SIGNAL = 1 / 8
VAGUE = 1e-6
# The shared prior on an atom's weight precision counts as four uses, which steadies rarely used atoms.
SLAB_SHAPE = 2.0


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """The sums by which the posterior differs from the prior. Empty, it stands for the prior itself."""

    precision: np.ndarray | float = 0.0
    """(K, blocks, b, b): what the signals add to each atom's precision."""
    precision_mean: np.ndarray | float = 0.0
    """(K, d): each atom's precision times its mean."""
    uses: np.ndarray | float = 0.0
    weight_energy: np.ndarray | float = 0.0
    signals: float = 0.0
    error: float = 0.0
    values: float = 0.0

    def discounted(self, share: float) -> "SufficientStatistics":
        """The statistics of `share` times as many signals."""
        return SufficientStatistics(*(share * part for part in vars(self).values()))


@dataclass(frozen=True, eq=False)
class State:
    """The state of the Markov chain. `posterior` is the prior of the next partition."""

    codes: csr_array
    model: Model
    posterior: SufficientStatistics


def start_model(atoms: np.ndarray, codes: csr_array, sigma: float) -> Model:
    """A model that agrees with the codes of a warm start, with πₖ > 0 for every atom."""
    uses, energy = _usage_statistics(codes)
    pooled = (energy.sum() + sigma**2) / (uses.sum() + 1)
    weight_precision = (uses + 2 * SLAB_SHAPE) / (energy + 2 * SLAB_SHAPE * pooled)
    return Model(atoms, (uses + 1) / (codes.shape[0] + 2), weight_precision, sigma)


def sweep(
    signals: Signals,
    codes: csr_array,
    model: Model,
    prior: SufficientStatistics,
    rng: np.random.Generator,
    *,
    fixed_atoms: bool = False,
) -> State:
    """Draw the codes, the atoms, π, γ and σ, each given all the rest.

    To hold σ, put it back into the model before the next sweep.
    """
    codes = draw_codes(signals, codes, model, rng)
    atoms, statistics = (model.atoms, prior) if fixed_atoms else _draw_atoms(signals, codes, model, prior, rng)
    uses, energy = _usage_statistics(codes)
    posterior = replace(
        statistics,
        uses=prior.uses + uses,
        weight_energy=prior.weight_energy + energy,
        signals=prior.signals + len(signals),
        error=prior.error + signals.minus(codes @ atoms).energy.sum(dtype=np.float64),
        values=prior.values + signals.count.sum(dtype=np.float64),
    )
    usage = rng.beta(*usage_posterior(posterior, len(atoms)))
    rate = rng.gamma(VAGUE + len(atoms) * SLAB_SHAPE) / (VAGUE + model.weight_precision.sum())
    weight_precision = rng.gamma(SLAB_SHAPE + posterior.uses / 2) / (rate + posterior.weight_energy / 2)
    # A shape of at least ½ keeps the draw finite if no value was measured.
    variance = (VAGUE + posterior.error / 2) / rng.gamma(max(posterior.values, 1) / 2)
    return State(codes, Model(atoms, usage, np.asarray(weight_precision), float(np.sqrt(variance))), posterior)


def usage_posterior(statistics: SufficientStatistics, n_atoms: int) -> tuple[np.ndarray, np.ndarray]:
    """The two parameters of each πₖ's Beta distribution."""
    uses, b0 = np.asarray(statistics.uses), max(1.0, B0_PER_SIGNAL * statistics.signals)
    return A0 / n_atoms + uses, b0 * max(n_atoms - 1, 1) / n_atoms + statistics.signals - uses


def _usage_statistics(codes: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """How often each atom is used, and the sum of squares of its weights."""
    n_atoms = codes.shape[1]
    return np.bincount(codes.indices, minlength=n_atoms), np.bincount(codes.indices, codes.data**2, n_atoms)


def _draw_atoms(
    signals: Signals, codes: csr_array, model: Model, prior: SufficientStatistics, rng: np.random.Generator
) -> tuple[np.ndarray, SufficientStatistics]:
    """Each atom in turn from N(Λ⁻¹η, Λ⁻¹), with Λ = dI + Σ s²ΦᵀΦ/σ² and η = Σ sΦᵀr/σ² above the prior's.

    Only the part of η that comes from the running residual depends on the earlier atoms. The rest is batched.
    """
    old, variance = model.atoms, model.sigma**2
    own = weighted_grams(signals.gram, codes).astype(np.float64) / variance
    precision, precision_mean = prior.precision + own, prior.precision_mean + apply_gram(own, old)
    root = inverse_cholesky(_with_ridge(precision, old.shape[1])).mT
    covariance = root @ root.mT
    means = apply_gram(covariance, precision_mean)
    atoms = (means + apply_gram(root, rng.standard_normal(old.shape))).astype(old.dtype)
    residual = signals.backprojected_residual(codes @ old)
    for atom, rows, weights in atom_supports(codes):
        error = residual.take(rows, axis=0)
        increment = np.einsum("n,nd->d", weights, error) / variance  # not BLAS, whose sums depend on its threads
        precision_mean[atom] += increment
        atoms[atom] += apply_gram(covariance[atom, None], increment[None])[0]
        gram = None if signals.gram is None else signals.gram.take(rows, axis=0)
        error -= weights[:, None] * apply_gram(gram, (atoms[atom] - old[atom])[None])
        residual[rows] = error
    return atoms, replace(prior, precision=precision, precision_mean=precision_mean)


def _with_ridge(blocks: np.ndarray, ridge: float) -> np.ndarray:
    """Blocks plus a multiple of the identity, and of their size: they were summed in single precision."""
    rounding = 10 * np.finfo(np.float32).eps * blocks.max(axis=(-2, -1), keepdims=True)
    return blocks + (ridge + rounding) * np.eye(blocks.shape[-1])

"""Beta process factor analysis (Zhou, Chen, Paisley, Ren, Sapiro and Carin, 2009) by Gibbs sampling.

    yᵢ = Φᵢ Σₖ zᵢₖ sᵢₖ dₖ + εᵢ      dₖ ~ N(0, I/d)        εᵢ ~ N(0, σ²I)
    zᵢₖ ~ Bernoulli(πₖ)            πₖ ~ Beta(a₀/K, b₀(K−1)/K)
    sᵢₖ ~ N(0, 1/γₖ)               γₖ ~ Gamma(SLAB_SHAPE, β)       β and 1/σ² have vague Gamma priors

Every conditional is conjugate, so all that a partition of the signals teaches is a few sums: `Evidence`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from patchcore.sparse.coding import Model, draw_codes
from patchcore.sparse.signals import Signals, inverse_root, moments, seen
from patchcore.sparse.updates import users

# The paper's hyperparameters: a₀ = 1, b₀ = N/8, and Gamma(10⁻⁶, 10⁻⁶).
A0 = 1.0
B0_PER_SIGNAL = 1 / 8
VAGUE = 1e-6
# A rarely used atom borrows the spread of its weights from the others, as if from four uses of its own.
SLAB_SHAPE = 2.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """The sums by which the posterior differs from the prior. Empty, it stands for the prior itself."""

    curvature: np.ndarray | float = 0.0
    """(K, blocks, b, b): what the signals add to each atom's precision."""
    pull: np.ndarray | float = 0.0
    """(K, d): each atom's precision times its mean."""
    uses: np.ndarray | float = 0.0
    weight_energy: np.ndarray | float = 0.0
    signals: float = 0.0
    error: float = 0.0
    values: float = 0.0

    def faded(self, share: float) -> "Evidence":
        """The evidence of only a share of as many signals."""
        return Evidence(*(share * part for part in vars(self).values()))


@dataclass(frozen=True, eq=False)
class State:
    """Where the chain stands. `posterior` is the prior of the next partition."""

    codes: csr_array
    model: Model
    posterior: Evidence


def start_model(atoms: np.ndarray, codes: csr_array, sigma: float) -> Model:
    """A model that agrees with the codes of a warm start, and gives every atom a chance."""
    uses, energy = _tally(codes)
    pooled = (energy.sum() + sigma**2) / (uses.sum() + 1)
    slab = (uses + 2 * SLAB_SHAPE) / (energy + 2 * SLAB_SHAPE * pooled)
    return Model(atoms, (uses + 1) / (codes.shape[0] + 2), slab, sigma)


def sweep(
    signals: Signals,
    codes: csr_array,
    model: Model,
    prior: Evidence,
    rng: np.random.Generator,
    *,
    fixed_atoms: bool = False,
) -> State:
    """Draw the codes, the atoms, π, γ and σ, each given all the rest.

    To hold σ, put it back into the model before the next sweep.
    """
    codes = draw_codes(signals, codes, model, rng)
    atoms, known = (model.atoms, prior) if fixed_atoms else _draw_atoms(signals, codes, model, prior, rng)
    uses, energy = _tally(codes)
    posterior = replace(
        known,
        uses=prior.uses + uses,
        weight_energy=prior.weight_energy + energy,
        signals=prior.signals + len(signals),
        error=prior.error + signals.less(codes @ atoms).energy.sum(dtype=np.float64),
        values=prior.values + signals.count.sum(dtype=np.float64),
    )
    usage = rng.beta(*usage_posterior(posterior, len(atoms)))
    rate = rng.gamma(VAGUE + len(atoms) * SLAB_SHAPE) / (VAGUE + model.slab.sum())
    slab = rng.gamma(SLAB_SHAPE + posterior.uses / 2) / (rate + posterior.weight_energy / 2)
    # One value's worth of shape keeps the draw finite where nothing at all was measured.
    variance = (VAGUE + posterior.error / 2) / rng.gamma(max(posterior.values, 1) / 2)
    return State(codes, Model(atoms, usage, np.asarray(slab), float(np.sqrt(variance))), posterior)


def usage_posterior(evidence: Evidence, n_atoms: int) -> tuple[np.ndarray, np.ndarray]:
    """The two parameters of each πₖ's Beta distribution."""
    uses, b0 = np.asarray(evidence.uses), max(1.0, B0_PER_SIGNAL * evidence.signals)
    return A0 / n_atoms + uses, b0 * max(n_atoms - 1, 1) / n_atoms + evidence.signals - uses


def _tally(codes: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """How often each atom is used, and the sum of squares of its weights."""
    n_atoms = codes.shape[1]
    return np.bincount(codes.indices, minlength=n_atoms), np.bincount(codes.indices, codes.data**2, n_atoms)


def _draw_atoms(
    signals: Signals, codes: csr_array, model: Model, prior: Evidence, rng: np.random.Generator
) -> tuple[np.ndarray, Evidence]:
    """Each atom in turn from N(Λ⁻¹η, Λ⁻¹), with Λ = dI + Σ s²ΦᵀΦ/σ² and η = Σ sΦᵀr/σ² above the prior's.

    Only the part of η that comes from the running residual waits for the earlier atoms. The rest is batched.
    """
    old, variance = model.atoms, model.sigma**2
    own = moments(signals.gram, codes).astype(np.float64) / variance
    curvature, pull = prior.curvature + own, prior.pull + seen(own, old)
    root = inverse_root(_with_ridge(curvature, old.shape[1]))
    covariance = root @ root.mT
    atoms = (seen(covariance, pull) + seen(root, rng.standard_normal(old.shape))).astype(old.dtype)
    residual = signals.back - seen(signals.gram, codes @ old)
    for atom, rows, weights in users(codes):
        error = residual.take(rows, axis=0)
        tug = np.einsum("n,nd->d", weights, error) / variance  # not BLAS, whose sums depend on its threads
        pull[atom] += tug
        atoms[atom] += seen(covariance[atom, None], tug[None])[0]
        gram = None if signals.gram is None else signals.gram.take(rows, axis=0)
        error -= weights[:, None] * seen(gram, (atoms[atom] - old[atom])[None])
        residual[rows] = error
    return atoms, replace(prior, curvature=curvature, pull=pull)


def _with_ridge(blocks: np.ndarray, ridge: float) -> np.ndarray:
    """Blocks plus a multiple of the identity, and of their size: they were summed in single precision."""
    rounding = 10 * np.finfo(np.float32).eps * blocks.max(axis=(-2, -1), keepdims=True)
    return blocks + (ridge + rounding) * np.eye(blocks.shape[-1])

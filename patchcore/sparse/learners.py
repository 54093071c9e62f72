"""The four methods behind one interface: learn from a partition of the signals, then estimate any signals."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from patchcore.sparse.bpfa import SufficientStatistics, start_model, sweep, usage_posterior
from patchcore.sparse.coding import Model, draw_codes
from patchcore.sparse.pruning import prune
from patchcore.sparse.pursuit import pursue
from patchcore.sparse.signals import Signals
from patchcore.sparse.updates import Update

# The pursuit stops at this multiple of σ a value. Elad and Aharon's 1.15 counts the removed mean as a value.
STOP = 1.13
# Longer codes cost much and are needed only where there is next to no noise.
MOST_ATOMS = 24
# As in the BPFA paper, an atom is in use above this share of the signals.
IN_USE = 0.001
# Sweeps between prunings: enough for the remaining atoms to converge.
PRUNE_EVERY = 12


@dataclass(frozen=True)
class Noise:
    """The σ at which signals are coded."""

    sigma: float
    tempering: float = 1.0
    """Above 1, σ is no real noise but a step of a falling schedule. A sample scatters by σ, and a pursuit's
    fit does not, so the sampler then runs at σ / tempering."""
    inferred: bool = False
    """Whether σ is only a start, which the sampler then resamples."""


@dataclass(frozen=True, eq=False)
class Coded:
    mean: np.ndarray
    """(n, d): the estimates."""
    variance: np.ndarray | None
    """(n, d): the variance of the samples behind them, if there were any."""
    lengths: np.ndarray
    """(n,): the number of atoms in each."""


class Pursuit:
    """Point estimates: codes by OMP, and atoms by `update`, or fixed without one."""

    def __init__(self, atoms: np.ndarray, update: Update | None, most: int = MOST_ATOMS) -> None:
        self.atoms, self.update, self.most = atoms, update, most
        self.usage, self.lengths = np.zeros(len(atoms)), np.zeros(1, int)
        self.sigma_trace: list[float] = []
        self.in_use_trace: list[int] = []

    def learn(self, signals: Signals, noise: Noise, memory: float, rng: np.random.Generator) -> None:
        """Learn from one partition. BPFA keeps the share `memory` of the earlier statistics."""
        codes = self._pursue(signals, noise.sigma)
        usage = np.bincount(codes.indices, minlength=len(self.atoms)) / len(signals)
        self._record(codes, usage, signals.minus(codes @ self.atoms).rms())
        if self.update:
            self.atoms = self.update(signals, codes, self.atoms)

    def estimate(self, signals: Signals, noise: Noise, samples: int, rng: np.random.Generator) -> Coded:
        """Estimate signals with the dictionary as it stands. It changes nothing, so threads may share it."""
        codes = self._pursue(signals, noise.sigma)
        return Coded(codes @ self.atoms, None, np.diff(codes.indptr))

    def _pursue(self, signals: Signals, sigma: float) -> csr_array:
        return pursue(signals, self.atoms, self.most, signals.count * (STOP * sigma) ** 2)

    def _record(self, codes: csr_array, usage: np.ndarray, sigma: float) -> None:
        self.usage, self.lengths = usage, np.diff(codes.indptr)
        self.sigma_trace.append(sigma)
        self.in_use_trace.append(int(np.count_nonzero(usage > IN_USE)))


class BetaProcess(Pursuit):
    """BPFA, learned sequentially. Each signal's chain starts at the pursuit's code."""

    def __init__(self, atoms: np.ndarray, sweeps: int, *, fixed_atoms: bool = False) -> None:
        super().__init__(atoms, None)
        self.sweeps, self.fixed_atoms = sweeps, fixed_atoms
        self.model: Model | None = None
        self.posterior = SufficientStatistics()

    def learn(self, signals: Signals, noise: Noise, memory: float, rng: np.random.Generator) -> None:
        if noise.inferred and self.model:
            noise = replace(noise, sigma=self.model.sigma)
        prior = self.posterior.discounted(memory)
        codes, model = self._start(signals, noise)
        for _ in range(self.sweeps):
            if self._is_time_to_prune(noise):
                self.model, prior = prune(model, self.posterior, prior, rng)
                self.atoms = self.model.atoms
                codes, model = self._start(signals, Noise(model.sigma))
            state = sweep(signals, codes, model, prior, rng, fixed_atoms=self.fixed_atoms)
            codes, self.posterior = state.codes, state.posterior
            model = state.model if noise.inferred else replace(state.model, sigma=model.sigma)
            used, unused = usage_posterior(self.posterior, len(self.atoms))
            self._record(codes, used / (used + unused), state.model.sigma)
        self.model, self.atoms = model, model.atoms

    def estimate(self, signals: Signals, noise: Noise, samples: int, rng: np.random.Generator) -> Coded:
        codes, model = self._start(signals, noise)
        total, squares = np.zeros_like(signals.backprojection), np.zeros_like(signals.backprojection)
        lengths = np.zeros(len(signals))
        for _ in range(samples):
            codes = draw_codes(signals, codes, model, rng)
            sample = codes @ model.atoms
            total += sample
            squares += np.square(sample, out=sample)
            lengths += np.diff(codes.indptr)
        total /= samples
        return Coded(total, squares / samples - total**2, lengths / samples)

    def _is_time_to_prune(self, noise: Noise) -> bool:
        """A tempered σ inflates the atoms' posterior variance, and useful atoms would be pruned."""
        done = len(self.sigma_trace)
        return done > 0 and done % PRUNE_EVERY == 0 and noise.tempering == 1 and not self.fixed_atoms

    def _start(self, signals: Signals, noise: Noise) -> tuple[csr_array, Model]:
        codes, sigma = self._pursue(signals, noise.sigma), noise.sigma / noise.tempering
        return codes, replace(self.model, sigma=sigma) if self.model else start_model(self.atoms, codes, sigma)

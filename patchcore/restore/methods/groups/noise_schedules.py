"""How correlated and very heavy noise is removed.

The figures come from a coordinate search on real photographs and micrographs: see benchmarks/tune_schedules.py.
"""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.noise.blocks import SPECTRUM_BLOCK, radii
from patchcore.restore.methods.groups.schedules import Pass
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem
from patchcore.restore.result import Effort

# A coarser scale pays from this much white noise, or this much correlated noise at low frequencies, of the range.
COARSE_WHITE, COARSE_CORRELATED = 0.12, 0.05


@dataclass(frozen=True)
class CorrelatedPlan:
    passes: tuple[Pass, ...]
    gains: tuple[float, float]
    """Factors on the noise of brightness and of colour. Flat blocks understate it, and overlapping patches share it."""
    floors: tuple[float, float]
    """No frequency counts as cleaner than this share of its channel's level."""
    coarse_gain: float = 0.8
    """A factor on the noise at half size, where its spectrum is least sure."""
    coarse_band: float = 0.8
    """The share of the half-size image's frequencies that it contributes to."""

    def assumed(self, spectra: np.ndarray) -> np.ndarray:
        gains, floors = (np.array(pair).take(range(len(spectra)), mode="clip") for pair in (self.gains, self.floors))
        levels = np.sqrt(np.mean(spectra**2, axis=(1, 2)))
        # White noise is measured without bias, so the gain comes in as the spectrum departs from it.
        departures = np.clip(2.5 * spectra.std(axis=(1, 2)) / levels, 0, 1)
        return np.maximum(spectra, (floors * levels)[:, None, None]) * (gains**departures)[:, None, None]

    def chains(self, effort: Effort) -> list[list[Pass]]:
        changes = {"fast": [(0, 1)], "normal": [(0, 0)], "best": [(-1, -1), (0, -2), (2, -1)]}[effort]
        return [[_changed(step, growth, spacing) for step in self.passes] for growth, spacing in changes]

    def has_coarse_scale(self, problem: Problem) -> bool:
        if problem.spectra is None:
            return problem.sigma > COARSE_WHITE
        return bool(problem.sigma * problem.spectra[0][radii(SPECTRUM_BLOCK) < 2].mean() > COARSE_CORRELATED)


def _changed(step: Pass, growth: int, spacing: int) -> Pass:
    grouping = step.grouping
    return replace(step, grouping=replace(grouping, size=grouping.size + growth, stride=grouping.stride + spacing))


COLOUR = CorrelatedPlan(
    passes=(
        Pass(Grouping(8, 20, 6, 15, 0.017), Shrinkage(1.3, steepenings=2, mean_noise=4.0, relative_ridge=0.002)),
        Pass(
            Grouping(6, 64, 5, 22, 0.01), Shrinkage(1.15, 0, mean_noise=3.0, relative_ridge=0.002), 0.85, piloted=True
        ),
    ),
    gains=(1.35, 1.8),
    floors=(1.1, 1.1),
)
GRAY = replace(COLOUR, gains=(1.3, 1.3))


def plan(problem: Problem) -> CorrelatedPlan:
    return GRAY if problem.values.shape[2] == 1 else COLOUR

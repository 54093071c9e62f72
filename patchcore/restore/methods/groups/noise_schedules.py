"""How correlated and very heavy noise is removed.

The figures were chosen on crops of the real photographs and micrographs. benchmarks/tune_schedules.py searches
around them.
"""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.noise.blocks import SPECTRUM_BLOCK, radii
from patchcore.restore.methods.groups.schedules import Pass
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem
from patchcore.restore.result import Effort

# A coarser scale pays under correlated noise whose low frequencies reach this share of the range.
COARSE_NOISE = 0.05
# Under white noise it does once the picture's own variance, in all bands, is below this share of the noise's.
COARSE_SIGNAL = 0.3
# As a share of the range.
HEAVY_NOISE = 0.04


@dataclass(frozen=True)
class CorrelatedPlan:
    passes: tuple[Pass, ...]
    gains: tuple[float, float]
    """Factors on the noise of brightness and of colour. Flat blocks understate it, and overlapping patches share it."""
    floors: tuple[float, float]
    """No frequency counts as cleaner than this share of its channel's level."""
    fine_gain: float = 1.0
    """A factor on the noise at full size, if a coarser scale supplies the low frequencies."""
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

    def at(self, effort: Effort) -> list[Pass]:
        """More effort places the seeds closer, and searches further."""
        more = {"fast": -1, "normal": 0, "best": 2}[effort]
        groupings = [step.grouping for step in self.passes]
        groupings = [replace(usual, stride=usual.stride - more, reach=usual.reach + 4 * more) for usual in groupings]
        return [replace(step, grouping=grouping) for step, grouping in zip(self.passes, groupings, strict=True)]

    def has_coarse_scale(self, problem: Problem) -> bool:
        if problem.spectra is None:
            signals = problem.values[::2, ::2].var(axis=(0, 1)) / problem.sigma**2 - 1
            return bool(signals.sum() < COARSE_SIGNAL)
        return bool(problem.sigma * problem.spectra[0][radii(SPECTRUM_BLOCK) < 2].mean() > COARSE_NOISE)


_THRESHOLD = Shrinkage(1.3, relative_ridge=0.002, mean_noise=4.0)
_WIENER = Shrinkage(1.15, steepenings=0, relative_ridge=0.002, mean_noise=3.5)
LIGHT = CorrelatedPlan(
    passes=(
        Pass(Grouping(size=8, members=20, stride=6, reach=15, nearness=0.017), _THRESHOLD),
        Pass(Grouping(size=6, members=64, stride=5, reach=22, nearness=0.01), _WIENER, feedback=0.85, piloted=True),
    ),
    gains=(1.35, 1.8),
    floors=(1.1, 1.3),
)
HEAVY = CorrelatedPlan(
    passes=(
        Pass(Grouping(size=10, members=32, stride=7, reach=15, nearness=0.017), _THRESHOLD),
        Pass(Grouping(size=7, members=64, stride=6, reach=22, nearness=0.017), _WIENER, feedback=0.85, piloted=True),
    ),
    gains=(1.45, 1.9),
    floors=(1.1, 1.1),
    coarse_gain=1.0,
)
# For white noise that exceeds the picture, of which only the scales' figures are used. Lone counts look like detail.
OVERWHELMING = replace(HEAVY, fine_gain=1.25, coarse_gain=0.85, coarse_band=1.0)


def plan(problem: Problem) -> CorrelatedPlan:
    if problem.spectra is None:
        return OVERWHELMING
    return HEAVY if problem.sigma > HEAVY_NOISE else LIGHT

"""The passes that each task takes, at each effort.

The figures come from a coordinate search for PSNR against time: see benchmarks/tune_schedules.py.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter

from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem
from patchcore.restore.result import Effort

# Noise levels, as shares of the range, between which the settings of denoising move.
LIGHT_AND_HEAVY = (0.05, 0.13)
STEPS = {"fast": 0.5, "normal": 1.0, "best": 2.0}
# Wide holes, or empty pixels, decide the schedule once they are this share of what is missing.
DOMINANT_SHARE = 0.2


@dataclass(frozen=True)
class Pass:
    """One step of denoising."""

    grouping: Grouping
    shrinkage: Shrinkage
    feedback: float = 1.0
    """The share of the removed noise that is put back first, with the detail that was removed with it."""
    piloted: bool = False
    """Whether the Gaussians are fitted to the last estimate, rather than to the noisy patches."""


def denoising(problem: Problem) -> list[list[Pass]]:
    """Chains of passes whose results are averaged. Patches of different sizes make different errors."""
    if problem.effort == "best":
        return [_chain(problem, growth, feedbacks=(0.8, 0.65, 0.55), stride=4) for growth in (-1, 0, 2)]
    if problem.effort == "fast":
        return [_chain(problem, 0, feedbacks=(), stride=6)]
    return [_chain(problem, 0, feedbacks=(0.65,), stride=5)]


def _chain(problem: Problem, growth: int, feedbacks: tuple[float, ...], stride: int) -> list[Pass]:
    """Thresholding passes, which need no pilot, and then a Wiener filter."""

    def by_noise(light: float, heavy: float) -> float:
        return float(np.interp(problem.sigma, LIGHT_AND_HEAVY, (light, heavy)))

    def grouping(size: float, members: int, spacing: int, nearness: float) -> Grouping:
        return Grouping(round(size) + growth, members, stride + spacing, 3 * (len(feedbacks) + 5), nearness)

    if problem.values.shape[2] == 1:
        sizes, members, together, feedback = (by_noise(7, 9), by_noise(5, 6), by_noise(6, 8)), 48, 1, 1.0
        mean_noise, nearness = by_noise(1, 2), by_noise(0.03, 0.01)
    else:  # the last pass joins bands, so its patches have more values, and its groups need more members
        sizes, members, together, feedback = (6, 5, 4) if problem.is_cube else (8, 7, 5), 96, COLOUR_BANDS, 0.8
        mean_noise, nearness = 4.0, 0.017
    first = Pass(grouping(sizes[0], 24, 1, 0.017), Shrinkage(by_noise(1, 1.2), steepenings=3, mean_noise=mean_noise))
    steep = Shrinkage(1.35, steepenings=3, mean_noise=mean_noise)
    middle = [Pass(grouping(sizes[1] + (share > feedbacks[-1]), 48, 0, 0.01), steep, share) for share in feedbacks]
    wiener = Shrinkage(by_noise(0.85, 0.7), steepenings=0, bands_together=together, mean_noise=mean_noise)
    return [first, *middle, Pass(grouping(sizes[2], members, 0, nearness), wiener, feedback, piloted=True)]


@dataclass(frozen=True)
class Annealing:
    """The steps of inpainting or sensing. Each pair holds the first step's value and the last one's."""

    steps: int
    levels: tuple[float, float]
    """The noise that the estimator assumes."""
    sizes: tuple[int, int]
    members: tuple[int, int]
    stride: int
    shrinkage: Shrinkage
    reach: int = 16
    nearness: float = 0.04
    steps_per_grouping: int = 2

    def sigmas(self) -> list[float]:
        return np.geomspace(*self.levels, self.steps).tolist()

    def grouping(self, step: int) -> Grouping:
        size, members = (round(np.interp(step, (0, self.steps - 1), ends)) for ends in (self.sizes, self.members))
        return Grouping(size, members, self.stride, self.reach, self.nearness)

    def at(self, effort: Effort) -> "Annealing":
        return replace(self, steps=round(self.steps * STEPS[effort]))


# Large patches in small groups find the structure; small patches in large groups then refine it.
GRAY = Annealing(
    steps=24, levels=(0.4, 0.01), sizes=(14, 5), members=(24, 64), stride=10, shrinkage=Shrinkage(relative_ridge=0.001)
)
COLOUR = replace(
    GRAY,
    steps=20,
    levels=(0.35, 0.01),
    sizes=(10, 4),
    stride=8,
    nearness=0.017,
    shrinkage=Shrinkage(bands_together=3, relative_ridge=0.004),
)
CUBE = Annealing(
    steps=8,
    levels=(0.07, 0.005),
    sizes=(3, 4),
    members=(64, 48),
    stride=3,
    reach=12,
    shrinkage=Shrinkage(bands_together=12, relative_ridge=0.001),
)
SENSED = replace(
    GRAY,
    steps=32,
    levels=(0.4, 0.02),
    sizes=(7, 4),
    members=(12, 48),
    stride=8,
    reach=22,
    nearness=0.03,
    steps_per_grouping=1,
)
SENSED_COLOUR = replace(COLOUR, steps=24, steps_per_grouping=1)
SENSED_CUBE = replace(CUBE, steps=14, levels=(0.15, 0.004), sizes=(5, 3), members=(24, 48), stride=5)


def annealing(problem: Problem) -> Annealing:
    observed = problem.observed
    if observed is None:
        plan = SENSED_CUBE if problem.is_cube else SENSED if problem.values.shape[2] == 1 else SENSED_COLOUR
        return plan.at(problem.effort)
    bands, empty = observed.shape[2], ~observed.any(axis=2)
    dominant = DOMINANT_SHARE * (observed.size - np.count_nonzero(observed)) / bands
    plan = CUBE if problem.is_cube else COLOUR if bands > 1 else GRAY
    if np.count_nonzero(minimum_filter(empty, PATCH - 1)) > dominant:
        # A patch must reach from the middle of a hole to its rim. With many bands it would outgrow a tile's memory.
        plan = replace(plan, shrinkage=replace(plan.shrinkage, bands_together=COLOUR_BANDS))
        sizes = (20, plan.sizes[1] + 3)
        plan = replace(plan, steps=20, levels=(0.5, 0.02), sizes=sizes, members=(24, 32), stride=10, reach=16)
    elif problem.is_cube and np.count_nonzero(empty) > dominant:
        plan = replace(plan, steps=12, levels=(0.25, 0.005), sizes=(6, 3), members=(24, 48), stride=6)
    # Assuming much less noise than the data have would only fit that noise. A cube's maps average it away.
    last = max(plan.levels[1], problem.sigma * (0.1 if problem.is_cube else 0.5))
    return replace(plan, levels=(max(plan.levels[0], 2 * last), last)).at(problem.effort)

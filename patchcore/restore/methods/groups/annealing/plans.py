"""The steps that inpainting and sensing take, for each kind of image and mask.

The figures come from a coordinate search for PSNR against time: see benchmarks/tune_schedules.py.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter

from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.preparation.lattices import is_periodic
from patchcore.restore.problem import Problem
from patchcore.restore.result import Effort

STEPS = {"fast": 0.5, "normal": 1.0, "best": 2.0}
# Wide holes, or empty pixels, decide the plan once they are this share of what is missing.
DOMINANT_SHARE = 0.2


@dataclass(frozen=True)
class Opening:
    """Steps of Fourier shrinkage alone, which find the coarse structure at little cost."""

    steps: int
    levels: tuple[float, float]
    sides: tuple[int, int]

    def side(self, step: int) -> int:
        """A multiple of 8, for which the transform is fast."""
        return 8 * round(np.interp(step, (0, self.steps - 1), self.sides) / 8)


NO_OPENING = Opening(steps=0, levels=(1, 1), sides=(16, 16))


@dataclass(frozen=True)
class Annealing:
    """The steps of the groups' estimator. Each pair holds the first step's value and the last one's."""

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
    opening: Opening = NO_OPENING
    fourier_share: float = 0.0
    """The weight of Fourier shrinkage beside the groups."""
    fourier_side: int = 16
    least_contrast: float = 0.0
    """Where the contrast is below this multiple of the level, Fourier shrinkage works alone."""

    def sigmas(self) -> list[float]:
        return [float(level) for part in (self.opening, self) for level in np.geomspace(*part.levels, part.steps)]

    def grouping(self, step: int) -> Grouping:
        size, members = (round(np.interp(step, (0, self.steps - 1), ends)) for ends in (self.sizes, self.members))
        return Grouping(size, members, self.stride, self.reach, self.nearness)

    def at(self, effort: Effort) -> "Annealing":
        opening = replace(self.opening, steps=round(self.opening.steps * max(STEPS[effort], 1)))
        return replace(self, steps=round(self.steps * STEPS[effort]), opening=opening)


# Large patches in small groups find the structure; small patches in large groups then refine it.
GRAY = Annealing(
    steps=16,
    levels=(0.2, 0.014),
    sizes=(12, 5),
    members=(24, 48),
    stride=10,
    shrinkage=Shrinkage(relative_ridge=0.001),
    opening=Opening(steps=10, levels=(0.6, 0.15), sides=(24, 16)),
    fourier_share=0.3,
    least_contrast=0.8,
)
COLOUR = replace(
    GRAY,
    levels=(0.14, 0.018),
    sizes=(9, 4),
    members=(24, 64),
    stride=8,
    nearness=0.017,
    shrinkage=Shrinkage(bands_together=3, relative_ridge=0.004),
    least_contrast=0.5,
)
# Windows and patches must reach from the middle of a hole to its rim.
HOLES = replace(
    GRAY,
    steps=8,
    levels=(0.35, 0.025),
    sizes=(18, 9),
    members=(16, 24),
    stride=10,
    shrinkage=Shrinkage(bands_together=COLOUR_BANDS, relative_ridge=0.001),
    opening=Opening(steps=8, levels=(1.8, 0.3), sides=(64, 48)),
    fourier_side=24,
    least_contrast=0.2,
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
CUBE_OF_FEW_PIXELS = replace(CUBE, steps=12, levels=(0.25, 0.005), sizes=(6, 3), members=(24, 48), stride=6)
SENSED = replace(GRAY, steps=20, levels=(0.25, 0.02), sizes=(7, 4), members=(16, 48), reach=20, steps_per_grouping=1)
SENSED_COLOUR = replace(COLOUR, levels=(0.2, 0.015), sizes=(7, 4), steps_per_grouping=1)
SENSED_CUBE = replace(CUBE, steps=14, levels=(0.15, 0.004), sizes=(5, 3), members=(24, 48), stride=5)


def annealing(problem: Problem) -> Annealing:
    observed = problem.observed
    if observed is None:
        plan = SENSED_CUBE if problem.is_cube else SENSED if problem.values.shape[2] == 1 else SENSED_COLOUR
        return plan.at(problem.effort)
    bands, empty = observed.shape[2], ~observed.any(axis=2)
    dominant = DOMINANT_SHARE * (observed.size - np.count_nonzero(observed)) / bands
    if np.count_nonzero(minimum_filter(empty, PATCH - 1)) > dominant:
        plan = HOLES
    elif problem.is_cube:
        plan = CUBE_OF_FEW_PIXELS if np.count_nonzero(empty) > dominant else CUBE
    else:
        plan = COLOUR if bands > 1 else GRAY
        if is_periodic(observed):  # a frequency and its aliases fit equally well, and shrinkage would pick any
            plan = replace(plan, opening=NO_OPENING, levels=COLOUR.levels, sizes=(9, plan.sizes[1]))
    if problem.is_stack and plan.fourier_share:  # shrinkage within one plane would undo what the others give
        plan = replace(plan, opening=NO_OPENING, fourier_share=0, least_contrast=0)
        plan = replace(plan, steps=24, levels=(0.4, 0.01), sizes=(plan.sizes[0] + 2, plan.sizes[1]), members=(24, 64))
    # Assuming much less noise than the data have would only fit that noise. A cube's maps average it away.
    last = max(plan.levels[1], problem.sigma * (0.1 if problem.is_cube else 0.5))
    return replace(plan, levels=(max(plan.levels[0], 2 * last), last)).at(problem.effort)

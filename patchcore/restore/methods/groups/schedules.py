"""The passes that each task takes, at each effort.

The figures come from a coordinate search for PSNR against time: see benchmarks/tune_schedules.py.
"""

from dataclasses import dataclass

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem

# Noise levels, as shares of the range, between which the settings of denoising move.
LIGHT_AND_HEAVY = (0.05, 0.13)
# The feedbacks of the passes between the first and the last, the seeds' stride, and the search's reach.
EFFORTS = {"fast": ((), 6, 15), "normal": ((0.65,), 5, 18), "best": ((0.8, 0.65, 0.55), 4, 28)}


@dataclass(frozen=True)
class Pass:
    """One step of denoising."""

    grouping: Grouping
    shrinkage: Shrinkage
    feedback: float = 1.0
    """The share of the removed noise that is put back first, with the detail that was removed with it."""
    piloted: bool = False
    """Whether the Gaussians are fitted to the last estimate, rather than to the noisy patches."""


def denoising(problem: Problem) -> list[Pass]:
    """Thresholding passes, which need no pilot, and then a Wiener filter."""
    feedbacks, stride, reach = EFFORTS[problem.effort]

    def by_noise(light: float, heavy: float) -> float:
        return float(np.interp(problem.sigma, LIGHT_AND_HEAVY, (light, heavy)))

    def grouping(size: float, members: int, spacing: int, nearness: float) -> Grouping:
        return Grouping(round(size), members, stride + spacing, reach, nearness)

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

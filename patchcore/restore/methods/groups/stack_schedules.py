"""The passes for a stack, whose patches span a few planes and are sought in the planes around.

The figures come from a coordinate search for PSNR against time, on the stacks of benchmarks/inputs/stack_sets.py.
"""

from dataclasses import replace
from math import prod

import numpy as np

from patchcore.restore.methods.groups import schedules
from patchcore.restore.methods.groups.schedules import Pass
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem
from patchcore.stack.likeness import change_between_planes

# Where planes change by more than the first, shallower patches do better; beyond the second, flat ones.
SLOW_CHANGE, FAST_CHANGE = 0.35, 0.6
# A stack's search windows have a third side, so their cells are smaller.
CELL = 3
# The cosines of a noise spectrum at which that change is measured.
COARSE = slice(1, 6)
FEEDBACKS = {"fast": (), "normal": (0.7,), "best": (0.7, 0.55)}


def denoising(problem: Problem) -> list[Pass]:
    """Deep, shallow or flat patches, by how quickly the planes change."""
    coarse = 1 if problem.spectra is None else np.sqrt(np.mean(problem.spectra[:, COARSE, COARSE] ** 2))
    change = change_between_planes(problem.values, problem.planes, coarse * problem.sigma)
    if change > FAST_CHANGE:
        return [_flat(step, problem.planes) for step in schedules.denoising(problem)]
    chain = _chain(problem, change < SLOW_CHANGE, FEEDBACKS[problem.effort])
    return list(map(_thorough, chain)) if problem.effort == "best" else chain


def _chain(problem: Problem, deep: bool, feedbacks: tuple[float, ...]) -> list[Pass]:
    """Thresholding passes, which need no pilot, and then a Wiener filter."""

    def grouping(size: int, depth: int, members: int, reach: int, plane_reach: int, nearness: float) -> Grouping:
        return Grouping(size, members, size, reach, nearness, CELL, problem.planes, depth, depth, plane_reach)

    # Members from one plane share its correlated noise, so their mean keeps much of it, above all in a short stack.
    shared = 1 if problem.spectra is None else 3 + 30 / prod(problem.planes)
    first = Pass(grouping(5, 6 if deep else 5, 32, 3, 3, 0.025), Shrinkage(1.1, steepenings=3, mean_noise=2 * shared))
    middle = grouping(5, 4, 48, 4, 3, 0.03) if deep else grouping(6, 1, 48, 8, 2, 0.01)
    steep = Shrinkage(1.8, steepenings=3, mean_noise=shared)
    wiener = Shrinkage(1.4, steepenings=0, mean_noise=2 * shared)
    last = Pass(grouping(5, 4 if deep else 3, 48, 5, 5, 0.005), wiener, 0.85 if feedbacks else 1.0, piloted=True)
    return [first, *(Pass(middle, steep, share) for share in feedbacks), last]


def _thorough(step: Pass) -> Pass:
    """The same pass with more seeds, whose members are sought further."""
    usual = step.grouping
    denser = replace(usual, stride=usual.stride - 1, plane_stride=-(-usual.depth // 2))
    return replace(step, grouping=replace(denser, reach=usual.reach + 3, plane_reach=usual.plane_reach + 2))


def _flat(step: Pass, planes: tuple[int, int]) -> Pass:
    """An image's pass, which also searches the adjacent planes."""
    reach = 2 * step.grouping.reach // 3
    return replace(step, grouping=replace(step.grouping, reach=reach, cell=CELL, planes=planes, plane_reach=1))


def across_planes(grouping: Grouping, planes: tuple[int, int]) -> Grouping:
    """A step of inpainting an image, as one for a stack."""
    if planes == (1, 1):
        return grouping
    size = max(4, round(0.6 * grouping.size + 1))
    return replace(grouping, size=size, reach=size, cell=CELL, planes=planes, depth=3, plane_stride=3, plane_reach=3)

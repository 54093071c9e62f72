"""The passes for a stack, whose patches span a few planes and are sought in the planes around.

The figures come from a coordinate search for PSNR against time, on the stacks of benchmarks/stack_sets.py.
"""

from dataclasses import replace

from patchcore.restore.methods.groups import schedules
from patchcore.restore.methods.groups.schedules import Pass
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem
from patchcore.stack.likeness import change_between_planes

# Where planes change by more than the first, one pass does better with flat patches; beyond the second, all do.
SLOW_CHANGE, FAST_CHANGE = 0.35, 0.6
# A stack's search windows have a third side, so their cells are smaller.
CELL = 3


def denoising(problem: Problem) -> list[list[Pass]]:
    """Chains of passes whose results are averaged."""
    change = change_between_planes(problem.values, problem.planes, problem.sigma)
    if change > FAST_CHANGE:
        return [[_flat(step, problem.planes) for step in chain] for chain in schedules.denoising(problem)]
    chains = [_chain(problem, 2 if change < SLOW_CHANGE else 1)]
    if problem.effort == "best":
        return [[_thorough(step, growth) for step in chains[0]] for growth in (0, 1)]
    return chains


def _chain(problem: Problem, middle_depth: int) -> list[Pass]:
    """Thresholding passes, which need no pilot, and then a Wiener filter."""

    def grouping(size: int, depth: int, members: int, reach: int, plane_reach: int, nearness: float) -> Grouping:
        return Grouping(size, members, size, reach, nearness, CELL, problem.planes, depth, depth, plane_reach)

    first = Pass(grouping(5, 5, 32, 3, 3, 0.017), Shrinkage(1.1, steepenings=3, mean_noise=2))
    reaches = (4, 3) if middle_depth > 1 else (8, 2)
    middle = Pass(grouping(6, middle_depth, 48, *reaches, 0.01), Shrinkage(1.8, steepenings=3, mean_noise=2), 0.7)
    last = Pass(grouping(5, 3, 48, 5, 5, 0.005), Shrinkage(1.4, steepenings=0, mean_noise=4), 0.85, piloted=True)
    return [first, replace(last, feedback=1.0)] if problem.effort == "fast" else [first, middle, last]


def _thorough(step: Pass, growth: int) -> Pass:
    """The same pass with more members, sought further, for more seeds."""
    usual = step.grouping
    wider = replace(usual, members=usual.members * 3 // 2, reach=usual.reach + 2, plane_reach=usual.plane_reach + 1)
    return replace(step, grouping=replace(wider, size=usual.size + growth, plane_stride=max(usual.depth - 1, 1)))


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

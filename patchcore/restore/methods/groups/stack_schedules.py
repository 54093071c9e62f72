"""The passes for a stack, whose patches span a few planes and are sought in the planes around."""

from dataclasses import replace

from patchcore.restore.methods.groups.schedules import Pass
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage
from patchcore.restore.problem import Problem


def denoising(problem: Problem) -> list[list[Pass]]:
    """Chains of passes whose results are averaged."""

    def grouping(size: int, depth: int, members: int, nearness: float) -> Grouping:
        return Grouping(size, members, size, 4, nearness, 3, problem.planes, depth, depth, 3)

    first = Pass(grouping(6, 4, 32, 0.017), Shrinkage(1.1, steepenings=3, mean_noise=2))
    middle = Pass(grouping(6, 3, 48, 0.01), Shrinkage(1.8, steepenings=3, mean_noise=2), 0.65)
    return [[first, middle, Pass(grouping(5, 3, 48, 0.01), Shrinkage(1.4, steepenings=0, mean_noise=4), piloted=True)]]


def across_planes(grouping: Grouping, planes: tuple[int, int]) -> Grouping:
    """A step of inpainting an image, as one for a stack."""
    if planes == (1, 1):
        return grouping
    size = max(4, round(0.6 * grouping.size + 1))
    return replace(grouping, size=size, reach=size, cell=3, planes=planes, depth=3, plane_stride=3, plane_reach=3)

"""How many passes each task takes at each effort, and with what patches."""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.restore.result import Effort


@dataclass(frozen=True)
class Grouping:
    size: int
    members: int
    stride: int
    reach: int
    nearness: float

    def within(self, shape: tuple[int, ...]) -> "Grouping":
        size = min(self.size, max(min(shape[:2]) // 2, 1))
        return replace(self, size=size, stride=min(self.stride, size))


@dataclass(frozen=True)
class Shrinkage:
    strength: float
    steepenings: int
    bands_together: int = 1
    doubt: float = 0.0
    mean_noise: float = 1.0


@dataclass(frozen=True)
class Pass:
    grouping: Grouping
    shrinkage: Shrinkage
    feedback: float = 1.0
    piloted: bool = False


@dataclass(frozen=True)
class Annealing:
    steps: int
    levels: tuple[float, float]
    sizes: tuple[int, int]
    members: tuple[int, int]
    stride: int
    shrinkage: Shrinkage
    reach: int = 16
    nearness: float = 0.03
    trust: float = 1.0
    floor: float = 1.0

    def sigmas(self, noise: float) -> list[float]:
        last = max(self.levels[1], self.floor * noise)
        return np.geomspace(max(self.levels[0], 2 * last), last, self.steps).tolist()

    def grouping(self, step: int) -> Grouping:
        size, members = (round(np.interp(step, (0, self.steps - 1), ends)) for ends in (self.sizes, self.members))
        return Grouping(size, members, self.stride, self.reach, self.nearness)


def denoising(sigma: float, bands: int, effort: Effort) -> list[Pass]:
    return [
        Pass(Grouping(8, 24, 5, 20, 0.017), Shrinkage(1.0, 3)),
        Pass(Grouping(5, 64, 5, 20, 0.01), Shrinkage(1.3, 3, mean_noise=2), 0.5),
        Pass(Grouping(7, 64, 5, 20, 0.012), Shrinkage(0.85, 0), 0.8, piloted=True),
    ]


def annealing(bands: int, effort: Effort) -> Annealing:
    if bands == 1:
        return Annealing(24, (0.25, 0.01), (12, 5), (24, 64), 8, Shrinkage(1, 2, doubt=0.0015))
    if bands > 3:
        return Annealing(
            8, (0.07, 0.005), (3, 4), (64, 48), 3, Shrinkage(1, 2, 12, doubt=0.001), 12, trust=0.7, floor=0.1
        )
    return Annealing(20, (0.35, 0.01), (7, 4), (16, 64), 8, Shrinkage(1, 2, 3, doubt=0.004), nearness=0.017)

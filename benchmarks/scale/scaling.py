"""Time and peak memory against an image's size, and the gain from more cores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Literal

import numpy as np

from benchmarks.harness import Rows, benchmark_image, mirrored, on_all_cores, on_one_thread, print_table
from benchmarks.scale.memory import allowance, in_new_process
from patchcore import denoise, inpaint, measure, recover
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.result import Effort


@dataclass(frozen=True)
class Case:
    """A benchmark image, mirrored out to a shape, and what is done to it."""

    task: Literal["denoise", "inpaint", "recover"]
    method: str
    image: str
    shape: tuple[int, ...]
    observed_share: float = 0.2
    effort: Effort = "normal"


def seconds_for(case: Case, all_cores: bool) -> float:
    image = mirrored(np.atleast_3d(benchmark_image(case.image)), case.shape)
    if case.task == "denoise":
        work = partial(denoise, add_noise(image, 0.1 * image.max()).astype(np.float32), case.method)
    elif case.task == "inpaint":
        work = partial(inpaint, image, make_mask(case.shape, "values", case.observed_share), case.method)
    else:
        work = partial(recover, measure(image), case.method)
    return (on_all_cores if all_cores else on_one_thread)(partial(work, effort=case.effort))[1]


def print_scaling(title: str, cases: Sequence[Case]) -> None:
    """One row for each case. Times per value are relative to the first."""

    def rows() -> Rows:
        rates = []
        for case in cases:
            values = prod(case.shape)
            seconds, alone = in_new_process(partial(seconds_for, case, all_cores=False))
            wall, together = in_new_process(partial(seconds_for, case, all_cores=True))
            rates.append(seconds / values)
            times = f"{seconds:.1f}", f"{rates[-1] / rates[0]:.2f}", f"{wall:.1f}", f"{seconds / wall:.2f}×"
            memory = f"{max(alone, together):.0f}", f"{allowance(values):.0f}"
            yield "×".join(map(str, case.shape)), *times, *memory

    times = ["CPU s, one thread", "Time per value", "Wall s, all cores", "Gain from cores"]
    print_table(title, ["Size", *times, "Peak MB", "300 MB + 10 float32 images"], rows())


def main() -> None:
    def colour(task: Literal["denoise", "inpaint", "recover"], effort: Effort, *sides: int) -> list[Case]:
        return [Case(task, "groups", "traffic.png", (side, side, 3), effort=effort) for side in sides]

    print_scaling("Gaussian groups: denoising against size", colour("denoise", "normal", 500, 1000, 2000))
    print_scaling("Gaussian groups: fast inpainting against size", colour("inpaint", "fast", 500, 1000))
    print_scaling("Gaussian groups: fast sensing against size", colour("recover", "fast", 256, 512))
    cubes = [Case("inpaint", "groups", "urban.npy", shape, 0.02) for shape in ((100, 80, 162), (420, 256, 106))]
    print_scaling("Gaussian groups: inpainting cubes with 2% observed, against size", cubes)

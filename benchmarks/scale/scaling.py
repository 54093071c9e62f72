"""Time and peak memory against an image's size, and the gain from more cores."""

import multiprocessing
import resource
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from benchmarks.harness import benchmark_image, on_all_cores, on_one_thread, print_table
from patchcore import denoise, inpaint, measure, recover
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.result import Effort

MEGABYTE = 10**6
# The operating systems disagree on the unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Case:
    """A benchmark image, mirrored out to a shape, and what is done to it."""

    task: Literal["denoise", "inpaint", "recover"]
    method: str
    image: str
    shape: tuple[int, ...]
    observed_share: float = 0.2
    effort: Effort = "normal"


def run(case: Case, all_cores: bool) -> tuple[float, float]:
    """Seconds, and the process's peak megabytes, with the interpreter and the input."""
    source = np.atleast_3d(benchmark_image(case.image))[tuple(map(slice, case.shape))]
    extra = [(0, wanted - length) for wanted, length in zip(case.shape, source.shape, strict=True)]
    image = np.pad(source, extra, mode="symmetric")
    if case.task == "denoise":
        work = partial(denoise, add_noise(image, 0.1 * source.max()).astype(np.float32), case.method)
    elif case.task == "inpaint":
        work = partial(inpaint, image, make_mask(case.shape, "values", case.observed_share), case.method)
    else:
        work = partial(recover, measure(image), case.method)
    _, seconds = (on_all_cores if all_cores else on_one_thread)(partial(work, effort=case.effort))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_BYTES / MEGABYTE


def in_new_process(case: Case, all_cores: bool) -> tuple[float, float]:
    """A process's peak memory never falls, so each run has its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run, case, all_cores).result()


def print_scaling(title: str, cases: Sequence[Case]) -> None:
    """One row for each case. Times per value are relative to the first."""

    def rows() -> Iterator[Sequence[object]]:
        rates = []
        for case in cases:
            values = np.prod(case.shape)
            (seconds, alone), (wall, together) = in_new_process(case, False), in_new_process(case, True)
            rates.append(seconds / values)
            times = f"{seconds:.1f}", f"{rates[-1] / rates[0]:.2f}", f"{wall:.1f}", f"{seconds / wall:.2f}×"
            memory = f"{max(alone, together):.0f}", f"{300 + 10 * 4 * values / MEGABYTE:.0f}"
            yield "×".join(map(str, case.shape)), *times, *memory

    times = ["CPU s, one thread", "Time per value", "Wall s, all cores", "Gain from cores"]
    print_table(title, ["Size", *times, "Peak MB", "300 MB + 10 float32 images"], rows())


def main() -> None:
    def colour(task: Literal["denoise", "inpaint", "recover"], effort: Effort, *sides: int) -> list[Case]:
        return [Case(task, "groups", "traffic.png", (side, side, 3), effort=effort) for side in sides]

    print_scaling("Gaussian groups: denoising against size", colour("denoise", "normal", 500, 2000))
    print_scaling("Gaussian groups: fast inpainting against size", colour("inpaint", "fast", 500, 2000))
    print_scaling("Gaussian groups: fast sensing against size", colour("recover", "fast", 256, 512))
    cubes = [Case("inpaint", "groups", "urban.npy", shape, 0.02) for shape in ((100, 80, 162), (845, 512, 106))]
    print_scaling("Gaussian groups: inpainting cubes with 2% observed, against size", cubes)

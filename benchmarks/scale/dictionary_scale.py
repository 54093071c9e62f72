"""Time and memory of the dictionary methods on large images and cubes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness import Rows, benchmark_image, mirrored, on_one_thread, print_table
from benchmarks.scale.memory import allowance, in_new_process
from patchcore.restore.api import denoise, inpaint
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.quality import psnr

Figures = tuple[float, float, float]
SLIDES_CUBE = (845, 512, 106)


def main() -> None:
    header = ["PSNR", "Seconds", "µs a value", "Of the smaller's", "Peak MB"]
    print_table("Denoising at σ = 25", ["Method", "Side", *header, "300 MB + 10 images"], _denoising_rows())
    print_table("BPFA on cubes with 2% observed", ["Cube", *header], _cube_rows())


def _denoising_rows() -> Rows:
    methods = ["bpfa", "ksvd"]
    sides = (512, 2048)
    for method in methods:
        rows = _compared([partial(_denoised, method, side) for side in sides])
        for side, row in zip(sides, rows, strict=True):
            yield method, side, *row, f"{allowance(side**2):.0f}"


def _cube_rows() -> Rows:
    shapes = (benchmark_image("urban.npy").shape, SLIDES_CUBE)
    for shape, row in zip(shapes, _compared([partial(_inpainted, shape) for shape in shapes]), strict=True):
        yield "×".join(map(str, shape)), *row


def _compared(works: list[Callable[[], Figures]]) -> Rows:
    """Peak memory includes the input and the truth."""
    first = 0.0
    for work in works:
        (quality, seconds, values), megabytes = in_new_process(work)
        each = 1e6 * seconds / values
        first = first or each
        yield f"{quality:.2f}", f"{seconds:.1f}", f"{each:.2f}", f"{each / first:.2f}×", f"{megabytes:.0f}"


def _denoised(method: str, side: int) -> Figures:
    truth = mirrored(benchmark_image("barbara256.png"), (side, side))
    result, seconds = on_one_thread(partial(denoise, add_noise(truth, 25).astype(np.float32), method))
    return psnr(truth, result.image, 255), seconds, truth.size


def _inpainted(shape: tuple[int, ...]) -> Figures:
    truth = mirrored(benchmark_image("urban.npy"), shape)
    observed = make_mask(shape, "values", 0.02)
    result, seconds = on_one_thread(partial(inpaint, truth * observed, observed, "bpfa"))
    return psnr(truth, result.image, float(truth.max())), seconds, truth.size

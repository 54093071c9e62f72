"""Compressive sensing by the default method: beside total variation, with a user's projections, and of a cube."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness import Rows, benchmark_image, on_one_thread, print_table, score
from benchmarks.inpainting.inpainting_peers import total_variation
from benchmarks.inputs.image_sets import gray_sets, middle
from patchcore import Measurements, learn_dictionary, measure, recover, relative_error
from patchcore.restore.sensing.measurements import as_blocks

SIDE, PER_BLOCK, NOISE = 128, 20, 80


def main() -> None:
    header = ["Projections", "Solver", "Relative error", "Of the first row's", "At worst", "CPU s"]
    print_table(f"Sensing the held-out images at {SIDE}², with {PER_BLOCK} measurements a block", header, _rows())
    print_table("Urban, 100×80×162", ["Work", "PSNR", "CPU s"], _cube_rows())


def _measured(image: np.ndarray, projections: np.ndarray, sigma: float) -> Measurements:
    values = np.matvec(projections, as_blocks(image[..., None])[:, :, 0].astype(float))
    return Measurements.of(np.random.default_rng(0).normal(values, sigma), projections, image.shape)


def _rows() -> Rows:
    images = [middle(image, SIDE) for image in gray_sets()["held out"].values()]
    signs = np.random.default_rng(0).choice([-1, 1], (SIDE // 8, SIDE // 8, PER_BLOCK, 64))
    ours = [measure(image, PER_BLOCK) for image in images]
    each, shared, shutters, noisy = (
        [_measured(image, projections, sigma) for image in images]
        for projections, sigma in ((signs, 0), (signs[0, 0], 0), (signs[0, 0] > 0, 0), (signs[0, 0], NOISE))
    )
    cases: list[tuple[str, str, list[Measurements], Callable[[Measurements], np.ndarray]]] = [
        ("Gaussian, from `measure`", "Default", ours, _recovered),
        ("The same", "Total variation (PyLops)", ours, total_variation),
        ("±1, a set for each block", "Default", each, _recovered),
        ("±1, one set for all", "Default", shared, _recovered),
        ("0 and 1, one set for all", "Default", shutters, _recovered),
        (f"±1, one set, noise of {NOISE}", "Default", noisy, _recovered),
        ("The same", "`sigma=0`", noisy, partial(_recovered, sigma=0)),
    ]
    first = None
    for title, solver, measurements, solve in cases:
        results, seconds = zip(*(on_one_thread(partial(solve, one)) for one in measurements), strict=True)
        errors = np.array(list(map(relative_error, images, results)))
        first = errors if first is None else first
        ratios = f"{np.mean(errors / first):.2f}", f"{np.max(errors / first):.2f}"
        yield title, solver, f"{errors.mean():.4f}", *ratios, f"{np.mean(seconds):.2f}"


def _recovered(measurements: Measurements, sigma: float | None = None) -> np.ndarray:
    return recover(measurements, sigma=sigma).image


def _cube_rows() -> Rows:
    cube = benchmark_image("urban.npy")
    result, seconds = on_one_thread(partial(_recovered, measure(cube, PER_BLOCK)))
    yield (
        f"Recovering from {PER_BLOCK} measurements a block",
        f"{score(cube, result, cube.max()):.2f}",
        f"{seconds:.1f}",
    )
    yield "Learning a dictionary", "", f"{on_one_thread(partial(learn_dictionary, cube))[1]:.1f}"

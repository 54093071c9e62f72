"""How often the verdicts are wrong on images that really are Gaussian."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter

import patchcore
from benchmarks.harness import one_thread, print_table

FIELDS = 200
SIDE, BORDER = 192, 32


def mistakes(centers: str, blur: int, seed: int) -> list[bool]:
    noise = np.random.default_rng([blur, centers == "all", seed]).standard_normal((SIDE + 2 * BORDER,) * 2)
    field = gaussian_filter(noise, blur)[BORDER:-BORDER, BORDER:-BORDER]
    e = patchcore.explore(field, (SIDE // 2, SIDE // 2), centers=centers, seed=seed)
    p_value, components = e.verdict.p_value, e.verdict.n_components
    assert p_value is not None
    return [e.normality.p_values[:9].min() < 0.05 / 9, p_value <= 0.05, components != 1]


def rows() -> Iterator[list[object]]:
    rates = []
    for centers, blur in product(["canny", "all"], [0, 1, 2, 4]):
        rates.append(np.mean([mistakes(centers, blur, seed) for seed in range(FIELDS)], axis=0))
        yield [centers, blur, *(f"{rate:.1%}" for rate in rates[-1])]
    yield ["Overall", "", *(f"{rate:.1%}" for rate in np.mean(rates, axis=0))]


def main() -> None:
    header = ["Centres", "Blur (px)", "Textbook test rejects", "Calibrated test rejects", "Several Gaussians chosen"]
    with one_thread():
        print_table(f"False alarms at the 5% level, on {FIELDS} Gaussian fields a row", header, rows())

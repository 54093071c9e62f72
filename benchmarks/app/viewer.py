"""The server's work for one picture of the viewer, beside sending the whole image once."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness import print_table
from patchscope import read_sample
from patchscope.figures.raster import png
from patchscope.figures.views import Look
from patchscope.ui.viewer.tiles import TILE, Layer

# A pane of 768×512 screen pixels.
COLUMNS, ROWS = 3, 2


def milliseconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def send_pane(layer: Layer, level: int) -> None:
    rows, columns = (-(-length // (TILE << level)) for length in layer.pixels.shape[:2])
    for row, column in np.ndindex(min(rows, ROWS), min(columns, COLUMNS)):
        png(layer.tile(level, column, row))


def send_whole(layer: Layer) -> None:
    png(layer.look.colours(layer.pixels))


def main() -> None:
    rows = []
    for repeats, fitting in [(1, 0), (3, 1), (10, 3)]:
        pixels = np.tile(read_sample("Coffee").pixels, (repeats, repeats, 1))
        layer = Layer("", pixels, None, Look.of(pixels, None, colour=True))
        works = partial(send_pane, layer, fitting), partial(send_pane, layer, 0), partial(send_whole, layer)
        rows.append([f"{pixels.size / 3e6:.2g}", *(f"{milliseconds(work):.0f}" for work in works)])
    print_table("CPU milliseconds for one picture", ["Megapixels", "Viewer, fitted", "Viewer, 1:1", "Whole PNG"], rows)

"""Large images in pieces, on threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from patchcore.numerics.threads import Result, ordered_map
from patchcore.progress import Callback, Progress

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Tile:
    """A part of an image. The cores of all tiles cover it exactly once."""

    core: Window
    padded: Window
    """The core and its margin, as far as the image reaches."""

    @property
    def inner(self) -> Window:
        """Where the core lies within the padded window."""
        (rows, columns), top, left = self.core, self.padded[0].start, self.padded[1].start
        return np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]


def tiles(shape: tuple[int, ...], side: int, margin: int = 0) -> list[Tile]:
    """Cut an image into near-equal tiles, at most `side` high and wide before their margins."""
    return [
        Tile((rows, columns), (_widen(rows, margin, shape[0]), _widen(columns, margin, shape[1])))
        for rows in _cuts(shape[0], side)
        for columns in _cuts(shape[1], side)
    ]


def map_tiles(
    work: Callable[[Tile], Result], parts: Sequence[Tile], progress: Callback, report: Progress
) -> Iterator[tuple[Tile, Result]]:
    """Yield each tile with its result, in order. After each, send `report` with the fraction done."""
    for done, pair in enumerate(zip(parts, ordered_map(work, parts), strict=True), 1):
        yield pair
        progress(Progress(done / len(parts), report.stage, report.preview, report.atoms))


def weighted_mean(total: np.ndarray, weights: np.ndarray, fallback: np.ndarray | float) -> np.ndarray:
    """Divide the sum of overlapping estimates by that of their weights, in place. Uncovered places get `fallback`."""
    np.divide(total, weights, out=total, where=weights > 0)
    np.copyto(total, fallback, where=weights == 0)
    return total


def sample_tiles(observed: np.ndarray, side: int, pixels: int) -> list[Window]:
    """About so many pixels, in tiles from all over an image that have something observed. Always the same."""
    parts = [tile.core for tile in tiles(observed.shape, side) if observed[tile.core].any()]
    count = max(1, pixels // observed[parts[0]][..., 0].size)
    return [parts[index] for index in np.random.default_rng(0).permutation(len(parts))[:count]]


def _cuts(length: int, side: int) -> list[slice]:
    count = -(-length // side)
    return [slice(*ends) for ends in pairwise(length * index // count for index in range(count + 1))]


def _widen(span: slice, margin: int, length: int) -> slice:
    return slice(max(span.start - margin, 0), min(span.stop + margin, length))

"""From estimates of overlapping patches to one image, tile by tile."""

from itertools import product

import numpy as np

from patchcore.patches.grid import fold
from patchcore.progress import Callback, Progress
from patchcore.restore.dictionaries.scene import Scene
from patchcore.restore.tiles import Tile, map_tiles, tiles
from patchcore.sparse.learners import Noise, Pursuit

# Patches along the side of a tile: a fraction of a second of work, and a few megabytes.
TILE_PATCHES = 90
# An estimate's error grows with its number of atoms, so it counts as 1 / (atoms + this).
BASE_ERROR = 2.0
# A residual with more than this multiple of the noise's energy holds detail. That share of it is kept.
UNEXPLAINED = 1.22


def average_patches(
    scene: Scene,
    learner: Pursuit,
    noise: Noise,
    grid: tuple[int, int],
    rng: np.random.Generator,
    progress: Callback,
) -> tuple[np.ndarray, np.ndarray | None]:
    """Estimate the patches of a randomly shifted grid and average them. `grid` is (stride, samples a patch).

    Returns the image and, for a sampler, the variance of all the samples that cover each value.
    """
    stride, samples = min(grid[0], scene.size), grid[1]
    shift, seed = rng.integers(stride, size=2), rng.integers(2**63)

    def work(tile: Tile) -> list[np.ndarray]:
        runs = [_runs(*axis, stride) for axis in zip(tile.core, scene.corners, shift, strict=True)]
        own = np.random.default_rng([seed, tile.core[0].start, tile.core[1].start])
        return _tile_sums(scene, learner, noise, samples, tile, runs, own)

    sums: list[np.ndarray] = []
    parts = tiles(scene.corners, TILE_PATCHES * stride)
    for tile, pieces in map_tiles(work, parts, progress, Progress(0, "Coding patches")):
        sums = sums or [np.zeros((*scene.image.shape[:2], piece.shape[2]), np.float32) for piece in pieces]
        for total, piece in zip(sums, pieces, strict=True):
            total[tile.core[0].start :, tile.core[1].start :][: piece.shape[0], : piece.shape[1]] += piece
    weight, change, *squares = sums
    np.maximum(weight, np.finfo(np.float32).tiny, out=weight)  # where no patch was wanted, nothing changes
    change /= weight
    variance = np.maximum(squares[0] / weight - change**2, 0) if squares else None
    change += scene.image
    return change, variance


def _runs(span: slice, corners: int, shift: int, stride: int) -> list[slice]:
    """The grid's corners along one side of a tile, from its start, with extra ones at the image's borders."""
    length, first = span.stop - span.start, (shift - span.start) % stride
    runs = [slice(first, length, stride)]
    if span.start == 0 and first > 0:
        runs.append(slice(0, 1))
    if span.stop == corners and length > 1 and (length - 1 - first) % stride:
        runs.append(slice(length - 1, length))
    return runs


def _tile_sums(
    scene: Scene,
    learner: Pursuit,
    noise: Noise,
    samples: int,
    tile: Tile,
    runs: list[list[slice]],
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Sums over the tile's patches of the weight, the weighted change, and a sampler's weighted square."""
    rows, columns = np.meshgrid(
        *(span.start + np.r_[*along] for span, along in zip(tile.core, runs, strict=True)), indexing="ij"
    )
    wanted = np.ones(rows.shape, bool) if scene.wanted is None else scene.wanted[rows, columns]
    signals, values = scene.patches(rows[wanted], columns[wanted])
    coded = learner.estimate(signals, noise, samples, rng)
    change = coded.mean - values
    if scene.precision is None:
        left, allowed = np.vecdot(change, change), UNEXPLAINED * signals.count * noise.sigma**2
        change *= (allowed / np.maximum(left, allowed)).astype(np.float32)[:, None]
    weight = (1 / (coded.lengths + BASE_ERROR)).astype(np.float32)[:, None]
    terms = [np.repeat(weight, scene.size**2, axis=1), weight * change]
    if coded.variance is not None:
        terms.append(weight * (coded.variance + change**2))
    return [_fold_runs(term, wanted, runs, tile, scene.size) for term in terms]


def _fold_runs(patches: np.ndarray, wanted: np.ndarray, runs: list[list[slice]], tile: Tile, size: int) -> np.ndarray:
    bands = patches.shape[1] // size**2
    if wanted.all():
        grid = patches.reshape(*wanted.shape, size, size, bands)
    else:
        grid = np.zeros((*wanted.shape, size, size, bands), np.float32)
        grid[wanted] = patches.reshape(-1, size, size, bands)
    total = np.zeros((*(span.stop - span.start + size - 1 for span in tile.core), bands), np.float32)
    for (rows, down), (columns, across) in product(*map(_placed, runs)):
        fold(total, grid[down, across], rows, columns)
    return total


def _placed(runs: list[slice]) -> list[tuple[slice, slice]]:
    """Each run, with where its patches lie among those of all runs."""
    ends = np.cumsum([0, *(len(np.r_[run]) for run in runs)])
    return [(run, slice(ends[index], ends[index + 1])) for index, run in enumerate(runs)]

"""From estimates of overlapping patches to one image, tile by tile."""

import numpy as np

from patchcore.numerics.tiles import Tile, map_tiles, tiles, weighted_mean
from patchcore.patches.grid import fold_at
from patchcore.progress import Callback, Progress
from patchcore.restore.methods.dictionaries.scene import Scene
from patchcore.sparse.learners import Noise, Pursuit

# Patches along the side of a tile: a fraction of a second of work, and a few megabytes.
TILE_PATCHES = 90
# An estimate's error grows with its number of atoms, so it counts as 1 / (atoms + this).
BASE_ERROR = 2.0
# A residual with more than this multiple of the noise's energy holds detail. That share of it is kept.
UNEXPLAINED = 1.22
STAGE = "Coding patches"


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
    on_rows, on_columns = (_on_grid(length, stride, rng) for length in scene.corners)
    seed = rng.integers(2**63)

    def work(tile: Tile) -> list[np.ndarray]:
        top, left = (span.start for span in tile.core)
        coded = np.outer(on_rows[tile.core[0]], on_columns[tile.core[1]])
        if scene.wanted is not None:
            coded &= scene.wanted[tile.core]
        rows, columns = np.nonzero(coded)
        own = np.random.default_rng([seed, top, left])
        height, width = (length + scene.size - 1 for length in coded.shape)
        return [
            fold_at((height, width, term.shape[1] // scene.size**2), term, rows * width + columns)
            for term in _weighted_terms(scene, learner, noise, samples, (top + rows, left + columns), own)
        ]

    image, parts = scene.image.copy(), tiles(scene.corners, TILE_PATCHES * stride)
    sums: list[np.ndarray] = []
    for tile, pieces in map_tiles(work, parts, progress, Progress(0, STAGE, image)):
        sums = sums or [np.zeros((*image.shape[:2], piece.shape[2]), np.float32) for piece in pieces]
        covered = tuple(slice(span.start, span.stop + scene.size - 1) for span in tile.core)
        for total, piece in zip(sums, pieces, strict=True):
            total[covered] += piece
        image[covered] = scene.image[covered] + weighted_mean(sums[1][covered].copy(), sums[0][covered], 0)
    change, *squares = (weighted_mean(total, sums[0], 0) for total in sums[1:])
    return image, np.maximum(squares[0] - change**2, 0) if squares else None


def _on_grid(length: int, stride: int, rng: np.random.Generator) -> np.ndarray:
    """Which corners along one axis are on the grid. Both ends are, so that the borders are covered."""
    chosen = np.arange(length) % stride == rng.integers(stride)
    chosen[[0, -1]] = True
    return chosen


def _weighted_terms(
    scene: Scene,
    learner: Pursuit,
    noise: Noise,
    samples: int,
    corners: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """For each patch its weight at every pixel, its weighted change, and a sampler's weighted square of it."""
    signals, values = scene.patches(*corners)
    coded = learner.estimate(signals, noise, samples, rng)
    change = coded.mean - values
    if scene.precision is None:
        left, allowed = np.vecdot(change, change), UNEXPLAINED * signals.count * noise.sigma**2
        change *= (allowed / np.maximum(left, allowed)).astype(np.float32)[:, None]
    weight = (1 / (coded.lengths + BASE_ERROR)).astype(np.float32)[:, None]
    terms = [np.repeat(weight, scene.size**2, axis=1), weight * change]
    return terms if coded.variance is None else [*terms, weight * (coded.variance + change**2)]

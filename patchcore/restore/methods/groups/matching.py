"""Groups of similar patches, around seeds that cover an image."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter, uniform_filter

from patchcore.numerics.tiles import Tile, Window, map_tiles, tiles
from patchcore.patches.grid import patch_table
from patchcore.patches.search import distance_scores, smallest
from patchcore.progress import Callback, Progress
from patchcore.restore.methods.groups.settings import Grouping

# A cell of CELL × CELL seeds shares one search window, which makes the search a matrix product.
CELL = 4
# Cells along a tile: enough groups to outweigh the interpreter, few enough to stay near the cache.
TILE_CELLS = 4
# The share of a patch's brightness that distances ignore: the same texture in other light is a good match.
BRIGHTNESS_IGNORED = 0.55
# The features of a place outside the image, which must never be near anything.
FAR = 1e4
# From this size on, neighbouring values of a patch say much the same, and distances use only some.
THINNED = 10


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups of one tile."""

    window: Window
    """The part of the image that holds all their patches."""
    corners: np.ndarray
    """(groups, members): where each patch starts, as a flat index into the window."""


def find_groups(
    guide: np.ndarray,
    grouping: Grouping,
    sigma: float,
    turn: int,
    wanted: np.ndarray | None,
    progress: Callback,
) -> list[Groups]:
    """Group the patches of an (H, W) guide. Each `turn` shifts the seeds. Only `wanted` pixels get seeds."""
    size, stride = grouping.size, grouping.stride
    # The plastic number's sequence spreads successive shifts evenly in two dimensions.
    shifts = [int(turn * step % 1 * stride) for step in (0.7549, 0.5698)]
    seeds = [np.arange(-shift, n - size + stride, stride) for n, shift in zip(guide.shape, shifts, strict=True)]

    def work(tile: Tile) -> Groups | None:
        rows, columns = (
            line[cells.start * CELL : cells.stop * CELL] for line, cells in zip(seeds, tile.core, strict=True)
        )
        return _match(guide, rows, columns, grouping, sigma, wanted)

    parts = tiles(tuple(-(-len(line) // CELL) for line in seeds), TILE_CELLS)
    found = map_tiles(work, parts, progress, Progress(0, "Grouping patches"))
    return [groups for _, groups in found if groups is not None]


@dataclass(frozen=True, eq=False)
class _Axis:
    """A tile along one axis. Its search windows are regular, so they may reach outside the image."""

    pixels: slice
    """The part of the image that the windows see."""
    before: int
    """Places that the first window starts ahead of those pixels."""
    seeds: np.ndarray
    """(cells, CELL) corners within those pixels. The last cell is filled up with repeats."""
    distinct: np.ndarray
    """(cells, CELL), False on the repeats."""

    @classmethod
    def of(cls, seeds: np.ndarray, length: int, grouping: Grouping) -> "_Axis":
        first = int(seeds[0]) - grouping.reach
        regular = seeds[0] + grouping.stride * np.arange(-(-len(seeds) // CELL) * CELL).reshape(-1, CELL)
        pixels = slice(max(first, 0), min(int(regular.max()) + grouping.reach + grouping.size, length))
        inside = regular.clip(0, length - grouping.size) - pixels.start
        return cls(pixels, pixels.start - first, inside, regular <= seeds[-1])


def _match(
    guide: np.ndarray,
    seed_rows: np.ndarray,
    seed_columns: np.ndarray,
    grouping: Grouping,
    sigma: float,
    wanted: np.ndarray | None,
) -> Groups | None:
    down, across = _Axis.of(seed_rows, len(guide), grouping), _Axis.of(seed_columns, guide.shape[1], grouping)
    window = down.pixels, across.pixels
    # Seeds are indexed [cell row, cell column, row in the cell, column in the cell].
    rows, columns = down.seeds[:, None, :, None], across.seeds[None, :, None, :]
    used = down.distinct[:, None, :, None] & across.distinct[None, :, None, :]
    if wanted is not None:
        used &= maximum_filter(wanted[window], grouping.size, origin=-(grouping.size // 2))[rows, columns]
        if not used.any():
            return None
    step, side = CELL * grouping.stride, (CELL - 1) * grouping.stride + 2 * grouping.reach + 1
    features = _features(guide[window], down, across, grouping, sigma, side - step)
    queries = features[rows + down.before, columns + across.before].reshape(*used.shape[:2], 1, CELL**2, -1)
    candidates = np.moveaxis(sliding_window_view(features, (side, side), axis=(0, 1))[::step, ::step], 2, -1)
    norms = sliding_window_view(np.vecdot(features, features), (side, side))[::step, ::step]
    at_a_corner = np.minimum(np.subtract(guide.shape, grouping.size - 1), grouping.reach).prod()
    members = min(grouping.members, int(at_a_corner))
    nearest = np.zeros((*used.shape[:2], CELL**2, members), np.intp)
    for row in np.flatnonzero(used.any(axis=(1, 2, 3))):
        # One product for each line of a window: small enough that BLAS starts no threads.
        scores = distance_scores(queries[row], candidates[row], norms[row])
        nearest[row] = smallest(scores.swapaxes(1, 2).reshape(len(scores), CELL**2, -1), members)
    width, area = guide[window].shape[1], guide[window].size
    origins = np.add.outer(
        (step * np.arange(len(down.seeds)) - down.before) * width,
        step * np.arange(len(across.seeds)) - across.before,
    )
    corners = np.add.outer(np.arange(side) * width, np.arange(side)).take(nearest) + origins[..., None, None]
    return Groups(window, corners[used.reshape(corners.shape[:3])].astype(np.min_scalar_type(area)))


def _features(
    guide: np.ndarray, down: _Axis, across: _Axis, grouping: Grouping, sigma: float, overlap: int
) -> np.ndarray:
    """For each place in the search windows: its patch, and its position.

    Where patches differ by noise alone, the position makes the closer one win. A group chosen for its noise
    would keep that noise.
    """
    size = grouping.size
    centred = guide - guide.mean()
    patches = patch_table(centred[..., None], size)
    if size >= THINNED:
        # A step that does not divide the size, so that all columns count.
        patches = patches[..., :: next(step for step in (3, 5, 7) if size % step)]
    height, width, values = patches.shape
    shape = [axis.seeds.size * grouping.stride + overlap for axis in (down, across)]
    features = np.empty((*shape, values + 2), np.float32)
    features[: down.before] = features[down.before + height :] = FAR
    features[:, : across.before] = features[:, across.before + width :] = FAR
    inside = features[down.before :, across.before :][:height, :width]
    brightness = uniform_filter(centred, size, origin=-(size // 2))[:height, :width, None]
    np.subtract(patches, BRIGHTNESS_IGNORED * brightness, out=inside[..., :values])
    per_pixel = grouping.nearness * sigma * values**0.5
    inside[..., -2], inside[..., -1] = per_pixel * np.arange(height)[:, None], per_pixel * np.arange(width)
    return features

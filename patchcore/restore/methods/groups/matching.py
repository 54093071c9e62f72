"""Groups of similar patches, around seeds that cover an image or a stack."""

from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter, uniform_filter

from patchcore.numerics.threads import ordered_map
from patchcore.patches.grid import patch_table
from patchcore.patches.search import distance_scores, smallest
from patchcore.progress import Callback, Progress
from patchcore.restore.methods.groups.settings import TURN_SHIFTS, Grouping

# Seeds along a tile of one plane, and of a stack: enough groups to outweigh the interpreter, few enough to stay
# near the cache.
TILE_SEEDS, STACK_TILE_SEEDS = 16, 12
# The share of a patch's brightness that distances ignore: the same texture in other light is a good match.
BRIGHTNESS_IGNORED = 0.55
# From this many values on, neighbouring values of a patch say much the same, and distances use only some.
THINNED = 100
# How many planes from its seed a member is sought along a stack's outer axis.
OUTER_REACH = 1


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups of one tile."""

    window: tuple[np.ndarray, slice]
    """The rows and columns that hold all their patches: the same part of a few planes, one below the other."""
    corners: np.ndarray
    """(groups, members, depth): where each patch starts in each of its planes, as a flat index into the window."""


def find_groups(
    guide: np.ndarray,
    grouping: Grouping,
    sigma: float,
    turn: int,
    wanted: np.ndarray | None,
    progress: Callback,
) -> list[Groups]:
    """Group the patches of a (planes · H, W) guide. Each `turn` shifts the seeds. Only `wanted` pixels get seeds."""
    shape = prod(grouping.planes), len(guide) // prod(grouping.planes), guide.shape[1]
    planes, wanted_in_planes = guide.reshape(shape), None if wanted is None else wanted.reshape(shape)
    rows = _seeds(shape[1], grouping.size, grouping.stride, turn * TURN_SHIFTS[0])
    columns = _seeds(shape[2], grouping.size, grouping.stride, turn * TURN_SHIFTS[1])
    seeds = TILE_SEEDS if len(planes) == 1 else STACK_TILE_SEEDS
    downs, acrosses = _Axis.tiles(rows, shape[1], seeds, grouping), _Axis.tiles(columns, shape[2], seeds, grouping)

    def work(tile: tuple[_Planes, _Axis, _Axis]) -> Groups | None:
        return _match(planes, *tile, grouping, sigma, wanted_in_planes)

    tiles, found = list(product(_Planes.tiles(grouping, turn), downs, acrosses)), []
    for done, groups in enumerate(ordered_map(work, tiles), 1):
        found.append(groups)
        progress(Progress(done / len(tiles), "Grouping patches"))
    return [groups for groups in found if groups is not None]


def _seeds(length: int, size: int, stride: int, shift: float) -> np.ndarray:
    """Corners whose patches cover a length: regular but for the first and the last."""
    return np.unique(np.arange(-int(shift % 1 * stride), length - size + stride, stride).clip(0, length - size))


def _split(seeds: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(seeds, -(-len(seeds) // most))


@dataclass(frozen=True, eq=False)
class _Axis:
    """A tile along one axis of a plane."""

    pixels: slice
    """The part of the image that its search sees."""
    seeds: np.ndarray
    """Corners within those pixels."""
    cells: list[tuple[slice, slice]]
    """For each cell: the corners among which its seeds lie, and those that it searches."""

    @classmethod
    def tiles(cls, seeds: np.ndarray, length: int, most: int, grouping: Grouping) -> list["_Axis"]:
        """Cut an axis into tiles of whole cells, with at most so many seeds."""
        cells = _split(seeds, grouping.cell)
        runs = _split(np.arange(len(cells)), most // grouping.cell)
        return [cls.of([cells[index] for index in run], length, grouping) for run in runs]

    @classmethod
    def of(cls, cells: list[np.ndarray], length: int, grouping: Grouping) -> "_Axis":
        spans = np.array([(cell[0], cell[-1] + 1) for cell in cells])
        searched = np.add(spans, (-grouping.reach, grouping.reach)).clip(0, length - grouping.size + 1)
        start, stop = searched[0, 0], searched[-1, 1] + grouping.size - 1
        windows = [(slice(*own - start), slice(*seen - start)) for own, seen in zip(spans, searched, strict=True)]
        return cls(slice(start, stop), np.concatenate(cells) - start, windows)

    @property
    def narrowest(self) -> int:
        return min(searched.stop - searched.start for _, searched in self.cells)


@dataclass(frozen=True, eq=False)
class _Planes:
    """A tile across the planes of a stack: one cell, whose seeds share all candidates."""

    indices: np.ndarray
    """The planes that the search sees."""
    slabs: np.ndarray
    """(slabs, depth): the planes that each candidate spans, as positions in `indices`."""
    seeds: np.ndarray
    """The slabs that have seeds."""

    @classmethod
    def tiles(cls, grouping: Grouping, turn: int) -> list["_Planes"]:
        (outer, inner), depth, reach = grouping.planes, grouping.depth, grouping.plane_reach
        starts = _seeds(inner, depth, grouping.plane_stride, turn * 0.618)
        tiles = []
        for line, seeds in product(range(outer), _split(starts, grouping.cell)):
            lines = np.arange(max(line - OUTER_REACH, 0), min(line + OUTER_REACH + 1, outer))
            seen = np.arange(max(seeds[0] - reach, 0), min(seeds[-1] + reach + depth, inner))
            indices = np.add.outer(lines * inner, seen)
            slabs = sliding_window_view(np.arange(indices.size).reshape(indices.shape), depth, axis=1)
            first = (line - lines[0]) * slabs.shape[1] - seen[0]
            tiles.append(cls(indices.ravel(), slabs.reshape(-1, depth), first + seeds))
        return tiles


def _match(
    guide: np.ndarray,
    through: _Planes,
    down: _Axis,
    across: _Axis,
    grouping: Grouping,
    sigma: float,
    wanted: np.ndarray | None,
) -> Groups | None:
    window, size = (through.indices, down.pixels, across.pixels), grouping.size
    part = guide[window]
    _, height, width = part.shape
    is_seed = np.zeros((len(through.slabs), height, width), bool)
    is_seed[np.ix_(through.seeds, down.seeds, across.seeds)] = True
    if wanted is not None:
        is_seed &= maximum_filter(wanted[window][through.slabs].any(axis=1), size, origin=-(size // 2), axes=(1, 2))
        if not is_seed.any():
            return None
    features = _features(part, through.slabs, grouping, sigma)
    norms = np.vecdot(features, features)
    places = np.arange(part.size, dtype=np.min_scalar_type(part.size)).reshape(part.shape)[through.slabs[:, 0]]
    members = min(grouping.members, len(features) * down.narrowest * across.narrowest)
    found = []
    for (rows, vertical), (columns, horizontal) in product(down.cells, across.cells):
        cell, searched = np.s_[:, rows, columns], np.s_[:, vertical, horizontal]
        if len(queries := features[cell][is_seed[cell]]):
            # One product for each line of a window: small enough that BLAS starts no threads.
            scores = distance_scores(queries, features[searched], norms[searched])
            nearest = smallest(scores.transpose(2, 0, 1, 3).reshape(len(queries), -1), members)
            found.append(places[searched].take(nearest))
    corners = np.add.outer(np.concatenate(found), (height * width * np.arange(grouping.depth)).astype(places.dtype))
    lines = np.add.outer(through.indices * guide.shape[1], np.arange(down.pixels.start, down.pixels.stop))
    return Groups((lines.ravel(), across.pixels), corners)


def _features(guide: np.ndarray, slabs: np.ndarray, grouping: Grouping, sigma: float) -> np.ndarray:
    """For each (slab, row, column) of a tile: its patch, and its position.

    Where patches differ by noise alone, the position makes the closer one win. A group chosen for its noise
    would keep that noise.
    """
    size, depth = grouping.size, grouping.depth
    centred = guide - guide.mean()
    shape = len(slabs), guide.shape[1] - size + 1, guide.shape[2] - size + 1
    # A step that divides neither the size nor the depth, so that all columns and planes count.
    thinning = 1 if size**2 * depth < THINNED else next(step for step in (3, 5, 7, 11) if size * depth % step)
    values = len(range(0, size**2 * depth, thinning))
    features = np.empty((*shape, values + len(shape)), np.float32)
    brightness = uniform_filter(centred, size, origin=-(size // 2), axes=(1, 2))[:, : shape[1], : shape[2], None]
    for planes, slab in zip(slabs, features, strict=True):
        patches = patch_table(np.moveaxis(centred[planes], 0, -1), size)[..., ::thinning]
        np.subtract(patches, BRIGHTNESS_IGNORED * brightness[planes].mean(axis=0), out=slab[..., :values])
    per_pixel = grouping.nearness * sigma * values**0.5
    for axis, position in enumerate(np.indices(shape, sparse=True)):
        features[..., values + axis] = per_pixel * position
    return features

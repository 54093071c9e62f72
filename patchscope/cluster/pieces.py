"""How a stack is cut into overlapping pieces, and what is done to each."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

import patchcore
from patchcore import NoiseModel
from patchcore.progress import Callback, silent
from patchcore.stack import Layout

# Values in a piece, with its margins. Denoising takes about 55 bytes for each.
PIECE_VALUES = 12_000_000
# What a piece reads beyond its core: pixels, then planes along the axis that patches span, and along the other.
MARGINS = 12, 6, 1
# Cores shorter than this many margins lose quality, so only the limit on memory makes them.
LEAST_MARGINS = 8
# The noise is estimated from so many runs of adjacent planes, spread over the stack, of about so many values in all.
SAMPLE_RUNS, RUN_PLANES, SAMPLE_VALUES = 8, 2, 2**22

Region = dict[str, slice]
"""A part of a stack, by the letters of the axes that it cuts."""


@dataclass(frozen=True)
class Piece:
    core: Region
    """The cores of all pieces cover the stack exactly once."""
    padded: Region

    @property
    def inner(self) -> Region:
        """Where the core lies within the padded part."""
        starts = {axis: part.start for axis, part in self.padded.items()}
        return {axis: slice(part.start - starts[axis], part.stop - starts[axis]) for axis, part in self.core.items()}


@dataclass(frozen=True)
class Grid:
    """The pieces of a stack. Channels stay together."""

    layout: Layout
    sides: Mapping[str, int]
    """The length of a core along each axis that can be cut. The last one may be shorter."""

    @classmethod
    def of(cls, layout: Layout, most_values: int = PIECE_VALUES, wished: int = 1) -> "Grid":
        """Pieces of at most so many values, and as many as `wished` if they do not get too small."""
        margins = _margins(layout)
        counts = dict.fromkeys(margins, 1)
        while True:
            grid = cls(layout, {axis: -(-layout.length(axis) // count) for axis, count in counts.items()})
            too_large = grid.piece_values > most_values
            # The next cut goes where margins add the smallest share.
            room = {axis: layout.length(axis) // (count + 1) / margins[axis] for axis, count in counts.items()}
            axis = max(room, key=room.__getitem__)
            if room[axis] < 1 or not (too_large or (prod(counts.values()) < wished and room[axis] >= LEAST_MARGINS)):
                return grid
            counts[axis] += 1

    @property
    def piece_values(self) -> int:
        """Of the largest piece, at most."""
        margins, length = _margins(self.layout), self.layout.length
        return length("C") * prod(min(side + 2 * margins[axis], length(axis)) for axis, side in self.sides.items())

    @property
    def counts(self) -> dict[str, int]:
        """The number of pieces along each of the layout's axes."""
        lengths = dict(zip(self.layout.axes, self.layout.shape, strict=True))
        return {axis: -(-length // self.sides.get(axis, length)) for axis, length in lengths.items()}

    def pieces(self) -> list[Piece]:
        """In the order of the layout's axes, the last fastest."""
        margins, found = _margins(self.layout), []
        for place in np.ndindex(*self.counts.values()):
            core, padded = {}, {}
            for axis, side in self.sides.items():
                start, length = side * place[self.layout.axes.index(axis)], self.layout.length(axis)
                core[axis] = slice(start, min(start + side, length))
                padded[axis] = slice(max(start - margins[axis], 0), min(start + side + margins[axis], length))
            found.append(Piece(core, padded))
        return found


def _margins(layout: Layout) -> dict[str, int]:
    outer, inner = layout.order[0], layout.order[1]
    margins = {outer: MARGINS[2], inner: MARGINS[1], "Y": MARGINS[0], "X": MARGINS[0]}
    return {axis: margin for axis, margin in margins.items() if axis in layout.axes}


def key_of(region: Region, axes: str) -> tuple[slice, ...]:
    return tuple(region.get(axis, slice(None)) for axis in axes)


def noise_regions(layout: Layout, most_values: int = SAMPLE_VALUES) -> list[Region]:
    """Parts of one shape, from all over a stack, that show its noise. All of it, if it is small."""
    if prod(layout.shape) <= most_values:
        return [{}]
    outer, inner = layout.order[0], layout.order[1]
    planes = min(RUN_PLANES, layout.length(inner))
    side = max(32, int(np.sqrt(most_values / (SAMPLE_RUNS * planes * layout.length("C")))))
    lengths = {outer: 1, inner: planes, "Y": side, "X": side}
    # Each axis is visited in another order, so that the parts do not lie on a diagonal.
    places = np.random.default_rng(0).permuted(np.tile(np.linspace(0, 1, SAMPLE_RUNS), (len(lengths), 1)), axis=1)
    starts = (places.T * [max(layout.length(axis) - length, 0) for axis, length in lengths.items()]).round()
    return [
        {axis: slice(at, at + lengths[axis]) for axis, at in zip(lengths, corner, strict=True) if axis in layout.axes}
        for corner in np.unique(starts.astype(int), axis=0).tolist()
    ]


def noise_of(parts: list[np.ndarray], axes: str) -> NoiseModel:
    """The noise of the parts of `noise_regions`, which are NaN or masked where values are missing."""
    layouts = [Layout(axes, part.shape) for part in parts]
    planes = np.ma.concatenate([layout.to_planes(part) for layout, part in zip(layouts, parts, strict=True)])
    return patchcore.estimate_noise(planes, axes="TYXC")


def result_type(dtype: np.dtype) -> np.dtype:
    """The smallest float that holds a result."""
    return np.result_type(dtype, np.float32)


def denoise_piece(
    values: np.ndarray, noise: NoiseModel | None, axes: str, options: Mapping[str, Any], progress: Callback = silent
) -> np.ndarray:
    """A piece in which everything is missing comes back as NaN."""
    if not np.any(np.isfinite(np.ma.getdata(values)) & ~np.ma.getmaskarray(values)):
        return np.full(values.shape, np.nan, result_type(values.dtype))
    result = patchcore.denoise(values, noise=noise, axes=axes, progress=progress, **options)
    return result.image.astype(result_type(values.dtype))


def require_valid(layout: Layout, dtype: np.dtype, noise: NoiseModel | None, options: Mapping[str, Any]) -> None:
    """Raise now what every piece would raise later. The core checks a constant stack, and has nothing to do."""
    shape = [length if axis == "C" else min(length, 8) for axis, length in zip(layout.axes, layout.shape, strict=True)]
    patchcore.denoise(np.zeros(shape, dtype), noise=noise, axes=layout.axes, **options)

"""How a stack is cut into overlapping pieces, and what is done to each."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np

import patchcore
from patchcore import NoiseModel
from patchcore.progress import Callback, silent
from patchcore.stack import Layout

# Values in a piece, with its margins. Denoising takes about 50 bytes for each.
PIECE_VALUES = 12_000_000
# What a piece reads beyond its core: pixels, then planes along the axis that patches span, and along the other.
MARGINS = 10, 6, 1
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
    counts: Mapping[str, int]
    """Along each axis that can be cut."""

    @classmethod
    def of(cls, layout: Layout, most_values: int = PIECE_VALUES, wished: Mapping[str, int] | None = None) -> "Grid":
        """Pieces of at most so many values, and as many as `wished` along each axis if they do not get too small."""
        margins = _margins(layout)
        counts = {
            axis: max(1, min((wished or {}).get(axis, 1), layout.length(axis) // (LEAST_MARGINS * margin)))
            for axis, margin in margins.items()
        }
        while cls(layout, counts).piece_values > most_values:
            # The next cut goes where margins add the smallest share.
            room = {axis: layout.length(axis) // (count + 1) / margins[axis] for axis, count in counts.items()}
            if room[axis := max(room, key=room.__getitem__)] < 1:
                break
            counts[axis] += 1
        return cls(layout, counts)

    @property
    def margins(self) -> dict[str, int]:
        return {axis: margin * (self.counts[axis] > 1) for axis, margin in _margins(self.layout).items()}

    @property
    def piece_values(self) -> int:
        """Of the largest piece, at most."""
        sides = (
            -(-self.layout.length(axis) // count) + self.margins[axis] * min(count - 1, 2)
            for axis, count in self.counts.items()
        )
        return prod(sides) * self.layout.length("C")

    def cores(self, axis: str) -> list[slice]:
        length, count = self.layout.length(axis), self.counts.get(axis, 1)
        return [slice(*ends) for ends in pairwise(length * index // count for index in range(count + 1))]

    def pieces(self) -> list[Piece]:
        def padded(axis: str, core: slice) -> slice:
            margin = self.margins[axis]
            return slice(max(core.start - margin, 0), min(core.stop + margin, self.layout.length(axis)))

        cores = [dict(zip(self.counts, parts, strict=True)) for parts in product(*map(self.cores, self.counts))]
        return [Piece(core, {axis: padded(axis, part) for axis, part in core.items()}) for core in cores]


def _margins(layout: Layout) -> dict[str, int]:
    outer, inner = layout.order[:2]
    margins = {outer: MARGINS[2], inner: MARGINS[1], "Y": MARGINS[0], "X": MARGINS[0]}
    return {axis: margin for axis, margin in margins.items() if axis in layout.axes}


def key_of(region: Region, axes: str) -> tuple[slice, ...]:
    return tuple(region.get(axis, slice(None)) for axis in axes)


def noise_regions(layout: Layout, most_values: int = SAMPLE_VALUES) -> list[Region]:
    """Parts of one shape, from all over a stack, that show its noise. All of it, if it is small."""
    if prod(layout.shape) <= most_values:
        return [{}]
    outer, inner = layout.order[:2]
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

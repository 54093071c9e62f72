"""Denoising a Dask array."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from patchcore import InputError, NoiseModel
from patchcore.restore.result import Effort
from patchcore.stack import Layout
from patchscope.cluster import pieces
from patchscope.cluster.extra import library

if TYPE_CHECKING:
    from dask.array import Array

# Of a lazy input larger than this, each piece reads its own part, so that the input is never held.
HELD_BYTES = 2**28


def denoise(
    stack: "Array",
    axes: str | None = None,
    *,
    method: str | None = None,
    sigma: ArrayLike | None = None,
    noise: NoiseModel | None = None,
    strength: float = 1.0,
    effort: Effort = "normal",
    seed: int = 0,
) -> "Array":
    """Denoise a Dask array in overlapping pieces, with one noise model for all of them.

    Nothing is read or computed until the result is. It then runs wherever Dask runs: on threads, or on the
    cluster of the current `Client`. Each running piece takes about 750 MB.

    Parameters
    ----------
    stack : dask.array.Array
        Of any real type; or anything that `dask.array.asarray` takes. NaN and masked values are filled in. There
        are about as many pieces as it has chunks, within limits on their size.
    axes : str, optional
        The axes in the array's order, such as "TYX". Without them it is an image: (H, W) or (H, W, C).
    method, sigma, noise, strength, effort, seed
        As for `patchcore.denoise`. By default the noise is estimated once, from parts all over the stack.

    Returns
    -------
    dask.array.Array
        With the input's shape and units: float32, or float64 if the input has more precision than that. It has
        the input's chunks, or one for each piece if the input is over 256 MB.

    Examples
    --------
    >>> import dask.array
    >>> movie = dask.array.random.default_rng(0).normal(100, 10, (8, 32, 32))
    >>> bool(denoise(movie, axes="TYX").std().compute() < 2)
    True
    """
    dask, dask_array = library("dask"), library("dask.array")
    stack = dask_array.asanyarray(stack)
    if np.isnan(stack.shape).any():
        raise InputError("The array's shape is not known. Call its compute_chunk_sizes() first.")
    layout = Layout.of(stack.shape, axes)
    axes = layout.axes
    options = {"method": method, "sigma": sigma, "strength": strength, "effort": effort, "seed": seed}
    pieces.require_valid(layout, stack.dtype, noise, options)
    apart = stack.nbytes > HELD_BYTES and not library("distributed").futures_of(stack)

    def part(region: pieces.Region) -> "Array":
        values = stack[pieces.key_of(region, axes)]
        return _in_one_task(values) if apart else values.rechunk(-1)

    if noise is None and sigma is None:
        noise = dask.delayed(pieces.noise_of, pure=True)(list(map(part, pieces.noise_regions(layout))), axes)
    grid = pieces.Grid.of(layout, wished=1 if apart else stack.npartitions)
    meta = np.empty((0,) * stack.ndim, pieces.result_type(stack.dtype))
    blocks = []
    for piece in grid.pieces():
        padded = part(piece.padded).map_blocks(pieces.denoise_piece, noise=noise, axes=axes, options=options, meta=meta)
        blocks.append(padded[pieces.key_of(piece.inner, axes)])
    for axis, count in reversed(list(enumerate(grid.counts.values()))):
        blocks = [dask_array.concatenate(blocks[first : first + count], axis) for first in range(0, len(blocks), count)]
    return blocks[0] if apart else blocks[0].rechunk(stack.chunks)


def _in_one_task(values: "Array") -> "Array":
    """The same values, from a task that shares nothing with others.

    Shared chunks stay in memory until the last piece has used them. If they are whole frames, that is all of them.
    """
    dask, (needed,) = library("dask"), library("dask").optimize(values)
    read = dask.delayed(partial(needed.compute, scheduler="synchronous"), pure=False)
    return library("dask.array").from_delayed(read(), values.shape, values.dtype)

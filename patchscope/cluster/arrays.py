"""Denoising a Dask array."""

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

# An input larger than this is read again for each piece, if it would otherwise be held whole.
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
    cluster of the current `Client`. Each running piece takes up to 600 MB.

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
        the input's chunks, unless those are much larger than a piece along some axis.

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
    axes, options = (
        layout.axes,
        {"method": method, "sigma": sigma, "strength": strength, "effort": effort, "seed": seed},
    )
    pieces.require_valid(layout, stack.dtype, noise, options)
    if noise is None and sigma is None:
        parts = [stack[pieces.key_of(region, axes)] for region in pieces.noise_regions(layout)]
        noise = dask.delayed(pieces.noise_of, pure=True)(parts, axes)
    grid = pieces.Grid.of(layout, wished=stack.npartitions)
    # Chunks that span many pieces, such as whole frames, would all be in memory at once.
    spanning = any(stack.chunksize[axes.index(axis)] > 2 * side for axis, side in grid.sides.items())
    meta, blocks = np.empty((0,) * stack.ndim, pieces.result_type(stack.dtype)), []
    for piece in grid.pieces():
        padded = stack[pieces.key_of(piece.padded, axes)]
        if spanning and stack.nbytes > HELD_BYTES:
            padded = library("dask.graph_manipulation").clone(padded)
        denoised = padded.rechunk(-1).map_blocks(
            pieces.denoise_piece, noise=noise, axes=axes, options=options, meta=meta
        )
        blocks.append(denoised[pieces.key_of(piece.inner, axes)])
    for axis, count in reversed(list(enumerate(grid.counts.values()))):
        blocks = [dask_array.concatenate(blocks[first : first + count], axis) for first in range(0, len(blocks), count)]
    return blocks[0] if spanning else blocks[0].rechunk(stack.chunks)

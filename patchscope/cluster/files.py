"""Denoising a stack from one file into another, a piece at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from patchcore import NoiseModel
from patchcore.image import as_image
from patchcore.progress import Callback, Progress, nth_portion, portion, silent
from patchcore.stack import Layout
from patchcore.stack.likeness import are_bands
from patchscope import __version__
from patchscope.cluster import pieces, zarr_writer
from patchscope.cluster.pieces import Grid, Piece, Region
from patchscope.cluster.store import PieceStore
from patchscope.cluster.workers import Pending, Workers
from patchscope.files import Saved, limits, save_result
from patchscope.files.stored import StoredImage

# Pages of unknown meaning are judged by so many of them, if they are no larger than a spectral image is.
JUDGED_PAGES, LARGEST_BAND = 24, 2**20
SAVING_SHARE = 0.02


@dataclass(frozen=True)
class Finished:
    saved: Saved
    noise: NoiseModel | None
    """None if the options gave its level."""
    notes: tuple[str, ...]
    """Sentences on how the file was read."""
    pieces: int
    resumed: int
    """The pieces that an earlier run had left."""


def denoise_file(
    path: Path,
    stack: StoredImage,
    target: Path,
    options: Mapping[str, Any],
    workers: Workers,
    *,
    dtype: str = "auto",
    force: bool = False,
    progress: Callback = silent,
) -> Finished:
    """Denoise the `stack` of the file at `path` with the `options` of `patchcore.denoise`, and save it."""
    progress(Progress(0, "Estimating the noise"))
    layout, most_values, noise = _meaning(stack), limits.MAX_BYTES // stack.dtype.itemsize, None
    pieces.require_valid(layout, stack.dtype, None, options)
    if options.get("sigma") is None:
        regions = pieces.noise_regions(layout, min(pieces.SAMPLE_VALUES, most_values))
        noise = pieces.noise_of([_read(stack, region) for region in regions], layout.axes)
    grid, status = Grid.of(layout, min(pieces.PIECE_VALUES, most_values)), path.stat()
    # The first plane tells one of a file's images from another.
    run = __version__, status.st_size, status.st_mtime_ns, stack.first.pixels, str(path.resolve()), grid, dict(options)
    store = PieceStore.beside(target, grid, stack.axes, _fingerprint(run))
    left = [piece for piece in store.pieces if not store.has(piece)]
    total, resumed = len(store.pieces), len(store.pieces) - len(left)

    def started() -> Iterator[tuple[Piece, Pending[np.ndarray]]]:
        for piece in left:
            yield piece, workers.start(pieces.denoise_piece, _read(stack, piece.padded), noise, layout.axes, options)

    denoising = portion(progress, 0, 1 - SAVING_SHARE)
    for done, (piece, pending) in enumerate(workers.ahead(started()), resumed):
        stage, part = f"Piece {done + 1} of {total}", nth_portion(denoising, done, total)
        part(Progress(0, stage))
        store.put(piece, pending(_staged(part, stage))[pieces.key_of(piece.inner, layout.axes)])
    progress(Progress(1 - SAVING_SHARE, "Saving"))
    if zarr_writer.is_zarr(target):
        saved = zarr_writer.save_zarr(target, store, stack, dtype, force, store.folder)
    else:
        saved = save_result(target, store, stack, dtype=dtype, force=force)
    store.remove()
    progress(Progress(1, "Done"))
    return Finished(saved, noise, _notes(stack, layout.axes), total, resumed)


def _meaning(stack: StoredImage) -> Layout:
    """The stack's layout, with pages of unknown meaning as channels if they behave as bands do."""
    pages = stack.axes[-1]
    if stack.first.axes_guessed and stack.axes in ("YXT", "YXZ") and prod(stack.shape[:2]) <= LARGEST_BAND:
        chosen = np.unique(np.linspace(0, stack.sizes[pages] - 1, JUDGED_PAGES).astype(int)).tolist()
        if are_bands(*as_image(np.ma.dstack([_read(stack, {pages: slice(at, at + 1)}) for at in chosen]))):
            return Layout("YXC", stack.shape)
    return Layout(stack.axes, stack.shape)


def _notes(stack: StoredImage, axes: str) -> tuple[str, ...]:
    """The first plane's notes, but for the whole stack's numbers of frames and slices."""
    return replace(stack.first, pixels=np.broadcast_to(0, stack.shape), observed=None, alpha=None).taken_as(axes).notes


def _read(stack: StoredImage, region: Region) -> np.ndarray:
    picture = stack.read(**region)
    return picture.pixels if picture.observed is None else np.ma.array(picture.pixels, mask=~picture.observed)


def _fingerprint(value: object) -> bytes:
    """Bytes that are the same for equal values in every process, as a pickle's need not be."""
    if isinstance(value, tuple | dict):
        return b"\0".join(map(_fingerprint, value.items() if isinstance(value, dict) else value))
    return value.tobytes() if isinstance(value, np.ndarray) else ascii(value).encode()


def _staged(progress: Callback, stage: str) -> Callback:
    return lambda report: progress(Progress(report.fraction, f"{stage}: {report.stage}"))

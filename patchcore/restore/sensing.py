"""Compressive sensing: Gaussian projections of each block of an image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from patchcore.display import shown
from patchcore.errors import InputError, require_whole
from patchcore.image import PATCH, as_image
from patchcore.numerics.tiles import Tile, Window, tiles
from patchcore.restore.degrade import require_shape

BLOCK_VALUES = PATCH * PATCH
# Blocks in a row that share one random stream: starting a stream costs as much as drawing a few blocks.
RUN = 16


@shown("values", "shape")
@dataclass(frozen=True, eq=False)
class Measurements:
    """What a compressive camera records. The projections are not stored but drawn again from the seed."""

    values: np.ndarray
    """(block rows, block columns, bands, per_block) float64, in the image's units."""
    shape: tuple[int, ...]
    """The image's shape. Its last row and column were repeated to fill the last blocks."""
    seed: int

    def __post_init__(self) -> None:
        require_shape(self.shape)
        require_whole("seed", self.seed, 0)
        grid, values = (-(-self.shape[0] // PATCH), -(-self.shape[1] // PATCH), (*self.shape, 1)[2]), self.values
        if not isinstance(values, np.ndarray) or values.shape[:-1] != grid or values.dtype.kind not in "uif":
            raise InputError(
                f"These values are no measurements of an image of shape {self.shape}. "
                f"Give an array of real numbers of shape ({', '.join(map(str, grid))}, per_block), as measure does."
            )
        require_whole("per_block", self.per_block, 1, BLOCK_VALUES)
        if not np.isfinite(values).all():
            raise InputError("The measurements hold NaN or infinity. Give finite values.")

    @property
    def per_block(self) -> int:
        return self.values.shape[3]

    def chunks(self) -> list[Tile]:
        """Tiles of the grid of blocks, whose projections take a few megabytes each."""
        rows, columns, bands, _ = self.values.shape
        return [
            Tile(window := (part.core[0], slice(left, min(left + RUN, columns))), window)
            for part in tiles((rows, 1), max(1, RUN // bands))
            for left in range(0, columns, RUN)
        ]

    def projections(self, blocks: Window) -> np.ndarray:
        """Φ of a window of the grid of blocks: (rows, columns, bands, per_block, 64), standard normal."""
        rows, columns = (range(*span.indices(n)) for span, n in zip(blocks, self.values.shape, strict=False))
        runs = range(columns.start // RUN, -(-columns.stop // RUN))
        drawn = np.empty((len(rows), len(runs) * RUN, *self.values.shape[2:], BLOCK_VALUES), np.float32)
        for row, line in zip(rows, drawn, strict=True):
            for run, part in zip(runs, np.split(line, len(runs)), strict=True):
                np.random.default_rng([self.seed, row, run]).standard_normal(dtype=np.float32, out=part)
        return drawn[:, columns.start % RUN :][:, : len(columns)]


def measure(image: ArrayLike, per_block: int = 20, seed: int = 0) -> Measurements:
    """Take Gaussian projections of each band of each 8×8 block, all of them different.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        Of any real type. Nothing may be missing.
    per_block : int
        The number of projections, from 1 to 64.
    seed : int
        The same seed gives the same result.

    Returns
    -------
    Measurements

    References
    ----------
    M. Zhou, H. Chen, J. Paisley, L. Ren, G. Sapiro and L. Carin, "Non-Parametric Bayesian Dictionary Learning for
    Sparse Image Representations", NIPS, 2009.

    Examples
    --------
    >>> measure(np.zeros((20, 32)), per_block=12).values.shape
    (3, 4, 1, 12)
    """
    pixels, observed = as_image(image)
    if observed is not None:
        raise InputError("An image with missing values cannot be measured. Inpaint it first.")
    require_whole("per_block", per_block, 1, BLOCK_VALUES)
    require_whole("seed", seed, 0)
    height, width, bands = pixels.shape
    blocks = as_blocks(np.pad(pixels, ((0, -height % PATCH), (0, -width % PATCH), (0, 0)), mode="edge"))
    measurements = Measurements(np.zeros((*blocks.shape[:2], bands, per_block)), np.shape(image), int(seed))
    for chunk in measurements.chunks():
        projections = measurements.projections(chunk.core)
        measurements.values[chunk.core] = np.matvec(projections, blocks[chunk.core].astype(np.float64))
    return measurements


def as_blocks(image: np.ndarray) -> np.ndarray:
    """(8·rows, 8·columns, bands) -> (rows, columns, bands, 64)."""
    height, width, bands = image.shape
    split = image.reshape(height // PATCH, PATCH, width // PATCH, PATCH, bands)
    return split.transpose(0, 2, 4, 1, 3).reshape(height // PATCH, width // PATCH, bands, BLOCK_VALUES)


def from_blocks(blocks: np.ndarray) -> np.ndarray:
    """The inverse of `as_blocks`."""
    rows, columns, bands, _ = blocks.shape
    split = blocks.reshape(rows, columns, bands, PATCH, PATCH)
    return split.transpose(0, 3, 1, 4, 2).reshape(rows * PATCH, columns * PATCH, bands)


def pixels_of(blocks: Window) -> Window:
    """The window of pixels that a window of blocks covers."""
    rows, columns = (slice(span.start * PATCH, span.stop * PATCH) for span in blocks)
    return rows, columns

"""Projections of each block of an image: a user's own, or Gaussian ones drawn from a seed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from patchcore.display import shown
from patchcore.errors import InputError, as_array, require_whole
from patchcore.image import PATCH, as_image
from patchcore.numerics.tiles import Tile, Window, tiles
from patchcore.restore.degrade import require_noise_level, require_shape

BLOCK_VALUES = PATCH * PATCH
# Blocks in a row that share one random stream: starting a stream costs as much as drawing a few blocks.
RUN = 16
# A user's projections may repeat, as complementary pairs do. Each block's system grows with their square.
MOST_PROJECTIONS = 4 * BLOCK_VALUES


@shown("values", "shape")
@dataclass(frozen=True, eq=False)
class Measurements:
    """What a compressive camera records. `measure` simulates it, and `Measurements.of` takes real data.

    Attributes
    ----------
    values : (block rows, block columns, bands, per_block) ndarray
        In the image's units times those of the projections.
    shape : tuple of int
        The image's shape. Its last blocks may reach past it.
    seed : int or None
        What Gaussian projections are drawn from, each time that they are needed. None goes with `given`.
    sigma : float or None
        The standard deviation of the noise in each value, if it is known.
    given : ndarray or None
        A user's projections, which broadcast to (block rows, block columns, bands, per_block, 64).

    Examples
    --------
    >>> measure(np.zeros((20, 32)), per_block=12).per_block
    12
    """

    values: np.ndarray
    shape: tuple[int, ...]
    seed: int | None
    sigma: float | None = None
    given: np.ndarray | None = None

    def __post_init__(self) -> None:
        grid, values = _grid(self.shape), self.values
        if not isinstance(values, np.ndarray) or values.shape[:-1] != grid or values.dtype.kind not in "uif":
            raise InputError(
                f"These values are no measurements of an image of shape {self.shape}. "
                f"Give an array of real numbers of shape ({', '.join(map(str, grid))}, per_block), as measure does."
            )
        if self.given is None:
            require_whole("seed", self.seed, 0)
        require_whole("per_block", self.per_block, 1, BLOCK_VALUES if self.given is None else MOST_PROJECTIONS)
        if not np.isfinite(values).all():
            raise InputError("The measurements hold NaN or infinity. Give finite values.")

    @classmethod
    def of(cls, values: ArrayLike, projections: ArrayLike, shape: tuple[int, ...]) -> "Measurements":
        """Take measurements that were made elsewhere, with any projections.

        Each value is the sum of a projection times an 8×8 block, both flattened row by row.

        Parameters
        ----------
        values : (rows, columns, m) or (rows, columns, C, m) array_like
            The m measurements of each block, or of each band of each block. They may be noisy.
        projections : (m, 64), (rows, columns, m, 64) or (rows, columns, C, m, 64) array_like
            One set for all blocks, one for each, or one for each band of each. They may be ±1, 0 and 1, or any
            real numbers, and need not be independent.
        shape : (H, W) or (H, W, C)
            The image's shape. Blocks start at its top left corner, and the last ones may reach past it.

        Returns
        -------
        Measurements
            For `recover`.

        Examples
        --------
        >>> signs = np.random.default_rng(0).choice([-1, 1], (20, 64))
        >>> blocks = np.ones((2, 3, 64))
        >>> Measurements.of(blocks @ signs.T, signs, (16, 24)).per_block
        20
        """
        rows, columns, bands = grid = _grid(shape)
        values, given = _as_reals("measurements", values), _as_reals("projections", projections)
        count = values.shape[-1] if values.ndim else 0
        expected = grid if len(shape) == 3 else grid[:2]
        if values.shape[:-1] not in (grid, grid[:2] if bands == 1 else grid):
            raise InputError(
                f"The measurements have shape {values.shape}, but an image of shape {tuple(shape)} has {rows} rows "
                f"and {columns} columns of 8×8 blocks. Give ({', '.join(map(str, expected))}, m), or another shape."
            )
        forms = [(*blocks, count, BLOCK_VALUES) for blocks in ((), (rows, columns), grid)]
        if given.shape not in forms:
            remedy = "Transpose them" if given.shape == forms[0][::-1] else f"Give {forms[0]} or {forms[1]}"
            raise InputError(
                f"The projections have shape {given.shape}, but each block has {count} measurements, "
                f"and each projection is a row of 64 weights. {remedy}."
            )
        if not given.any() or not np.isfinite(given).all():
            raise InputError("The projections are all zero, or not finite. Give the weights that were used.")
        given = given[:, :, None] if given.ndim == 4 else given
        return cls(values.astype(np.float64).reshape(*grid, count), tuple(map(int, shape)), None, None, given.copy())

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
        """Φ of a window of the grid of blocks, as (rows, columns, bands, per_block, 64) floats."""
        if self.given is not None:
            return np.broadcast_to(self.given, (*self.values.shape, BLOCK_VALUES))[blocks].astype(np.float64)
        assert self.seed is not None
        rows, columns = (range(*span.indices(n)) for span, n in zip(blocks, self.values.shape, strict=False))
        first = columns.start // RUN
        drawn = np.empty((len(rows), columns.stop - first * RUN, *self.values.shape[2:], BLOCK_VALUES), np.float32)
        for row, line in zip(rows, drawn, strict=True):
            for run, part in enumerate(np.split(line, range(RUN, len(line), RUN)), first):
                np.random.default_rng([self.seed, row, run]).standard_normal(dtype=np.float32, out=part)
        return drawn[:, columns.start % RUN :]


def measure(image: ArrayLike, per_block: int = 20, seed: int = 0, *, sigma: float = 0.0) -> Measurements:
    """Take Gaussian projections of each band of each 8×8 block, all of them different.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        Of any real type. Nothing may be missing.
    per_block : int
        The number of projections, from 1 to 64.
    seed : int
        The same seed gives the same result.
    sigma : float
        The standard deviation of white noise that is added to each measurement. A projection has length 8, so
        this is like noise of sigma / 8 in the image.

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
    require_noise_level(sigma)
    height, width, bands = pixels.shape
    blocks = as_blocks(np.pad(pixels, ((0, -height % PATCH), (0, -width % PATCH), (0, 0)), mode="edge"))
    # A stream of its own: those of the projections have three numbers.
    noise = np.random.default_rng([seed, 0, 0, 1]).normal(0, sigma, (*blocks.shape[:2], bands, per_block))
    measurements = Measurements(noise, np.shape(image), int(seed), float(sigma))
    for chunk in measurements.chunks():
        projections = measurements.projections(chunk.core)
        measurements.values[chunk.core] += np.matvec(projections, blocks[chunk.core].astype(np.float64))
    return measurements


def _grid(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """The rows and columns of blocks in an image, and its bands."""
    require_shape(shape)
    return -(-shape[0] // PATCH), -(-shape[1] // PATCH), (*shape, 1)[2]


def _as_reals(name: str, values: ArrayLike) -> np.ndarray:
    array = as_array(name, values)
    if array.dtype.kind not in "buif":
        raise InputError(f"The {name} cannot have type {array.dtype}. Give real numbers.")
    return array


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

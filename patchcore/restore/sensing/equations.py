"""Measurements as linear equations for each block, and the Gaussian estimate that solves them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.numerics.linalg import diagonals, inverse_cholesky
from patchcore.numerics.tiles import Tile, Window, map_tiles
from patchcore.progress import Callback, Progress
from patchcore.restore.sensing.measurements import BLOCK_VALUES, Measurements, as_blocks, from_blocks

Rows = Callable[[Window], np.ndarray]

# Projections take `per_block` times the image's memory, so only so many bytes are kept, and the rest drawn again.
REMEMBERED = 2**27
# Ridges, as shares of a Gram matrix's mean diagonal, that keep dependent projections solvable in each precision.
RIDGE_64, RIDGE_32 = 1e-11, 1e-4
STAGE = Progress(0, "Reading the projections")


@dataclass(frozen=True, eq=False)
class Equations:
    """values = rows · block + white noise, for each band of each block."""

    rows: Rows
    """A chunk's window of the grid -> (rows, columns, bands, per_block, 64)."""
    values: np.ndarray
    """(rows, columns, bands, per_block)"""
    responses: np.ndarray
    """The values that an image of ones would give."""
    gain: float
    """The length of a typical row, less its mean. Noise in a value is like noise / gain in a pixel."""
    chunks: list[Tile]

    @classmethod
    def of(cls, measurements: Measurements, progress: Callback) -> "Equations":
        rows = measurements.projections if measurements.seed is None else _remembered(measurements.projections)
        chunks, responses, energy = measurements.chunks(), np.empty(measurements.values.shape), 0.0
        for chunk, part in map_tiles(lambda chunk: rows(chunk.core), chunks, progress, STAGE):
            responses[chunk.core] = np.einsum("...i->...", part, dtype=np.float64)
            energy += np.vecdot(part, part).sum(dtype=np.float64)
        detail = energy - np.square(responses).sum() / BLOCK_VALUES
        gain = np.sqrt(max(detail, energy / BLOCK_VALUES) / responses.size)
        return cls(rows, measurements.values, responses, float(gain), chunks)

    def rescaled(self, bands: np.ndarray, levels: np.ndarray, span: float = 1.0) -> "Equations":
        """The equations of (image[..., bands] − levels) / span."""
        chosen = slice(None) if len(bands) == self.values.shape[2] else bands
        responses = self.responses[:, :, chosen]
        values = (self.values[:, :, chosen] - levels[:, None] * responses) / span
        return replace(self, rows=lambda window: self.rows(window)[:, :, chosen], values=values, responses=responses)

    def whitened(self, noise: float, progress: Callback) -> "Equations":
        """Equivalent float32 equations, in which white error of the image plus `noise` times as much stays white.

        Without noise their rows are orthonormal.
        """
        ridge = noise**2 + RIDGE_32

        def whiten(window: Window) -> np.ndarray:
            rows = np.divide(self.rows(window), self.gain, dtype=np.float32)
            gram = rows @ rows.mT
            diagonals(gram)[:] += ridge
            root = inverse_cholesky(gram / np.float32(1 + ridge))
            sides = np.stack([self.values[window], self.responses[window]], axis=-1) / self.gain
            return root @ np.concatenate([rows, sides], axis=-1, dtype=np.float32)

        system, sides = _remembered(whiten), np.empty((*self.values.shape, 2), np.float32)
        for chunk, part in map_tiles(lambda chunk: system(chunk.core), self.chunks, progress, STAGE):
            sides[chunk.core] = part[..., BLOCK_VALUES:]
        values, responses = np.unstack(sides, axis=-1)
        return Equations(lambda window: system(window)[..., :BLOCK_VALUES], values, responses, 1, self.chunks)

    def update(
        self, window: Window, mean: np.ndarray | None, in_space: np.ndarray | None, in_bands: np.ndarray, noise: float
    ) -> np.ndarray:
        """Σ Φᵀ (Φ Σ Φᵀ + noise² I)⁻¹ (y − Φ·mean) as an image: from a Gaussian prior's mean to the posterior's.

        Σ is a covariance between places (None is white) times one between bands. Bands are coupled three at a time,
        so that the cost of a cube is linear in its bands. `noise` is that of a pixel.
        """
        rows = self.rows(window).astype(np.float64)
        misfit = self.values[window] if mean is None else self.values[window] - np.matvec(rows, as_blocks(mean))
        *grid, bands, count = misfit.shape
        cross_covariance = rows if in_space is None else rows @ in_space
        means = []
        for first in range(0, bands, COLOUR_BANDS):
            triple = slice(first, first + COLOUR_BANDS)
            coupling = in_bands[triple, triple]
            left, right = (part[:, :, triple].reshape(*grid, -1, BLOCK_VALUES) for part in (cross_covariance, rows))
            gram = left @ right.mT
            gram *= np.kron(coupling, np.ones((count, count)))
            diagonals(gram)[:] += (noise**2 + RIDGE_64) * self.gain**2
            weights = np.linalg.solve(gram, misfit[:, :, triple].reshape(*grid, -1, 1))
            means.append(coupling @ np.vecmat(weights.reshape(*grid, -1, count), cross_covariance[:, :, triple]))
        return from_blocks(np.concatenate(means, axis=2))


def _remembered(rows: Rows) -> Rows:
    """The same function, which keeps its first results. Each sweep reads all chunks, so eviction would gain nothing."""
    kept: dict[tuple[int, int], np.ndarray] = {}

    def recall(window: Window) -> np.ndarray:
        corner = window[0].start, window[1].start
        if corner in kept:
            return kept[corner]
        result = rows(window)
        if sum(part.nbytes for part in list(kept.values())) < REMEMBERED:
            kept[corner] = result
        return result

    return recall

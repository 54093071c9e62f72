"""Differences between near values in an image's flattest cells. They show noise even where no patch is whole."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.noise.blocks import Sample

# The variogram is measured on this share of the image's cells, the flattest, and a few more for small images.
FLAT_SHARE, LEAST_CELLS = 0.25, 8
# In σ, the lower quartile of the steps between unequal neighbours: 0.45, or this if half the noise is clipped.
LOWER_QUARTILE = 0.28
# Fewer pairs of neighbours than this cannot overrule the variogram.
LEAST_PAIRS = 100


class Cells(NamedTuple):
    """Sums over each 8×8 cell of an image."""

    semivariances: np.ndarray
    """(2, cells), at distances 1 and 2."""
    pairs: np.ndarray
    """(2, cells)"""
    ties: np.ndarray
    """Equal neighbours."""
    brightness: np.ndarray
    roughness: np.ndarray


def nugget(sample: Sample) -> float:
    """The σ that is left where the variogram is extrapolated to distance 0."""
    (near, far), counts = variogram(cells_of(sample))
    if counts.min() == 0:
        return 0.0
    variance = min(2 * near - far, near)
    if sample[0][0].shape[2] > COLOUR_BANDS:  # adjacent bands differ by the noise at least
        (along, _), (count, _) = variogram(cells_of(sample, axes=(2,)))
        variance = min(variance, along) if count else variance
    # Where no cell is flat, as in dense text, the smallest differences still are the noise's.
    steps = np.concatenate([np.abs(np.diff(part, axis=1))[known[:, 1:] & known[:, :-1]] for part, known in sample])
    steps = steps[steps > 0]
    most = np.quantile(steps, 0.25) / LOWER_QUARTILE if len(steps) >= LEAST_PAIRS else np.inf
    return float(min(np.sqrt(max(variance, 0)), most))


def variogram(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The flattest cells' semivariances at distances 1 and 2, and the numbers of pairs behind them."""
    flattest = np.argsort(cells.roughness)[: LEAST_CELLS + int(FLAT_SHARE * len(cells.ties))]
    squares, counts = cells.semivariances[:, flattest].sum(axis=1), cells.pairs[:, flattest].sum(axis=1)
    return squares / counts.clip(1), counts


def cells_of(sample: Sample, axes: tuple[int, ...] = (0, 1)) -> Cells:
    sums = np.concatenate([_cell_sums(values, known, axes) for values, known in sample], axis=1)
    sums = sums[:, sums[0] + sums[2] > 0]  # constant regions are borders or saturation
    return Cells(sums[0:4:2], sums[1:4:2], *sums[4:])


def _cell_sums(values: np.ndarray, known: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    """For each cell: sum and count of semivariances at distances 1 and 2, and the other fields of `Cells`."""
    sums = np.zeros((7, *values.shape[:2]))
    sums[5], sums[6] = np.einsum("ijk,ijk->ij", values, known), np.einsum("ijk->ij", known, dtype=np.float32)
    for lag, (squares, counts) in zip((1, 2), np.split(sums[:4], 2), strict=True):
        for axis in axes:
            here, there = ((slice(None),) * axis + (part,) for part in (slice(-lag), slice(lag, None)))
            both = known[here] & known[there]
            differences = np.where(both, values[here] - values[there], 0)
            squares[here[:2]] += np.vecdot(differences, differences) / 2
            counts[here[:2]] += np.einsum("ijk->ij", both, dtype=np.float32)
            if lag == 1:
                sums[4][here[:2]] += np.einsum("ijk->ij", both & (differences == 0), dtype=np.float32)
    for axis in (1, 2):
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], PATCH), axis=axis)
    # A cell is judged by its neighbours: judged by itself, it would be chosen for its luck with the noise.
    own = sums[:2] + sums[2:4]
    squares, counts = 9 * uniform_filter(own, 3, axes=(1, 2), mode="constant") - own
    roughness = np.where(counts > 0.5, squares / np.maximum(counts, 1), np.inf)
    return np.reshape([*sums[:5], sums[5] / sums[6].clip(1), roughness], (7, -1))

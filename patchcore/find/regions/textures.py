"""Textures as Student's t distributions of whitened patches, and the grid of patches that they are fitted to."""

from dataclasses import dataclass

import numpy as np

from patchcore.errors import InputError
from patchcore.find.field import Field
from patchcore.models.em import gaussians
from patchcore.models.pca import fit_pca
from patchcore.numerics.products import product
from patchcore.patches.grid import extract

SIZE = 9
COMPONENTS = 48
PATCHES_FITTED = 4000
# Few degrees of freedom let a texture's contrast vary from place to place.
DEGREES = 4.0
# Added to a texture's covariance, as a share of the whole image's variance in each direction.
RIDGE = 0.003
# A direction with less than this share of the variance holds rounding, and is not amplified.
WEAKEST = 1e-5
# Patches along a cell's side. They lie two samples apart, unless the image then has too few cells or too many.
CELL = 8
FEWEST_CELLS, MOST_CELLS = 400, 3600
LEAST_OBSERVED = 0.9


@dataclass(frozen=True, eq=False)
class Textures:
    """k distributions of points a = (1, x)."""

    whitening: np.ndarray
    log_scale: np.ndarray

    @classmethod
    def of(cls, moments: np.ndarray) -> "Textures":
        whitening, log_scale = gaussians(moments.astype(np.float64), RIDGE)
        return cls(whitening[:, 1:].astype(np.float32), log_scale.astype(np.float32))

    def squared_distances(self, points: np.ndarray) -> np.ndarray:
        """(k, n): the squared Mahalanobis distances of (n, m) points."""
        standard = (product(points, whitening.T) for whitening in self.whitening)
        return np.stack([np.einsum("ij,ij->i", scores, scores) for scores in standard])

    def log_densities(self, squared: np.ndarray) -> np.ndarray:
        """At (k, n) squared distances, but for a constant that all textures share."""
        return self.log_scale[:, None] - (DEGREES + self.whitening.shape[1]) / 2 * np.log1p(squared / DEGREES)

    def weights(self, squared: np.ndarray) -> np.ndarray:
        """How much a point at such a distance counts in the next fit."""
        return (DEGREES + self.whitening.shape[1]) / (DEGREES + squared)


@dataclass(frozen=True, eq=False)
class PatchGrid:
    """Patches spread evenly over an image. Their number is bounded, whatever its size."""

    points: np.ndarray
    """(rows, columns, m): a 1 and the whitened principal scores; all 0 for a patch that is not observed."""
    rows: np.ndarray
    columns: np.ndarray
    """Where the grid's rows and columns lie in the image, in pixels."""

    @classmethod
    def of(cls, field: Field, rng: np.random.Generator) -> "PatchGrid":
        inner = slice(SIZE // 2, -(SIZE // 2))
        usable = field.well_observed(SIZE, LEAST_OBSERVED)[inner, inner]
        if not usable.any():
            raise InputError("Only the edge of the image is observed. Inpaint it first.")
        places = rng.choice(np.flatnonzero(usable), PATCHES_FITTED)
        pca = fit_pca(extract(field.values, SIZE, *np.divmod(places, usable.shape[1])))
        deviations = np.sqrt(pca.variances + WEAKEST * pca.variances.sum())
        mean, whitening = pca.mean.astype(np.float32), (pca.components.T / deviations)[:, :COMPONENTS].astype("f4")

        side = max(np.clip(np.sqrt(usable.size / FEWEST_CELLS), CELL, 2 * CELL), np.sqrt(usable.size / MOST_CELLS))
        counts = [CELL * max(1, round(length / side)) for length in usable.shape]
        down, across = np.divide(usable.shape, counts)
        points = np.ones((*counts, 1 + whitening.shape[1]), np.float32)
        for row, line in enumerate(points):
            # A regular grid would beat with a lattice, so each patch lies at random within its own square.
            y = ((row + rng.random(len(line))) * down).astype(np.intp)
            x = ((np.arange(len(line)) + rng.random(len(line))) * across).astype(np.intp)
            line[:, 1:] = product(extract(field.values, SIZE, y, x) - mean, whitening)
            line[~usable[y, x]] = 0
        rows, columns = (
            (np.arange(n) + 0.5) * gap + SIZE / 2 - 1 for n, gap in zip(counts, (down, across), strict=True)
        )
        return cls(points, rows * field.step, columns * field.step)

    @property
    def usable(self) -> np.ndarray:
        return self.points[..., 0]


@dataclass(frozen=True, eq=False)
class Cells:
    """Squares of the grid. With their moments, fitting or scoring a texture on all patches is one small product."""

    moments: np.ndarray
    """(n, m(m + 1)/2): the mean of aaᵀ over each cell's usable patches."""
    entries: tuple[np.ndarray, ...]
    """The rows and columns of aaᵀ that those are: it is symmetric."""
    mass: np.ndarray
    """(n,): the share of each cell's patches that are usable."""
    shape: tuple[int, int]

    @classmethod
    def of(cls, grid: PatchGrid) -> "Cells":
        rows, columns, length = grid.points.shape
        shape = rows // CELL, columns // CELL
        points = grid.points.reshape(shape[0], CELL, shape[1], CELL, length).swapaxes(1, 2).reshape(-1, CELL**2, length)
        entries = np.triu_indices(length)
        moments = (points.mT @ points).reshape(len(points), -1).take(entries[0] * length + entries[1], axis=1)
        return cls(moments / moments[:, :1].clip(min=1), entries, moments[:, 0] / CELL**2, shape)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """(k, m, m): the moments under (k, n) weights."""
        rows, columns = self.entries
        sums = np.empty((len(weights), rows[-1] + 1, rows[-1] + 1), np.float32)
        sums[:, rows, columns] = sums[:, columns, rows] = product(weights * self.mass, self.moments)
        return sums

    def squared_distances(self, textures: Textures) -> np.ndarray:
        """(k, n): the mean over each cell's patches."""
        rows, columns = self.entries
        precisions = (textures.whitening.mT @ textures.whitening)[:, rows, columns]
        precisions[:, rows != columns] *= 2
        return product(self.moments, np.ascontiguousarray(precisions.T)).T.clip(min=0)

"""A measured cube in a few spectra.

All bands measure the same few maps, so with different projections for each band a block has many more equations
than unknowns. Maps and spectra are fitted in turn, by least squares. The spectra are added a few at a time: taken
all at once from a first estimate, the faint ones would be those of its errors.
"""

from collections import deque
from dataclasses import replace

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.numerics.bands import principal_spectra
from patchcore.numerics.linalg import conjugate_gradients, diagonals
from patchcore.numerics.products import covariance, product
from patchcore.numerics.tiles import Tile, Window, map_tiles
from patchcore.progress import Callback, Progress, nth_portion, portion
from patchcore.restore.preparation.spectral import MOST_RANK, POOLED, STAGE, SpectralModel
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import SMOOTH
from patchcore.restore.sensing.measurements import BLOCK_VALUES, as_blocks, from_blocks, pixels_of

# What the spectra leave unexplained, as a share of the range, is taken to be at least this: at first, and at last.
RESIDUALS = (0.03, 0.005)
ROUNDS = 6
# Steps of conjugate gradients for each change of the maps.
STEPS = 8
# The number of spectra, over the root of that of a block's equations. More would be fitted to their own errors.
RANK_SHARE = 0.38

_POWERS, _MODES = (part.astype(np.float32) for part in np.linalg.eigh(SMOOTH))


def fit_measured_cube(equations: Equations, start: np.ndarray, sigma: float, progress: Callback) -> SpectralModel:
    """Orthonormal spectra, the strongest first, and their maps, from whitened equations and a first estimate."""
    bands, count = equations.values.shape[2:]
    most = max(min(RANK_SHARE * np.sqrt(bands * count), bands * count / BLOCK_VALUES, MOST_RANK), COLOUR_BANDS)
    ranks = np.geomspace(COLOUR_BANDS, most, ROUNDS).round().astype(int)
    floors = np.hypot(sigma, np.geomspace(*RESIDUALS, ROUNDS)).tolist()
    mean = start.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    spectra = principal_spectra(start.reshape(-1, bands))[1].astype(np.float32)
    if bands <= MOST_RANK:  # all spectra are kept, so there is nothing to fit
        return SpectralModel(mean, spectra, product(start - mean, spectra.T), np.full_like(mean, floors[-1]))
    spectra = spectra[: ranks[0]]
    model = SpectralModel(mean, spectra, product(start, spectra.T) - spectra @ mean, np.full_like(mean, floors[0]))
    for done, (rank, floor) in enumerate(zip(ranks, floors, strict=True)):
        part = nth_portion(progress, done, ROUNDS)
        if rank > len(model.spectra):
            model = _grown(equations, model, rank, portion(part, 0, 0.2))
        model = _refitted(equations, model, floor, portion(part, 0.2, 1))
    return model


def map_change(
    equations: Equations, window: Window, model: SpectralModel, maps: np.ndarray, variances: np.ndarray | float
) -> np.ndarray:
    """What takes the (H, W, rank) maps of a window of blocks to their posterior mean, under a prior centred on them.

    The prior is white, or has (rank, 64) variances along the modes of a smooth field, in which the system is solved.
    """
    rows, spectra, blocks = equations.rows(window), model.spectra / model.noise, as_blocks(maps)
    misfit = _misfit(equations, window, model, maps) / model.noise[:, None]
    precision = np.ones((len(spectra), 1), np.float32) / variances
    # The system on average over all projections, which has one small matrix for each mode.
    average = spectra @ spectra.T * min(rows.shape[3] / BLOCK_VALUES, 1)
    inverses = np.linalg.inv(average + precision.T[..., None] * np.eye(len(spectra))).astype(np.float32)

    def backprojected(values: np.ndarray) -> np.ndarray:
        return spectra @ np.vecmat(values, rows).reshape(-1, rows.shape[2], BLOCK_VALUES) @ _MODES

    def apply(modes: np.ndarray) -> np.ndarray:
        bands = (spectra.T @ (modes @ _MODES.T)).reshape(*rows.shape[:3], BLOCK_VALUES)
        return backprojected(np.matvec(rows, bands)) + precision * modes

    residual = backprojected(misfit)
    change = np.zeros_like(residual)
    deque(conjugate_gradients(apply, change, residual, STEPS, lambda part: (inverses @ part.T).T), 0)
    return from_blocks((change @ _MODES.T).reshape(blocks.shape))


def _misfit(equations: Equations, window: Window, model: SpectralModel, maps: np.ndarray) -> np.ndarray:
    return equations.values[window] - np.matvec(equations.rows(window), as_blocks(model.cube(maps)))


def _grown(equations: Equations, model: SpectralModel, rank: int, progress: Callback) -> SpectralModel:
    """The model with more spectra: the principal ones of what it leaves unexplained."""

    def work(chunk: Tile) -> np.ndarray:
        misfit = _misfit(equations, chunk.core, model, model.maps[pixels_of(chunk.core)])
        return from_blocks(np.vecmat(misfit, equations.rows(chunk.core)))

    left = np.empty((*model.maps.shape[:2], len(model.mean)), np.float32)
    for chunk, part in map_tiles(work, equations.chunks, progress, Progress(0, STAGE)):
        left[pixels_of(chunk.core)] = part
    scatter = covariance(left.reshape(-1, len(model.mean)))
    # Each band's own projections add to its variance, by the inverse of the share that they measure.
    diagonals(scatter)[:] *= min(equations.values.shape[3] / BLOCK_VALUES, 1)
    others = np.linalg.svd(model.spectra)[2][len(model.spectra) :]
    strongest = np.linalg.eigh(others @ scatter @ others.T)[1][:, len(model.spectra) - rank :]
    added = (strongest.T @ others).astype(np.float32)
    maps = np.dstack([model.maps, product(left, added.T)])
    return replace(model, spectra=np.vstack([model.spectra, added]), maps=maps)


def _refitted(equations: Equations, model: SpectralModel, least_noise: float, progress: Callback) -> SpectralModel:
    """One round: the maps given the spectra, and then each band's spectra and noise given those maps."""
    (rank, bands), count = model.spectra.shape, equations.values.shape[3]
    variances = model.contrasts[:, None] ** 2 * _POWERS

    def work(chunk: Tile) -> tuple[np.ndarray, np.ndarray]:
        maps = model.maps[pixels_of(chunk.core)]
        maps = maps + map_change(equations, chunk.core, model, maps, variances)
        measured = equations.rows(chunk.core) @ np.ascontiguousarray(as_blocks(maps)[:, :, None].mT)
        values = equations.values[chunk.core] - model.mean[:, None] * equations.responses[chunk.core]
        terms = np.moveaxis(np.concatenate([measured, values[..., None]], axis=-1, dtype=np.float64), 2, 0)
        terms = terms.reshape(bands, -1, rank + 1)
        return maps, product(terms.mT, terms)

    moments = np.zeros((bands, rank + 1, rank + 1))
    for chunk, (maps, part) in map_tiles(work, equations.chunks, progress, Progress(0, STAGE)):
        model.maps[pixels_of(chunk.core)] = maps
        moments += part
    normal, cross, ridge = moments[:, :-1, :-1], moments[:, :-1, -1], least_noise**2
    fitted = np.linalg.solve(normal + ridge * np.eye(rank), (cross + ridge * model.spectra.T)[..., None])[..., 0]
    left = (moments[:, -1, -1] + np.vecdot(fitted, np.matvec(normal, fitted) - 2 * cross)).clip(0)
    left += POOLED * (left.mean() - left)
    # The maps have absorbed a share of the noise.
    left /= equations.values.size / bands * max(1 - rank * BLOCK_VALUES / (bands * count), 0.5)
    basis, triangle = np.linalg.qr(fitted)
    turn = principal_spectra(product(model.maps.reshape(-1, rank), triangle.T))[1]
    maps = product(model.maps, (turn @ triangle).T.astype(np.float32))
    noise = np.sqrt(left).clip(least_noise).astype(np.float32)
    return replace(model, spectra=(turn @ basis.T).astype(np.float32), maps=maps, noise=noise)

"""What the rest of an image says should be at each place: the mean of similar patches from elsewhere."""

import numpy as np
from scipy import ndimage

from patchcore.find.field import Field
from patchcore.models.pca import fit_pca
from patchcore.numerics.tiles import Tile, map_tiles, tiles, weighted_mean
from patchcore.patches.grid import extract, fold_at, patch_view
from patchcore.patches.search import distance_scores, smallest
from patchcore.progress import Callback, Progress

# A patch spans a few repeats, and is compared in its leading components only. A defect is then too small a part
# of it to choose the neighbours, and equal defects do not explain each other.
SIZE = 24
COMPONENTS = 20
NEIGHBOURS = 16
# Patches are predicted at this share of their side from each other.
STRIDE = 1 / 3
TILE, MARGIN = 128, 32
# Of each square of so many places a side, only the nearest can be a neighbour.
BLOCK = 4
LEAST_OBSERVED = 0.9
FAR = 1e20


def expected_image(field: Field, progress: Callback) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W, C) prediction, and (H, W) how many patches went into it. Where none did, it is the image."""
    size = min(SIZE, min(field.shape) // 4)
    usable = field.well_observed(size, LEAST_OBSERVED)[size // 2 :, size // 2 :]
    total, weights = np.zeros_like(field.values), np.zeros((*field.shape, 1), np.float32)

    def work(tile: Tile) -> tuple[np.ndarray, np.ndarray] | None:
        values = field.values[tile.padded]
        places = usable[*(slice(span.start, span.stop - size + 1) for span in tile.padded)]
        # The patches whose centres lie in the tile's core, as far as they fit.
        spans = (
            np.clip([span.start - size // 2, span.stop - 1 - size // 2], 0, n - 1)
            for span, n in zip(tile.inner, places.shape, strict=True)
        )
        lines = (
            np.linspace(first, last, int(np.ceil((last - first) / (STRIDE * size))) + 1).round()
            for first, last in spans
        )
        rows, columns = np.reshape(np.meshgrid(*lines), (2, -1)).astype(np.intp)
        wanted = places[rows, columns]
        return _predict(values, places, rows[wanted], columns[wanted], size) if wanted.any() else None

    parts = tiles(field.shape, TILE, MARGIN)
    for tile, sums in map_tiles(work, parts, progress, Progress(0, "Predicting each place from the others")):
        if sums is not None:
            total[tile.padded] += sums[0]
            weights[tile.padded] += sums[1]
    return weighted_mean(total, weights, field.values), weights[..., 0]


def _predict(
    values: np.ndarray, usable: np.ndarray, rows: np.ndarray, columns: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sum of the predictions of the patches at these corners, and how many cover each pixel."""
    near_rows, near_columns, enough = _neighbours(_features(values, usable, size), usable, rows, columns, size)
    shape = len(rows), -1, size * size, values.shape[2]
    neighbours = extract(values, size, near_rows, near_columns).reshape(shape)
    neighbours -= neighbours.mean(axis=2, keepdims=True)
    # Without each pixel's two extremes, a defect in one neighbour does not show in the prediction.
    predicted = (neighbours.sum(axis=1) - neighbours.min(axis=1) - neighbours.max(axis=1)) / (neighbours.shape[1] - 2)
    predicted += np.median(extract(values, size, rows, columns).reshape(predicted.shape) - predicted, axis=1)[:, None]
    corners, counts = rows * values.shape[1] + columns, enough[:, None].repeat(size * size, axis=1).astype(np.float32)
    predicted *= counts[..., None]
    total = fold_at(values.shape, predicted.reshape(len(rows), -1), corners)
    return total, fold_at((*values.shape[:2], 1), counts, corners)


def _features(values: np.ndarray, usable: np.ndarray, size: int) -> np.ndarray:
    """(rows, columns, m): each patch's leading principal scores, from every other pixel of the blurred image."""
    detail = ndimage.gaussian_filter(values - values.mean(axis=(0, 1)), 0.8, axes=(0, 1))
    patches = patch_view(detail, size)[:, :, ::2, ::2]
    sample = patches[*np.divmod(np.random.default_rng(0).choice(np.flatnonzero(usable), 800), usable.shape[1])]
    sample -= sample.mean(axis=(1, 2), keepdims=True)
    basis = fit_pca(sample.reshape(len(sample), -1)).components[:COMPONENTS].T.astype(np.float32)
    return np.stack([line.reshape(len(line), -1) @ basis for line in patches])


def _neighbours(
    features: np.ndarray, usable: np.ndarray, rows: np.ndarray, columns: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners of each patch's nearest others, at least half a patch away, and whether it has enough of them."""
    block_rows, block_columns = np.mgrid[: len(usable) : BLOCK, : usable.shape[1] : BLOCK].reshape(2, -1)
    down, across = np.indices((BLOCK, BLOCK)).reshape(2, -1, 1)
    y, x = (block_rows + down).clip(max=len(usable) - 1), (block_columns + across).clip(max=usable.shape[1] - 1)
    candidates = features[y, x]
    norms = np.where(usable[y, x], np.vecdot(candidates, candidates), FAR)
    best, blocks = [], []
    for start in range(0, len(rows), 12):
        part = slice(start, start + 12)
        scores = distance_scores(features[rows[part], columns[part]], candidates, norms)
        lowest = scores.min(axis=0)
        apart = np.maximum(np.abs(block_rows + 1 - rows[part, None]), np.abs(block_columns + 1 - columns[part, None]))
        lowest[apart < size / 2] = FAR
        chosen, each = smallest(lowest, NEIGHBOURS), np.arange(len(lowest))[:, None]
        best.append(scores[:, each, chosen].argmin(axis=0))
        blocks.append(chosen)
    index = np.concatenate(best), np.concatenate(blocks)
    return y[index], x[index], usable[y[index], x[index]].all(axis=1)

"""The level of white noise, from the noisy image alone."""

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter

from patchcore.patches.grid import extract
from patchcore.restore.problem import COLOUR_BANDS, PATCH
from patchcore.restore.tiles import tiles

# Enough for σ to within 1%. Larger images are sampled, so the cost does not grow.
MOST_VALUES = 2**21
SAMPLE_SIDE = 128
# Patches for each of their dimensions, below which the smallest eigenvalues say little.
PATCHES_PER_DIMENSION = 8
# A pile of equal values at an end of the range means clipping, where noise is weaker than elsewhere.
PILE = 0.001
# Photographs carry about this much noise of their own, and nobody who inpaints one wants it removed.
GRAIN = 5 / 255


def estimate_sigma(values: np.ndarray, observed: np.ndarray | None = None) -> float:
    """The standard deviation of white noise in (H, W, C) values, of which only `observed` are read."""
    parts = _sample(values, observed)
    ends = clipped_ends(values, observed)
    patches = np.concatenate([_whole_patches(part, known, ends) for part, known in parts])
    if len(patches) >= PATCHES_PER_DIMENSION * patches.shape[1]:
        return _from_patches(patches)
    return _from_pairs(parts)


def clipped_ends(values: np.ndarray, observed: np.ndarray | None) -> tuple[float, float]:
    """The levels at which the values were clipped below and above; infinite where they were not."""
    known = values if observed is None else values[observed]
    low, high = float(known.min()), float(known.max())
    pile = max(PILE * known.size, PATCH)
    return (
        low if np.count_nonzero(known == low) > pile else -np.inf,
        high if np.count_nonzero(known == high) > pile else np.inf,
    )


def _sample(values: np.ndarray, observed: np.ndarray | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Tiles from all over the image, with their masks."""
    known = np.broadcast_to(True, values.shape) if observed is None else observed
    parts = [tile.core for tile in tiles(values.shape, SAMPLE_SIDE) if known[tile.core].any()]
    count = max(4, MOST_VALUES // values[parts[0]].size // 2)
    chosen = np.random.default_rng(0).permutation(len(parts))[:count]
    return [(values[parts[index]], known[parts[index]]) for index in chosen]


def _whole_patches(values: np.ndarray, known: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """The patches that have nothing missing or clipped and are not constant."""
    height, width, bands = values.shape
    size = min(max(1, round(np.sqrt(49 / bands))) + (1 < bands <= COLOUR_BANDS), height, width)
    usable = (known & (values > ends[0]) & (values < ends[1])).all(axis=2)
    spoiled = maximum_filter(~usable, size, origin=-(size // 2))[: height - size + 1, : width - size + 1]
    rows, columns = np.nonzero(~spoiled)
    step = 1 if bands > COLOUR_BANDS else 3
    patches = extract(values, size, rows[::step], columns[::step])
    return patches[np.ptp(patches, axis=1) > 0]


def _from_patches(patches: np.ndarray) -> float:
    """The eigenvalues of the patches' covariance end in a plateau at σ² (Chen, Zhu and Heng, 2015).

    Texture lifts the plateau, so it is measured again without the patches that have more energy than noise
    explains (after Liu, Tanaka and Okutomi, 2013).
    """
    dimension = patches.shape[1]
    centred = patches - patches.mean(axis=0)
    energy = centred.var(axis=1)
    variance = _plateau(centred)
    for _ in range(2):
        weak = centred[energy < variance * (1 + 4 * np.sqrt(2 / dimension))]
        if len(weak) < 5 * PATCHES_PER_DIMENSION * dimension:
            break
        variance = _plateau(weak)
    return float(np.sqrt(variance))


def _plateau(patches: np.ndarray) -> float:
    """The mean of the longest tail of eigenvalues that is not skewed upwards, as signal would skew it."""
    centred = patches - patches.mean(axis=0, dtype=np.float64)
    eigenvalues = np.linalg.eigvalsh(centred.T @ centred / len(centred)).clip(0)
    tails = (eigenvalues[:length] for length in range(len(eigenvalues), 0, -1))
    return next(float(tail.mean()) for tail in tails if tail.mean() <= np.median(tail))


def _from_pairs(parts: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """The variogram of the flattest places, extrapolated to distance 0, where only noise is left."""
    cells = np.concatenate([_cell_sums(values, known) for values, known in parts], axis=1)
    cells = cells[:, cells[1] > 0]
    near, near_count, far, far_count, _ = cells[:, np.argsort(cells[4])[: cells.shape[1] // 4 + 8]].sum(
        axis=1
    )
    if min(near_count, far_count) == 0:
        return 0.0
    return float(np.sqrt(np.clip(2 * near / near_count - far / far_count, 0, near / near_count)))


def _cell_sums(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each cell: sum and count of semivariances at distances 1 and 2, and its surroundings' roughness."""
    sums = np.zeros((4, *values.shape[:2]))
    for lag, (squares, counts) in zip((1, 2), sums.reshape(2, 2, *values.shape[:2]), strict=True):
        for here, there in ((np.s_[:-lag], np.s_[lag:]), (np.s_[:, :-lag], np.s_[:, lag:])):
            both = known[here] & known[there]
            squares[here] += (np.where(both, values[here] - values[there], 0) ** 2).sum(axis=2) / 2
            counts[here] += both.sum(axis=2)
    for axis in (1, 2):
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], PATCH), axis=axis)
    # A cell is judged by its neighbours: judged by itself, it would be chosen for its luck with the noise.
    own = sums[:2] + sums[2:]
    around = 9 * uniform_filter(own, 3, axes=(1, 2), mode="constant") - own
    roughness = np.where(around[1] > 0.5, around[0] / np.maximum(around[1], 1), np.inf)
    return np.concatenate([sums, roughness[None]]).reshape(5, -1)

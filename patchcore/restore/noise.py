"""The level of white noise, from the noisy image alone."""

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter

from patchcore.patches.grid import extract
from patchcore.restore.clipping import clipped_ends, quantum
from patchcore.restore.linalg import covariance
from patchcore.restore.problem import COLOUR_BANDS, PATCH
from patchcore.restore.tiles import sample_tiles

# Enough for σ to within 1%. Larger images are sampled, so the cost does not grow.
SAMPLE_VALUES = 2**20
SAMPLE_SIDE = 64
# A patch has about this many values: enough for some directions to hold nothing but noise.
PATCH_VALUES = 49
# Patches for each of their values, below which the smallest eigenvalues say little.
PATCHES_PER_VALUE = 8
# The variogram is measured on this share of the image's cells, the flattest, and a few more for small images.
FLAT_SHARE, LEAST_CELLS = 0.25, 8
# Photographs carry up to this much noise of their own: as a share of their range, or in steps between levels.
GRAIN, GRAIN_STEPS = 6 / 255, 3

Sample = list[tuple[np.ndarray, np.ndarray]]


def estimate_sigma(values: np.ndarray, observed: np.ndarray | None = None) -> float:
    """The standard deviation of white noise in (H, W, C) values, of which only the `observed` count."""
    sample = _sample(values, observed)
    ends = clipped_ends(values, observed)
    step = 1 + sum(part.size for part, _ in sample) * 8 // (3 * SAMPLE_VALUES)
    patches = np.concatenate([_whole_patches(part, known, ends, step) for part, known in sample])
    if len(patches) >= PATCHES_PER_VALUE * patches.shape[1]:
        return _from_patches(patches)
    return _from_pairs(sample)


def is_noisy(values: np.ndarray, observed: np.ndarray | None) -> bool:
    """Whether there is more noise than a photograph's own grain, which nobody who inpaints wants removed.

    The variogram decides, because unlike the eigenvalues it does not take fine texture for noise.
    """
    least = _from_pairs(_sample(values, observed), standard_errors=3)
    return least > max(GRAIN, GRAIN_STEPS * quantum(values, observed))


def _sample(values: np.ndarray, observed: np.ndarray | None) -> Sample:
    known = np.broadcast_to(True, values.shape) if observed is None else observed
    pixels = max(SAMPLE_VALUES // values.shape[2], 4 * SAMPLE_SIDE**2)
    return [(values[part], known[part]) for part in sample_tiles(known, SAMPLE_SIDE, pixels)]


def _whole_patches(values: np.ndarray, known: np.ndarray, ends: tuple[float, float], step: int) -> np.ndarray:
    """Every `step`th of the patches that have nothing missing or clipped, unless it is constant."""
    height, width, bands = values.shape
    size = int(np.ceil(np.sqrt(PATCH_VALUES / bands)))
    usable = (known & (values > ends[0]) & (values < ends[1])).all(axis=2)
    spoiled = maximum_filter(~usable, size, origin=-(size // 2))[: height - size + 1, : width - size + 1]
    rows, columns = np.array(np.nonzero(~spoiled))[:, :: step if size > 1 else 1]
    patches = extract(values, size, rows, columns)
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
    weakest = np.sort(energy)[max(PATCHES_PER_VALUE * dimension, len(patches) // 50) - 1]
    for _ in range(2):
        # Four standard deviations of a patch of pure noise, so that hardly any of those is lost.
        variance = _plateau(centred[energy <= max(variance * (1 + 4 * np.sqrt(2 / dimension)), weakest)])
    return float(np.sqrt(variance))


def _plateau(patches: np.ndarray) -> float:
    """The mean of the longest tail of eigenvalues that is no wider than noise makes it."""
    count, dimension = patches.shape
    # eigvalsh would wake BLAS's threads for every column, which takes seconds on a busy machine.
    eigenvalues = np.linalg.svdvals(covariance(patches))[::-1]
    means = np.cumsum(eigenvalues) / np.arange(1, dimension + 1)
    edge = (1 + np.sqrt(dimension / count)) ** 2  # of the Marchenko-Pastur law
    return float(means[eigenvalues <= edge * means][-1])


def _from_pairs(sample: Sample, standard_errors: float = 0) -> float:
    """The variogram extrapolated to distance 0, where only noise is left; less so many standard errors."""
    (near, far), (near_count, far_count) = _variogram(sample, axes=(0, 1))
    if min(near_count, far_count) == 0:
        return 0.0
    error = np.sqrt(8 * near**2 / near_count + 2 * far**2 / far_count)
    variance = min(2 * near - far - standard_errors * error, near)
    if sample[0][0].shape[2] > COLOUR_BANDS:  # adjacent bands differ by the noise at least
        (along, _), (count, _) = _variogram(sample, axes=(2,))
        variance = min(variance, along) if count else variance
    return float(np.sqrt(max(variance, 0)))


def _variogram(sample: Sample, axes: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The flattest cells' semivariances at distances 1 and 2, and the numbers of pairs behind them."""
    cells = np.concatenate([_cell_sums(values, known, axes) for values, known in sample], axis=1)
    cells = cells[:, cells[0] + cells[2] > 0]  # constant regions are borders or saturation
    flattest = np.argsort(cells[4])[: LEAST_CELLS + int(FLAT_SHARE * cells.shape[1])]
    squares, counts = cells[:4, flattest].sum(axis=1).reshape(2, 2).T
    return squares / counts.clip(1), counts


def _cell_sums(values: np.ndarray, known: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    """For each cell: sum and count of semivariances at distances 1 and 2, and its surroundings' roughness."""
    sums = np.zeros((4, *values.shape[:2]))
    for lag, (squares, counts) in zip((1, 2), np.split(sums, 2), strict=True):
        for axis in axes:
            here, there = ((slice(None),) * axis + (part,) for part in (slice(-lag), slice(lag, None)))
            both = known[here] & known[there]
            squares[here[:2]] += (np.where(both, values[here] - values[there], 0) ** 2).sum(axis=2) / 2
            counts[here[:2]] += both.sum(axis=2)
    for axis in (1, 2):
        sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], PATCH), axis=axis)
    # A cell is judged by its neighbours: judged by itself, it would be chosen for its luck with the noise.
    own = sums[:2] + sums[2:]
    squares, counts = 9 * uniform_filter(own, 3, axes=(1, 2), mode="constant") - own
    roughness = np.where(counts > 0.5, squares / np.maximum(counts, 1), np.inf)
    return np.concatenate([sums, roughness[None]]).reshape(5, -1)

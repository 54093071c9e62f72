"""The level of white noise, from the noisy image alone."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter

from patchcore.image import COLOUR_BANDS
from patchcore.noise.blocks import Sample, sample_of
from patchcore.noise.clipping import LEAST_STEPS, clipped_ends, clipped_variance, quantum
from patchcore.noise.variogram import cells_of, nugget, variogram
from patchcore.numerics.products import covariance
from patchcore.patches.grid import extract

# The patches hold about so many values: more would move σ by less than 1%.
FITTED_VALUES = 2**22
# A patch has about this many values: enough for some directions to hold nothing but noise.
PATCH_VALUES = 49
# Patches for each of their values, below which the smallest eigenvalues say little.
PATCHES_PER_VALUE = 8
# In a small image a patch shrinks to this many values; in a small cube, to so many bands of one pixel.
LEAST_VALUES, SMALL_RUNS = 9, (12, 6)
# The share of neighbours that are equal: at least this in a drawing, and less than this in a noisy patch.
# Noise on a ground that lies at an end of the range makes a quarter of them equal.
DRAWN_TIES, NOISY_TIES = 0.4, 0.1
# From distance 1 to 2 a drawing's variogram rises by this factor at least. That of noise is level.
DRAWN_RISE = 1.15
# So many of the sample's tiles show it.
DRAWN_TILES = 16


def estimate_sigma(values: np.ndarray, observed: np.ndarray | None = None) -> float:
    """The standard deviation of white noise in (H, W, C) values, of which only the `observed` count."""
    sample = sample_of(values, observed)
    low, high = clipped_ends(values, observed)
    patches = _whole_patches([(part, known & (part > low) & (part < high)) for part, known in sample])
    if _is_drawn(sample):  # only a photograph set into it can be noisy
        bands = values.shape[2]
        ties = np.count_nonzero(patches[:, bands:] == patches[:, :-bands], axis=1)
        patches = patches[ties < NOISY_TIES * patches.shape[1]]
        return _from_patches(patches)[0] if _are_enough(patches) else 0.0
    if _are_enough(patches):
        return _from_patches(patches)[0]
    if _are_enough(patches := _whole_patches(sample)):  # a white page or a black sky is clipped all over
        sigma, weak = _from_patches(patches)
        pixels = patches[weak].reshape(-1, values.shape[2])
        unclipped = sigma / np.sqrt(clipped_variance(np.mean((pixels <= low) | (pixels >= high), axis=0)).mean())
        return unclipped if unclipped > LEAST_STEPS * quantum(values, observed) else sigma
    if observed is None:  # a small crop, whose variogram is too rough to extrapolate
        for patches in _smaller_patches(sample[0][0]):
            if _are_enough(patches):
                return _from_patches(patches)[0]
    return nugget(sample)


def _is_drawn(sample: Sample) -> bool:
    """Whether this is clean text or graphics, whose thin strokes would pass for noise.

    Beside the strokes many neighbours are exactly equal. So they are among rare photons, but those are white.
    """
    cells = cells_of(sample[:DRAWN_TILES])
    if cells.ties.sum() <= DRAWN_TIES * cells.pairs[0].sum():
        return False
    (near, far), _ = variogram(cells)
    return bool(far > DRAWN_RISE * near)


def _whole_patches(sample: Sample) -> np.ndarray:
    """An even choice of the patches that have nothing missing, without the constant ones."""
    size = int(np.ceil(np.sqrt(PATCH_VALUES / sample[0][0].shape[2])))
    step = 1 + sum(part.size for part, _ in sample) * size**2 // FITTED_VALUES if size > 1 else 1
    found = []
    for values, known in sample:
        height, width = (length - size + 1 for length in values.shape[:2])
        spoiled = maximum_filter(~known.all(axis=2), size, origin=-(size // 2))[:height, :width]
        patches = extract(values, size, *np.array(np.nonzero(~spoiled))[:, ::step])
        found.append(patches[np.ptp(patches, axis=1) > 0])
    return np.concatenate(found)


def _smaller_patches(values: np.ndarray) -> Iterator[np.ndarray]:
    """Patches of fewer and fewer values, without the constant ones. A cube's are runs of adjacent bands."""
    bands = values.shape[2]
    if bands > COLOUR_BANDS:
        shapes = [(1, 1, min(bands, run)) for run in SMALL_RUNS]
    else:
        shapes = [(size, size, bands) for size in range(5, 1, -1) if LEAST_VALUES <= size**2 * bands < PATCH_VALUES]
    for shape in shapes:
        patches = sliding_window_view(values, shape)[:, :, :: shape[2]].reshape(-1, np.prod(shape))
        yield patches[np.ptp(patches, axis=1) > 0]


def _are_enough(patches: np.ndarray) -> bool:
    return len(patches) >= PATCHES_PER_VALUE * patches.shape[1]


def _from_patches(patches: np.ndarray) -> tuple[float, np.ndarray]:
    """The eigenvalues of the patches' covariance end in a plateau at σ² (Chen, Zhu and Heng, 2015).

    Texture lifts the plateau, so it is measured again without the patches that have more energy than noise
    explains (after Liu, Tanaka and Okutomi, 2013). Returns σ and which patches were left.
    """
    dimension = patches.shape[1]
    centred = patches - patches.mean(axis=0)
    energy = centred.var(axis=1)
    variance = _plateau(centred)
    weakest = np.sort(energy)[max(PATCHES_PER_VALUE * dimension, len(patches) // 50) - 1]
    for _ in range(2):
        # Four standard deviations of a patch of pure noise, so that hardly any of those is lost.
        weak = energy <= max(variance * (1 + 4 * np.sqrt(2 / dimension)), weakest)
        variance = _plateau(centred[weak])
    return float(np.sqrt(variance)), weak


def _plateau(patches: np.ndarray) -> float:
    """The mean of the longest tail of eigenvalues that is no wider than noise makes it."""
    count, dimension = patches.shape
    # eigvalsh would wake BLAS's threads for every column, which takes seconds on a busy machine.
    eigenvalues = np.linalg.svdvals(covariance(patches))[::-1]
    means = np.cumsum(eigenvalues) / np.arange(1, dimension + 1)
    edge = (1 + np.sqrt(dimension / count)) ** 2  # of the Marchenko-Pastur law
    return float(means[eigenvalues <= edge * means][-1])

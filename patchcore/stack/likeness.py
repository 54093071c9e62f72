"""How a stack changes from plane to plane."""

import numpy as np
from scipy.ndimage import uniform_filter

from patchcore.image import PATCH

# Fewer pages than this gain little from being taken as a spectrum, and more than this are sampled.
LEAST_PAGES, MOST_PAGES = 8, 64
# Of the detail beyond the first principal component, the share beyond the third. It is 0.02 to 0.14 in real
# spectral cubes, and 0.3 to 0.7 where things move by half a pixel from page to page.
SPECTRAL_TAIL = 0.2
# The noise of a movie's frames differs by less than this factor, and that of a detector's channels often by more.
UNLIKE_NOISE = 1.3
# So many pairs of adjacent planes show how fast a stack changes.
PAIRS = 8
# Detail this far above the noise, as the logarithm of the ratio of their energies, counts half.
FAINT = 0.2
FLAT_SHARE = 0.25


def are_bands(pages: np.ndarray, observed: np.ndarray | None) -> bool:
    """Whether (H, W, n) pages are channels or a spectrum, and not frames, which share one noise and may move."""
    if min(pages.shape[:2]) < PATCH:
        return True
    chosen = _evenly(pages.shape[2], MOST_PAGES)
    values = pages[..., chosen].astype(float)
    if observed is not None:
        known = observed[..., chosen]
        values = np.where(known, values - values[known].mean() if known.any() else 0, 0)
        values += ~known * values.sum(axis=2, keepdims=True) / known.sum(axis=2, keepdims=True).clip(1)
    values /= np.abs(values).max() or 1
    return _differ_in_noise(values) or (len(chosen) >= LEAST_PAGES and _stay_in_place(values))


def _differ_in_noise(values: np.ndarray) -> bool:
    """Of a few pages, any may differ. Of many, most must, since a movie may fade, flash or alternate."""
    (first, second), (third, fourth) = _quarters(values).transpose(1, 3, 0, 2, 4)
    finest = np.abs(first + fourth - second - third).reshape(-1, values.shape[2])
    finest = finest[:, finest.any(axis=0)]
    if finest.shape[1] < 2:
        return False
    levels = np.log(means := finest.mean(axis=0))
    chance = 4 * np.median(finest.std(axis=0) / means) / np.sqrt(len(finest))  # four standard errors
    least = np.log(UNLIKE_NOISE) + chance
    if len(levels) < LEAST_PAGES:
        return bool(np.ptp(levels) > least)
    return all(np.median(np.abs(levels[lag:] - levels[:-lag])) > least for lag in (1, 2))


def _stay_in_place(values: np.ndarray) -> bool:
    """Whether a few maps hold the detail of all pages."""
    # Coarser scales show what moves under heavy noise.
    for _ in range(3):
        if min(values.shape[:2]) < PATCH:
            break
        (first, second), (third, fourth) = _quarters(values).transpose(1, 3, 0, 2, 4)
        strengths = _shared_detail(first + fourth, second + third)
        if strengths[3:].sum() > SPECTRAL_TAIL * strengths[1:].sum():
            return False
        values = first + second + third + fourth
    return True


def _shared_detail(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The strengths of the principal components that two images with independent noise have in common."""
    one, other = (
        (image - uniform_filter(image, 5, axes=(0, 1))).reshape(-1, image.shape[2]) for image in (first, second)
    )
    cross = one.T @ other
    strengths = np.linalg.eigvalsh(cross + cross.T)[::-1]
    # Noise and rounding give as large positive values as negative ones.
    return (strengths - 1.3 * max(-strengths[-1], 1e-6 * strengths[0])).clip(0)


def change_between_planes(values: np.ndarray, planes: tuple[int, int], sigma: float) -> float:
    """About 0 if the detail of a tall image is the same in adjacent planes, and near 1 if it is unrelated.

    Each block compares its energy with that of its change. Logarithms keep a few bright blocks from deciding.
    `sigma` is the noise's level at about an eighth of a cycle per pixel.
    """
    # A block far below the noise is a border or saturated.
    energy, change = np.log((_block_energies(values, planes) / sigma**2).clip(0.5)).mean(axis=(0, 2))
    return float(max(change, 0) / (max(energy, 0) + FAINT))


def persistence(values: np.ndarray, planes: tuple[int, int]) -> float:
    """The share of the flattest blocks' energy that adjacent planes have in common, and that is thus no noise."""
    if planes[1] == 1:
        return 0.0
    shares = []
    for energy, change in _block_energies(values, planes):
        flat = (energy > 0) & (energy <= np.quantile(energy, FLAT_SHARE))
        if change[flat].any():  # a repeated plane says nothing
            shares.append(1 - change[flat].sum() / energy[flat].sum())
    return float(np.median(shares or [0]))


def _block_energies(values: np.ndarray, planes: tuple[int, int]) -> np.ndarray:
    """(pairs, 2, blocks): for some pairs of adjacent planes, the energy of each block's detail, and of its change.

    Pixels are binned 2×2 first. White noise of level σ gives σ² for both.
    """
    stack, side, found = values.reshape(*planes, -1, *values.shape[1:]), PATCH // 2, []
    rows, columns = (length // PATCH for length in stack.shape[2:4])
    chosen = _evenly(planes[0] * (planes[1] - 1), PAIRS)
    for line, first in zip(*np.divmod(chosen, planes[1] - 1), strict=True):
        pair = stack[line, first : first + 2, : rows * PATCH, : columns * PATCH]
        binned = np.array([_quarters(plane).sum(axis=(1, 3)) / 2 for plane in pair])
        blocks = binned.reshape(2, rows, side, columns, side, -1)
        energy = blocks.var(axis=(2, 4), ddof=1).mean(axis=(0, -1))
        change = (blocks[0] - blocks[1]).var(axis=(1, 3), ddof=1).mean(axis=-1) / 2
        found.append([energy.ravel(), change.ravel()])
    return np.array(found)


def _quarters(image: np.ndarray) -> np.ndarray:
    """(H, W, C) -> (H / 2, 2, W / 2, 2, C), without an odd last row or column."""
    height, width = (length // 2 for length in image.shape[:2])
    return image[: 2 * height, : 2 * width].reshape(height, 2, width, 2, -1)


def _evenly(length: int, most: int) -> np.ndarray:
    """At most so many indices, at even steps."""
    return np.unique(np.linspace(0, length - 1, most).round().astype(int))

"""How close an estimate is to the truth. Places where the truth is missing (NaN) do not count."""

import itertools
from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from patchcore.errors import InputError
from patchcore.numerics.tiles import tiles
from patchcore.stack import Layout, trailing_axes

# Values converted to float64 at a time.
CHUNK_VALUES = 2**18
# Wang, Bovik, Sheikh and Simoncelli (2004), with scikit-image's uniform window.
SSIM_WINDOW, SSIM_K1, SSIM_K2 = 7, 0.01, 0.03


def psnr(truth: ArrayLike, estimate: ArrayLike, peak: float) -> float:
    """The peak signal-to-noise ratio. Nothing is clipped.

    Parameters
    ----------
    truth, estimate : array_like
        Images or stacks of one shape. Places where the truth is NaN do not count.
    peak : float
        The range of the image's values, such as 255.

    Returns
    -------
    float
        10 log₁₀(peak² / mean squared error), in dB; infinite for equal images.

    Examples
    --------
    >>> psnr([[0, 0]], [[1, 1]], peak=10)
    20.0
    """
    errors, _, counts = _band_sums(*_pair(truth, estimate, trailing_axes(np.ndim(truth))))
    return float(_decibels(errors.sum(), counts.sum(), peak))


def band_psnr(truth: ArrayLike, estimate: ArrayLike, peak: float, *, axes: str | None = None) -> np.ndarray:
    """The PSNR of each band, against one peak for all.

    Parameters
    ----------
    truth, estimate : (H, W) or (H, W, C) array_like
        Of one shape. Places where the truth is NaN do not count.
    peak : float
        The range of the image's values, such as 255.
    axes : str, optional
        A stack's axes in the arrays' order, such as "TYX".

    Returns
    -------
    (C,) ndarray
        In dB.
    """
    errors, _, counts = _band_sums(*_pair(truth, estimate, axes))
    return _decibels(errors, counts, peak)


def relative_error(truth: ArrayLike, estimate: ArrayLike) -> float:
    """The error as a share of the truth's norm.

    Parameters
    ----------
    truth, estimate : array_like
        Images or stacks of one shape. Places where the truth is NaN do not count.

    Returns
    -------
    float
        ‖estimate − truth‖ / ‖truth‖.
    """
    errors, energies, _ = _band_sums(*_pair(truth, estimate, trailing_axes(np.ndim(truth))))
    with np.errstate(divide="ignore"):
        return float(np.sqrt(errors.sum() / energies.sum())) if errors.any() else 0.0


def spectral_angle(truth: ArrayLike, estimate: ArrayLike, *, axes: str | None = None) -> float:
    """The mean angle between true and estimated spectra.

    Parameters
    ----------
    truth, estimate : (H, W) or (H, W, C) array_like
        Of one shape. Places where the truth is NaN do not count.
    axes : str, optional
        A stack's axes in the arrays' order, such as "TYX".

    Returns
    -------
    float
        In degrees, over the pixels where neither is zero.

    References
    ----------
    F. A. Kruse and others, "The Spectral Image Processing System (SIPS)", Remote Sensing of Environment, 1993.
    """
    total, count = 0.0, 0
    for true, estimated, _ in _chunks(*_pair(truth, estimate, axes)):
        lengths = np.linalg.norm(true, axis=2) * np.linalg.norm(estimated, axis=2)
        cosines = np.vecdot(true, estimated)[lengths > 0] / lengths[lengths > 0]
        total += np.arccos(cosines.clip(-1, 1)).sum()
        count += cosines.size
    return float(np.degrees(total / max(count, 1)))


def ssim(truth: ArrayLike, estimate: ArrayLike, peak: float, *, axes: str | None = None) -> float:
    """The structural similarity.

    Parameters
    ----------
    truth, estimate : (H, W) or (H, W, C) array_like
        Of one shape. Places where the truth is NaN do not count.
    peak : float
        The range of the image's values, such as 255.
    axes : str, optional
        A stack's axes in the arrays' order, such as "TYX".

    Returns
    -------
    float
        The mean over all 7×7 windows of all bands; 1 for equal images.

    References
    ----------
    Z. Wang, A. Bovik, H. Sheikh and E. Simoncelli, "Image Quality Assessment: From Error Visibility to Structural
    Similarity", IEEE Transactions on Image Processing, 2004.
    """
    _require_peak(peak)
    truth, estimate = _pair(truth, estimate, axes)
    if min(truth.shape[1:3]) < SSIM_WINDOW:
        raise InputError(f"SSIM needs {SSIM_WINDOW}×{SSIM_WINDOW} pixels. Give a larger image.")
    total, count = 0.0, 0
    for true, estimated, known in _chunks(truth, estimate, margin=SSIM_WINDOW // 2):
        whole = _window_means(known.astype(float)) > 1 - 0.5 / SSIM_WINDOW**2
        total += _similarity(true / peak, estimated / peak)[whole].sum()
        count += int(whole.sum())
    return float(total / count) if count else np.nan


def _similarity(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    mean_x, mean_y = _window_means(x), _window_means(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    unbiased = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
    covariance = unbiased * (_window_means(x * y) - product)
    variances = unbiased * (_window_means(x * x + y * y) - squares)
    luminance = (2 * product + SSIM_K1**2) / (squares + SSIM_K1**2)
    return luminance * (2 * covariance + SSIM_K2**2) / (variances + SSIM_K2**2)


def _window_means(values: np.ndarray) -> np.ndarray:
    inside = slice(SSIM_WINDOW // 2, -(SSIM_WINDOW // 2))
    return uniform_filter(values, SSIM_WINDOW, axes=(0, 1))[inside, inside]


def _decibels(errors: np.ndarray, counts: np.ndarray, peak: float) -> np.ndarray:
    _require_peak(peak)
    with np.errstate(divide="ignore", invalid="ignore"):
        return 10 * np.log10(float(peak) ** 2 * counts / errors)


def _require_peak(peak: object) -> None:
    if not isinstance(peak, Real) or not 0 < float(peak) < np.inf:
        raise InputError(f"peak cannot be {peak!r}. Give the range of the image's values, such as 255.")


def _band_sums(truth: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """For each band: the squared error, the truth's energy and the number of values."""
    sums = [
        [part.sum(axis=(0, 1)) for part in ((true - estimated) ** 2, true**2, known)]
        for true, estimated, known in _chunks(truth, estimate)
    ]
    return np.sum(sums, axis=0)


def _pair(truth: ArrayLike, estimate: ArrayLike, axes: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Both as (planes, H, W, C)."""
    true, estimated = np.atleast_3d(truth), np.atleast_3d(estimate)
    if true.shape != estimated.shape:
        raise InputError(
            f"The truth has shape {np.shape(truth)} and the estimate {np.shape(estimate)}. Compare images of one size."
        )
    if not true.size or not {true.dtype.kind, estimated.dtype.kind} <= set("buif"):
        raise InputError("The truth and the estimate are no images. Give (H, W) or (H, W, bands) real numbers.")
    layout = Layout("YXC", true.shape) if axes is None and true.ndim == 3 else Layout.of(np.shape(truth), axes)
    return layout.to_planes(true.reshape(layout.shape)), layout.to_planes(estimated.reshape(layout.shape))


def _chunks(
    truth: np.ndarray, estimate: np.ndarray, margin: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Tiles of each plane of both in float64, with 0 where the truth is missing, and the mask of the other places."""
    parts = tiles(truth.shape[1:], max(32, int(np.sqrt(CHUNK_VALUES / truth.shape[3]))), margin)
    for plane, tile in itertools.product(range(len(truth)), parts):
        true, estimated = (values[plane][tile.padded].astype(np.float64) for values in (truth, estimate))
        known = np.isfinite(true)
        yield np.where(known, true, 0), np.where(known, estimated, 0), known

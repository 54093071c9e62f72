"""The estimator: each patch from the Gaussian of its group, and the image from its patches."""

from functools import cache

import numpy as np
from scipy.fft import dct
from scipy.ndimage import convolve1d

from patchcore.noise.blocks import resampled
from patchcore.numerics.linalg import diagonals, ridge_inverse
from patchcore.numerics.products import product
from patchcore.numerics.threads import ordered_map
from patchcore.numerics.tiles import weighted_mean
from patchcore.patches.grid import fold_at, patch_table
from patchcore.progress import Callback, Progress
from patchcore.restore.methods.groups.matching import Groups
from patchcore.restore.methods.groups.settings import Shrinkage

# A patch counts less at its rim, which hides the patches' outlines. BM3D uses the same Kaiser window.
TAPER = 2.0
STAGE = "Estimating patches"


def estimate_image(
    noisy: np.ndarray,
    pilot: np.ndarray | None,
    found: list[Groups],
    size: int,
    sigma: float,
    shrinkage: Shrinkage,
    progress: Callback,
    spectra: np.ndarray | None = None,
) -> np.ndarray:
    """Denoise (H, W, C) values, with Gaussians fitted to a cleaner `pilot`, or else to the values themselves.

    Tiles add into one image, and groups reach across their borders, so tiles leave no seams. If the noise has
    `spectra`, each patch is whitened first.
    """
    taper = np.kaiser(size, TAPER).astype(np.float32)
    together = shrinkage.bands_together
    jobs = [(groups, slice(b, b + together)) for groups in found for b in range(0, noisy.shape[2], together)]

    filters = {} if spectra is None else {b.start: _whitening(spectra[b], size) for _, b in jobs[: noisy.shape[2]]}

    def work(job: tuple[Groups, slice]) -> np.ndarray:
        groups, bands = job
        part = noisy[*groups.window, bands]
        places = np.divmod(groups.corners, part.shape[1])
        patches = patch_table(part, size)[places]
        model = None if pilot is None else patch_table(pilot[*groups.window, bands], size)[places]
        if filters:
            whiten, colour = filters[bands.start]
            patches, model = _filtered(patches, whiten), None if model is None else _filtered(model, whiten)
        estimates = estimate_patches(patches, model, size, sigma, shrinkage)
        estimates = _filtered(estimates, colour) if filters else estimates
        estimates *= np.outer(taper, taper).repeat(part.shape[2])
        return fold_at(part.shape, estimates, groups.corners)

    total = np.zeros_like(noisy)
    for done, ((groups, bands), sums) in enumerate(zip(jobs, ordered_map(work, jobs), strict=True), 1):
        total[*groups.window, bands] += sums
        progress(Progress(done / len(jobs), STAGE))
    return weighted_mean(total, _coverage(noisy.shape[:2], found, taper)[..., None], noisy)


def estimate_patches(
    patches: np.ndarray, pilot: np.ndarray | None, size: int, sigma: float, shrinkage: Shrinkage
) -> np.ndarray:
    """μ + Σ (Σ + σ² I)⁻¹ (patch − μ) for (groups, members, [depth,] values) patches. Overwrites its inputs."""
    shape = patches.shape
    patches, pilot = patches.reshape(*shape[:2], -1), None if pilot is None else pilot.reshape(*shape[:2], -1)
    _, members, values = patches.shape
    mean = _centre(patches)
    if pilot is None:
        # Noise alone gives a scatter matrix eigenvalues up to the edge of the Marchenko-Pastur law.
        pilot, pilot_mean, noise = patches, mean, (members**0.5 + values**0.5) ** 2 * sigma**2
    else:
        pilot_mean, noise = _centre(pilot), members * sigma**2
    # X Xᵀ has the eigenvalues of Xᵀ X, so a group fitted to itself can use whichever is smaller.
    if pilot is patches and members < values:
        estimates = product(_gain(product(patches, patches.mT), noise, shrinkage), patches)
    else:
        estimates = product(patches, _gain(product(pilot.mT, pilot), noise, shrinkage))
    estimates += _denoise_mean(mean, pilot_mean, size, shape[-1] // size**2, shrinkage.mean_noise * sigma**2 / members)
    return estimates.reshape(shape)


def _whitening(spectra: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix that makes a patch's noise white, in the patch's own cosine basis, and its inverse."""
    basis = np.kron(*_cosines(size, len(spectra), 1))
    amplitudes = resampled(spectra, size, size).ravel()
    return basis.T / amplitudes @ basis, basis.T * amplitudes @ basis


def _filtered(patches: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return product(patches.reshape(-1, len(matrix)), matrix).reshape(patches.shape)


def _denoise_mean(mean: np.ndarray, pilot: np.ndarray, size: int, bands: int, variance: float) -> np.ndarray:
    """A mean has noise too, but no group of its own: its prior is diagonal in the cosine basis."""
    down, across = _cosines(size, bands, mean.shape[-1] // (size**2 * bands))
    noisy = _transformed(mean, across.T, down.T)
    clean = noisy if pilot is mean else _transformed(pilot, across.T, down.T)
    power = clean**2 + np.finfo(np.float32).tiny
    gain = power / (power + variance)
    gain[:, :bands, 0] = 1  # brightness has no reason to be near 0
    return _transformed(gain * noisy, down, across).reshape(mean.shape)


def _transformed(patches: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(P · first)ᵀ · second for each patch P, in two products for all: each call of BLAS takes a lock."""
    half = product(patches.reshape(-1, len(first)), first).reshape(len(patches), len(second), -1)
    return product(half.mT.reshape(-1, len(second)), second).reshape(len(patches), len(first), -1)


@cache
def _cosines(size: int, bands: int, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """The cosine transform of a patch's columns, and of its rows of interleaved bands. At this size it beats an FFT."""
    basis, deep = (dct(np.eye(length, dtype=np.float32), axis=0, norm="ortho") for length in (size, depth))
    return np.kron(deep, basis), np.kron(basis, np.eye(bands, dtype=np.float32))


def _centre(patches: np.ndarray) -> np.ndarray:
    """Subtract each group's mean, and return it."""
    members = patches.shape[1]
    mean = np.full((1, members), 1 / members, np.float32) @ patches
    patches -= mean
    return mean


def _gain(scatter: np.ndarray, noise: float, shrinkage: Shrinkage) -> np.ndarray:
    """The Wiener gain W = S (S + λ I)⁻¹, made steeper.

    Each W ← 3W² − 2W³ pushes the gains above one half towards 1 and the others towards 0. That thresholds
    the eigenvalues, at a small part of the cost of computing them.
    """
    energy = diagonals(scatter).sum(axis=1, keepdims=True)
    ridge = float(shrinkage.strength * noise) + shrinkage.relative_ridge * energy
    scatter /= ridge[..., None]
    loss = ridge_inverse(scatter, 1)  # I − W, which the same polynomial steepens
    for _ in range(shrinkage.steepenings):
        square = product(loss, loss)
        loss *= -2
        diagonals(loss)[:] += 3
        loss = product(square, loss)
    loss *= -1
    diagonals(loss)[:] += 1
    return loss


def _coverage(shape: tuple[int, ...], found: list[Groups], taper: np.ndarray) -> np.ndarray:
    """The sum of the tapers of all patches over each pixel."""
    counts = np.zeros(shape, np.float32)
    for groups in found:
        part = counts[groups.window]
        counts[groups.window] = part + np.bincount(groups.corners.ravel(), minlength=part.size).reshape(part.shape)
    for axis in (0, 1):
        counts = convolve1d(counts, taper, axis, mode="constant", origin=-(len(taper) // 2))
    return counts

"""Denoising: a few passes of the estimator, and the same again at half size where the noise has low frequencies."""

from dataclasses import replace
from math import prod

import numpy as np
from scipy.fft import dctn, idctn
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import connected_components

from patchcore.image import PATCH
from patchcore.noise.blocks import SPECTRUM_BLOCK, resampled, sample_of
from patchcore.noise.cubes import LEAST_BANDS
from patchcore.numerics.products import covariance
from patchcore.progress import Callback, Progress, nth_portion, portion
from patchcore.restore.methods.groups import noise_schedules, schedules, stack_schedules
from patchcore.restore.methods.groups.estimator import STAGE, estimate_image
from patchcore.restore.methods.groups.matching import find_groups
from patchcore.restore.preparation.spectral import SpectralModel, principal_components
from patchcore.restore.problem import Estimate, Problem

# Patches are matched with a little noise put back, which keeps faint detail in the comparison.
GUIDE_FEEDBACK = 0.2
# Bands show the same things if their details correlate this much.
RELATED = 0.4


def denoise(problem: Problem, progress: Callback) -> Estimate:
    """Bands that show different things, as the channels of a micrograph may, get groups of their own."""
    families = _families(problem)
    if len(families) == 1:
        return Estimate(_at_two_scales(problem, progress), problem.sigma)
    image = np.empty_like(problem.values)
    for index, bands in enumerate(families):
        spectra = None if problem.spectra is None else problem.spectra[bands]
        family = replace(problem, values=np.ascontiguousarray(problem.values[..., bands]), spectra=spectra)
        image[..., bands] = _at_two_scales(family, nth_portion(progress, index, len(families), previews=False))
    return Estimate(image, problem.sigma)


def _families(problem: Problem) -> list[np.ndarray]:
    bands = problem.values.shape[2]
    if problem.spectra is not None:
        # Unequal spectra are those of brightness and colour, which belong together. Equal ones are the bands' own.
        coupled = np.ptp(problem.spectra, axis=0).any()
        return [np.arange(bands)] if coupled else list(np.arange(bands)[:, None])
    if not 1 < bands < LEAST_BANDS:
        return [np.arange(bands)]
    tiles = [tile for tile, _ in sample_of(problem.values, None)[:16]]
    details = [gaussian_filter(tile, 1.5, axes=(0, 1)) - gaussian_filter(tile, 4, axes=(0, 1)) for tile in tiles]
    moments = covariance(np.concatenate([part.reshape(-1, bands) for part in details]))
    noise = problem.sigma**2 * (1 / 1.5**2 + 1 / 4**2 - 4 / (1.5**2 + 4**2)) / (4 * np.pi)
    # A band with little but noise loses nothing by another's groups.
    strengths = np.sqrt(np.maximum(moments.diagonal() - 2 * noise, 0))
    count, labels = connected_components(np.abs(moments) >= RELATED * np.outer(strengths, strengths))
    return [np.flatnonzero(labels == label) for label in range(count)]


def _at_two_scales(problem: Problem, progress: Callback) -> np.ndarray:
    """A patch cannot see frequencies below its own. Those are taken from the image denoised at half size.

    After Facciolo, Pierazzo and Morel (2017), Conservative Scale Recomposition for Multiscale Denoising.
    """
    plan, shape = noise_schedules.plan(problem), problem.values.shape
    planes = prod(problem.planes)
    height, width = shape[0] // planes // 2, shape[1] // 2
    if not plan.has_coarse_scale(problem) or min(height, width) < 2 * PATCH:
        return _at_one_scale(problem, progress)

    def cosines(image: np.ndarray) -> np.ndarray:
        return dctn(image.reshape(planes, -1, *image.shape[1:]), axes=(1, 2), norm="forward")[:, :height, :width]

    fine = _at_one_scale(replace(problem, sigma=plan.fine_gain * problem.sigma), portion(progress, 0, 0.8))
    half = idctn(cosines(problem.values), axes=(1, 2), norm="forward").reshape(-1, width, shape[2])
    spectra, doubled = problem.spectra, 2 * SPECTRUM_BLOCK
    if spectra is not None:
        spectra = np.moveaxis(resampled(spectra, doubled, doubled)[:SPECTRUM_BLOCK, :SPECTRUM_BLOCK], 2, 0)
    coarse = replace(problem, values=half, sigma=problem.sigma / 2 * plan.coarse_gain, spectra=spectra, effort="fast")
    change = cosines(_at_two_scales(coarse, portion(progress, 0.8, 1, previews=False))) - cosines(fine)
    frequencies = np.hypot.outer(np.arange(height) / height, np.arange(width) / width)
    change *= np.clip(1 - frequencies / plan.coarse_band, 0, 1)[..., None].astype(np.float32)
    fine += idctn(change, s=(shape[0] // planes, shape[1]), axes=(1, 2), norm="forward").reshape(shape)
    return fine


def _at_one_scale(problem: Problem, progress: Callback) -> np.ndarray:
    """Denoise the principal components of the bands, or the noise's own channels, with groups found in the first."""
    if problem.spectra is None:
        model, spectra = principal_components(problem.values, problem.sigma), None
        passes = schedules.denoising(problem)
    else:
        plan = noise_schedules.plan(problem)
        spectra, passes = plan.assumed(problem.spectra), plan.at(problem.effort)
        levels = np.sqrt(np.mean(spectra**2, axis=(1, 2)))
        model = SpectralModel.in_basis(problem.values, np.diag(levels / levels[0]), levels[0] * problem.sigma)
        spectra = spectra / levels[:, None, None]
    passes = stack_schedules.denoising(problem) if problem.is_stack else passes
    return model.cube(_run_passes(model, spectra, passes, progress))


def _run_passes(
    model: SpectralModel, spectra: np.ndarray | None, passes: list[schedules.Pass], progress: Callback
) -> np.ndarray:
    noisy = estimate = model.maps
    for turn, step in enumerate(passes):
        part = nth_portion(progress, turn, len(passes))
        grouping = step.grouping.within(noisy.shape)
        guide = _blend(estimate[..., 0], noisy[..., 0], GUIDE_FEEDBACK)
        found = find_groups(guide, grouping, model.sigma, turn, None, portion(part, 0, 0.3))
        values, pilot = _blend(estimate, noisy, step.feedback), estimate if step.piloted else None
        sigma, estimating = step.feedback * model.sigma, portion(part, 0.3, 1)
        estimate = estimate_image(values, pilot, found, grouping.size, sigma, step.shrinkage, estimating, spectra)
        part(Progress(1, STAGE, model.cube(estimate)))
    return estimate


def _blend(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    return start + share * (end - start)

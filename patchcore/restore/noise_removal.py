"""One noise model in front of every method.

The image is transformed until its noise has one level and independent channels, and the method's estimate is
transformed back. What was measured is then put back: rare values far above the noise, and each band's total.
"""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
from scipy.ndimage import maximum_filter

from patchcore.image import Scale
from patchcore.noise.blocks import sample_of
from patchcore.noise.clipping import Clipping
from patchcore.noise.estimation import fit_noise, hides_correlation
from patchcore.noise.impulses import find_impulses
from patchcore.noise.model import NoiseModel
from patchcore.numerics.bands import extremes, opponent_basis
from patchcore.numerics.products import product
from patchcore.numerics.tiles import tiles
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.operators import Mask
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.preparation.frame import LEAST_SIGMA, MOST_SIGMA, working_sigma
from patchcore.restore.problem import Estimate, Problem, Solve

# No channel counts as cleaner than this share of the first.
CHANNEL_FLOOR = 0.05
# A camera leaves at least this share at edges, however well it has smoothed the colour of flat places.
CAMERA_FLOOR = 0.4
# No band counts as more than this many times cleaner, for its range, than the noisiest.
CLEANEST = 50
# A value is kept as measured if the estimate misses it by this many σ, and this multiple of the 99.9th percentile.
STANDOUT_SIGMAS, STANDOUT_FACTOR = 5.5, 1.6
# The total of a stack's plane may differ from the measured one by this many of its standard errors.
TOTAL_SIGMAS = 2.5
# Transforming a preview back costs as much as the image is large, so they come this share of the work apart.
PREVIEW_INTERVAL = 0.2


def find_noise(problem: Problem) -> tuple[Problem, NoiseModel]:
    """The problem with its impulses marked as missing, and its noise."""
    problem, impulses = without_impulses(problem)
    noise = fit_noise(problem.values, problem.observed, problem.planes)
    if problem.observed is not None and not noise.is_correlated and hides_correlation(problem.values, problem.observed):
        # Correlated noise is smooth, so interpolation carries it into small gaps, and makes whole blocks.
        near = maximum_filter(problem.observed, 3, axes=(0, 1))
        filled = fit_noise(smooth_fill(problem.values, problem.observed), near, problem.planes)
        noise = filled if filled.is_correlated else noise
    if noise.sigma <= LEAST_SIGMA:
        noise = replace(NoiseModel.white(0 * noise.band_sigma), doubtful=noise.doubtful)
    return problem, replace(noise, impulses=impulses)


def without_impulses(problem: Problem) -> tuple[Problem, float]:
    """The problem with its impulses marked as missing, and their share."""
    values, observed = problem.values, problem.observed
    impulses = find_impulses(values, observed, sample_of(values, observed))
    if impulses is None or not impulses.any():
        return problem, 0.0
    mask = Mask(~impulses if observed is None else observed & ~impulses, problem.planes)
    return replace(problem, values=np.where(impulses, 0, values), operator=mask), float(impulses.mean())


def remove_noise(solve: Solve, problem: Problem, noise: NoiseModel, strength: float, progress: Callback) -> Estimate:
    """Solve a problem whose `noise`, on the working range, is not 0."""
    values, observed = problem.values, problem.observed
    if noise.spectra is None and not np.ptp(noise.levels):
        problem = replace(problem, sigma=working_sigma(strength * noise.sigma), blind=problem.blind and strength == 1)
        estimate = solve(problem, progress)
        _keep_standouts(estimate.image, values, observed, problem.sigma)
        estimate = estimate if problem.blind else replace(estimate, sigma=noise.sigma)
    else:
        estimate = _solve_stabilized(solve, problem, noise, strength, progress)
    if (noiseless := noise.band_sigma == 0).any():
        np.copyto(estimate.image, values, where=noiseless if observed is None else noiseless & observed)
    _keep_totals(estimate.image, problem, noise)
    clipping = Clipping.of(values, observed)
    clipping.undo(estimate.image, noise.band_sigma)
    clipping.keep_lone_piles(estimate.image, values, observed, noise.band_sigma)
    return estimate


@dataclass(frozen=True, eq=False)
class _Channels:
    """Stabilised values = offsets + channels @ mixing, in channels of about unit range with independent noise."""

    offsets: np.ndarray
    mixing: np.ndarray
    sigma: float
    spectra: np.ndarray | None

    @classmethod
    def of(cls, stabilized: np.ndarray, observed: np.ndarray | None, noise: NoiseModel) -> "_Channels":
        sample = sample_of(stabilized, observed)
        known = np.concatenate([np.where(seen, part, np.nan).reshape(-1, part.shape[2]) for part, seen in sample])
        offsets = np.nansum(known, axis=0) / np.sum(~np.isnan(known), axis=0).clip(1)
        mixing, spectra = np.eye(len(offsets)), None
        if noise.spectra is not None:
            levels = np.sqrt(np.mean(noise.spectra**2, axis=(1, 2)))
            spectra = (noise.spectra + 1e-9) / (levels[:, None, None] + 1e-9) if noise.is_correlated else None
            levels = np.maximum(levels, (CAMERA_FLOOR if noise.is_correlated else CHANNEL_FLOOR) * levels[0])
            if noise.couples_bands:
                mixing = levels[:, None] * opponent_basis(len(levels)) * noise.sigma / noise.band_sigma
        span = max(Scale.of(np.nan_to_num(known - offsets)).span, 1)
        return cls(offsets.astype(np.float32), (span * mixing).astype(np.float32), 1 / span, spectra)

    def forward(self, stabilized: np.ndarray) -> np.ndarray:
        return self._times(stabilized - self.offsets, np.linalg.inv(self.mixing))

    def inverse(self, channels: np.ndarray) -> np.ndarray:
        stabilized = self._times(channels, self.mixing)
        stabilized += self.offsets
        return stabilized

    @staticmethod
    def _times(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        diagonal = np.count_nonzero(matrix) == len(matrix)
        return image * matrix.diagonal() if diagonal else product(image, matrix)


def _solve_stabilized(
    solve: Solve, problem: Problem, noise: NoiseModel, strength: float, progress: Callback
) -> Estimate:
    noise = _with_least_levels(noise, problem)
    observed, stabilizer = problem.observed, noise.stabilizer
    noisy = stabilizer.forward(problem.values)
    if observed is not None and noise.spectra is not None:
        # Channels mix the bands, and a spectrum the pixels, so the gaps are closed first.
        filling = replace(problem, sigma=working_sigma(noise.sigma), blind=False, effort="fast")
        np.copyto(noisy, stabilizer.forward(solve(filling, portion(progress, 0, 0.5)).image), where=~observed)
        problem, progress = replace(problem, operator=None), portion(progress, 0.5, 1)
    channels = _Channels.of(noisy, problem.observed, noise)
    values = channels.forward(noisy)
    if problem.observed is not None:
        values *= problem.observed
    sigma, shown = working_sigma(strength * channels.sigma), [-1.0]

    def relay(report: Progress) -> object:
        preview = None
        if report.preview is not None and report.fraction >= shown[0] + PREVIEW_INTERVAL:
            preview, shown[0] = stabilizer.inverse(channels.inverse(report.preview)), report.fraction
        return progress(
            replace(report, preview=preview, atoms=None if report.atoms is None else report.atoms @ to_bands)
        )

    to_bands = channels.mixing * noise.band_sigma.astype(np.float32)
    estimate = solve(replace(problem, values=values, sigma=sigma, spectra=channels.spectra, blind=False), relay)
    del values
    stabilized = channels.inverse(estimate.image)
    _keep_standouts(stabilized, noisy, observed, strength)
    image = stabilizer.unbiased_inverse(stabilized, noisy, observed)
    spread, dictionary = estimate.spread, estimate.dictionary
    if spread is not None:
        spread = np.sqrt(spread**2 @ channels.mixing**2) * noise.level_at(image).astype(np.float32)
    if dictionary is not None:
        atoms = (dictionary.atoms.reshape(-1, len(to_bands)) @ to_bands).reshape(dictionary.atoms.shape)
        dictionary = replace(dictionary, atoms=atoms, sigma_trace=dictionary.sigma_trace * noise.sigma / channels.sigma)
    return Estimate(image, noise.sigma, spread, dictionary)


def _with_least_levels(noise: NoiseModel, problem: Problem) -> NoiseModel:
    """Divided by a level near 0, a band would swamp the others."""
    lowest, highest = extremes(problem.values, problem.observed)
    least = (highest - lowest) * np.max(noise.band_sigma / (highest - lowest + LEAST_SIGMA)) / CLEANEST
    added = np.where(noise.band_sigma < least, least, 0) + np.finfo(np.float32).eps
    return replace(noise, band_sigma=noise.band_sigma + added, levels=noise.levels + added)


def _keep_standouts(estimate: np.ndarray, noisy: np.ndarray, observed: np.ndarray | None, sigma: float) -> None:
    """Put back, in place, what no neighbour explains and noise cannot have made: a hot pixel, a narrow line."""
    known = np.broadcast_to(True, noisy.shape) if observed is None else observed
    rows = np.s_[:: 1 + noisy.size // 2**19]
    misses = np.abs(noisy[rows] - estimate[rows])[known[rows]]
    usual = np.quantile(misses, np.clip(1 - 20 / len(misses), 0, 0.999)) if len(misses) else 0
    least = max(STANDOUT_SIGMAS * sigma, STANDOUT_FACTOR * usual)
    for tile in tiles(noisy.shape, max(32, 512 // noisy.shape[2])):
        far = (np.abs(noisy[tile.core] - estimate[tile.core]) > least) & known[tile.core]
        np.copyto(estimate[tile.core], noisy[tile.core], where=far)


def _keep_totals(estimate: np.ndarray, problem: Problem, noise: NoiseModel) -> None:
    """Give each band its measured total, in place. The noisiest values move most.

    A stack's plane keeps its own total to within that total's noise, which would otherwise stay as flicker.
    """
    known = np.broadcast_to(True, estimate.shape) if problem.observed is None else problem.observed
    planes = list(zip(*(np.split(a, prod(problem.planes)) for a in (estimate, problem.values, known)), strict=True))

    def variances(clean: np.ndarray) -> np.ndarray:
        levels = noise.level_at(clean) if noise.depends_on_brightness else noise.band_sigma
        return np.broadcast_to(levels.clip(LEAST_SIGMA, MOST_SIGMA) ** 2, clean.shape)

    sums = [
        [np.sum(part, axis=0, where=seen, dtype=float).sum(axis=0) for part in (noisy - clean, variances(clean))]
        for clean, noisy, seen in planes
    ]
    lost, variance = np.swapaxes(sums, 0, 1)
    variance = np.maximum(variance, LEAST_SIGMA**2)
    shared = lost.clip(-TOTAL_SIGMAS * np.sqrt(variance), TOTAL_SIGMAS * np.sqrt(variance))
    steps = (lost - shared) / variance + shared.sum(axis=0) / variance.sum(axis=0)
    for (clean, _, _), step in zip(planes, steps, strict=True):
        clean += step.astype(np.float32) * variances(clean)

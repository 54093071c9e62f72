"""Denoising, inpainting and recovery from measurements, by any method, in the image's own units."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, require_choice
from patchcore.noise.clipping import unclip
from patchcore.noise.level import is_noisy
from patchcore.progress import Callback, Progress, portion, silent
from patchcore.restore.methods import METHODS
from patchcore.restore.methods.plane_by_plane import plane_by_plane
from patchcore.restore.preparation.atoms import GivenDictionary, given_atoms
from patchcore.restore.preparation.frame import LEAST_SIGMA, MOST_SIGMA, Frame, require_settings
from patchcore.restore.preparation.units import Units
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort, Restoration
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import linear_estimate
from patchcore.restore.sensing.measurements import Measurements
from patchcore.restore.sensing.noise_level import estimate_measurement_noise
from patchcore.restore.sensing.projections import Projections
from patchcore.stack import as_tall

# It measures best on gray images, colour and cubes, in all three tasks.
DEFAULT_METHOD = "groups"
# The best of the methods that can use a given dictionary.
DEFAULT_DICTIONARY_METHOD = "bpfa"


def denoise(
    noisy: ArrayLike,
    method: str | None = None,
    sigma: float | None = None,
    seed: int = 0,
    *,
    axes: str | None = None,
    observed: ArrayLike | None = None,
    dictionary: GivenDictionary = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Remove white Gaussian noise from an image.

    Parameters
    ----------
    noisy : (H, W) or (H, W, C) array_like
        Of any real type.
    method : {"groups", "bpfa", "ksvd", "mod", "dct"}, optional
        Gaussian groups, the default, measure best. The others code patches over a dictionary.
    sigma : float, optional
        The noise's standard deviation, in the image's units. By default it is estimated.
    seed : int
        The same seed gives the same result.
    axes : str, optional
        A stack's axes in the array's order, such as "TYX": Y, X and any of T, Z and C. Gaussian groups search
        across its planes; other methods take them one by one. A mask may leave out C, or be of one plane.
    observed : (H, W) or (H, W, C) array_like, optional
        True where a value is known. Other values, and NaN, are never read. They are filled in.
    dictionary : Dictionary, array_like or "dct", optional
        Atoms to use instead of learning them: (K, size·size) gray ones, or (K, size·size·C). With them the default
        method is "bpfa".
    effort : {"normal", "fast", "best"}
        How much time is spent. "fast" takes about half, and "best" several times as much.
    progress : callable, optional
        Is given a `Progress` now and then. An exception raised in it cancels the call.

    Returns
    -------
    Restoration
        Its `image` holds floats, in the input's shape and units.

    References
    ----------
    M. Lebrun, A. Buades and J.-M. Morel, "A Nonlocal Bayesian Image Denoising Algorithm", SIAM Journal on Imaging
    Sciences, 2013.

    M. Zhou, H. Chen, J. Paisley, L. Ren, G. Sapiro and L. Carin, "Non-Parametric Bayesian Dictionary Learning for
    Sparse Image Representations", NIPS, 2009.

    Examples
    --------
    >>> noisy = np.random.default_rng(0).normal(100, 10, (64, 64))
    >>> result = denoise(noisy)
    >>> round(result.sigma), bool(result.image.std() < 2)
    (10, True)
    """
    return _restore(noisy, observed, axes, method, dictionary, sigma, effort, seed, progress, keep_grain=False)


def inpaint(
    damaged: ArrayLike,
    observed: ArrayLike | None = None,
    method: str | None = None,
    seed: int = 0,
    *,
    axes: str | None = None,
    sigma: float | None = None,
    dictionary: GivenDictionary = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Fill in the missing values of an image.

    Parameters
    ----------
    damaged : (H, W) or (H, W, C) array_like
        Of any real type.
    observed : (H, W) or (H, W, C) array_like, optional
        True where a value is known. Other values, and NaN, are never read.
    method : {"groups", "bpfa", "ksvd", "mod", "dct"}, optional
        Gaussian groups, the default, measure best. The others code patches over a dictionary.
    seed : int
        The same seed gives the same result.
    axes : str, optional
        A stack's axes in the array's order, such as "TYX": Y, X and any of T, Z and C. Gaussian groups search
        across its planes; other methods take them one by one. A mask may leave out C, or be of one plane.
    sigma : float, optional
        At 0 the observed values come back exactly, and above it they are denoised too. By default it is estimated.
    dictionary : Dictionary, array_like or "dct", optional
        Atoms to use instead of learning them: (K, size·size) gray ones, or (K, size·size·C). With them the default
        method is "bpfa".
    effort : {"normal", "fast", "best"}
        How much time is spent. "fast" takes about half, and "best" several times as much.
    progress : callable, optional
        Is given a `Progress` now and then. An exception raised in it cancels the call.

    Returns
    -------
    Restoration
        Its `image` holds floats, in the input's shape and units.

    References
    ----------
    S. Venkatakrishnan, C. Bouman and B. Wohlberg, "Plug-and-Play Priors for Model Based Reconstruction",
    GlobalSIP, 2013.

    M. Zhou, H. Chen, J. Paisley, L. Ren, G. Sapiro and L. Carin, "Non-Parametric Bayesian Dictionary Learning for
    Sparse Image Representations", NIPS, 2009.

    Examples
    --------
    >>> ramp = np.tile(np.arange(16.0), (16, 1))
    >>> ramp[8, 8] = np.nan
    >>> round(inpaint(ramp).image[8, 8])
    8
    """
    return _restore(damaged, observed, axes, method, dictionary, sigma, effort, seed, progress, keep_grain=True)


def recover(
    measurements: Measurements,
    method: str | None = None,
    seed: int = 0,
    *,
    sigma: float | None = None,
    dictionary: GivenDictionary = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Recover an image from projections of its blocks.

    Parameters
    ----------
    measurements : Measurements
        What `measure` or `Measurements.of` returns.
    method : {"groups", "bpfa", "ksvd", "mod", "dct"}, optional
        Gaussian groups, the default, measure best. The others code patches over a dictionary.
    seed : int
        The same seed gives the same result.
    sigma : float, optional
        The standard deviation of the noise in each measurement. At 0 the result gives the measurements exactly.
        By default it is what `measure` added, and for other measurements it is estimated.
    dictionary : Dictionary, array_like or "dct", optional
        Atoms to use instead of learning them: (K, size·size) gray ones, or (K, size·size·C). With them the default
        method is "bpfa".
    effort : {"normal", "fast", "best"}
        How much time is spent. "fast" takes about half, and "best" several times as much.
    progress : callable, optional
        Is given a `Progress` now and then. An exception raised in it cancels the call.

    Returns
    -------
    Restoration
        Its `image` holds floats, in the input's shape and units.

    References
    ----------
    S. Venkatakrishnan, C. Bouman and B. Wohlberg, "Plug-and-Play Priors for Model Based Reconstruction",
    GlobalSIP, 2013.

    M. Zhou, H. Chen, J. Paisley, L. Ren, G. Sapiro and L. Carin, "Non-Parametric Bayesian Dictionary Learning for
    Sparse Image Representations", NIPS, 2009.
    """
    if not isinstance(measurements, Measurements):
        raise InputError("These are not measurements. Give what measure or Measurements.of returns.")
    method = _chosen(method, dictionary)
    require_settings(sigma, effort, seed)
    equations = Equations.of(measurements, portion(progress, 0, 0.02))
    sigma = measurements.sigma if sigma is None else sigma
    sigma = estimate_measurement_noise(equations) if sigma is None else float(sigma)
    start = linear_estimate(equations, sigma / equations.gain, portion(progress, 0.02, 0.05))
    units = Units.of(start, None)
    level = min(sigma / equations.gain / units.scale.span, MOST_SIGMA)
    operator = Projections(equations.rescaled(units.bands.kept, units.scale.low + units.shifts, units.scale.span))
    atoms = given_atoms(dictionary, units.bands, start.shape)
    problem = Problem(units.to_unit(start), operator, float(np.float32(level)), effort=effort, seed=seed, atoms=atoms)
    del start
    estimate = _solve(problem, method, units.listener(portion(progress, 0.05, 1)))
    progress(Progress(1, "Done"))
    return replace(_in_units(estimate, units.from_unit(estimate.image), units, method, measurements.shape), sigma=sigma)


def _chosen(method: str | None, dictionary: GivenDictionary) -> str:
    if method is None:
        return DEFAULT_METHOD if dictionary is None else DEFAULT_DICTIONARY_METHOD
    require_choice("method", method, METHODS)
    if dictionary is not None and not METHODS[method].uses_dictionary:
        raise InputError(f'The method "{method}" uses no dictionary. Leave it out, or choose another method.')
    return method


def _restore(
    image: ArrayLike,
    observed: ArrayLike | None,
    axes: str | None,
    method: str | None,
    dictionary: GivenDictionary,
    sigma: float | None,
    effort: Effort,
    seed: int,
    progress: Callback,
    keep_grain: bool,
) -> Restoration:
    method = _chosen(method, dictionary)
    require_settings(sigma, effort, seed)
    layout, image, observed = as_tall(image, observed, axes)
    frame, shape, progress = Frame.of(image, observed, layout.planes), image.shape, layout.listener(progress)
    units = frame.units
    progress(Progress(0, "Starting"))
    if units.is_constant:
        progress(Progress(1, "Done"))
        return Restoration(layout.from_tall(np.full(frame.pixels.shape, units.bands.offset)), sigma or 0.0, method)
    problem = replace(frame.problem(sigma, effort, seed), atoms=given_atoms(dictionary, units.bands, shape))
    only_grain = keep_grain and problem.blind and not is_noisy(problem.values, problem.observed)
    if exact := only_grain or problem.sigma <= LEAST_SIGMA:
        problem = replace(problem, sigma=0.0)
    estimate = _solve(problem, method, units.listener(progress))
    unclip(estimate.image, problem.values, problem.observed, problem.sigma)
    del problem  # as large as the image, and the result is about to need the room
    result = _in_units(estimate, frame.image(estimate.image), units, method, shape)
    if exact:
        known = True if frame.observed is None else frame.observed.reshape(shape)
        np.copyto(result.image, frame.pixels.reshape(shape), where=known)
        if result.spread is not None:
            np.copyto(result.spread, 0, where=known)
    progress(Progress(1, "Done"))
    spread = None if result.spread is None else layout.from_tall(result.spread)
    result = replace(result, image=layout.from_tall(result.image), spread=spread)
    return result if sigma is None else replace(result, sigma=float(sigma))


def _solve(problem: Problem, method: str, progress: Callback) -> Estimate:
    if not problem.values.size or (problem.operator is None and problem.sigma == 0):
        return Estimate(problem.values, 0.0)
    if problem.is_stack and not METHODS[method].spans_planes:
        return plane_by_plane(lambda plane, report: _solve(plane, method, report), problem, progress)
    return (METHODS[method].denoise if problem.operator is None else METHODS[method].reconstruct)(problem, progress)


def _in_units(estimate: Estimate, image: np.ndarray, units: Units, method: str, shape: tuple[int, ...]) -> Restoration:
    """Sensing pads an image to whole blocks, which `shape` leaves out."""
    inside = np.s_[: shape[0], : shape[1]]
    return Restoration(
        image[inside].reshape(shape),
        float(estimate.sigma * units.scale.span),
        method,
        None if estimate.spread is None else units.deviation(estimate.spread[inside]).reshape(shape),
        None if estimate.dictionary is None else units.dictionary(estimate.dictionary),
    )

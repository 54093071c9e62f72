"""Denoising, inpainting and recovery from measurements, by any method, in the image's own units."""

from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, require_choice
from patchcore.noise.model import NoiseModel
from patchcore.progress import Callback, Progress, portion, silent
from patchcore.restore.degrade import require_noise_level
from patchcore.restore.methods import METHODS
from patchcore.restore.noise_removal import find_noise, remove_noise, without_impulses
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


def estimate_noise(image: ArrayLike, observed: ArrayLike | None = None, *, axes: str | None = None) -> NoiseModel:
    """Find an image's noise from the image alone: the simplest model that fits, which may be white, or none.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        Of any real type.
    observed : (H, W) or (H, W, C) array_like, optional
        True where a value is known. Other values, and NaN, are never read.
    axes : str, optional
        A stack's axes in the array's order, such as "TYX".

    Returns
    -------
    NoiseModel
        The level against brightness and in each band, the spatial spectrum, and the share of impulses.

    References
    ----------
    M. Lebrun, M. Colom and J.-M. Morel, "The Noise Clinic: a Blind Image Denoising Algorithm", IPOL, 2015.

    G. Chen, F. Zhu and P. A. Heng, "An Efficient Statistical Method for Image Noise Level Estimation", ICCV, 2015.

    Examples
    --------
    >>> counts = np.random.default_rng(0).poisson(np.linspace(5, 100, 128), (128, 128))
    >>> noise = estimate_noise(counts)
    >>> noise.depends_on_brightness, noise.is_correlated, round(noise.sigma)
    (True, False, 7)
    """
    layout, image, observed = as_tall(image, observed, axes)
    frame = Frame.of(image, observed, layout.planes)
    if frame.units.is_constant:
        return NoiseModel.white(np.zeros(frame.pixels.shape[2]))
    return frame.own_noise(find_noise(frame.problem("normal", 0))[1])


def denoise(
    noisy: ArrayLike,
    method: str | None = None,
    sigma: ArrayLike | None = None,
    seed: int = 0,
    *,
    noise: NoiseModel | None = None,
    strength: float = 1.0,
    axes: str | None = None,
    observed: ArrayLike | None = None,
    dictionary: GivenDictionary = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Remove the noise from an image, a cube or a stack.

    By default the noise is what `estimate_noise` finds. Each band's total, and rare values far above the noise,
    are kept as measured.

    Parameters
    ----------
    noisy : (H, W) or (H, W, C) array_like
        Of any real type.
    method : {"groups", "bpfa", "ksvd", "mod", "dct"}, optional
        Gaussian groups, the default, measure best. The others code patches over a dictionary.
    sigma : float or (C,) array_like, optional
        Takes the noise to be white and Gaussian, with this standard deviation in the image's units.
    seed : int
        The same seed gives the same result.
    noise : NoiseModel, optional
        Takes the noise to be that of another image from the same instrument and settings.
    strength : float
        A factor on the noise's level: below 1 less is removed, and above 1 more.
    axes : str, optional
        A stack's axes in the array's order, such as "TYX": Y, X and any of T, Z and C. Gaussian groups search
        across its planes; other methods take them one by one. A mask may leave out C, or be of one plane.
        "?" stands for pages that may be frames or bands, and lets the values decide.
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
    if noise is not None and not isinstance(noise, NoiseModel):
        raise InputError("This noise is no model. Give what estimate_noise(image) returns, or a number as sigma.")
    if noise is not None and sigma is not None:
        raise InputError("Both sigma and noise describe the noise. Give one of them.")
    if not isinstance(strength, Real) or not 0 <= float(strength) < np.inf:
        raise InputError(f"strength cannot be {strength!r}. Give a number, 0 or more: 1 removes the noise as found.")
    return _restore(noisy, observed, axes, method, dictionary, noise or sigma, strength, effort, seed, progress)


def inpaint(
    damaged: ArrayLike,
    observed: ArrayLike | None = None,
    method: str | None = None,
    seed: int = 0,
    *,
    axes: str | None = None,
    sigma: ArrayLike | None = None,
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
        "?" stands for pages that may be frames or bands, and lets the values decide.
    sigma : float or (C,) array_like, optional
        Also removes white Gaussian noise of this level. Without it the observed values come back exactly; to
        remove whatever noise they have, call `denoise` with `observed`.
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
    return _restore(
        damaged, observed, axes, method, dictionary, 0 if sigma is None else sigma, 1, effort, seed, progress
    )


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
    estimate = METHODS[method].solve(problem, units.listener(portion(progress, 0.05, 1)))
    progress(Progress(1, "Done"))
    return replace(_in_units(estimate, units.from_unit(estimate.image), units, method, measurements.shape), sigma=sigma)


def _chosen(method: str | None, dictionary: GivenDictionary) -> str:
    if method is None:
        return DEFAULT_METHOD if dictionary is None else DEFAULT_DICTIONARY_METHOD
    require_choice("method", method, METHODS)
    if dictionary is not None and not METHODS[method].uses_dictionary:
        raise InputError(f'The method "{method}" uses no dictionary. Leave it out, or choose another method.')
    return method


def _as_model(noise: ArrayLike | NoiseModel | None, bands: int) -> NoiseModel | None:
    if noise is None or isinstance(noise, NoiseModel):
        return noise
    levels = [noise] * bands if np.ndim(noise) == 0 else np.ravel(noise).tolist()
    for level in levels:
        require_noise_level(level)
    if len(levels) != bands:
        raise InputError(f"sigma has {len(levels)} values, and the image {bands} bands. Give one, or one a band.")
    return NoiseModel.white(np.array(levels))


def _restore(
    image: ArrayLike,
    observed: ArrayLike | None,
    axes: str | None,
    method: str | None,
    dictionary: GivenDictionary,
    given: ArrayLike | NoiseModel | None,
    strength: float,
    effort: Effort,
    seed: int,
    progress: Callback,
) -> Restoration:
    """The noise is `given` as levels or as a model, or else found."""
    method = _chosen(method, dictionary)
    require_settings(None, effort, seed)
    layout, image, observed = as_tall(image, observed, axes)
    frame, progress = Frame.of(image, observed, layout.planes), layout.listener(progress)
    units, noise = frame.units, _as_model(given, frame.pixels.shape[2])
    progress(Progress(0, "Starting"))
    if units.is_constant:
        progress(Progress(1, "Done"))
        noise = noise or NoiseModel.white(np.zeros(frame.pixels.shape[2]))
        constant = layout.from_tall(np.full(frame.pixels.shape, units.bands.offset))
        return Restoration(constant, noise.sigma, method, noise=noise, axes=layout.axes)
    problem = replace(frame.problem(effort, seed), atoms=given_atoms(dictionary, units.bands, image.shape))
    if noise is None:
        problem, working = find_noise(replace(problem, blind=True))
    else:
        problem, working = without_impulses(problem)[0] if noise.impulses else problem, frame.working_noise(noise)
    if exact := strength * working.sigma <= LEAST_SIGMA:
        estimate = METHODS[method].solve(problem, units.listener(progress))
    else:
        estimate = remove_noise(METHODS[method].solve, problem, working, strength, units.listener(progress))
    measured = problem.observed
    del problem  # as large as the image, and the result is about to need the room
    result = _in_units(estimate, frame.image(estimate.image, measured), units, method, frame.pixels.shape)
    if exact:
        known = frame.among_observed(measured)
        np.copyto(result.image, frame.pixels, where=known)
        if result.spread is not None:
            np.copyto(result.spread, 0, where=known)
    progress(Progress(1, "Done"))
    noise = noise or frame.own_noise(working)
    return replace(
        result,
        image=layout.from_tall(result.image),
        sigma=result.sigma if given is None and not exact else noise.sigma,
        spread=None if result.spread is None else layout.from_tall(result.spread),
        noise=noise,
        removed=frame.change(result.image),
        axes=layout.axes,
    )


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

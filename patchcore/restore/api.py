"""Denoising, inpainting and recovery from measurements, by any method, in the image's own units."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, as_array, require_choice
from patchcore.noise.clipping import unclip
from patchcore.noise.level import is_noisy
from patchcore.progress import Callback, Progress, portion, silent
from patchcore.restore import sparse_methods
from patchcore.restore.methods import groups
from patchcore.restore.preparation.bands import Bands
from patchcore.restore.preparation.frame import LEAST_SIGMA, Frame, require_settings
from patchcore.restore.preparation.linear_estimate import pose
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Dictionary, Effort, Method, Restoration
from patchcore.restore.sensing import BLOCK_VALUES, Measurements
from patchcore.sparse.pursuit import unit_atoms

# It measures best on gray images, colour and cubes, in all three tasks.
DEFAULT_METHOD: Method = "groups"
# The best of the methods that can use a given dictionary.
DEFAULT_DICTIONARY_METHOD: Method = "bpfa"


def denoise(
    noisy: ArrayLike,
    method: Method | None = None,
    sigma: float | None = None,
    seed: int = 0,
    *,
    observed: ArrayLike | None = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Remove white Gaussian noise from an (H, W) or (H, W, C) image.

    `sigma` is the noise's standard deviation in the image's units; None estimates it. Values that are NaN
    or not `observed` are never read, and are filled in.

    >>> noisy = np.random.default_rng(0).normal(100, 10, (64, 64))
    >>> result = denoise(noisy)
    >>> round(result.sigma), bool(result.image.std() < 2)
    (10, True)
    """
    return _restore(noisy, observed, _chosen(method), sigma, effort, seed, progress, keep_grain=False)


def inpaint(
    damaged: ArrayLike,
    observed: ArrayLike | None = None,
    method: Method | None = None,
    seed: int = 0,
    *,
    sigma: float | None = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Fill in the values that are NaN, or zero in `observed`, which is (H, W) or of the image's shape.

    With `sigma=0` the observed values come back exactly; with more they are denoised too. None estimates
    the noise, and counts a photograph's own grain as none.

    >>> ramp = np.tile(np.arange(16.0), (16, 1))
    >>> ramp[8, 8] = np.nan
    >>> round(inpaint(ramp).image[8, 8])
    8
    """
    return _restore(damaged, observed, _chosen(method), sigma, effort, seed, progress, keep_grain=True)


def recover(
    measurements: Measurements,
    method: Method | None = None,
    seed: int = 0,
    *,
    dictionary: ArrayLike | Literal["dct"] | None = None,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Restoration:
    """Recover an image from what `measure` recorded.

    `dictionary` is (K, 64) or (K, 64·C) atoms, "dct", or None to learn from the measurements themselves.
    """
    if not isinstance(measurements, Measurements):
        raise InputError("These are not measurements. Give what measure(image) returns.")
    method = _chosen(method, DEFAULT_METHOD if dictionary is None else DEFAULT_DICTIONARY_METHOD)
    require_settings(None, effort, seed)
    if method == "groups" and dictionary is not None:
        raise InputError('The method "groups" uses no dictionary. Leave it out, or choose another method.')
    problem = pose(measurements, effort, seed, portion(progress, 0, 0.05))
    atoms, report = _as_atoms(dictionary, problem.bands), problem.listener(portion(progress, 0.05, 1))
    if problem.is_constant:
        estimate = Estimate(problem.start, 0.0)
    elif method == "groups":
        estimate = groups.recover(problem, report)
    else:
        estimate = sparse_methods.recover(problem, method, atoms, report)
    progress(Progress(1, "Done"))
    shape = measurements.shape
    inside = np.s_[: shape[0], : shape[1]]
    return Restoration(
        problem.from_unit(estimate.image[inside]).reshape(shape),
        0.0,
        method,
        None if estimate.spread is None else problem.spread(estimate.spread[inside]).reshape(shape),
        None if estimate.dictionary is None else problem.dictionary(estimate.dictionary),
    )


def _chosen(method: Method | None, default: Method = DEFAULT_METHOD) -> Method:
    if method is None:
        return default
    require_choice("method", method, get_args(Method))
    return method


def _restore(
    image: ArrayLike,
    observed: ArrayLike | None,
    method: Method,
    sigma: float | None,
    effort: Effort,
    seed: int,
    progress: Callback,
    keep_grain: bool,
) -> Restoration:
    require_settings(sigma, effort, seed)
    frame, shape = Frame.of(image, observed), np.shape(image)
    progress(Progress(0, "Starting"))
    if frame.is_constant:
        progress(Progress(1, "Done"))
        return Restoration(np.full(frame.pixels.shape, frame.bands.offset).reshape(shape), sigma or 0.0, method)
    problem = frame.problem(sigma, effort, seed)
    only_grain = keep_grain and problem.blind and not is_noisy(problem.values, problem.observed)
    if exact := only_grain or problem.sigma <= LEAST_SIGMA:
        problem = replace(problem, sigma=0.0)
    estimate = _solve(problem, method, frame.listener(progress))
    unclip(estimate.image, problem.values, problem.observed, problem.sigma)
    del problem  # as large as the image, and the result is about to need the room
    restored = frame.image(estimate.image)
    spread = None if estimate.spread is None else frame.spread(estimate.spread)
    if exact:
        known = True if frame.observed is None else frame.observed
        np.copyto(restored, frame.pixels, where=known)
        if spread is not None:
            np.copyto(spread, 0, where=known)
    progress(Progress(1, "Done"))
    return Restoration(
        restored.reshape(shape),
        float(estimate.sigma * frame.scale.span if sigma is None else sigma),
        method,
        None if spread is None else spread.reshape(shape),
        None if estimate.dictionary is None else frame.dictionary(estimate.dictionary),
    )


def _solve(problem: Problem, method: Method, progress: Callback) -> Estimate:
    complete = problem.observed is None
    if complete and problem.sigma == 0:
        return Estimate(problem.values, 0.0)
    if method == "groups":
        return (groups.denoise if complete else groups.inpaint)(problem, progress)
    return (sparse_methods.denoise if complete else sparse_methods.inpaint)(problem, method, progress)


def _as_atoms(dictionary: ArrayLike | Literal["dct"] | None, bands: Bands) -> np.ndarray | Literal["dct"] | None:
    """Gray atoms, or atoms of the bands that vary, of unit length."""
    if dictionary is None:
        return None
    if isinstance(dictionary, str):
        require_choice("dictionary", dictionary, ["dct"])
        return "dct"
    if isinstance(dictionary, Dictionary):
        raise InputError("The dictionary must be an array. Give its .atoms.")
    atoms = as_array("dictionary", dictionary)
    widths = sorted({BLOCK_VALUES, BLOCK_VALUES * len(bands.offset)})
    if atoms.ndim != 2 or atoms.shape[1] not in widths or atoms.dtype.kind not in "buif":
        allowed = " or ".join(f"(K, {width})" for width in widths)
        raise InputError(f"The dictionary has shape {atoms.shape}. Give {allowed} real numbers: an atom a row.")
    if atoms.size and atoms.shape[1] > BLOCK_VALUES and len(bands.kept):
        atoms = bands.select(atoms.reshape(len(atoms), BLOCK_VALUES, -1)).reshape(len(atoms), -1)
    if not np.isfinite(atoms).all() or not atoms.any():
        raise InputError("The dictionary is empty, all zero or not finite. Give finite atoms, not all zero.")
    atoms = atoms[atoms.any(axis=1)].astype(np.float64)
    atoms /= np.abs(atoms).max(axis=1, keepdims=True)  # so that no square overflows or vanishes
    return unit_atoms(atoms).astype(np.float32)

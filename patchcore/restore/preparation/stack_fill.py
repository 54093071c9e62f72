"""The smoothest stack through the observed values, within its planes and from each to the next."""

from math import prod

import numpy as np

from patchcore.numerics.grids import laplacian
from patchcore.numerics.linalg import conjugate_gradients
from patchcore.progress import Callback, Progress, silent
from patchcore.restore.preparation.fill import TENSION, smooth_fill

STEPS = 24
# Neighbours in adjacent planes count at most this many times as much as those in a plane.
MOST_COUPLING = 16.0
STAGE = "Smooth fill"


def fill_stack(
    values: np.ndarray, observed: np.ndarray, planes: tuple[int, int], progress: Callback = silent
) -> np.ndarray:
    """Fill a tall (planes · H, W, C) image, whose missing values are 0. Returns a new float32 array."""
    if planes == (1, 1):
        return smooth_fill(values, observed, progress)
    shape = *planes, -1, *values.shape[1:]
    values, observed = values.reshape(shape), observed.reshape(shape)
    filled = np.empty(values.shape, np.float32)
    for done, plane in enumerate(np.ndindex(planes), 1):
        filled[plane] = smooth_fill(values[plane], observed[plane])
        progress(Progress(done / prod(planes) / 2, STAGE))
    _interpolate_empty_planes(filled, np.asarray(observed.any(axis=(2, 3))))
    in_plane = _semivariance(filled, observed, 3)
    coupling = [min(in_plane / _semivariance(filled, observed, axis), MOST_COUPLING) for axis in (0, 1)]
    weights, missing = [*coupling, 1.0, 1.0], ~observed

    def force(tall: np.ndarray) -> np.ndarray:
        curvature = laplacian(tall.reshape(shape), weights)
        return ((laplacian(curvature, weights) + TENSION * curvature) * missing).reshape(tall.shape)

    tall = filled.reshape(-1, *shape[3:])
    for share in conjugate_gradients(force, tall, -force(tall), STEPS):
        progress(Progress((1 + share) / 2, STAGE))
    return tall


def _interpolate_empty_planes(filled: np.ndarray, has_data: np.ndarray) -> None:
    """In place, band by band: along the inner axis, and along the outer one where a whole line is empty."""
    for stack, flags in ((filled, has_data), (filled.swapaxes(0, 1), np.expand_dims(has_data.any(axis=1), 0))):
        flags = np.broadcast_to(flags, (*stack.shape[:2], stack.shape[-1]))
        for line, band in np.argwhere(flags.any(axis=1)):
            planes, seen = stack[line, ..., band], np.flatnonzero(flags[line, :, band])
            for plane in np.flatnonzero(~flags[line, :, band]):
                before, share = divmod(np.interp(plane, seen, np.arange(len(seen))), 1)
                first, second = planes[seen.take([int(before), int(before) + 1], mode="clip")]
                planes[plane] = first + share * (second - first)


def _semivariance(filled: np.ndarray, observed: np.ndarray, axis: int) -> float:
    """Of observed neighbours along an axis, or of all if no two are observed."""
    if filled.shape[axis] == 1:
        return np.inf
    steps, pairs = np.diff(filled, axis=axis), np.delete(observed, 0, axis) & np.delete(observed, -1, axis)
    return float(np.mean(np.square(steps), where=pairs if pairs.any() else True, dtype=np.float64)) / 2 + 1e-12

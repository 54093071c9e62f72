"""The linear estimate of an image from its measurements, which every method starts from."""

import numpy as np
from scipy.spatial.distance import cdist

from patchcore.errors import InputError
from patchcore.image import COINCIDENT, PATCH
from patchcore.numerics.tiles import Tile, map_tiles
from patchcore.progress import Callback, Progress
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.measurements import pixels_of

# Correlation in photographs falls about exponentially with distance, over several blocks' width.
CORRELATION_LENGTH = 20.0
# Neighbouring bands share most of their detail.
BAND_CORRELATION = 0.95
# Projections whose sums are below this share of their length do not measure brightness.
BALANCED = 1e-5
STAGE = Progress(0, "Linear estimate")

_PLACES = np.indices((PATCH, PATCH)).reshape(2, -1).T
DISTANCES = cdist(_PLACES, _PLACES)
SMOOTH = np.exp(-DISTANCES / CORRELATION_LENGTH)


def mean_levels(equations: Equations) -> np.ndarray:
    """The constant that fits each band best. It moves with the image's offset, so what is left does not."""
    energy = np.square(equations.responses).mean(axis=(0, 1, 3))
    if energy.min() <= (BALANCED * equations.gain) ** 2:
        raise InputError(
            "Every projection sums to zero, so the brightness of the blocks was not measured. "
            "Add a projection that does not, such as one of all ones."
        )
    return np.mean(equations.responses * equations.values, axis=(0, 1, 3)) / energy


def linear_estimate(equations: Equations, noise: float, progress: Callback) -> np.ndarray:
    """(8·rows, 8·columns, C): the posterior mean under one smooth Gaussian prior. `noise` is that of a pixel."""
    rows, columns, bands, _ = equations.values.shape
    levels = mean_levels(equations)
    start = np.tile(levels, (rows * PATCH, columns * PATCH, 1))
    left = equations.rescaled(np.arange(bands), levels).values / equations.gain
    varying = np.flatnonzero(np.abs(left).max(axis=(0, 1, 3)) > COINCIDENT * np.abs(levels))
    if not len(varying):
        return start
    centred = equations.rescaled(varying, levels[varying])
    in_bands = BAND_CORRELATION + (1 - BAND_CORRELATION) * np.eye(len(varying))
    # Noise cannot exceed the measurements that hold it. More would leave no contrast to take the range from.
    relative_noise = min(noise / np.sqrt(np.square(left[:, :, varying]).mean()), 1)

    def estimate(chunk: Tile) -> np.ndarray:
        return centred.update(chunk.core, None, SMOOTH, in_bands, relative_noise)

    for chunk, part in map_tiles(estimate, equations.chunks, progress, STAGE):
        start[*pixels_of(chunk.core), varying] += part
    return start

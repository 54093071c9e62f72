"""The atlas: the effective dimension that a click would find, at every place of a grid."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from patchcore.box import Box
from patchcore.display import shown
from patchcore.errors import require_whole
from patchcore.models.noise_floor import NoiseFloor
from patchcore.models.pca import dimension_of, principal_variances
from patchcore.options import Options
from patchcore.patches.area import SearchArea, window_around
from patchcore.patches.candidates import candidates_of
from patchcore.patches.group import LEAST_PATCHES, find_group
from patchcore.patches.specimen import Specimen
from patchcore.progress import Callback, Progress, silent

# The windows of a block of places overlap, so their patches are sampled once, up to this many values.
BLOCK_VALUES = 8_000_000


@shown()
@dataclass(frozen=True, eq=False)
class Atlas:
    """The result of `map_dimensions`.

    Attributes
    ----------
    dimensions : (rows, columns) ndarray
        The effective dimension at each place; NaN where a click would find no group, or too few patches for a verdict.
    signal_dimensions : (rows, columns) ndarray
        The same once the noise is taken out. It is 0 where the patches differ only by noise.
    x, y : (columns,) and (rows,) ndarray
        The places: the middles of cells that start at the image's corner.
    step : int
        The side of a cell, in pixels.
    """

    dimensions: np.ndarray
    signal_dimensions: np.ndarray
    x: np.ndarray
    y: np.ndarray
    step: int

    def cell(self, at: tuple[int, int]) -> tuple[int, int]:
        """The row and column of the cell that holds the pixel (x, y)."""
        return min(at[1] // self.step, len(self.y) - 1), min(at[0] // self.step, len(self.x) - 1)

    def place(self, at: tuple[int, int]) -> tuple[int, int]:
        """The point whose dimension is shown at the pixel (x, y)."""
        row, column = self.cell(at)
        return int(self.x[column]), int(self.y[row])


def map_dimensions(
    image: ArrayLike | Specimen,
    step: int | None = None,
    *,
    observed: ArrayLike | None = None,
    progress: Callback = silent,
    **options: Any,
) -> Atlas:
    """Map the effective dimension that `explore` finds, over a grid of places.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Specimen
        The image, in any units.
    step : int, optional
        The distance between places, in pixels. By default 16 times the scale.
    observed : array_like, optional
        (H, W) or the image's shape, true where a value is known.
    progress : callable, optional
        Receives a `Progress` whose preview is the map of signal dimensions so far.
    **options
        The fields of `Options`.

    Returns
    -------
    Atlas
        The `pca.dimension` and `verdict.signal_dimension` of `explore(image, at, **options)`, for each place.

    References
    ----------
    J.-L. Lisani and J.-M. Morel, "Exploring Patch Similarity in an Image", Image Processing On Line, 2021.

    Examples
    --------
    >>> map_dimensions(np.random.default_rng(0).random((32, 48))).dimensions.shape
    (2, 3)
    """
    settings = Options.named(options)
    step = 16 * settings.scale if step is None else step
    require_whole("step", step, 1)
    specimen = Specimen.of(image, observed)
    height, width, channels = specimen.pixels.shape
    x, y = (np.minimum(np.arange(0, length, step) + step // 2, length - 1) for length in (width, height))
    side = _places_per_side(settings, channels, step)
    blocks = list(product(*([slice(i, i + side) for i in range(0, len(axis), side)] for axis in (y, x))))
    dimensions = np.full((2, len(y), len(x)), np.nan)
    for done, (rows, columns) in enumerate(blocks, 1):
        dimensions[:, rows, columns] = _block(specimen, settings, x[columns].tolist(), y[rows].tolist())
        progress(Progress(done / len(blocks), "Mapping dimensions", dimensions[1]))
    return Atlas(dimensions[0], dimensions[1], x, y, step)


def _places_per_side(options: Options, channels: int, step: int) -> int:
    if options.centers == "harris":
        return 1  # its threshold belongs to each window
    pixels = int(np.sqrt(BLOCK_VALUES / channels) / options.patch_size)
    return int(np.clip((pixels - options.window) * options.scale // step, 1, 6))


def _block(specimen: Specimen, options: Options, x: list[int], y: list[int]) -> np.ndarray:
    window_at = partial(window_around, specimen, options=options)
    union = Box(*window_at((x[0], y[0]))[:2], *window_at((x[-1], y[-1]))[2:])
    shared = candidates_of(SearchArea.of(specimen, union, options), options, (x[0], y[0]))
    found = np.full((2, len(y), len(x)), np.nan)
    for row, column in np.ndindex(len(y), len(x)):
        at = x[column], y[row]
        candidates = shared.within(window_at(at))
        if len(candidates.centers) >= min(LEAST_PATCHES, options.neighbors + 1):
            group = find_group(candidates, at, options.neighbors, options.mirror)
            variances = principal_variances(group.patches, group.resolution)
            found[:, row, column] = dimension_of(variances), NoiseFloor(specimen, group, variances).signal_dimension
    return found

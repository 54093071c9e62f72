"""The patches at given places and poses, and their mean."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from scipy import ndimage

from patchcore.find.matches.correlation import Places
from patchcore.options import Interpolation
from patchcore.patches.sampling import sample_patches


def mean_and_deviation(
    image: np.ndarray, observed: np.ndarray | None, places: Places, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Of the aligned patches' observed values, each (size, size, C); NaN where there are none."""
    count, total, squares, origin = np.zeros((4, size, size, image.shape[2]))
    for index, (patches, known) in enumerate(aligned_patches(image, observed, places, size)):
        if index == 0:  # sums about one patch lose nothing to an offset
            origin = patches[0].copy()
        patches -= origin
        patches *= known
        count += known.sum(axis=0)
        total += patches.sum(axis=0)
        squares += np.square(patches).sum(axis=0)
    count[count == 0] = np.nan
    return origin + total / count, np.sqrt((squares / count - (total / count) ** 2).clip(min=0))


def aligned_patches(
    image: np.ndarray, observed: np.ndarray | None, places: Places, size: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some patches at a time, turned to lie as the click does, and which of their values are observed.

    The surroundings of the places are stacked into one strip and sampled there, so the image's size costs nothing.
    """
    reach = ceil(size / 2 * (np.sqrt(2) if places.angles.any() else 1)) + 3
    side = 2 * reach + 1
    step = max(1, 2**18 // (side**2 * image.shape[2]))
    for start in range(0, len(places), step):
        part = places[start : start + step]
        pixel = np.rint(part.centers).astype(np.intp)
        x, y = (pixel[:, axis, None] + np.arange(-reach, reach + 1) for axis in (0, 1))
        index = y.clip(0, len(image) - 1)[:, :, None], x.clip(0, image.shape[1] - 1)[:, None, :]
        values = image[index].astype(np.float64)
        centers = part.centers - pixel + reach + np.outer(side * np.arange(len(part)), (0, 1))
        known = np.ones((len(part), 1, 1, 1), bool)
        if observed is not None:
            seen = observed[index]
            # A missing value is replaced by the mean of those near it, so that the spline does not ring.
            values[np.broadcast_to(~seen, values.shape)] = 0
            near = [ndimage.gaussian_filter(stack, 1, axes=(1, 2)) for stack in (values, seen.astype(float))]
            values = np.where(seen, values, near[0] / near[1].clip(min=1e-12))
            known = _sampled(seen, centers, part, size, "nearest") > 0
        # The offset goes first, because the sampler works in float32.
        offset = values.mean(axis=(0, 1, 2))
        yield _sampled(values - offset, centers, part, size, "cubic") + offset, known


def _sampled(stack: np.ndarray, centers: np.ndarray, places: Places, size: int, how: Interpolation) -> np.ndarray:
    patches = sample_patches(stack.reshape(-1, *stack.shape[2:]), centers, places.directions, size, how)
    patches[places.mirrored] = patches[places.mirrored, :, ::-1]
    return patches

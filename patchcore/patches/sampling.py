"""Turned patches, sampled between pixels (Algorithm 5)."""

import numpy as np
from scipy import ndimage

from patchcore.options import Interpolation

# Sample points per chunk: all temporaries of a chunk stay in the processor's cache.
CHUNK = 16_384
# The cubic spline reads two pixels beyond a point.
PAD = 2
# A point this close to a border or to the middle between two pixels is there, but for rounding.
SLACK = 1e-4


def fits(centers: np.ndarray, directions: np.ndarray, size: int, shape: tuple[int, ...]) -> np.ndarray:
    """Which patches lie wholly inside an image of this shape."""
    reach = (size - 1) / 2 * (np.abs(directions[:, 0]) + np.abs(directions[:, 1])) - SLACK
    x, y = centers.T
    return (x >= reach) & (y >= reach) & (x <= shape[1] - 1 - reach) & (y <= shape[0] - 1 - reach)


def sample_patches(
    image: np.ndarray, centers: np.ndarray, directions: np.ndarray, size: int, interpolation: Interpolation
) -> np.ndarray:
    """(n, size, size, C) float32 patches that `fits` accepts, each turned so that its direction points down.

    Entry (row, column) is the image at centre + (row − h)·v + (column − h)·(v_y, −v_x), h = (size − 1)/2.
    It is fast because the channels share one set of indices and weights, in float32.
    """
    planes = np.moveaxis(image, 2, 0)
    if interpolation == "cubic":
        for axis in (1, 2):
            planes = ndimage.spline_filter1d(planes, axis=axis, mode="mirror")
    planes = np.pad(planes.astype(np.float32), ((0, 0), (PAD, PAD), (PAD, PAD)), mode="reflect")
    width = planes.shape[2]
    planes = np.ascontiguousarray(planes).reshape(len(planes), -1)

    # Offsets are taken from each centre's own pixel, so equal patches come out equal to the last bit.
    pixel = np.floor(centers)
    origin = ((pixel[:, 1] + PAD) * width + pixel[:, 0] + PAD).astype(np.intp)[:, None]
    half = (centers - pixel + (0.5 + SLACK if interpolation == "nearest" else 0)).astype(np.float32)
    rows, columns = (np.indices((size, size)).reshape(2, -1) - (size - 1) / 2).astype(np.float32)
    turn = directions.astype(np.float32)

    patches = np.empty((len(centers), size * size, len(planes)), np.float32)
    step = CHUNK // size**2
    for start in range(0, len(centers), step):
        part = slice(start, start + step)
        vx, vy = turn[part, :1], turn[part, 1:]
        x, y = half[part, :1] + vx * rows + vy * columns, half[part, 1:] + vy * rows - vx * columns
        left, top = np.floor(x), np.floor(y)
        index = (top * width + left).astype(np.intp)
        index += origin[part]
        across, down = _weights(x - left, interpolation), _weights(y - top, interpolation)
        index -= (len(across) - 1) // 2 * (width + 1)
        for channel, plane in enumerate(planes):
            lines = [
                _blend([plane[i * width + j :].take(index, mode="wrap") for j in range(len(across))], across)
                for i in range(len(down))
            ]
            patches[part, :, channel] = _blend(lines, down)
    return patches.reshape(len(centers), size, size, len(planes))


def _weights(t: np.ndarray, interpolation: Interpolation) -> list[np.ndarray]:
    """The weights of the consecutive pixels that a point draws on, t past the last one before it."""
    if interpolation == "nearest":
        return [np.ones_like(t)]
    s = 1 - t
    if interpolation == "bilinear":
        return [s, t]
    t2, s2 = t * t, s * s
    return [s2 * s / 6, 2 / 3 + t2 * (t / 2 - 1), 2 / 3 + s2 * (s / 2 - 1), t2 * t / 6]


def _blend(values: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
    """The weighted sum, computed in the values' own memory."""
    total = values[0]
    total *= weights[0]
    for value, weight in zip(values[1:], weights[1:], strict=True):
        value *= weight
        total += value
    return total

"""Gradient fields (equations 1 to 4) and the structure tensor (Algorithm 2). A field is (2, H, W): x, then y."""

import numpy as np
from scipy import ndimage

from patchcore.options import Gradient

# The weight of each of the two side rows; the middle row has the rest.
SIDE_WEIGHT = {"sobel": 1 / 4, "scharr": 3 / 16}
# The paper leaves this open. Two pixels is the smallest disc that holds the diagonals.
SMOOTHING_RADIUS = 2
# Differences below this share of the image's range are rounding. Integer images are full of exact ties, which
# must be broken the same way for the same picture stored as floats.
ROUNDING = 1e-6


def gradient(intensity: np.ndarray, method: Gradient) -> np.ndarray:
    """The raw gradient. The bilinear one at index (y, x) is that of the point (x + ½, y + ½)."""
    u = np.pad(intensity, 1, mode="edge")
    if method == "bilinear":
        across, down = np.diff(u[1:, 1:], axis=1), np.diff(u[1:, 1:], axis=0)
        return np.stack([across[:-1] + across[1:], down[:, :-1] + down[:, 1:]]) / 2
    side = SIDE_WEIGHT[method]
    across, down = u[:, 2:] - u[:, :-2], u[2:] - u[:-2]
    return np.stack(
        [
            side * (across[:-2] + across[2:]) + (1 - 2 * side) * across[1:-1],
            side * (down[:, :-2] + down[:, 2:]) + (1 - 2 * side) * down[:, 1:-1],
        ]
    )


def structure_tensor(field: np.ndarray, radius: int) -> np.ndarray:
    """(3, H, W): the means of gx², gy² and gx·gy over a disc."""
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = x**2 + y**2 <= radius**2
    gx, gy = field
    return ndimage.correlate(np.stack([gx * gx, gy * gy, gx * gy]), [disc / disc.sum()], mode="nearest")


def smoothed(field: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    """The structure tensor's first eigenvector, of length √λ₁, pointing to where the image is brighter."""
    xx, yy, xy = structure_tensor(field, SMOOTHING_RADIUS)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    axis = np.stack([np.cos(angle), np.sin(angle)])
    rise = _rise_along(axis, intensity)
    # On a ridge both sides are equally bright, and equation 4 would give no vector at all.
    rise = np.where(np.abs(rise) > ROUNDING, rise, (axis * field).sum(axis=0))
    length = np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2)
    return axis * np.where(rise < -ROUNDING, -length, length)


def _rise_along(axis: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    """The disc's sum ahead of each point less its sum behind."""
    r = SMOOTHING_RADIUS
    padded = np.pad(intensity, r, mode="edge")
    height, width = intensity.shape
    rise = np.zeros_like(intensity)
    for dy, dx in np.ndindex(2 * r + 1, 2 * r + 1):
        if (dx - r) ** 2 + (dy - r) ** 2 <= r**2:
            ahead = (dx - r) * axis[0] + (dy - r) * axis[1]
            side = np.sign(ahead) * (np.abs(ahead) > 100 * ROUNDING)
            rise += side * padded[dy : dy + height, dx : dx + width]
    return rise


def directions(vectors: np.ndarray) -> np.ndarray:
    """(n, 2) gradients as unit vectors; (0, 1), which leaves a patch upright, where there is no gradient."""
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(length > ROUNDING, vectors / np.maximum(length, ROUNDING), (0.0, 1.0))

"""Simulated stacks, as (planes, H, W) in 0..255: those that the passes were tuned on, and others."""

import numpy as np
from scipy.ndimage import gaussian_filter, shift
from scipy.spatial import KDTree
from skimage import data

from benchmarks.inputs.image_sets import gray, middle


def moving_photograph(image: np.ndarray, shifts: np.ndarray, side: int = 128) -> np.ndarray:
    """One frame for each (rows, columns) shift."""
    scene = middle(gray(image), 2 * side).astype(float)
    return np.array([middle(shift(scene, offset), side) for offset in shifts]).clip(0, 255)


def moving_spots(speed: float, width: float, peak: float, seed: int, frames: int = 32, side: int = 64) -> np.ndarray:
    """Three Gaussian spots on a flat ground, which move in straight lines and turn back at the borders."""
    rng = np.random.default_rng(seed)
    angles, room = rng.uniform(0, 2 * np.pi, 3), side - 12
    steps = speed * np.stack([np.sin(angles), np.cos(angles)], axis=1)
    paths = rng.uniform(0, room, (3, 2)) + np.arange(frames)[:, None, None] * steps
    centres = 6 + np.abs((paths + room) % (2 * room) - room)
    profiles = np.exp(-((np.arange(side) - centres[..., None]) ** 2) / (2 * width**2))
    return 30 + peak * np.einsum("tsy,tsx->tyx", profiles[:, :, 0], profiles[:, :, 1])


def cell_walls(cells: int, seed: int, shape: tuple[int, ...] = (32, 96, 96)) -> np.ndarray:
    """The bright walls between Voronoi cells."""
    nuclei = np.random.default_rng(seed).uniform(0, shape, (cells, 3))
    distances, _ = KDTree(nuclei).query(np.moveaxis(np.indices(shape), 0, -1), k=2)
    return 30 + 170 * np.exp(-((np.diff(distances)[..., 0] / 2) ** 2))


def folded_membranes(smoothness: float, seed: int, shape: tuple[int, ...] = (32, 96, 96)) -> np.ndarray:
    """The surfaces on which a smooth random field is zero."""
    field = gaussian_filter(np.random.default_rng(seed).normal(size=shape), smoothness, mode="wrap")
    return 20 + 200 * np.exp(-((field / (0.3 * field.std())) ** 2))


def stack_sets() -> dict[str, dict[str, np.ndarray]]:
    frames = np.arange(-8, 8)[:, None]
    return {
        "tuned on": {
            "drifting photograph": moving_photograph(data.camera(), frames * (0.4, 0.7)),
            "shaking photograph": moving_photograph(data.coffee(), np.random.default_rng(0).normal(0, 2, (16, 2))),
            "moving spots": moving_spots(1.0, 2.0, 150, seed=0),
            "folded membranes": folded_membranes(3, seed=0),
        },
        "held out": {
            "drifting photograph": moving_photograph(data.astronaut(), frames * (1, 2)),
            "drifting texture": moving_photograph(data.gravel(), frames * (0.5, 0.3)),
            "moving spots": moving_spots(2.0, 1.5, 100, seed=1),
            "cell walls": cell_walls(40, seed=1),
        },
    }

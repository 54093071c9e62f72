"""Simulated micrographs of a crystal, whose atoms and vacancies are known."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

# An atom is drawn out to this many of its widths.
REACH = 4


@dataclass(frozen=True)
class Crystal:
    """A lattice of bright atoms, with a dim one in each cell. Lengths are in pixels and angles in degrees."""

    spacing: float = 14.0
    angle: float = 0.0
    width: float = 2.0
    """The standard deviation of an atom."""
    dim: float = 0.5
    """The dim atoms' height, as a share of the bright ones'."""
    hexagonal: bool = False
    origin: tuple[float, float] = (0.0, 0.0)

    def atoms(self, side: int) -> np.ndarray:
        """(n, 3): x, y and height of every atom that shows in a square image."""
        turns = np.radians(self.angle + np.array([0, 60 if self.hexagonal else 90]))
        basis = self.spacing * np.column_stack([np.cos(turns), np.sin(turns)])
        count = int(2 * side / self.spacing) + 3
        cells = np.mgrid[-count:count, -count:count].reshape(2, -1).T
        points = np.vstack([cells, cells + (1 / 3 if self.hexagonal else 1 / 2)]) @ basis + self.origin
        atoms = np.column_stack([points, np.repeat([1, self.dim], len(cells))])
        return atoms[(np.abs(points - side / 2) < side / 2 + REACH * self.width).all(axis=1)]


def draw_atoms(atoms: np.ndarray, width: float, side: int) -> np.ndarray:
    """A square image of Gaussian spots, from rows of x, y and height."""
    reach = int(REACH * width) + 1
    pixels = atoms[:, :2, None].astype(np.intp) + np.arange(-reach, reach + 1)
    profiles = np.exp(-((pixels - atoms[:, :2, None]) ** 2) / (2 * width**2)) * ((pixels >= 0) & (pixels < side))
    pixels = pixels.clip(0, side - 1)
    places = pixels[:, 1, :, None] * side + pixels[:, 0, None, :]
    values = atoms[:, 2, None, None] * profiles[:, 1, :, None] * profiles[:, 0, None, :]
    return np.bincount(places.ravel(), values.ravel(), side * side).reshape(side, side)


def bicrystal(side: int = 384, counts: float = 40, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Photon counts of two grains that meet at 28°, and the (x, y) of the eight atoms that were taken out."""
    rng, left, right = np.random.default_rng(seed), Crystal(angle=-9), Crystal(angle=19, origin=(3, 5))

    def beyond_boundary(atoms: np.ndarray) -> np.ndarray:
        return atoms[:, 0] - side * (0.56 + 0.05 * np.sin(5 * atoms[:, 1] / side))

    first, second = left.atoms(side), right.atoms(side)
    first, second = first[beyond_boundary(first) < 0], second[beyond_boundary(second) >= 0]
    crowded = KDTree(first[:, :2]).query(second[:, :2])[0] < left.spacing / 2
    atoms = np.vstack([first, second[~crowded]])
    clear = (np.abs(beyond_boundary(atoms)) > 30) & (np.abs(atoms[:, :2] - side / 2) < side / 2 - 20).all(axis=1)
    vacant = rng.choice(np.flatnonzero(clear), 8, replace=False)
    brightness = 0.1 + draw_atoms(np.delete(atoms, vacant, axis=0), left.width, side)
    return rng.poisson(counts * brightness), atoms[vacant, :2]

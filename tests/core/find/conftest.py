import numpy as np
import pytest
from scipy.spatial import KDTree

from patchcore.find.simulation import Crystal, draw_atoms


@pytest.fixture
def lattice():
    """Counts, their expectation, the atoms, and where the vacancies are."""

    def simulate(crystal=None, side=192, vacancies=0, counts=40, seed=0):
        crystal, rng = crystal or Crystal(13.3, 17, 1.9), np.random.default_rng(seed)
        atoms = crystal.atoms(side)
        inner = np.flatnonzero((np.abs(atoms[:, :2] - side / 2) < side / 2 - 10).all(axis=1))
        vacant = rng.choice(inner, vacancies, replace=False)
        clean = counts * (0.1 + draw_atoms(np.delete(atoms, vacant, axis=0), crystal.width, side))
        return rng.poisson(clean).astype(float), clean, atoms, atoms[vacant, :2]

    return simulate


@pytest.fixture
def near():
    """The share of the points that have one of the others within reach."""
    return lambda points, others, reach=2: np.mean(KDTree(others).query(points)[0] < reach)

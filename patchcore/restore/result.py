"""What restoring an image and learning a dictionary return."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from patchcore.display import shown
from patchcore.noise.model import NoiseModel

Effort = Literal["fast", "normal", "best"]


@shown("atoms", "patch_shape")
@dataclass(frozen=True, eq=False)
class Dictionary:
    """Atoms learned from an image, the most used first."""

    atoms: np.ndarray
    """(K, d), each of unit length."""
    patch_shape: tuple[int, int, int]
    """An atom as a picture: (size, size, bands)."""
    usage: np.ndarray
    """(K,): the share of patches that use each atom; for BPFA the posterior mean of πₖ."""
    atoms_per_patch: np.ndarray
    """Entry j is the share of patches that use exactly j atoms."""
    sigma_trace: np.ndarray
    """The noise level at each sweep or iteration, in the image's units."""
    in_use_trace: np.ndarray
    """The number of atoms in use at each sweep or iteration."""


@shown("image", "sigma", "method", "removed")
@dataclass(frozen=True, eq=False)
class Restoration:
    """A restored image, as floats in its input's shape and units."""

    image: np.ndarray
    sigma: float
    """The noise level that was given or inferred, in the image's units."""
    method: str
    spread: np.ndarray | None = None
    """BPFA's posterior standard deviation of each value."""
    dictionary: Dictionary | None = None
    noise: NoiseModel | None = None
    """The noise that was given or found. None for `recover`."""
    removed: float = 0.0
    """The root mean square by which the observed values changed; 0 if they did not."""
    axes: str | None = None
    """The meaning of the image's axes, such as "TYX". None for `recover`."""

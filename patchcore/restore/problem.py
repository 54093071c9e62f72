"""What a restoration method is given and what it gives back, on the working range of about 0..1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.progress import Callback
from patchcore.restore.operators import Mask, Operator
from patchcore.restore.result import Dictionary, Effort


@dataclass(frozen=True, eq=False)
class Problem:
    """data = operator(image) + Gaussian noise of one level. Every band varies, and has something observed."""

    values: np.ndarray
    """The data as a finite (H, W, C) float32 image: 0 where a mask hides it; for projections, the linear estimate."""
    operator: Operator | None
    """None is the identity."""
    sigma: float
    """The noise level. At 0 the data are exact; no method is given that together with the identity."""
    blind: bool = False
    """Whether `sigma` is an estimate, on which a method may improve."""
    effort: Effort = "normal"
    seed: int = 0
    atoms: np.ndarray | None = None
    """A dictionary that is given rather than learned: (K, size, size, 1 or C) unit atoms."""
    planes: tuple[int, int] = (1, 1)
    """A stack's planes lie one below the other in `values`: so many along its outer and its inner axis."""

    spectra: np.ndarray | None = None
    """If the noise is not white: (C, 16, 16) amplitudes, in `sigma`, of bands whose noises are independent."""

    @property
    def is_stack(self) -> bool:
        return self.planes != (1, 1)

    @property
    def observed(self) -> np.ndarray | None:
        return self.operator.observed if isinstance(self.operator, Mask) else None

    @property
    def atom_size(self) -> int | None:
        return None if self.atoms is None else self.atoms.shape[1]

    @property
    def is_cube(self) -> bool:
        return self.values.shape[2] > COLOUR_BANDS


@dataclass(frozen=True, eq=False)
class Estimate:
    """A method's answer. Every figure in it, the dictionary's noise trace too, is on the working range."""

    image: np.ndarray
    """(H, W, C) float32. The caller may write to it."""
    sigma: float
    spread: np.ndarray | None = None
    dictionary: Dictionary | None = None


Solve = Callable[[Problem, Callback], Estimate]

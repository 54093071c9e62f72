"""What a restoration method is given and what it gives back, on the working range of about 0..1."""

from dataclasses import dataclass

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.restore.result import Dictionary, Effort


@dataclass(frozen=True, eq=False)
class Problem:
    """A noisy or incomplete image. Every band varies, and has something observed."""

    values: np.ndarray
    """(H, W, C) float32, finite, and 0 where missing."""
    observed: np.ndarray | None
    """(H, W, C) bool, or None if complete."""
    sigma: float
    """The noise level. At 0 the observed values are exact; it is never 0 for a complete image."""
    blind: bool
    """Whether `sigma` is an estimate, on which a method may improve."""
    effort: Effort
    seed: int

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

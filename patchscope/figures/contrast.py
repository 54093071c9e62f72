"""The display range and gamma."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Contrast:
    """`black` and `white` are shares of the image's range. With `white` below `black`, the picture is inverted."""

    black: float = 0.0
    white: float = 1.0
    gamma: float = 1.0

    def apply(self, unit: np.ndarray) -> np.ndarray:
        """Values in the working range, as brightness on 0..1. The default leaves them as they are."""
        if self == NEUTRAL:
            return unit
        span = self.white - self.black or 1e-6
        return np.clip((unit - self.black) / span, 0, 1) ** self.gamma

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Figures of patches and windows that are built in this block have this contrast."""
        token = IN_USE.set(self)
        try:
            yield
        finally:
            IN_USE.reset(token)


NEUTRAL = Contrast()
IN_USE = ContextVar("contrast", default=NEUTRAL)

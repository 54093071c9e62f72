"""Bands that need no restoring: constant ones, empty ones, and the copies in gray saved as colour."""

from dataclasses import dataclass

import numpy as np

from patchcore.numerics.bands import extremes


@dataclass(frozen=True, eq=False)
class Bands:
    """image = image[..., kept] @ mixing + offset."""

    kept: np.ndarray
    mixing: np.ndarray
    """(kept, C)"""
    offset: np.ndarray
    """(C,), in the image's units."""

    @classmethod
    def of(cls, pixels: np.ndarray, observed: np.ndarray | None) -> "Bands":
        """A constant band stays so. One with nothing observed is interpolated between its neighbours."""
        count = pixels.shape[2]
        lowest, highest = extremes(pixels, observed)
        seen = np.flatnonzero(lowest <= highest)
        varying = lowest[seen] < highest[seen]
        weights = np.array([np.interp(np.arange(count), seen, unit) for unit in np.eye(len(seen))])
        kept, mixing = seen[varying], weights[varying]
        if len(kept) > 1 and all(_same_band(pixels, observed, kept[0], band) for band in kept[1:]):
            kept, mixing = kept[:1], mixing.sum(axis=0, keepdims=True)
        return cls(kept, mixing, lowest[seen][~varying] @ weights[~varying])

    @property
    def all_kept(self) -> bool:
        return len(self.kept) == len(self.offset)

    def select(self, image: np.ndarray) -> np.ndarray:
        return image if self.all_kept else image.take(self.kept, axis=-1)

    def copies(self, flags: np.ndarray) -> np.ndarray:
        """(..., kept) -> (..., C) bool: each band's flags, also for the bands that equal it."""
        return flags if self.all_kept else flags[..., self.mixing.argmax(axis=0)] & (self.mixing.max(axis=0) == 1)

    def expand(self, kept: np.ndarray) -> np.ndarray:
        """(..., kept) -> (..., C), without the offset."""
        return kept if self.all_kept else kept @ self.mixing.astype(kept.dtype)


def _same_band(pixels: np.ndarray, observed: np.ndarray | None, first: int, second: int) -> bool:
    equal = pixels[..., first] == pixels[..., second]
    if observed is None:
        return bool(equal.all())
    known = observed[..., first]
    return np.array_equal(known, observed[..., second]) and bool(equal[known].all())

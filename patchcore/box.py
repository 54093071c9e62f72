"""Rectangles of pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    """A rectangle of pixels; `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, at: tuple[int, int], side: int, shape: Sequence[int]) -> "Box":
        """The square centred on a point, less what lies outside an image of this shape."""
        left, top = at[0] - side // 2, at[1] - side // 2
        return cls(left, top, left + side, top + side).grown(0, shape)

    @classmethod
    def fitted(cls, at: tuple[int, int], side: int, shape: Sequence[int]) -> "Box":
        """The square nearest to being centred on a point that lies whole in the image, if any does."""
        left, top = (max(0, min(at[axis] - side // 2, shape[1 - axis] - side)) for axis in (0, 1))
        return cls(left, top, left + side, top + side).grown(0, shape)

    def grown(self, margin: int, shape: Sequence[int]) -> "Box":
        """Wider by a margin on each side, less what lies outside an image of this shape."""
        sides = np.add(self, [-margin, -margin, margin, margin])
        return Box(*sides.clip(0, [shape[1], shape[0]] * 2).tolist())

    def relative_to(self, outer: "Box") -> "Box":
        """The same pixels, counted from the corner of a box that holds them."""
        return Box(self.left - outer.left, self.top - outer.top, self.right - outer.left, self.bottom - outer.top)

    def holds(self, points: np.ndarray) -> np.ndarray:
        x, y = points[..., 0], points[..., 1]
        return (x >= self.left) & (x < self.right) & (y >= self.top) & (y < self.bottom)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

"""Stacks: arrays with named axes, and their planes laid one below the other as one tall image."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, as_array, as_mask
from patchcore.image import PATCH, as_image
from patchcore.progress import Callback, Progress
from patchcore.stack.likeness import are_bands

AXES = "TZYXC"
# In place of a letter: pages that may be frames, slices or the bands of a spectrum.
UNKNOWN = "?"
# Patches span time rather than depth only where there are fewer slices than this, and more frames.
FEW_SLICES = 4
# An array whose first axis is this many times shorter than both others holds planes, not rows.
FLAT = 8


@dataclass(frozen=True)
class Layout:
    """The meaning of an array's axes. A plain image is a stack of one plane."""

    axes: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, shape: tuple[int, ...], axes: str | None) -> "Layout":
        """Check `axes` against a shape. Without them it must be that of an image: (H, W) or (H, W, C)."""
        if axes is None:
            _require_image(shape)
            return cls("YXC"[: len(shape)], shape)
        letters = axes.upper() if isinstance(axes, str) else ""
        letters = letters.replace(UNKNOWN, "Z" if "T" in letters else "T")
        if len(set(letters)) < len(letters) or not {"Y", "X"} <= set(letters) <= set(AXES):
            raise InputError(
                f'axes cannot be {axes!r}. Give Y, X and any of T, Z and C, each once and in the array\'s order: "TYX".'
            )
        if len(letters) != len(shape) or 0 in shape:
            raise InputError(f"An array of shape {shape} cannot have the axes {letters}. Give one letter for each.")
        return cls(letters, shape)

    def length(self, axis: str) -> int:
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1

    @property
    def order(self) -> str:
        """The axes as the tall image runs through them. Patches span the second."""
        return "ZTYXC" if self.length("Z") < min(self.length("T"), FEW_SLICES) else AXES

    @property
    def planes(self) -> tuple[int, int]:
        """The number of planes along the outer and the inner axis."""
        return self.length(self.order[0]), self.length(self.order[1])

    def to_tall(self, array: ArrayLike) -> np.ndarray:
        """An array with these axes, of any lengths, as (planes · H, W, C), or without C if there is none."""
        turned = np.asanyarray(array).transpose([self.axes.index(axis) for axis in self._present])
        return turned.reshape(-1, *turned.shape[self._present.index("X") :])

    def to_planes(self, array: ArrayLike) -> np.ndarray:
        """As (planes, H, W, C)."""
        return self.to_tall(array).reshape(-1, *map(self.length, "YXC"))

    def from_tall(self, tall: np.ndarray) -> np.ndarray:
        turned = tall.reshape([self.length(axis) for axis in self._present])
        return turned.transpose([self._present.index(axis) for axis in self.axes])

    def tall_mask(self, observed: ArrayLike | None) -> np.ndarray | None:
        """A mask of the whole array, or one that all channels share, or all planes, as that of the tall image."""
        if observed is None:
            return None
        options = [self._shape_of(axes) for axes in (AXES, "TZYX", "YX")]
        shapes = [tuple(n for n in shape if n) for shape in options] + [tuple(n or 1 for n in options[1])]
        mask = as_mask(observed, shapes)
        lengths = [*options, options[1]][shapes.index(mask.shape)]
        wanted = [n or (1 if axis == "C" else self.length(axis)) for n, axis in zip(lengths, self.axes, strict=True)]
        return self.to_tall(np.broadcast_to(mask.reshape([n or 1 for n in lengths]), wanted))

    def listener(self, progress: Callback) -> Callback:
        """The callback for work on the tall image: it passes on the middle plane of each preview."""
        height = self.length("Y")

        def relay(report: Progress) -> object:
            if report.preview is None or len(report.preview) <= height:
                return progress(report)
            return progress(replace(report, preview=report.preview[prod(self.planes) // 2 * height :][:height]))

        return relay

    @property
    def _present(self) -> list[str]:
        return [axis for axis in self.order if axis in self.axes]

    def _shape_of(self, axes: str) -> list[int]:
        """The shape, with 0 for the axes that are not among these."""
        return [length * (axis in axes) for axis, length in zip(self.axes, self.shape, strict=True)]


def as_tall(
    image: ArrayLike, observed: ArrayLike | None, axes: str | None
) -> tuple[Layout, np.ndarray, np.ndarray | None]:
    """The layout of an image or a stack, with its values and its mask as those of a tall image.

    Pages of unknown meaning are frames, unless they are the only third axis and behave as bands do.
    """
    values = np.asanyarray(image) if np.ma.isMaskedArray(image) else as_array("image", image)
    layout = Layout.of(values.shape, axes)
    if axes is not None and UNKNOWN in axes and values.ndim == 3:
        cube = Layout.of(values.shape, axes.replace(UNKNOWN, "C"))
        layout = cube if are_bands(*as_image(cube.to_tall(values), cube.tall_mask(observed))) else layout
    return layout, layout.to_tall(values), layout.tall_mask(observed)


def trailing_axes(dimensions: int) -> str | None:
    """Axes that fit an array of three or more dimensions, for work that treats all values alike."""
    return AXES[-dimensions:] if 3 <= dimensions <= len(AXES) else None


def _require_image(shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3) or 0 in shape:
        stack = f', or name the axes of a stack, such as axes="{AXES[: len(shape)]}"' * (len(shape) in (4, 5))
        raise InputError(f"An array of shape {shape} is no image. Give (H, W) or (H, W, bands){stack}.")
    if len(shape) == 3 and _starts_with_planes(*shape):
        raise InputError(
            f"An array of shape {shape} looks like {shape[0]} planes of {shape[2]}×{shape[1]} pixels. Name its axes: "
            f'axes="TYX" for frames, "ZYX" for slices, "CYX" for channels, or "YXC" if it has {shape[2]} bands.'
        )


def _starts_with_planes(first: int, second: int, third: int) -> bool:
    """Whether the last two axes are as alike as an image's sides, and the first is not."""
    shorter, longer = sorted((second, third))
    square = shorter == longer != first
    return shorter > 2 * PATCH and (square or (FLAT * first <= shorter and longer <= 2 * shorter))

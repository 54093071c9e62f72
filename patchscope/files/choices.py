"""The images that one file can hold, by name, and the choice among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from patchcore.errors import InputError
from patchscope.files.limits import check_choices, check_image, check_values

# As many names as a sentence can carry; `choices` has them all.
NAMED_IN_MESSAGE = 12
# Up to this length an axis is one of channels (RGBA at most), not a side of the image.
MOST_CHANNELS = 4
# A first axis this many times shorter than both others is more likely bands than rows.
THIN = 4


class AmbiguousFile(InputError):
    """The file holds several images. Read it again with one of `choices` as `variable`."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = list(choices)


def choose(offered: Sequence[str], variable: str | None, also: Sequence[str] = ()) -> str:
    """The name asked for, or the only one offered. Those in `also` are taken on request only."""
    if variable is not None and (variable in offered or variable in also):
        return variable
    nameless = [*offered, *also] == [""]
    if len(offered) == 1 and (variable is None or nameless):
        return offered[0]
    names = [name for name in offered if name] or list(also)
    listed = ", ".join(f'"{name}"' for name in names[:NAMED_IN_MESSAGE])
    if len(names) > NAMED_IN_MESSAGE:
        listed += f' and so on, up to "{names[-1]}"'
    cause = "can be read in several ways" if variable is None else f'has no image "{variable}"'
    raise AmbiguousFile(f"The file {cause}. Choose the variable: {listed}.", names)


def choose_frame(n_frames: int, variable: str | None) -> int:
    if n_frames == 1:
        return 0
    check_choices(n_frames)
    names = [f"frame {index}" for index in range(n_frames)]
    return names.index(choose(names, variable))


@dataclass(frozen=True)
class View:
    """One image in a stored array."""

    shape: tuple[int, ...]  # of the whole array
    axes: tuple[int, ...]  # those of the rows, the columns and any bands
    index: tuple[int, ...] = ()  # along the other axes, in their order
    offered: bool = True  # False for a reading that is taken on request only

    @property
    def image_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.axes)

    def check_limits(self) -> None:
        check_image(*self.image_shape)
        check_values(self.shape)

    def take(self, array: np.ndarray) -> np.ndarray:
        image = array.reshape(self.shape).transpose(*other_axes(self.shape, self.axes), *self.axes)
        # A slice is copied so that it does not keep the whole array alive.
        return image[self.index].copy() if self.index else image


def other_axes(shape: Sequence[int], axes: Sequence[int]) -> list[int]:
    return [axis for axis in range(len(shape)) if axis not in axes]


def indices(shape: Sequence[int], axes: Sequence[int]) -> list[tuple[int, ...]]:
    """Every index along the axes that are not the image's."""
    lengths = [shape[axis] for axis in other_axes(shape, axes)]
    if lengths:
        check_image(*(shape[axis] for axis in axes[:2]))
        check_values(shape)
        check_choices(prod(lengths))
    return list(product(*map(range, lengths)))


def label(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def choose_view(views: Mapping[str, View], variable: str | None) -> str:
    """The name of the chosen view, which is within the limits."""
    offered = [name for name, view in views.items() if view.offered]
    also = [name for name, view in views.items() if not view.offered]
    if len(offered) > 1 and variable is None:  # no use asking if every answer would be refused
        check_values(min((views[name].shape for name in offered), key=prod))
    name = choose(offered, variable, also)
    views[name].check_limits()
    return name


def array_views(shape: tuple[int, ...], matlab_name: str = "") -> dict[str, View]:
    """The images in an array whose axes have no names.

    NumPy users stack images along the first axes, and MATLAB users along the last ones.
    """
    if len(shape) < 2 or min(shape) < 1:
        raise InputError(f"An array of shape {shape} is no image. Save (H, W) or (H, W, bands).")
    if len(shape) > 3:
        shape = tuple(length for length in shape if length > 1)
        shape += (1,) * (2 - len(shape))
    if len(shape) == 2:
        return {matlab_name: View(shape, (0, 1))}
    start = 0 if matlab_name else len(shape) - 3
    likely = _likely_order(*shape[start : start + 3]) or ("bands last" if matlab_name else None)
    views = {}
    for index in indices(shape, range(start, start + 3)):
        name = label(matlab_name, f"image {'.'.join(map(str, index))}" if index else "")
        views.update(both_orders(name, shape, likely, start, index))
    return views


def both_orders(
    name: str, shape: tuple[int, ...], likely: str | None, start: int = 0, index: tuple[int, ...] = ()
) -> dict[str, View]:
    """The two readings of the three axes from `start`. They are a question only if neither is `likely`."""
    first, middle, last = range(start, start + 3)
    orders = {"bands last": (first, middle, last), "bands first": (middle, last, first)}
    views = {name: View(shape, orders[likely], index)} if likely else {}
    return views | {label(name, order): View(shape, axes, index, offered=not likely) for order, axes in orders.items()}


def _likely_order(first: int, middle: int, last: int) -> str | None:
    """Bands come last unless the shape speaks against it. None if it speaks for both."""
    thin = THIN * first <= min(middle, last)
    square = first != middle == last
    if last <= MOST_CHANNELS or not (thin or square):
        return "bands last"
    return "bands first" if first <= MOST_CHANNELS else None

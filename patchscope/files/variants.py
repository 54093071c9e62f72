"""The ways in which a file's datasets can be read as an image, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import product
from math import prod

from patchcore.errors import InputError
from patchscope.files.limits import check_choices, check_image, check_values
from patchscope.files.picture import Decoded
from patchscope.files.protocol import Dataset

# As many names as a sentence can carry; `choices` has them all.
NAMED_IN_MESSAGE = 12
# Up to this length an axis is one of channels (RGBA at most), not a side of the image.
MOST_CHANNELS = 4
# A first axis this many times shorter than both others is more likely bands than rows.
THIN = 4
# Beside an image, a MATLAB matrix narrower than the usual patch is a colour map, a transform or a few spectra.
LEAST_SIDE = 8
AXIS_TITLES = {"T": "time", "Z": "slice", "C": "channel", "I": "page", "Q": "page"}


class AmbiguousFile(InputError):
    """The file holds several images. Read it again with one of `choices` as `variable`."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = list(choices)


class Bands(Enum):
    """Where the bands are among three unnamed axes, as the positions of the rows, the columns and the bands."""

    LAST = (0, 1, 2)
    FIRST = (1, 2, 0)


@dataclass(frozen=True)
class Variant:
    """One image in a dataset."""

    dataset: Dataset
    axes: tuple[int, ...]  # those of the rows, the columns and any bands
    index: tuple[int, ...] = ()  # along the other axes, in their order
    bands: Bands | None = None  # where the user has to say it
    offered: bool = True  # False for a reading that is taken on request only

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.dataset.shape[axis] for axis in self.axes)

    @property
    def label(self) -> str:
        """What users give as `variable`. Links and scripts hold these words, so they stay."""
        letters, place = self.dataset.axes, [f"image {'.'.join(map(str, self.index))}"] * bool(self.index)
        if letters:
            fixed = zip(_other_axes(self.dataset, self.axes), self.index, strict=True)
            place = [f"{_axis_title(letters, axis)} {position}" for axis, position in fixed]
        return ", ".join(filter(None, [self.dataset.name, *place, self.bands and f"bands {self.bands.name.lower()}"]))

    def read(self) -> Decoded:
        check_image(*self.shape)
        check_values(self.dataset.shape)
        stored = self.dataset.load()
        if stored.ndim != len(self.dataset.shape):
            stored = stored.reshape(self.dataset.shape)
        image = stored.transpose(*_other_axes(self.dataset, self.axes), *self.axes)
        # A slice is copied so that it does not keep the whole array alive.
        return self.dataset.interpret(image[self.index].copy() if self.index else image)


def choose(datasets: Sequence[Dataset], variable: str | None) -> Variant:
    """The variant asked for, or the only one offered. A file with nothing to choose ignores `variable`."""
    named = [dataset for dataset in datasets if dataset.name == variable]
    variants = {variant.label: variant for dataset in named or datasets for variant in _variants(dataset)}
    if variable in variants:
        return variants[variable]
    offered = [label for label, variant in variants.items() if variant.offered]
    offered = [label for label in offered if not _is_small_matrix(variants[label])] or offered
    if len(offered) == 1 and (variable is None or list(variants) == [""]):
        return variants[offered[0]]
    if variable is None:  # no use asking if every answer would be refused
        check_values(min((variants[label].dataset.shape for label in offered), key=prod))
    names = [label for label in offered if label] or [label for label in variants if label]
    listed = ", ".join(f'"{name}"' for name in names[:NAMED_IN_MESSAGE])
    if len(names) > NAMED_IN_MESSAGE:
        listed += f' and so on, up to "{names[-1]}"'
    cause = "can be read in several ways" if variable is None else f'has no image "{variable}"'
    raise AmbiguousFile(f"The file {cause}. Choose the variable: {listed}.", names)


def _variants(dataset: Dataset) -> list[Variant]:
    """A page's own samples are its bands. For gray pages, any one other axis can be."""
    letters = dataset.axes
    if not letters:
        return _unnamed_variants(dataset)
    if letters == "QYX":
        return _both_orders(dataset, _likely_in_pages(*dataset.shape))
    plane = (letters.index("Y"), letters.index("X"))
    candidates = [letters.index("S")] if "S" in letters else _other_axes(dataset, plane)[::-1]
    layouts: list[tuple[int, ...]] = [(*plane, axis) for axis in candidates] or [plane]
    return [Variant(dataset, axes, index) for axes in layouts for index in _indices(dataset, axes)]


def _unnamed_variants(dataset: Dataset) -> list[Variant]:
    """NumPy users stack images along the first axes, and MATLAB users along the last ones."""
    shape = dataset.shape
    if len(shape) < 2 or min(shape) < 1:
        raise InputError(f"An array of shape {shape} is no image. Save (H, W) or (H, W, bands).")
    if len(shape) > 3:
        shape = tuple(length for length in shape if length > 1)
        shape += (1,) * (2 - len(shape))
    dataset = replace(dataset, shape=shape)
    if len(shape) == 2:
        return [Variant(dataset, (0, 1))]
    start = 0 if dataset.column_major else len(shape) - 3
    likely = _likely_in_array(*shape[start : start + 3]) or (Bands.LAST if dataset.column_major else None)
    indices = _indices(dataset, range(start, start + 3))
    return [variant for index in indices for variant in _both_orders(dataset, likely, start, index)]


def _both_orders(dataset: Dataset, likely: Bands | None, start: int = 0, index: tuple[int, ...] = ()) -> list[Variant]:
    """The two readings of the three axes from `start`. They are a question only if neither is `likely`."""
    axes = {bands: tuple(start + axis for axis in bands.value) for bands in Bands}
    usual = [Variant(dataset, axes[likely], index)] if likely else []
    return usual + [Variant(dataset, axes[bands], index, bands, offered=not likely) for bands in Bands]


def _likely_in_array(first: int, middle: int, last: int) -> Bands | None:
    """Bands come last unless the shape speaks against it. None if it speaks for both."""
    if last <= MOST_CHANNELS or not (THIN * first <= min(middle, last) or first != middle == last):
        return Bands.LAST
    return Bands.FIRST if first <= MOST_CHANNELS else None


def _likely_in_pages(pages: int, height: int, width: int) -> Bands | None:
    """Given an (H, W, bands) array without axis names, tifffile writes H pages of W × bands."""
    if not (width < min(pages, height) or pages == height != width):
        return Bands.FIRST
    return Bands.LAST if width <= MOST_CHANNELS else None


def _is_small_matrix(variant: Variant) -> bool:
    return variant.dataset.column_major and min(variant.shape[:2]) < LEAST_SIDE


def _other_axes(dataset: Dataset, axes: Sequence[int]) -> list[int]:
    return [axis for axis in range(len(dataset.shape)) if axis not in axes]


def _indices(dataset: Dataset, axes: Sequence[int]) -> list[tuple[int, ...]]:
    """Every index along the axes that are not the image's."""
    lengths = [dataset.shape[axis] for axis in _other_axes(dataset, axes)]
    if lengths:
        check_image(*(dataset.shape[axis] for axis in axes[:2]))
        check_values(dataset.shape)
        check_choices(prod(lengths))
    return list(product(*map(range, lengths)))


def _axis_title(letters: str, axis: int) -> str:
    return f"axis {axis} at" if letters.count(letters[axis]) > 1 else AXIS_TITLES.get(letters[axis], letters[axis])

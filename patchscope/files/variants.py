"""The ways in which a file's datasets can be read as an image, and the choice among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import product
from math import prod

from patchcore.errors import InputError
from patchscope.files.limits import check_bytes, check_choices
from patchscope.files.picture import MOST_CHANNELS, ORDER, renamed
from patchscope.files.protocol import Dataset

# As many names as a sentence can carry; `choices` has them all.
NAMED_IN_MESSAGE = 12
# A first axis this many times shorter than both others is more likely bands than rows.
THIN = 4
# Beside an image, a matrix narrower than the usual patch is a colour map, a transform or a few spectra.
LEAST_SIDE = 8
# Stands for an axis along which one position is taken.
FIXED = "-"
AXIS_TITLES = {"T": "time", "Z": "slice", "C": "channel", "I": "page", "Q": "page"}


class AmbiguousFile(InputError):
    """The file holds several images. Read it again with one of `choices` as `variable`."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = list(choices)


class AxisOrder(Enum):
    """What three unnamed axes can be."""

    BANDS_LAST = "YXC"
    BANDS_FIRST = "CYX"
    FRAMES_FIRST = "TYX"


@dataclass(frozen=True)
class Variant:
    """One image, cube or stack in a dataset."""

    dataset: Dataset
    axes: str  # for each stored axis, a letter of ORDER or FIXED
    index: tuple[tuple[int, int], ...] = ()  # fixed axes and their positions; 0 for those not listed
    layout: AxisOrder | None = None  # where the user has to say it
    guessed: bool = False
    offered: bool = True  # False for a reading that is taken on request only

    @property
    def sizes(self) -> dict[str, int]:
        return {letter: self.dataset.shape[self.axes.index(letter)] for letter in ORDER if letter in self.axes}

    @property
    def label(self) -> str:
        """What users give as `variable`. Links and scripts hold these words, so they stay."""
        place = [f"{_axis_title(self.dataset.axes, axis)} {at}" for axis, at in self.index if self.dataset.axes]
        if self.index and not place:
            place = [f"image {'.'.join(str(at) for _, at in self.index)}"]
        layout = self.layout and self.layout.name.lower().replace("_", " ")
        return ", ".join(filter(None, [self.dataset.name, *place, layout]))

    def with_axes(self, axes: str) -> "Variant":
        """With the user's names for the axes that are no rows or columns."""
        free = [axis for axis, letter in enumerate(self.axes) if letter in "TZC" and self.dataset.shape[axis] > 1]
        lengths = tuple(self.dataset.shape[axis] for axis in free)
        new = dict(zip(free, renamed("".join(self.axes[axis] for axis in free), axes, lengths), strict=True))
        letters = "".join(new.get(axis, letter if letter in "YX" else FIXED) for axis, letter in enumerate(self.axes))
        if new.get(samples := self.dataset.axes.find("S"), "C") != "C" and self.dataset.shape[samples] <= MOST_CHANNELS:
            raise InputError(f'The axes "{axes}" do not fit: its colours are channels. Name their axis C.')
        return replace(self, axes=letters, guessed=False)


def choose(datasets: Sequence[Dataset], variable: str | None, axes: str | None = None) -> Variant:
    """The variant asked for, or the only one offered. A file with nothing to choose ignores `variable`."""
    candidates = [dataset for dataset in datasets if dataset.name == variable] or datasets
    check_choices(len(candidates))
    variants = {variant.label: variant for dataset in candidates for variant in _wholes(dataset, axes or "")}
    if variable is not None and variable not in variants:
        variants = {part.label: part for dataset in candidates for part in _parts(dataset, variable)} | variants
    chosen = variants[variable if variable is not None and variable in variants else _only(variants, variable)]
    return chosen.with_axes(axes) if axes else chosen


def _only(variants: dict[str, Variant], variable: str | None) -> str:
    offered = [label for label, variant in variants.items() if variant.offered]
    offered = [label for label in offered if not _is_small_matrix(variants[label])] or offered
    if len(offered) == 1 and (variable is None or list(variants) == [""]):
        return offered[0]
    if not any(variants[label].dataset.piecewise for label in offered):  # no use asking if no answer would do
        check_bytes(min((variants[label].dataset.shape for label in offered), key=prod), 1)
    names = [label for label in offered if label] or [label for label in variants if label]
    listed = ", ".join(f'"{name}"' for name in names[:NAMED_IN_MESSAGE])
    if len(names) > NAMED_IN_MESSAGE:
        listed += f' and so on, up to "{names[-1]}"'
    cause = "can be read in several ways" if variable is None else f'has no image "{variable}"'
    raise AmbiguousFile(f"The file {cause}. Choose the variable: {listed}.", names)


def _wholes(dataset: Dataset, said: str) -> list[Variant]:
    """The readings that take all of a dataset, or as much as five axes can. `said` are the user's axes."""
    shape, said = dataset.shape, said.upper()
    if len(shape) < 2 or min(shape) < 1:
        raise InputError(f"An array of shape {shape} has no pixels, so it is no image. Save (H, W) or (H, W, bands).")
    unnamed = not dataset.axes or "Q" in dataset.axes
    if unnamed and len(said) == len(shape) == len(set(said) & set(ORDER)) and {"Y", "X"} <= set(said):
        return [Variant(dataset, said)]
    if dataset.axes and dataset.axes != "QYX":
        return _named(dataset)
    live = _live_axes(dataset)
    lengths = [shape[axis] for axis in live]
    if len(live) == 3:
        likely = _likely_in_pages(*shape) if dataset.axes else _likely_in_array(dataset, *lengths)
        return _layouts(dataset, live, likely or (AxisOrder.FRAMES_FIRST if said in ("T", "Z") else None))
    if len(live) > len(ORDER):
        return [replace(part, offered=True) for part in _parts(dataset, dataset.name)]
    return [Variant(dataset, _placed(dataset, live, _likely_stack(dataset, lengths)), guessed=len(live) > 2)]


def _named(dataset: Dataset) -> list[Variant]:
    """Axes that the file names keep their names. Others take those that are free, and any left over are a choice."""
    stored, shape = dataset.axes, dataset.shape
    letters = dict.fromkeys(range(len(shape)), FIXED)
    for letter, name in zip("YXSCEHTZ", "YXCCCCTZ", strict=True):  # E is a wavelength, and H a lifetime
        if letter in stored and name not in letters.values() and (letter in "YXS" or shape[stored.index(letter)] > 1):
            letters[stored.index(letter)] = name
    unknown = [axis for axis, name in letters.items() if name == FIXED and shape[axis] > 1 and stored[axis] != "C"]
    guessed = bool(unknown)
    if unknown and "C" not in letters.values() and shape[unknown[-1]] <= MOST_CHANNELS:
        letters[unknown.pop()] = "C"
    free = [name for name in "TZ" if name not in letters.values()]
    letters |= zip(unknown[max(0, len(unknown) - len(free)) :], free, strict=False)
    left = [axis for axis, name in letters.items() if name == FIXED and shape[axis] > 1]
    return [Variant(dataset, "".join(letters.values()), index, guessed=guessed) for index in _indices(dataset, left)]


def _parts(dataset: Dataset, variable: str) -> Iterator[Variant]:
    """The images and cubes within a larger array, such as "time 0, slice 3", which are taken on request."""
    stored, live = dataset.axes, _live_axes(dataset)
    if len(live) < 4 or not variable.startswith(dataset.name):
        return
    if not stored:
        # NumPy users stack images along the first axes, and MATLAB users along the last ones.
        kept = live[:3] if dataset.habit == "MATLAB" else live[-3:]
        likely = _likely_in_array(dataset, *(dataset.shape[axis] for axis in kept))
        for index in _indices(dataset, [axis for axis in live if axis not in kept]):
            yield from (replace(part, index=index, offered=False) for part in _layouts(dataset, kept, likely))
        return
    others = [axis for axis in live if stored[axis] not in "YX"]
    for third in [stored.index("S")] if "S" in stored else others:
        letter = stored[third] if stored[third] in "TZ" else "C"
        axes = _placed(dataset, [stored.index("Y"), stored.index("X"), third], f"YX{letter}")
        for index in _indices(dataset, [axis for axis in others if axis != third]):
            yield Variant(dataset, axes, index, offered=False)


def _layouts(dataset: Dataset, live: list[int], likely: AxisOrder | None) -> list[Variant]:
    """The readings of three unnamed axes. They are a question only if none is `likely`."""
    usual = [Variant(dataset, _placed(dataset, live, likely.value), guessed=True)] if likely else []
    return usual + [
        Variant(dataset, _placed(dataset, live, one.value), (), one, offered=not likely) for one in AxisOrder
    ]


def _likely_in_array(dataset: Dataset, first: int, middle: int, last: int) -> AxisOrder | None:
    """Bands come last unless the shape speaks against it. None if it speaks for several layouts."""
    may_be_first = THIN * first <= min(middle, last) or first != middle == last
    if last <= MOST_CHANNELS or (not may_be_first and (dataset.habit != "HDF5" or first == middle != last)):
        return AxisOrder.BANDS_LAST
    if first <= MOST_CHANNELS:
        return AxisOrder.BANDS_FIRST
    if dataset.habit == "HDF5" and middle == last:
        return AxisOrder.FRAMES_FIRST
    return AxisOrder.BANDS_LAST if dataset.habit == "MATLAB" else None


def _likely_in_pages(pages: int, height: int, width: int) -> AxisOrder | None:
    """Given an (H, W, bands) array without axis names, tifffile writes H pages of W × bands."""
    if width < min(pages, height) or pages == height != width:
        return AxisOrder.BANDS_LAST if width <= MOST_CHANNELS else None
    return AxisOrder.BANDS_FIRST if pages <= MOST_CHANNELS else AxisOrder.FRAMES_FIRST


def _likely_stack(dataset: Dataset, lengths: list[int]) -> str:
    """Names for two, four or five unnamed axes."""
    if len(lengths) == 2:
        return "YX"
    if dataset.habit == "MATLAB":
        return "YXCZT" if len(lengths) == 5 else "YXCT" if lengths[2] <= MOST_CHANNELS else "YXZT"
    if lengths[-1] <= MOST_CHANNELS or lengths[-3] == lengths[-2] != lengths[-1]:
        return "TZYXC" if len(lengths) == 5 else "TYXC"
    if len(lengths) == 5:
        return "TCZYX" if lengths[1] < lengths[2] else "TZCYX"
    return "TCYX" if lengths[1] <= MOST_CHANNELS else "CZYX" if lengths[0] <= MOST_CHANNELS else "TZYX"


def _is_small_matrix(variant: Variant) -> bool:
    return variant.dataset.habit in ("MATLAB", "HDF5") and min(variant.sizes["Y"], variant.sizes["X"]) < LEAST_SIDE


def _live_axes(dataset: Dataset) -> list[int]:
    """Of more than three unnamed axes, those of length 1 do not count."""
    every = list(range(len(dataset.shape)))
    longest = sorted(every, key=lambda axis: -dataset.shape[axis])[:2]
    return [axis for axis in every if dataset.axes or len(every) <= 3 or dataset.shape[axis] > 1 or axis in longest]


def _placed(dataset: Dataset, axes: Sequence[int], letters: str) -> str:
    names = dict(zip(axes, letters, strict=True))
    return "".join(names.get(axis, FIXED) for axis in range(len(dataset.shape)))


def _indices(dataset: Dataset, axes: Sequence[int]) -> list[tuple[tuple[int, int], ...]]:
    """Every position along these axes."""
    check_choices(prod(dataset.shape[axis] for axis in axes))
    return list(product(*([(axis, at) for at in range(dataset.shape[axis])] for axis in axes)))


def _axis_title(letters: str, axis: int) -> str:
    return f"axis {axis} at" if letters.count(letters[axis]) > 1 else AXIS_TITLES.get(letters[axis], letters[axis])

"""An image, a cube or a stack with named axes, as every format is read into."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from patchcore.box import Box
from patchcore.display import shown
from patchcore.errors import InputError
from patchscope.files.metadata import BandPositions, Metadata, PixelSize

# Rows and columns always come first, so that `pixels.shape[:2]` is the size of a plane.
ORDER = "YXTZC"
AXIS_WORDS = {"T": "frames", "Z": "slices", "C": "channels"}
# Up to this length an axis is one of channels (RGBA at most), not a side of the image or a movie.
MOST_CHANNELS = 4


@shown("name", "pixels", "axes")
@dataclass(frozen=True, eq=False)
class Picture:
    """An image as its file holds it.

    Attributes
    ----------
    pixels : ndarray
        (H, W), (H, W, C), or a stack such as (H, W, T, Z, C): upright, in the file's type and units, in native byte
        order, read-only.
    observed : ndarray of bool or None
        False where a value is transparent, not finite, no-data or in a bad band; the pixels' shape. None if complete.
    name : str
        The file's name, without folders.
    colour : bool
        Whether the channels are red, green and blue.
    peak : float or None
        The largest value that the file's type or header allows. None for floats.
    axes : str
        A letter for each axis of `pixels`: "YX", then any of T (time), Z (depth) and C (channels), in that order.
    metadata : Metadata
        The calibration, and all else that a saved result keeps.
    alpha : ndarray or None
        The file's opacity, with `peak` or 1 as opaque; the pixels' shape without C.

    Examples
    --------
    >>> movie = Picture(np.zeros((48, 64, 10)), None, "movie", colour=False, peak=None, axes="YXT")
    >>> movie.sizes, movie.plane(t=3).axes, movie.with_axes("Z").axes
    ({'Y': 48, 'X': 64, 'T': 10}, 'YX', 'YXZ')
    """

    pixels: np.ndarray
    observed: np.ndarray | None
    name: str
    colour: bool
    peak: float | None
    axes: str = ""
    metadata: Metadata = field(default_factory=Metadata, repr=False)
    alpha: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "axes", self.axes or "YXC"[: self.pixels.ndim])
        ordered = "YX" + "".join(letter for letter in ORDER[2:] if letter in self.axes)
        if self.axes != ordered or len(ordered) != self.pixels.ndim:
            raise InputError(
                f'The axes "{self.axes}" do not fit a picture of shape {self.pixels.shape}. '
                'Give "YX", then any of T, Z and C, in that order.'
            )

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each axis, by letter."""
        return dict(zip(self.axes, self.pixels.shape, strict=True))

    @property
    def is_stack(self) -> bool:
        return "T" in self.axes or "Z" in self.axes

    @property
    def axes_guessed(self) -> bool:
        """Whether the file does not say what its pages are. `with_axes` corrects the guess."""
        return self.metadata.axes_guessed

    @property
    def has_unnamed_pages(self) -> bool:
        """Whether the third axis, the only one, may as well be of frames as of bands."""
        is_open = self.axes_guessed and self.pixels.ndim == 3 and self.alpha is None
        return is_open and self.pixels.shape[2] > MOST_CHANNELS

    @property
    def pixel_size(self) -> PixelSize | None:
        """A pixel's width `.x` and height `.y`, in `.unit`. None if the file is not calibrated."""
        return self.metadata.pixel_size and self.metadata.pixel_size.readable()

    @property
    def band_positions(self) -> BandPositions | None:
        """The bands' wavelengths or energies: `.values`, `.unit`, and `.title` for a chart's axis."""
        return self.metadata.band_positions

    @property
    def channel_names(self) -> tuple[str, ...]:
        return self.metadata.channel_names

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the user on what was guessed or left out in reading."""
        if not (self.axes_guessed and self.is_stack):
            return self.metadata.notes
        taken = " of ".join(f"{size:,} {AXIS_WORDS[axis]}" for axis, size in self.sizes.items() if axis in AXIS_WORDS)
        return (*self.metadata.notes, f"The file does not say what its pages are. They are taken as {taken}.")

    def plane(self, t: int = 0, z: int = 0) -> "Picture":
        """One frame and slice, with all its channels. A picture that is no stack is its own plane."""
        if not self.is_stack:
            return self
        at = {"T": t, "Z": z}
        for axis, size in self.sizes.items():
            if not 0 <= at.get(axis, 0) < size:
                raise InputError(f"The stack has no {axis} = {at[axis]}. Choose one from 0 to {size - 1}.")
        axes = "YXC" if "C" in self.axes else "YX"
        metadata = replace(self.metadata.fitted({axis: self.sizes[axis] for axis in axes}), axes_guessed=False)
        return self._part(tuple(at.get(axis, slice(None)) for axis in self.axes.rstrip("C")), axes, metadata)

    def cropped(self, box: Box) -> "Picture":
        """A rectangle of every plane. The georeferencing of a saved result moves with it."""
        x, y = self.metadata.origin
        return self._part(box.slices, self.axes, replace(self.metadata, origin=(x + box.left, y + box.top)))

    def with_axes(self, axes: str) -> "Picture":
        """The same values, with the axes after the rows and columns named anew: "T", or "YXZC"."""
        new = "YX" + renamed(self.axes[2:], axes, self.pixels.shape[2:])
        moves = np.argsort([ORDER.index(letter) for letter in new])
        keeps_channels = new.find("C") == self.axes.find("C")
        if not keeps_channels and self.alpha is not None:
            raise InputError("The image has transparency, so its channels stay channels. Name the other axes only.")
        letters = dict(zip(self.axes, new, strict=True))
        order = "".join(letters.get(letter, letters.get("C", "").replace("C", "S")) for letter in self.metadata.order)
        metadata = replace(self.metadata, order=order, axes_guessed=False)
        return replace(
            self,
            pixels=self.pixels.transpose(moves),
            observed=None if self.observed is None else self.observed.transpose(moves),
            alpha=None if self.alpha is None else self.alpha.transpose(moves[: self.alpha.ndim]),
            colour=self.colour and keeps_channels,
            axes="".join(new[axis] for axis in moves),
            metadata=metadata.fitted(dict(zip(new, self.pixels.shape, strict=True))),
        )

    def taken_as(self, axes: str | None) -> "Picture":
        """With a better guess for unnamed pages, such as the `axes` of their restoration. It stays a guess."""
        if not (axes and self.has_unnamed_pages) or ("C" in axes) == ("C" in self.axes):
            return self
        named = self.with_axes(axes)
        return replace(named, metadata=replace(named.metadata, axes_guessed=True))

    def _part(self, key: tuple[Any, ...], axes: str, metadata: Metadata) -> "Picture":
        observed = None if self.observed is None or self.observed[key].all() else self.observed[key]
        alpha = None if self.alpha is None else self.alpha[key]
        return replace(self, pixels=self.pixels[key], observed=observed, axes=axes, metadata=metadata, alpha=alpha)


def renamed(letters: str, wanted: str, lengths: tuple[int, ...]) -> str:
    """The user's names for the axes that are no rows or columns, in place of `letters`."""
    new = wanted.upper().replace("Y", "").replace("X", "")
    if len(new) == len(letters) == len(set(new) & set("TZC")):
        return new
    if not letters:
        raise InputError(f'The axes "{wanted}" do not fit: it has only rows and columns. Leave the axes out.')
    raise InputError(
        f'The axes "{wanted}" do not fit: beside its rows and columns it has {" × ".join(map(str, lengths))} values. '
        f'Name each such axis T, Z or C, as in "{letters}YX".'
    )

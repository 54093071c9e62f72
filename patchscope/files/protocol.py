"""What every reader is given, and what it reports.

A format is recognised by `formats.FORMATS`. Its reader then lists the file's datasets from the headers alone, and
only the chosen dataset is decoded.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal, Protocol

import numpy as np

from patchcore.errors import InputError
from patchscope.files.metadata import Metadata

# MRC's signature ends last.
SIGNATURE_BYTES = 212


@dataclass(eq=False)
class File:
    """A file on disk or an upload. What is opened for it stays open until `resources` is closed."""

    name: str
    content: Path | bytes
    resources: ExitStack
    uploaded_with: Sequence["File"] = ()

    def open(self) -> BinaryIO:
        """A new stream, at the start."""
        if isinstance(self.content, Path):
            return self.resources.enter_context(self.content.open("rb"))
        return BytesIO(self.content)

    @cached_property
    def head(self) -> bytes:
        return self.open().read(SIGNATURE_BYTES)

    def on_disk(self, suffix: str = "") -> Path:
        """For a library that reads only from disk, perhaps by suffix. An upload is copied to a folder of its own."""
        if isinstance(self.content, Path) and self.content.name.lower().endswith(suffix):
            return self.content.absolute()
        path = Path(self.resources.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "copy" + suffix)
        path.write_bytes(self.open().read())
        return path

    def beside(self, accept: Callable[[str], bool]) -> list["File"]:
        """The files of its folder or its upload whose names are accepted."""
        if isinstance(self.content, bytes):
            return [file for file in self.uploaded_with if file is not self and accept(file.name)]
        paths = (path for path in self.content.parent.iterdir() if accept(path.name) and path.is_file())
        return [File(path.name, path, self.resources) for path in paths]


class Sliceable(Protocol):
    """An array, or something that decodes the part that is asked for: a memory map, an HDF5 dataset."""

    def __getitem__(self, key: tuple[slice, ...], /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Decoded:
    """Stored values, and what they mean. All arrays have rows and columns first, and an axis of channels last."""

    pixels: np.ndarray
    metadata: Metadata
    colour: bool = False
    observed: np.ndarray | None = None  # with one channel, or the pixels'
    alpha: np.ndarray | None = None  # with one channel
    peak: int | None = None  # where the header allows less than the type
    orientation: int = 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """One array that a file holds."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    axes: str
    """A letter for each axis: Y, X, C, T, Z, S for a pixel's samples, I for pages, Q for unknown. Empty if unnamed."""
    load: Callable[[], Sliceable]
    metadata: Metadata = field(default_factory=Metadata)
    interpret: Callable[[np.ndarray, Metadata], Decoded] = Decoded
    piecewise: bool = False
    """Whether `load` is quick, and leaves the decoding to the slicing."""
    habit: Literal["NumPy", "MATLAB", "HDF5"] | None = None
    """Whose habits unnamed axes follow."""


class Reader(Protocol):
    """A module of `formats`."""

    def datasets(self, file: File) -> list[Dataset]: ...


def require_real(dtype: np.dtype) -> None:
    if dtype.kind == "c" or dtype.names == ("real", "imag"):
        raise InputError("The values are complex. Save their magnitude or their real part.")
    if dtype.kind not in "buif":
        raise InputError("The array holds objects, text or records. Save a plain array of numbers.")


def from_array(pixels: np.ndarray, metadata: Metadata) -> Decoded:
    """Take an array that says nothing of its channels: three are colour, and none is alpha."""
    return Decoded(pixels, metadata, colour=pixels.shape[-1] == 3)


def has_data(pixels: np.ndarray, no_data: float) -> np.ndarray:
    """Where the pixels differ from a header's no-data value, which is compared at their own precision."""
    with np.errstate(over="ignore"):
        return pixels != no_data

"""What every reader is given, and what it reports.

A format is recognised by `formats.FORMATS`. Its reader then lists the file's datasets from the headers alone, and
only the chosen dataset is decoded.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Protocol

import numpy as np

from patchscope.files.picture import Decoded, from_array

# MATLAB's signature ends last.
SIGNATURE_BYTES = 128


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

    @cached_property
    def path(self) -> Path:
        """For a library that reads only from disk. An upload is copied to a folder of its own."""
        if isinstance(self.content, Path):
            return self.content.absolute()
        path = Path(self.resources.enter_context(TemporaryDirectory()), "upload")
        path.write_bytes(self.content)
        return path

    def beside(self, accept: Callable[[str], bool]) -> list["File"]:
        """The files of its folder or its upload whose names are accepted."""
        if isinstance(self.content, bytes):
            return [file for file in self.uploaded_with if file is not self and accept(file.name)]
        paths = (path for path in self.content.parent.iterdir() if accept(path.name) and path.is_file())
        return [File(path.name, path, self.resources) for path in paths]


@dataclass(frozen=True, eq=False)
class Dataset:
    """One array that a file holds."""

    name: str
    shape: tuple[int, ...]
    axes: str
    """A letter for each axis: Y, X, C, T, Z, S for a pixel's samples, I for pages, Q for unknown. Empty if unnamed."""
    load: Callable[[], np.ndarray]
    interpret: Callable[[np.ndarray], Decoded] = from_array
    """Says what the values mean, given them with rows and columns first."""
    column_major: bool = False
    """Whether unnamed axes follow MATLAB's habits rather than NumPy's."""


class Reader(Protocol):
    """A module of `formats`."""

    def datasets(self, file: File) -> list[Dataset]: ...

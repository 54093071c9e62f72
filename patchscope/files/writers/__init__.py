"""The formats that a result can be saved in. Each has a `Writer`, which is imported when it is first used."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from patchscope.files.formats import MRC_SUFFIXES
from patchscope.files.metadata import Metadata

# Written into every file that has a place for it.
SOFTWARE = "Patchscope"


@dataclass(frozen=True)
class Result:
    """What a writer is given. The values come plane by plane, so a large stack is never in memory twice."""

    format: str
    sizes: Mapping[str, int]
    dtype: np.dtype
    colour: bool
    has_alpha: bool
    metadata: Metadata
    plane: Callable[[int, int], np.ndarray]
    """(H, W, channels) at a T and a Z, with alpha as one more channel."""

    def planes(self, axes: str) -> Iterator[np.ndarray]:
        """Along these of T, Z and C, the last fastest. With C among them, each is (H, W, 1)."""
        for position in product(*(range(self.sizes[axis]) for axis in axes)):
            at = dict(zip(axes, position, strict=True))
            plane = self.plane(at.get("T", 0), at.get("Z", 0))
            yield plane[..., at["C"], None] if "C" in at else plane

    def fill(self, array: np.ndarray, axes: str) -> None:
        """Copy the values into an array with these axes, such as a file's memory map."""
        view = array.transpose([axes.index(axis) for axis in self.sizes])
        for index in np.ndindex(*(self.sizes[axis] for axis in "TZ" if axis in self.sizes)):
            at, part = dict(zip(list(self.sizes)[2:], index, strict=False)), view[:, :, *index]
            part[...] = self.plane(at.get("T", 0), at.get("Z", 0)).reshape(part.shape)

    @property
    def colour_profile(self) -> bytes | None:
        """The profile, unless it is for other channels than these: a CMYK file is read as RGB."""
        profile = self.metadata.colour_profile
        return profile if profile and profile[16:20] == (b"RGB " if self.colour else b"GRAY") else None


class Writer(Protocol):
    """A module of `writers`."""

    def kept(self, result: Result) -> set[str]:
        """Which of the things that `preparing.contents` names the file will hold."""

    def write(self, result: Result, *paths: Path) -> None: ...


class Format(NamedTuple):
    title: str
    suffixes: tuple[str, ...]
    module: str
    dtypes: str
    """Those that it holds, narrowest first. Empty for all."""
    axes: tuple[str, ...] = ()
    """What it holds beside rows and columns, with S for colour. Empty for anything."""
    widens: bool = False
    """Whether a type that it lacks is saved as a wider one, and not refused."""
    marks: tuple[str, ...] = ()
    """Its ways to mark a pixel as missing, beside NaN."""

    @property
    def writer(self) -> Writer:
        return import_module(f"{__name__}.{self.module}")


FORMATS = {
    "png": Format("PNG", (".png",), "png", dtypes="u1 u2", axes=("", "S"), marks=("alpha",)),
    "tiff": Format(
        "TIFF", (".tif", ".tiff"), "tiff", dtypes="u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8", marks=("alpha", "no-data")
    ),
    "ome-tiff": Format(
        "OME-TIFF",
        (".ome.tif", ".ome.tiff"),
        "tiff",
        dtypes="u1 i1 u2 i2 u4 i4 f4 f8",
        widens=True,
        marks=("alpha", "no-data"),
    ),
    "npy": Format(".npy", (".npy",), "npy", dtypes=""),
    "jpeg": Format("JPEG", (".jpg", ".jpeg"), "jpeg", dtypes="u1", axes=("", "S")),
    "mrc": Format("MRC", MRC_SUFFIXES, "mrc", dtypes="i1 u2 i2 f2 f4", axes=("", "T", "Z", "C", "TZ"), widens=True),
    "envi": Format(
        "ENVI",
        (".hdr", ".img", ".dat", ".raw", ".bsq", ".bil", ".bip"),
        "envi",
        dtypes="u1 u2 i2 u4 i4 u8 i8 f4 f8",
        axes=("", "S", "C", "T", "Z"),
        widens=True,
        marks=("no-data",),
    ),
}

"""The finished pieces of a run, on disk, so that running it again does not redo them."""

import hashlib
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from patchcore.stack.layout import AXES
from patchscope.cluster.pieces import Grid, Piece, key_of
from patchscope.files.saving.atomic import drafts

SUFFIX = ".unfinished"
PREFIX = "patchscope-"


@dataclass(frozen=True, eq=False)
class PieceStore:
    """A folder beside the result. Once full, it gives the planes of the whole stack."""

    folder: Path
    grid: Grid
    axes: str
    """The file's names for the axes, by which planes are asked for. Its pages may be the grid's channels."""

    @classmethod
    def beside(cls, target: Path, grid: Grid, axes: str, run: bytes) -> "PieceStore":
        """`run` is all that the result depends on. The pieces of another run for this target are dropped."""
        folder = target.with_name(target.name + SUFFIX) / (PREFIX + hashlib.sha256(run).hexdigest()[:16])
        for other in set(folder.parent.glob(PREFIX + "*")) - {folder}:
            shutil.rmtree(other)
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder, grid, axes)

    @cached_property
    def pieces(self) -> list[Piece]:
        return self.grid.pieces()

    def has(self, piece: Piece) -> bool:
        return self._path(piece).exists()

    def put(self, piece: Piece, core: np.ndarray) -> None:
        """Whole or not at all, and with each plane in one run of bytes."""
        with drafts([self._path(piece)], force=True) as (draft,), draft.open("wb") as stream:
            np.save(stream, np.ascontiguousarray(core.transpose(self._planes_first)))

    def remove(self) -> None:
        shutil.rmtree(self.folder)
        if not any(self.folder.parent.iterdir()):
            self.folder.parent.rmdir()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.grid.layout.shape

    def __getitem__(self, key: tuple[slice | int, ...]) -> np.ndarray:
        """One plane: `key` has a number for each of T and Z, and takes all of the other axes."""
        at = {axis: index for axis, index in zip(self.axes, key, strict=True) if isinstance(index, int)}
        in_plane = {axis: length for axis, length in zip(self.axes, self.shape, strict=True) if axis not in at}
        plane = np.empty(tuple(in_plane.values()))
        for piece in self.pieces:
            spans = {axis: range(self.shape[self.axes.index(axis)])[piece.core.get(axis, slice(None))] for axis in at}
            if all(at[axis] in spans[axis] for axis in at):
                core = np.load(self._path(piece), mmap_mode="r").transpose(np.argsort(self._planes_first))
                own = tuple(spans[axis].index(at[axis]) if axis in at else slice(None) for axis in self.axes)
                plane[key_of(piece.core, "".join(in_plane))] = core[own]
        return plane

    @property
    def _planes_first(self) -> list[int]:
        return [self.axes.index(axis) for axis in AXES if axis in self.axes]

    def _path(self, piece: Piece) -> Path:
        return self.folder / ("-".join(f"{axis}{part.start}" for axis, part in piece.core.items()) + ".npy")

"""Where the restoring commands read and write, such that no file is lost."""

import mmap
import os
import shutil
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from patchcore import InputError
from patchscope.cli import console
from patchscope.cluster.zarr_writer import is_zarr
from patchscope.files import AmbiguousFile, TooLarge, open_image, output_paths
from patchscope.files.saving.choosing import SUFFIXES
from patchscope.files.writers import SOFTWARE


@dataclass
class Paths:
    inputs: list[Path]
    output: Path
    to_folder: bool
    force: bool
    spared: list[Path] = field(default_factory=list)
    """Masks and the like, and the results so far. Even `force` replaces none of them."""

    @classmethod
    def of(cls, inputs: list[Path], output: str, force: bool, others: list[Path]) -> "Paths":
        if {"*", "?"} & set(output):  # a Windows shell leaves patterns as they are
            raise InputError(f"The last name is where the results go, and {output} is a pattern. Name a folder last.")
        is_folder = (Path(output).is_dir() or output.endswith(("/", "\\"))) and not is_zarr(Path(output))
        to_folder = len(inputs) > 1 or is_folder
        paths = cls(inputs, Path(output), to_folder, force, others)
        if paths.to_folder:
            _make_folder(paths.output)
        return paths

    def target(self, source: Path, name: str) -> Path:
        """Where the result of `source` goes: under `name` in the folder, or to the one file named."""
        target = self.output / name if self.to_folder else self.output
        for path in output_paths(target):
            console.require_free(path, self.force, [*self.spared, *(one for one in self.inputs if one != source)])
        if self._may_be_second_input(source) and target.suffix != ".npy" and not _is_signed(output_paths(target)[0]):
            raise InputError(
                f"{target} is an image that Patchscope did not write, and may be meant as a second input. "
                "To restore both, name a folder last. To replace it, delete it first."
            )
        return target

    def keep_copy(self, source: Path) -> list[str]:
        """Copy what may be a second input: a .npy file, which cannot say who wrote it, or one of two results."""
        if not self._may_be_second_input(source):
            return []
        if self.output.suffix != ".npy" and not (source.suffix == self.output.suffix and _is_signed(source)):
            return []
        notes = []
        for path in filter(Path.is_file, output_paths(self.output)):
            names = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
            shutil.copy2(path, copy := next(name for name in names if not os.path.lexists(name)))
            notes.append(f"The file that was there is kept as {copy}.")
        return notes

    def _may_be_second_input(self, source: Path) -> bool:
        """A shell turns `*.png` into two names if two files match, and the second then looks like the output."""
        if self.to_folder or not self.output.is_file() or self.output.samefile(source):
            return False
        return (source.parent == self.output.parent or source.name == self.output.name) and _is_image(self.output)


def _is_image(path: Path) -> bool:
    try:
        with open_image(path):
            return True
    except InputError as error:
        return isinstance(error, AmbiguousFile | TooLarge)


def _is_signed(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(SOFTWARE.encode()) >= 0


def _make_folder(folder: Path) -> None:
    if is_zarr(folder) or (folder.suffix.lower() in SUFFIXES and not folder.is_dir()):
        raise InputError(f"Several inputs go to a folder, and {folder} names an image. Name a folder last.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a folder. {error.strerror}. Name a folder last.") from error

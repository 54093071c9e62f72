"""MATLAB files: v5 to v7 through SciPy, and v7.3, which is HDF5, through h5py."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from io import BytesIO
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from patchcore.errors import InputError
from patchscope.files.limits import check_values
from patchscope.files.picture import require_real
from patchscope.files.protocol import Dataset, File

if TYPE_CHECKING:
    import h5py

NUMERIC_CLASSES = {
    "double": "float64",
    "single": "float32",
    "logical": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}

Shapes = Mapping[str, tuple[int, ...]]
Load = Callable[[list[str]], Iterator[np.ndarray]]


def datasets(file: File) -> list[Dataset]:
    is_hdf5 = file.head.startswith(b"MATLAB 7.3") or file.head.endswith(b"\0\x02IM")
    shapes, load = _variables_v73(file) if is_hdf5 else _variables_v5(file)
    scene = _scene_size(shapes, load)
    images = {name: shape for name, shape in shapes.items() if sum(n > 1 for n in shape) >= 2 and all(shape)}
    if not images:
        raise InputError("It has no numeric matrix. Save the image as a variable, outside any struct or cell.")
    return [
        Dataset(name, *_layout(shape, scene), partial(lambda name: next(load([name])), name), column_major=True)
        for name, shape in images.items()
    ]


def _variables_v5(file: File) -> tuple[Shapes, Load]:
    from scipy.io import whosmat

    listed = [entry for entry in whosmat(file.open()) if not entry[0].startswith("__")]
    # Of a name that occurs twice, SciPy loads the first.
    found = {name: (shape, kind) for name, shape, kind in reversed(listed)}
    shapes = {name: found[name][0] for name in sorted(found) if found[name][1] in NUMERIC_CLASSES}

    def load(names: list[str]) -> Iterator[np.ndarray]:
        command = [sys.executable, "-P", str(Path(__file__).with_name("matlab_child.py")), *names]
        output = BytesIO(subprocess.run(command, input=file.open().read(), capture_output=True, check=True).stdout)
        for name in names:
            array = np.load(output, allow_pickle=False)
            require_real(array.dtype)
            # MATLAB stores whole-numbered doubles in the smallest integer type that holds them.
            yield array.astype(NUMERIC_CLASSES[found[name][1]], copy=False)

    return shapes, load


def _variables_v73(file: File) -> tuple[Shapes, Load]:
    import h5py

    root = file.resources.enter_context(h5py.File(file.open(), "r"))
    # Links and external storage can name any file on this computer, so they are never followed.
    items = {name: root[name] for name in root if isinstance(root.get(name, getlink=True), h5py.HardLink)}
    own = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset) and _is_own_numbers(item)}
    return {name: item.shape[::-1] for name, item in own.items()}, lambda names: (_load_dataset(own[n]) for n in names)


def _matlab_class(dataset: "h5py.Dataset") -> str:
    return np.asarray(dataset.attrs.get("MATLAB_class", "double"), "S").item().decode()


def _is_own_numbers(dataset: "h5py.Dataset") -> bool:
    return not (dataset.external or dataset.is_virtual) and _matlab_class(dataset) in NUMERIC_CLASSES


def _load_dataset(dataset: "h5py.Dataset") -> np.ndarray:
    require_real(dataset.dtype)
    check_values(dataset.chunks or ())
    array = np.asarray(dataset).T  # MATLAB is column-major, so HDF5 has the axes reversed
    return array != 0 if _matlab_class(dataset) == "logical" else array


def _scene_size(shapes: Shapes, load: Load) -> tuple[int, ...]:
    """The scalars nRow and nCol of an unmixing file; empty for any other file."""
    scalars = {name.lower().removesuffix("s"): name for name, shape in shapes.items() if prod(shape) == 1}
    if not {"nrow", "ncol"} <= scalars.keys():
        return ()
    return tuple(int(side.item()) for side in load([scalars["nrow"], scalars["ncol"]]))


def _layout(shape: tuple[int, ...], scene: tuple[int, ...]) -> tuple[tuple[int, ...], str]:
    """An unmixing file's matrix is bands × pixels, or its transpose, with the pixels listed column by column."""
    if not (scene and len(shape) == 2 and prod(scene) in shape):
        return shape, ""
    return ((shape[0], *scene[::-1]), "CXY") if shape[1] == prod(scene) else ((*scene[::-1], shape[1]), "XYC")

"""MATLAB files: v5 to v7 through SciPy, and v7.3, which is HDF5, through h5py."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from io import BytesIO
from math import prod
from pathlib import Path

import numpy as np

from patchcore.errors import InputError
from patchscope.files.protocol import Dataset, File, from_array, require_real

NUMERIC_CLASSES = {
    "double": "float64",
    "single": "float32",
    "logical": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}

Variables = Mapping[str, tuple[tuple[int, ...], str]]  # shape and class
Load = Callable[[list[str]], Iterator[np.ndarray]]


def datasets(file: File) -> list[Dataset]:
    is_hdf5 = file.head.startswith(b"MATLAB 7.3") or file.head[124:128] == b"\0\x02IM"
    variables, load = _variables_v73(file) if is_hdf5 else _variables_v5(file)
    scene = _scene_size(variables, load)

    def dataset(name: str, stored: tuple[int, ...], kind: str) -> Dataset:
        shape, axes = _layout(stored, scene)
        dtype = np.dtype(NUMERIC_CLASSES[kind])
        return Dataset(
            name, shape, dtype, axes, lambda: next(load([name])).reshape(shape), interpret=from_array, habit="MATLAB"
        )

    images = [dataset(name, *about) for name, about in variables.items() if _is_matrix(about[0])]
    if not images:
        raise InputError("It has no numeric matrix. Save the image as a variable, outside any struct or cell.")
    return images


def _is_matrix(shape: tuple[int, ...]) -> bool:
    return sum(length > 1 for length in shape) >= 2 and all(shape)


def _variables_v5(file: File) -> tuple[Variables, Load]:
    from scipy.io import whosmat

    listed = [entry for entry in whosmat(file.open()) if not entry[0].startswith("__")]
    # Of a name that occurs twice, SciPy loads the first.
    found = {name: (shape, kind) for name, shape, kind in reversed(listed)}
    variables = {name: found[name] for name in sorted(found) if found[name][1] in NUMERIC_CLASSES}

    def load(names: list[str]) -> Iterator[np.ndarray]:
        command = [sys.executable, "-P", str(Path(__file__).with_name("matlab_child.py")), *names]
        output = BytesIO(subprocess.run(command, input=file.open().read(), capture_output=True, check=True).stdout)
        for name in names:
            array = np.load(output, allow_pickle=False)
            require_real(array.dtype)
            # MATLAB stores whole-numbered doubles in the smallest integer type that holds them.
            yield array.astype(NUMERIC_CLASSES[found[name][1]], copy=False)

    return variables, load


def _variables_v73(file: File) -> tuple[Variables, Load]:
    from patchscope.files.formats.instruments import hdf5

    stored = {name: item for name, item in hdf5.own_datasets(hdf5.opened(file)).items() if "/" not in name}
    kinds = {name: hdf5.text(item.attrs.get("MATLAB_class", "double")) for name, item in stored.items()}

    def load(names: list[str]) -> Iterator[np.ndarray]:
        for name in names:
            require_real(stored[name].dtype)
            array = np.asarray(hdf5.checked(stored[name])).T  # MATLAB is column-major, so HDF5 has the axes reversed
            yield array != 0 if kinds[name] == "logical" else array

    return {name: (stored[name].shape[::-1], kind) for name, kind in kinds.items() if kind in NUMERIC_CLASSES}, load


def _scene_size(variables: Variables, load: Load) -> tuple[int, ...]:
    """The scalars nRow and nCol of an unmixing file; empty for any other file."""
    scalars = {name.lower().removesuffix("s"): name for name, (shape, _) in variables.items() if prod(shape) == 1}
    if not {"nrow", "ncol"} <= scalars.keys():
        return ()
    return tuple(int(side.item()) for side in load([scalars["nrow"], scalars["ncol"]]))


def _layout(shape: tuple[int, ...], scene: tuple[int, ...]) -> tuple[tuple[int, ...], str]:
    """An unmixing file's matrix is bands × pixels, or its transpose, with the pixels listed column by column."""
    if not (scene and len(shape) == 2 and prod(scene) in shape):
        return shape, ""
    return ((shape[0], *scene[::-1]), "CXY") if shape[1] == prod(scene) else ((*scene[::-1], shape[1]), "XYC")

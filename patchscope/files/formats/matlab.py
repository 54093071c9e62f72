"""MATLAB files: v5 to v7 through SciPy, and v7.3, which is HDF5, through h5py."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from patchcore.errors import InputError
from patchscope.files.choices import View, array_views, choose_view
from patchscope.files.limits import check_values
from patchscope.files.picture import Decoded, from_array, require_real

if TYPE_CHECKING:
    import h5py

NUMERIC_CLASSES = {
    "double": "float64",
    "single": "float32",
    "logical": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
# Beside an image, a matrix narrower than the usual patch is a colour map, a transform or a few spectra.
LEAST_SIDE = 8

Shapes = Mapping[str, tuple[int, ...]]
Load = Callable[[list[str]], Iterator[np.ndarray]]


def read_v5(stream: BinaryIO, variable: str | None) -> Decoded:
    from scipy.io import whosmat

    listed = [entry for entry in whosmat(stream) if not entry[0].startswith("__")]
    # Of a name that occurs twice, SciPy loads the first.
    found = {name: (shape, kind) for name, shape, kind in reversed(listed)}
    shapes = {name: found[name][0] for name in sorted(found) if found[name][1] in NUMERIC_CLASSES}

    def load(names: list[str]) -> Iterator[np.ndarray]:
        stream.seek(0)
        command = [sys.executable, "-P", str(Path(__file__).with_name("matlab_child.py")), *names]
        output = BytesIO(subprocess.run(command, input=stream.read(), capture_output=True, check=True).stdout)
        for name in names:
            array = np.load(output, allow_pickle=False)
            require_real(array.dtype)
            # MATLAB stores whole-numbered doubles in the smallest integer type that holds them.
            yield array.astype(NUMERIC_CLASSES[found[name][1]], copy=False)

    return _read(shapes, load, variable)


def read_v73(stream: BinaryIO, variable: str | None) -> Decoded:
    import h5py

    with h5py.File(stream, "r") as file:
        # Links and external storage can name any file on this computer, so they are never followed.
        items = {name: file[name] for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)}
        datasets = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        shapes = {name: item.shape[::-1] for name, item in datasets.items() if _is_own_numbers(item)}
        return _read(shapes, lambda names: (_load_dataset(datasets[name]) for name in names), variable)


def _matlab_class(dataset: "h5py.Dataset") -> str:
    return np.asarray(dataset.attrs.get("MATLAB_class", "double"), "S").item().decode()


def _is_own_numbers(dataset: "h5py.Dataset") -> bool:
    return not (dataset.external or dataset.is_virtual) and _matlab_class(dataset) in NUMERIC_CLASSES


def _load_dataset(dataset: "h5py.Dataset") -> np.ndarray:
    require_real(dataset.dtype)
    check_values(dataset.chunks or ())
    array = np.asarray(dataset).T  # MATLAB is column-major, so HDF5 has the axes reversed
    return array != 0 if _matlab_class(dataset) == "logical" else array


def _read(shapes: Shapes, load: Load, variable: str | None) -> Decoded:
    scene = _scene_size(shapes, load)
    images = {name: shape for name, shape in shapes.items() if sum(n > 1 for n in shape) >= 2 and all(shape)}
    if not images:
        raise InputError("It has no numeric matrix. Save the image as a variable, outside any struct or cell.")
    if variable in images:
        images = {variable: images[variable]}
    unmixing = {name for name, shape in images.items() if scene and len(shape) == 2 and prod(scene) in shape}
    views, owners = {}, {}
    for name, shape in images.items():
        own = {name: _unmixing_view(shape, *scene)} if name in unmixing else array_views(shape, name)
        views.update(own)
        owners.update(dict.fromkeys(own, name))
    chosen = choose_view(_without_small(views), variable)
    (array,) = load([owners[chosen]])
    return from_array(views[chosen].take(array))


def _scene_size(shapes: Shapes, load: Load) -> tuple[int, ...]:
    """The scalars nRow and nCol of an unmixing file; empty for any other file."""
    scalars = {name.lower().removesuffix("s"): name for name, shape in shapes.items() if prod(shape) == 1}
    if not {"nrow", "ncol"} <= scalars.keys():
        return ()
    return tuple(int(side.item()) for side in load([scalars["nrow"], scalars["ncol"]]))


def _unmixing_view(shape: tuple[int, ...], n_rows: int, n_columns: int) -> View:
    """A matrix of bands × pixels, or its transpose, with the pixels listed column by column."""
    if shape[1] == n_rows * n_columns:
        return View((shape[0], n_columns, n_rows), (2, 1, 0))
    return View((n_columns, n_rows, shape[1]), (1, 0, 2))


def _without_small(views: dict[str, View]) -> dict[str, View]:
    """Stop offering small matrices, unless there is nothing else."""
    large = {name for name, view in views.items() if view.offered and min(view.image_shape[:2]) >= LEAST_SIDE}
    return {name: replace(view, offered=name in large) for name, view in views.items()} if large else views

"""NumPy's .npy files. Nothing is ever unpickled."""

from pathlib import Path

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic

from patchcore.errors import InputError
from patchscope.files.limits import check_bytes
from patchscope.files.metadata import Metadata
from patchscope.files.protocol import Dataset, File, from_array, require_real


def datasets(file: File) -> list[Dataset]:
    stream = file.open()
    read_header = read_array_header_1_0 if read_magic(stream) == (1, 0) else read_array_header_2_0
    shape, _, dtype = read_header(stream)
    require_real(dtype)
    on_disk = isinstance(file.content, Path)

    def load() -> np.ndarray:
        return np.load(file.on_disk(), mmap_mode="r") if on_disk else np.load(file.open(), allow_pickle=False)

    return [Dataset("", shape, dtype, "", load, Metadata("npy"), from_array, piecewise=on_disk, habit="NumPy")]


def read_atoms(file: File) -> np.ndarray:
    (dataset,) = datasets(file)
    shape = dataset.shape
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"Its shape is {shape}. Save one atom in each row: (atoms, values in a patch).")
    check_bytes(shape, 8)
    atoms = np.array(dataset.load(), np.float64, order="C")
    if not np.isfinite(atoms).all():
        raise InputError("It has NaN or infinite values. Learn it again.")
    return atoms

"""NumPy's .npy files. Nothing is ever unpickled."""

from typing import BinaryIO

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic

from patchcore.errors import InputError
from patchscope.files.choices import array_views, choose_view
from patchscope.files.limits import check_values
from patchscope.files.picture import Decoded, from_array, require_real


def read(stream: BinaryIO, variable: str | None) -> Decoded:
    views = array_views(_shape(stream))
    view = views[choose_view(views, variable)]
    return from_array(view.take(np.load(stream, allow_pickle=False)))


def read_atoms(stream: BinaryIO) -> np.ndarray:
    shape = _shape(stream)
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"Its shape is {shape}. Save one atom in each row: (atoms, values in a patch).")
    check_values(shape)
    atoms = np.load(stream, allow_pickle=False).astype(np.float64, order="C")
    if not np.isfinite(atoms).all():
        raise InputError("It has NaN or infinite values. Learn it again.")
    return atoms


def _shape(stream: BinaryIO) -> tuple[int, ...]:
    """The shape in the header of an array of real numbers. Rewinds the stream."""
    read_header = read_array_header_1_0 if read_magic(stream) == (1, 0) else read_array_header_2_0
    shape, _, dtype = read_header(stream)
    require_real(dtype)
    stream.seek(0)
    return shape

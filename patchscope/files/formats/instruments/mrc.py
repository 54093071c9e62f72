"""MRC images, stacks and volumes, through mrcfile. Rows are taken in the file's order."""

import warnings
from math import prod

import numpy as np
from mrcfile import utils
from mrcfile.mrcinterpreter import MrcInterpreter

from patchscope.files.limits import check_bytes, check_image
from patchscope.files.metadata import Metadata, PixelSize, Step
from patchscope.files.protocol import Dataset, File

# IMOD's mark in the header. Its bytes are unsigned unless the lowest bit of the next word is set.
IMOD_STAMP, IMOD_STAMP_AT = 1146047817, 152


def datasets(file: File) -> list[Dataset]:
    size = file.open().seek(0, 2)
    with warnings.catch_warnings(action="ignore"):  # microscopes rarely follow the standard in every field
        mrc = MrcInterpreter(file.open(), permissive=True, header_only=True)
    header = mrc.header
    shape, dtype = utils.data_shape_from_header(header), utils.data_dtype_from_header(header)
    stamp, flags = np.frombuffer(file.head, header.mode.dtype, 2, IMOD_STAMP_AT)
    if dtype == np.int8 and stamp == IMOD_STAMP and not flags & 1:
        dtype = np.dtype(np.uint8)
    start = header.nbytes + int(header.nsymbt)
    check_image(*shape[-2:])
    if start + prod(shape) * dtype.itemsize > size:
        check_bytes(shape, dtype.itemsize)
        raise EOFError("the data is cut short")

    def load() -> np.ndarray:
        if isinstance(file.content, bytes):
            return np.frombuffer(file.content, dtype, prod(shape), start).reshape(shape)
        return np.memmap(file.content, dtype, "r", start, shape)

    with np.errstate(all="ignore"):
        x, y, z = (float(str(side)) for side in (mrc.voxel_size.x, mrc.voxel_size.y, mrc.voxel_size.z))
    metadata = Metadata(
        "mrc",
        pixel_size=PixelSize.of(x, y, "Å") if (x, y) != (1, 1) else None,
        steps={"Z": Step(z, "Å")} if 0 < z < np.inf and (x, z) != (1, 1) else {},
        native={"MRC header": (np.array(header), np.asarray(mrc.extended_header).tobytes())},
    )
    # Space group 0 marks a stack of images: a movie, a tilt series or particles.
    axes = "TZYX"[-len(shape) :] if header.ispg else "TYX"[-len(shape) :]
    return [Dataset("", shape, dtype, axes, load, metadata, piecewise=True)]

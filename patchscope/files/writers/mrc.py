"""MRC through mrcfile."""

from pathlib import Path

import mrcfile
import numpy as np
from mrcfile.utils import mode_from_dtype

from patchscope.files.limits import MAX_BYTES
from patchscope.files.metadata import METRES
from patchscope.files.writers import SOFTWARE, Result

CARRIED = ("nxstart", "nystart", "nzstart", "cellb", "mapc", "mapr", "maps", "origin", "exttyp", "nlabl", "label")
MOST_LABELS = 10


def kept(result: Result) -> set[str]:
    size, step = result.metadata.pixel_size, result.metadata.steps.get("Z")
    held = {
        "MRC header": True,
        "axes' names": "C" not in result.sizes,
        "pixel size": size and size.unit in METRES,
        "slice spacing": step and step.unit in METRES,
    }
    return {name for name, is_held in held.items() if is_held}


def write(result: Result, *paths: Path) -> None:
    about, axes = result.metadata, "".join(result.sizes)[2:] + "YX"
    header, extended = about.native.get("MRC header", (None, b""))
    shape, mode = tuple(result.sizes[axis] for axis in axes), mode_from_dtype(result.dtype)
    with mrcfile.new_mmap(paths[0], shape, mode, overwrite=True, extended_header=np.frombuffer(extended, "V1")) as mrc:
        result.fill(mrc.data, axes)
        if len(axes) == 3:
            mrc.set_volume() if "Z" in axes else mrc.set_image_stack()
        if header is not None:
            for name in CARRIED:
                mrc.header[name] = header[name]
            if axes == "ZYX" and 1 < header["ispg"] <= 230:  # a crystal's space group
                mrc.header.ispg = header["ispg"]
        mrc.header.nxstart += about.origin[0]
        mrc.header.nystart += about.origin[1]
        if about.pixel_size and "pixel size" in kept(result):
            x, y, _ = about.pixel_size.to("Å")
            step = about.steps["Z"] if "slice spacing" in kept(result) else None
            mrc.voxel_size = x, y, step.size * METRES[step.unit] / METRES["Å"] if step else x
        if 0 <= (count := int(mrc.header.nlabl)) < MOST_LABELS:
            mrc.header.label[count], mrc.header.nlabl = f"Restored by {SOFTWARE}".encode(), count + 1
        # The statistics take a copy of all the values, and NaN has none. The header then says that they are unknown.
        if mrc.data.nbytes <= MAX_BYTES // 4 and np.isfinite(mrc.data.max()):
            mrc.update_header_stats()

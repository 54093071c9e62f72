"""PNG. Pillow reads the header; imagecodecs decodes, because it keeps 16-bit colour."""

import logging
from functools import partial

import imagecodecs
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from patchcore.errors import InputError
from patchscope.files.formats.bitmaps import check_bitmap, decode_frame, frames
from patchscope.files.protocol import Dataset, File

# Where the IHDR chunk gives the bits of a sample.
BIT_DEPTH_AT = 24

# libpng's remarks on colour profiles and the like would otherwise be printed.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def datasets(file: File) -> list[Dataset]:
    header = PngImageFile(file.open())
    check_bitmap(header)
    data = file.open().read()

    def load(frame: int) -> np.ndarray:
        # Later frames are patches on earlier ones. Only Pillow composes them, and only in 8 bits.
        if frame and data[BIT_DEPTH_AT] == 16:
            raise InputError("Of a 16-bit animation only frame 0 can be read. Save the frames as TIFF.")
        return decode_frame(header, frame) if frame else np.atleast_3d(imagecodecs.png_decode(data))

    # The PNG plugin decodes the image once more to look for EXIF behind it. Spare files that have none.
    return frames(header, load, header.getexif if b"eXIf" in data else partial(Image.Image.getexif, header))

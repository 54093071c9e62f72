"""PNG. Pillow reads the header; imagecodecs decodes, because it keeps 16-bit colour."""

import logging
from functools import partial
from typing import BinaryIO

import imagecodecs
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from patchcore.errors import InputError
from patchscope.files.choices import choose_frame
from patchscope.files.formats.bitmaps import check_bitmap, decode_frame, orientation_in
from patchscope.files.picture import Decoded, from_channels

# Where the IHDR chunk gives the bits of a sample.
BIT_DEPTH_AT = 24

# libpng's remarks on colour profiles and the like would otherwise be printed.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def read(stream: BinaryIO, variable: str | None) -> Decoded:
    header = PngImageFile(stream)
    check_bitmap(header)
    frame = choose_frame(header.n_frames, variable)
    stream.seek(0)
    data = stream.read()
    if frame:
        # Later frames are patches on earlier ones. Only Pillow composes them, and only in 8 bits.
        if data[BIT_DEPTH_AT] == 16:
            raise InputError("Of a 16-bit animation only frame 0 can be read. Save the frames as TIFF.")
        return decode_frame(header, frame)
    channels = imagecodecs.png_decode(data)
    # The PNG plugin decodes the image once more to look for EXIF behind it. Spare files that have none.
    read_exif = header.getexif if b"eXIf" in data else partial(Image.Image.getexif, header)
    return from_channels(channels, orientation_in(read_exif))

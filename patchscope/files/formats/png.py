"""PNG. Pillow reads the header; imagecodecs decodes, because it keeps 16-bit colour."""

import logging
from typing import BinaryIO

import imagecodecs
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngImageFile

from patchscope.files.choices import choose_frame
from patchscope.files.formats.bitmaps import check_bitmap
from patchscope.files.picture import Decoded, from_channels

# libpng's remarks on colour profiles and the like would otherwise be printed.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def read(stream: BinaryIO, variable: str | None) -> Decoded:
    header = PngImageFile(stream)
    check_bitmap(header)
    frame = choose_frame(header.n_frames, variable)
    stream.seek(0)
    data = stream.read()
    channels = imagecodecs.apng_decode(data, index=frame) if frame else imagecodecs.png_decode(data)
    # The PNG plugin decodes the image once more to look for EXIF behind it. Spare files that have none.
    exif = header.getexif() if b"eXIf" in data else Image.Image.getexif(header)
    return from_channels(channels, exif.get(ExifTags.Base.Orientation, 1))

"""PNG. Pillow reads the header; imagecodecs decodes, because it keeps 16-bit colour."""

import logging
import struct
from contextlib import suppress
from functools import partial

import imagecodecs
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import ChunkStream, PngImageFile

from patchcore.errors import InputError
from patchscope.files.formats.bitmaps import check_bitmap, decode_frame, frames
from patchscope.files.metadata import Metadata
from patchscope.files.protocol import Dataset, File

# Where the IHDR chunk gives the bits of a sample.
BIT_DEPTH_AT = 24
# Chunks that a saved PNG carries unread.
CARRIED = {"PNG colour space": (b"gAMA", b"cHRM", b"sRGB", b"cICP"), "PNG text": (b"tEXt", b"zTXt", b"iTXt")}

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

    # Pillow reports XMP and EXIF by itself.
    chunks = [chunk for chunk in _chunks(file) if not chunk[1].startswith((b"XML:com.adobe", b"Raw profile type exif"))]
    native = {name: [chunk for chunk in chunks if chunk[0] in kinds] for name, kinds in CARRIED.items()}
    metadata = Metadata("png", native={name: kept for name, kept in native.items() if kept})
    # The PNG plugin decodes the image once more to look for EXIF behind it. Spare files that have none.
    read_exif = header.getexif if b"eXIf" in dict(chunks) else partial(Image.Image.getexif, header)
    return frames(header, load, read_exif, metadata, np.dtype(np.uint16 if data[BIT_DEPTH_AT] == 16 else np.uint8))


def _chunks(file: File) -> list[tuple[bytes, bytes]]:
    """The kind and the content of every chunk but the pixels'."""
    stream, found = file.open(), []
    stream.seek(8)
    with suppress(SyntaxError, struct.error):  # a broken end is the decoder's to judge
        while (chunk := ChunkStream(stream).read())[0] != b"IEND":
            kind, start, length = chunk
            if kind not in (b"IDAT", b"fdAT"):
                found.append((kind, stream.read(length)))
            stream.seek(start + length + 4)
    return found

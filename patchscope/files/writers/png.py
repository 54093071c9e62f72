"""PNG. imagecodecs encodes, because it keeps 16-bit colour; Pillow adds the chunks that describe the pixels."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import putchunk

from patchscope.files.formats.png import CARRIED
from patchscope.files.writers import SOFTWARE, Result

# The signature and the IHDR chunk.
HEADER_BYTES = 33
INCHES_IN_METRE = 1 / 0.0254
SIGNED = (b"tEXt", b"Software\0" + SOFTWARE.encode())


def kept(result: Result) -> set[str]:
    return {"EXIF", "XMP", "DPI", *CARRIED, *["colour profile"] * bool(result.colour_profile)}


def write(result: Result, *paths: Path) -> None:
    encoded = memoryview(imagecodecs.png_encode(np.ascontiguousarray(result.plane(0, 0))))
    with paths[0].open("wb") as stream:
        stream.write(encoded[:HEADER_BYTES])
        for kind, body in dict.fromkeys(_chunks(result)):
            putchunk(stream, kind, body)
        stream.write(encoded[HEADER_BYTES:])


def _chunks(result: Result) -> Iterator[tuple[bytes, bytes]]:
    about = result.metadata
    yield SIGNED
    if result.colour_profile:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(result.colour_profile)
    if about.dpi:
        yield b"pHYs", struct.pack(">IIB", *(min(round(dpi * INCHES_IN_METRE), 2**31 - 1) for dpi in about.dpi), 1)
    if about.exif:
        yield b"eXIf", about.exif.removeprefix(b"Exif\0\0")
    if about.xmp:
        yield b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + about.xmp
    for name in CARRIED:
        yield from about.native.get(name, ())

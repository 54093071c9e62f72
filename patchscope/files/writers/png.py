"""PNG. imagecodecs encodes, because it keeps 16-bit colour; Pillow adds the chunks that describe the pixels."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import putchunk

from patchscope.files.formats.palettes import as_one_channel
from patchscope.files.formats.png import CARRIED
from patchscope.files.writers import SOFTWARE, Result

# The signature and the IHDR chunk; that chunk's content; and there, the place of the colour type and a palette's.
SIGNATURE_BYTES, HEADER_BYTES, IHDR = 8, 33, slice(16, 29)
COLOUR_TYPE_AT, INDEXED = 9, 3
INCHES_IN_METRE = 1 / 0.0254
SIGNED = (b"tEXt", b"Software\0" + SOFTWARE.encode())


def kept(result: Result) -> set[str]:
    optional = {"colour profile": result.colour_profile, "lookup table": _palette(result)}
    return {"EXIF", "XMP", "DPI", *CARRIED, *(name for name, held in optional.items() if held)}


def write(result: Result, *paths: Path) -> None:
    encoded = memoryview(imagecodecs.png_encode(np.ascontiguousarray(result.plane(0, 0))))
    header = bytearray(encoded[IHDR])
    if _palette(result):  # 8-bit gray and indices are encoded alike
        header[COLOUR_TYPE_AT] = INDEXED
    with paths[0].open("wb") as stream:
        stream.write(encoded[:SIGNATURE_BYTES])
        for kind, body in dict.fromkeys([(b"IHDR", bytes(header)), *_chunks(result)]):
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
    if palette := _palette(result):
        yield b"PLTE", palette


def _palette(result: Result) -> bytes | None:
    """A tint of one hue, whose colours read back as the same values."""
    table = result.metadata.lookup_table
    if table is None or result.dtype != np.uint8 or result.colour or result.has_alpha or result.colour_profile:
        return None
    single = as_one_channel(colours := (table >> 8).astype(np.uint8))
    return colours.tobytes() if single and np.array_equal(single.levels, np.arange(256)) else None

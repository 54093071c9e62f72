"""JPEG, BMP, GIF, WebP and PGM/PPM, through Pillow.

The plugins are called directly: the format is known, and our limits replace those of `Image.open`.
"""

import struct
from collections.abc import Callable
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.WebPImagePlugin import WebPImageFile

from patchcore.errors import InputError
from patchscope.files.choices import choose_frame
from patchscope.files.limits import MAX_PIXELS, check_image
from patchscope.files.picture import Decoded, from_channels


def read_jpeg(stream: BinaryIO, variable: str | None) -> Decoded:
    """The main image: the previews and depth maps that phones append (MPO) are not looked at."""
    return _decode(JpegImageFile(stream))


def read_bmp(stream: BinaryIO, variable: str | None) -> Decoded:
    return _decode(BmpImageFile(stream))


def read_gif(stream: BinaryIO, variable: str | None) -> Decoded:
    try:
        image = GifImageFile(stream)
        check_bitmap(image)
        return decode_frame(image, choose_frame(image.n_frames, variable))
    except Image.DecompressionBombError as error:
        raise InputError(f"A frame is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop it.") from error


def read_webp(stream: BinaryIO, variable: str | None) -> Decoded:
    check_image(*_webp_size(stream.read(30)))
    stream.seek(0)
    image = WebPImageFile(stream)
    return decode_frame(image, choose_frame(image.n_frames, variable))


def read_netpbm(stream: BinaryIO, variable: str | None) -> Decoded:
    image = PpmImageFile(stream)
    if image.mode in ("1", "F"):
        return _decode(image)
    check_bitmap(image)
    codec, _, offset, arguments = image.tile[0]
    peak = int(arguments[-1]) if isinstance(arguments, tuple) else 65535 if image.mode == "I" else 255
    dtype, bands = np.uint8 if peak < 256 else np.uint16, len(image.getbands())
    # Pillow stretches values to the full range and cuts colour to 8 bits, but leaves full-range gray alone.
    # So the samples go to it under the header of such an image.
    magic = "P2" if codec == "ppm_plain" else "P5"
    header = f"{magic} {image.width * bands} {image.height} {np.iinfo(dtype).max}\n"
    stream.seek(offset)
    samples = np.asarray(PpmImageFile(BytesIO(header.encode() + stream.read())), dtype)
    if int(samples.max()) > peak:
        raise InputError(f"It has values above its header's maximum of {peak}. Export it again.")
    return Decoded(samples.reshape(image.height, image.width, bands), colour=bands == 3, peak=peak)


def check_bitmap(image: Image.Image) -> None:
    check_image(image.height, image.width, 1 if Image.getmodebase(image.mode) == "L" else 3)


def orientation_in(read_exif: Callable[[], Image.Exif]) -> int:
    """Damaged EXIF is no reason to refuse intact pixels."""
    try:
        return read_exif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):
        return 1


def decode_frame(image: Image.Image, frame: int) -> Decoded:
    for earlier in range(frame):
        check_bitmap(image)  # seeking decodes, and a GIF's frame can enlarge the canvas
        image.seek(earlier + 1)
    return _decode(image)


def _webp_size(head: bytes) -> tuple[int, int]:
    """Height and width from the first chunk: Pillow tells them only after it has allocated two canvases."""
    if head[12:16] == b"VP8X":
        return int.from_bytes(head[27:30], "little") + 1, int.from_bytes(head[24:27], "little") + 1
    if head[12:16] == b"VP8L":
        bits = int.from_bytes(head[21:25], "little")
        return (bits >> 14 & 0x3FFF) + 1, (bits & 0x3FFF) + 1
    return (head[28] | head[29] << 8) & 0x3FFF, (head[26] | head[27] << 8) & 0x3FFF


def _decode(image: Image.Image) -> Decoded:
    check_bitmap(image)
    orientation = orientation_in(image.getexif)
    if image.mode == "F":
        return Decoded(np.asarray(image))
    mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return from_channels(np.asarray(image if image.mode == mode else image.convert(mode)), orientation)

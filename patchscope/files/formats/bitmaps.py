"""JPEG, BMP, GIF, WebP and PGM/PPM, through Pillow.

The plugins are called directly: the format is known, and our limits replace those of `Image.open`.
"""

import struct
from collections.abc import Callable
from functools import partial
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
from patchscope.files.formats import format_of
from patchscope.files.limits import MAX_PIXELS, check_choices, check_image
from patchscope.files.picture import Decoded, from_channels
from patchscope.files.protocol import Dataset, File

# Of a JPEG, the main image: the previews and depth maps that phones append (MPO) are not looked at.
PLUGINS: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "JPEG": JpegImageFile,
    "BMP": BmpImageFile,
    "GIF": GifImageFile,
    "WebP": WebPImageFile,
}


def datasets(file: File) -> list[Dataset]:
    try:
        image = PLUGINS.get(format_of(file) or "", PpmImageFile)(file.open())
        check_bitmap(image)
        if isinstance(image, PpmImageFile) and image.mode not in ("1", "F"):
            return [_netpbm(image, file)]
        return frames(image, partial(decode_frame, image), image.getexif)
    except Image.DecompressionBombError as error:  # some plugins refuse a huge image before they tell its size
        raise InputError(f"It is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop it.") from error


def frames(image: Image.Image, load: Callable[[int], np.ndarray], read_exif: Callable[[], Image.Exif]) -> list[Dataset]:
    """One dataset, or one for each frame of an animation."""
    check_choices(count := getattr(image, "n_frames", 1))

    def interpret(channels: np.ndarray) -> Decoded:
        return from_channels(channels, _orientation_in(read_exif))

    names = [f"frame {index}" for index in range(count)] if count > 1 else [""]
    return [Dataset(name, _shape(image), "YXS", partial(load, index), interpret) for index, name in enumerate(names)]


def decode_frame(image: Image.Image, frame: int) -> np.ndarray:
    """(H, W, channels): gray or RGB, and alpha if there is any."""
    for earlier in range(frame):
        image.seek(earlier + 1)
        check_bitmap(image)  # a GIF's frame can enlarge the canvas
    mode = "F" if image.mode == "F" else "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def check_bitmap(image: Image.Image) -> None:
    check_image(*_shape(image))


def _shape(image: Image.Image) -> tuple[int, int, int]:
    return image.height, image.width, 1 if Image.getmodebase(image.mode) == "L" else 3


def _netpbm(image: PpmImageFile, file: File) -> Dataset:
    codec, _, offset, arguments = image.tile[0]
    peak = int(arguments[-1]) if isinstance(arguments, tuple) else 65535 if image.mode == "I" else 255
    dtype, bands = np.uint8 if peak < 256 else np.uint16, len(image.getbands())

    def load() -> np.ndarray:
        # Pillow stretches values to the full range and cuts colour to 8 bits, but leaves full-range gray alone.
        # So the samples go to it under the header of such an image.
        magic = "P2" if codec == "ppm_plain" else "P5"
        header = f"{magic} {image.width * bands} {image.height} {np.iinfo(dtype).max}\n"
        samples = np.asarray(PpmImageFile(BytesIO(header.encode() + file.open().read()[offset:])), dtype)
        if int(samples.max()) > peak:
            raise InputError(f"It has values above its header's maximum of {peak}. Export it again.")
        return samples

    return Dataset("", _shape(image), "YXS", load, partial(Decoded, colour=bands == 3, peak=peak))


def _orientation_in(read_exif: Callable[[], Image.Exif]) -> int:
    """Damaged EXIF is no reason to refuse intact pixels."""
    try:
        return read_exif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):
        return 1

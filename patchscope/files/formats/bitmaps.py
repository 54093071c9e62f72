"""JPEG, BMP, GIF, WebP and PGM/PPM, through Pillow.

The plugins are called directly: the format is known, and our limits replace those of `Image.open`.
"""

import re
import struct
import warnings
from collections.abc import Callable
from dataclasses import replace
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
from patchscope.files.formats.palettes import as_one_channel
from patchscope.files.limits import MAX_PIXELS, check_choices, check_image, too_many_pixels
from patchscope.files.metadata import Metadata, upright_xmp
from patchscope.files.protocol import Dataset, Decoded, File

# Pillow's own guard refuses at twice this. As it comes, it would stop a phone's photograph.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)
# EXIF's entry for the orientation, up to the low byte of its value: in either byte order, as a short or a long.
ORIENTATION_TAG = re.compile(
    rb"\x12\x01[\x03\x04]\0\x01\0\0\0[\x02-\x08]|\x01\x12\0(\x03\0\0\0\x01|\x04\0\0\0\x01\0\0)\0[\x02-\x08]"
)
# Of a JPEG, the main image: the previews and depth maps that phones append (MPO) are not looked at.
PLUGINS: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "JPEG": JpegImageFile,
    "BMP": BmpImageFile,
    "GIF": GifImageFile,
    "WebP": WebPImageFile,
}


def datasets(file: File) -> list[Dataset]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = PLUGINS.get(format_of(file) or "", PpmImageFile)(file.open())
        check_bitmap(image)
        if isinstance(image, PpmImageFile) and image.mode not in ("1", "F"):
            return [_netpbm(image, file)]
        metadata = Metadata("jpeg" if isinstance(image, JpegImageFile) else "")
        return frames(image, partial(decode_frame, image), image.getexif, metadata, np.dtype(np.uint8))
    except Image.DecompressionBombError as error:  # some plugins refuse a huge image before they tell its size
        raise too_many_pixels("The image is too large") from error


def frames(
    image: Image.Image,
    load: Callable[[int], np.ndarray],
    read_exif: Callable[[], Image.Exif],
    metadata: Metadata,
    dtype: np.dtype,
) -> list[Dataset]:
    """One dataset, or one for each frame of an animation. `load` gives gray, gray and alpha, RGB or RGBA."""
    check_choices(count := getattr(image, "n_frames", 1))
    palette = _palette(image) if count == 1 else None

    def interpret(channels: np.ndarray, metadata: Metadata) -> Decoded:
        orientation = _orientation_in(read_exif)
        alpha = channels[..., -1:] if channels.shape[-1] in (2, 4) else None
        pixels = channels[..., : 3 if channels.shape[-1] >= 3 else 1]
        metadata = _described(image, metadata, orientation)
        if palette is not None and pixels.shape[-1] == 3 and (single := as_one_channel(palette)):
            # The libraries have already looked the colours up.
            pixels, metadata = pixels.max(axis=-1, keepdims=True), replace(metadata, lookup_table=single.lookup_table)
        observed = None if alpha is None else alpha != 0  # only a fully transparent pixel is missing
        return Decoded(pixels, metadata, pixels.shape[-1] == 3, observed, alpha, orientation=orientation)

    names = [f"frame {index}" for index in range(count)] if count > 1 else [""]
    return [
        Dataset(name, _shape(image), dtype, "YXS", partial(load, index), metadata, interpret)
        for index, name in enumerate(names)
    ]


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
        return samples.reshape(_shape(image))

    interpret = partial(Decoded, colour=bands == 3, peak=peak)
    return Dataset("", _shape(image), np.dtype(dtype), "YXS", load, interpret=interpret)


def _palette(image: Image.Image) -> np.ndarray | None:
    """(entries, 3), from the header."""
    if image.mode != "P" or image.palette is None:
        return None
    (holder := Image.new("P", (1, 1))).putpalette(image.palette)
    return np.array(holder.getpalette(), np.uint8).reshape(-1, 3)


def _described(image: Image.Image, metadata: Metadata, orientation: int) -> Metadata:
    """The pixels are turned upright, so EXIF and XMP must no longer ask for it."""
    exif, xmp, dpi = (image.info.get(key) for key in ("exif", "xmp", "dpi"))
    if not exif and (text := image.info.get("Raw profile type exif")):  # ImageMagick's, in a PNG
        exif = bytes.fromhex("".join(re.findall(r"(?m)^(?:[\da-f]{2})+$", text.split("\n", 3)[-1])))
    if exif and orientation != 1:
        # Only this value changes. Writing the tags anew would break the offsets in a maker's notes.
        exif = ORIENTATION_TAG.sub(lambda tag: tag[0][:-1] + b"\1", exif, count=1)
    return replace(
        metadata,
        exif=exif and b"Exif\0\0" + exif.removeprefix(b"Exif\0\0"),
        xmp=xmp and upright_xmp(xmp),
        dpi=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 0 else None,
        colour_profile=image.info.get("icc_profile"),
    )


def _orientation_in(read_exif: Callable[[], Image.Exif]) -> int:
    """Damaged EXIF is no reason to refuse intact pixels."""
    try:
        return read_exif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, struct.error):
        return 1

"""JPEG through Pillow, with the finest settings that are still worth their size."""

from pathlib import Path
from typing import Any

from PIL import Image

from patchcore.errors import InputError
from patchscope.files.writers import SOFTWARE, Result

QUALITY = 97
LONGEST_SIDE = 65_500
# EXIF and XMP must each fit in one segment.
LONGEST_SEGMENT = 65_500
OPTIONS = {"exif": "EXIF", "xmp": "XMP", "dpi": "DPI", "icc_profile": "colour profile"}


def kept(result: Result) -> set[str]:
    return {OPTIONS[option] for option in _options(result)}


def write(result: Result, *paths: Path) -> None:
    if max(result.sizes["Y"], result.sizes["X"]) > LONGEST_SIDE:
        raise InputError(f"JPEG cannot hold a side of more than {LONGEST_SIDE:,} pixels. Save as .png or .tiff.")
    plane = result.plane(0, 0)
    image = Image.fromarray(plane if result.colour else plane[..., 0])
    image.save(paths[0], "JPEG", quality=QUALITY, subsampling="4:4:4", comment=SOFTWARE, **_options(result))


def _options(result: Result) -> dict[str, Any]:
    about = result.metadata
    options: dict[str, Any] = {"exif": about.exif, "xmp": about.xmp}
    options = {name: data for name, data in options.items() if data and len(data) <= LONGEST_SEGMENT}
    options["dpi"] = about.dpi if about.dpi and max(about.dpi) < 2**16 else None
    options["icc_profile"] = result.colour_profile
    return {name: value for name, value in options.items() if value}

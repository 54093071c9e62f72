"""TIFF through tifffile: plain, GeoTIFF, ImageJ's or OME, whichever the input was or its calibration needs."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from patchscope.files.formats.tiff.tags import CARRIED, FINEST_DPI
from patchscope.files.metadata import METRES
from patchscope.files.writers import SOFTWARE, Result
from patchscope.files.writers.tiff_flavours import IMAGEJ_TYPES, Flavour, imagej, ome, plain

# Beyond this, with room for the tags, offsets need BigTIFF's 64 bits.
CLASSIC_BYTES = 2**32 - 2**26
TIE_POINTS, TRANSFORMATION, CAMERA_MODEL, NO_DATA, XMP = 33922, 34264, 50844, 42113, 700
DIRECTORIES = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)


def kept(result: Result) -> set[str]:
    return {
        *CARRIED,
        "XMP",
        "premultiplied alpha",
        *["EXIF"] * bool(_exif(result)),
        *["colour profile"] * bool(result.colour_profile),
        *_flavour(result).kept,
    }


def write(result: Result, *paths: Path) -> None:
    result, mask = _mask_apart(result)
    flavour, exif = _flavour(result), _exif(result)
    # tifffile will not write the tags that point to EXIF's directories, so their neighbours hold the places.
    tags = [*_tags(result, exif), *((code - 1, "I", 1, 0, True) for code in DIRECTORIES if code in exif)]
    options = {"metadata": None, **_samples(result, flavour.axes), **_resolution(result), **flavour.options}
    sizes = {**result.sizes, "S": result.sizes.get("C", 1) + result.has_alpha}
    with tifffile.TiffWriter(paths[0], bigtiff=_is_big(result), byteorder="<", ome=False) as tiff:
        tiff.write(
            _pages(result, flavour),
            shape=tuple(sizes[axis] for axis in flavour.axes),
            dtype=np.uint16 if flavour.shifted else result.dtype,
            software=SOFTWARE,
            iccprofile=result.colour_profile,
            extratags=[*tags, *options.pop("extratags", ())],
            **options,
        )
        if mask is not None:
            tiff.write(mask, photometric="mask", subfiletype=tifffile.FILETYPE.MASK, metadata=None)
    if any(code in exif for code in DIRECTORIES):
        _append_directories(paths[0], exif)


def _mask_apart(result: Result) -> tuple[Result, np.ndarray | None]:
    """GDAL takes a last channel for alpha only in gray or RGB integers. It heeds a mask page in any image."""
    if not (result.has_alpha and result.metadata.has_mask_page):
        return result, None
    plane = result.plane(0, 0)
    return replace(result, has_alpha=False, plane=lambda t, z: plane[..., :-1]), plane[..., -1] != 0


def _flavour(result: Result) -> Flavour:
    about, native = result.metadata, result.metadata.native
    if result.format == "ome-tiff":
        return ome(result)
    calibrated = about.pixel_size and "georeferencing" not in native and max(about.dpi or [0]) <= FINEST_DPI
    named = about.channel_names or about.band_positions or (result.sizes.keys() & {"T", "Z"} and not about.axes_guessed)
    needs_imagej = "ImageJ settings" in native or calibrated or (named and about.format != "tiff")
    if not needs_imagej or result.has_alpha or about.no_data is not None or result.dtype not in IMAGEJ_TYPES:
        return plain(result)
    return ome(result) if _is_big(result) else imagej(result)  # ImageJ itself reads no BigTIFF


def _is_big(result: Result) -> bool:
    return prod(result.sizes.values()) * (1 + result.has_alpha) * result.dtype.itemsize > CLASSIC_BYTES


def _pages(result: Result, flavour: Flavour) -> Iterator[np.ndarray]:
    for page in result.planes("".join(axis for axis in flavour.axes if axis in "TZC")):
        values = page.view(np.uint16) ^ np.uint16(2**15) if flavour.shifted else page
        yield np.ascontiguousarray(np.moveaxis(values, 2, 0) if flavour.axes.endswith("SYX") else values)


def _samples(result: Result, axes: str) -> dict[str, Any]:
    """Bands are marked as gray, so that no program takes them for colour or alpha."""
    options: dict[str, Any] = {"photometric": "rgb" if result.colour else "minisblack"}
    if "S" not in axes:
        return options
    alpha = "assocalpha" if "premultiplied alpha" in result.metadata.native else "unassalpha"
    bands = 0 if result.colour else result.sizes.get("C", 1) - 1
    extra = ["unspecified"] * bands + [alpha] * result.has_alpha
    return options | {"planarconfig": "contig" if axes.endswith("S") else "separate", "extrasamples": extra or None}


def _resolution(result: Result) -> dict[str, Any]:
    """The DPI or, for programs that read no description, the pixel size."""
    about = result.metadata
    if about.dpi:
        return {"resolution": about.dpi, "resolutionunit": "INCH"}
    if about.pixel_size and about.pixel_size.unit in METRES and "georeferencing" not in about.native:
        x, y, _ = about.pixel_size.to("cm")
        if min(x, y) > 2**-32:
            return {"resolution": (1 / x, 1 / y), "resolutionunit": "CENTIMETER"}
    return {}


def _tags(result: Result, exif: Image.Exif) -> list[tuple[Any, ...]]:
    about = result.metadata
    texts = {code: text for code in CARRIED["descriptive tags"] if isinstance(text := exif.get(code), str)}
    tags: dict[int, tuple[Any, ...]] = {code: (code, "s", 0, text.encode(), True) for code, text in texts.items()}
    for name in CARRIED:
        for code, dtype, count, value, once in about.native.get(name, ()):
            tags[code] = code, dtype, count, _moved(code, value, *about.origin), once
    if about.no_data is not None:
        tags[NO_DATA] = NO_DATA, "s", 0, f"{about.no_data:.17g}", False
    if about.xmp:
        tags[XMP] = XMP, "B", len(about.xmp), about.xmp, True
    return list(tags.values())


def _moved(code: int, value: Any, left: int, top: int) -> Any:
    """A GeoTIFF tag for a crop."""
    if code not in (TIE_POINTS, TRANSFORMATION, CAMERA_MODEL):
        return value
    numbers = np.array(value)
    if code == TIE_POINTS:  # column, row and depth, then their place on the map
        numbers.reshape(-1, 6)[:, :2] -= left, top
    elif code == TRANSFORMATION:
        numbers[3::4] += numbers[0::4] * left + numbers[1::4] * top
    else:
        numbers[2:4] -= top, left
    return tuple(numbers.tolist())


def _exif(result: Result) -> Image.Exif:
    """Empty if it cannot be written: in a BigTIFF, or because it is damaged."""
    with suppress(Exception):  # Pillow raises nearly any type on a damaged tag
        if result.metadata.exif and not _is_big(result):
            (exif := Image.Exif()).load(result.metadata.exif)
            if all(_directory(exif, code, 0) for code in DIRECTORIES if code in exif):
                return exif
    return Image.Exif()


def _directory(exif: Image.Exif, code: int, offset: int) -> bytes:
    directory = ImageFileDirectory_v2(group=code)
    directory.update({tag: value for tag, value in exif.get_ifd(code).items() if tag != ExifTags.IFD.Interop})
    return directory.tobytes(offset)


def _append_directories(path: Path, exif: Image.Exif) -> None:
    with tifffile.TiffFile(path) as tiff:
        places = {code: tiff.pages.first.tags[code - 1].offset for code in DIRECTORIES if code in exif}
    with path.open("r+b") as stream:
        for code, place in places.items():
            end = stream.seek(0, 2)
            start = end + stream.write(bytes(end % 2))
            stream.write(_directory(exif, code, start))
            stream.seek(place)
            stream.write(struct.pack("<HHII", code, 4, 1, start))

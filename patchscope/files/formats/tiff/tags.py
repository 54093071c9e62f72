"""What a TIFF's tags say beside the pixels: ImageJ's, OME's and GeoTIFF's calibration, and microscope vendors'."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np
from PIL import ExifTags, Image
from tifffile import DATATYPE, PHOTOMETRIC, RESUNIT, TIFF, TiffFile, TiffPage

from patchscope.files.formats.tiff import ome
from patchscope.files.formats.tiff.pages import Stack
from patchscope.files.formats.tiff.samples import no_data_in
from patchscope.files.metadata import BandPositions, Metadata, PixelSize, Step, unit_named, upright_xmp

# Tags that a saved TIFF carries unread. Other vendors' tags point to places in the file, and cannot be moved.
CARRIED = {
    "georeferencing": (33550, 33922, 34264, 34735, 34736, 34737, 50844),
    "GDAL metadata": (42112,),
    "microscope's settings": (34118, 34119, 34680, 34682, 34683, 50431, *range(65000, 65030)),
    "descriptive tags": (269, 271, 272, 285, 306, 315, 316, 33432, 33723),
}
# No printer or office scanner is finer. Above it, a resolution is a microscope's calibration.
FINEST_DPI = 2_500
# "700 eV", or "Red edge (705.5 nm)": how a channel's name holds its place in the spectrum.
BAND_LABEL = re.compile(r"(?:(.*) \()?(-?[\d.]+(?:e[-+]?\d+)?) ?(nm|µm|[mk]?eV|1/cm)\)?")
# ImageJ's entries that `Metadata` holds in its own terms, or that describe the input's layout.
IMAGEJ_INTERPRETED = ("images", "channels", "slices", "frames", "spacing", "zunit", "finterval", "tunit")
GEOTIFF_UNITS = {9001: "m", 9002: "ft", 9003: "ft"}


def described(tiff: TiffFile, stack: Stack) -> Metadata:
    page = stack.keyframe
    found: dict[str, Any] = {"format": "tiff", "no_data": no_data_in(page), "notes": stack.notes}
    native: dict[str, Any] = {}
    # The later ones know better.
    for source in (_plain, _carried, _exif, _vendors, _gdal, _imagej, _shaped, ome.fields):
        with suppress(Exception):  # a damaged tag can raise any type, and is no reason to refuse intact pixels
            fields = source(tiff, stack)
            native |= {name: kept for name, kept in fields.pop("native", {}).items() if kept}
            found |= {name: value for name, value in fields.items() if value}
    if page.photometric == PHOTOMETRIC.CFA:
        found["notes"] += ("This is a colour sensor's raw mosaic. Develop it first to get a picture.",)
    return _with_band_positions(Metadata(**found, native=native))


def _plain(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    page = stack.keyframe
    xmp, is_free_text = page.tags.valueof(700), not (tiff.is_imagej or tiff.is_ome)
    description = page.description if is_free_text and page.description != page.shaped_description else ""
    return {
        "dpi": _dpi(page),
        "colour_profile": page.tags.valueof(34675),
        "xmp": upright_xmp(xmp) if isinstance(xmp, bytes) else None,
        "native": {"description": description.encode()},
    }


def _carried(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    tags = stack.keyframe.tags
    return {"native": {name: [_raw(tags[code]) for code in codes if code in tags] for name, codes in CARRIED.items()}}


def _vendors(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    return {"pixel_size": next(filter(None, _pixel_sizes(tiff, stack.keyframe)), None)}


def _raw(tag: Any) -> tuple[int, int, int, Any, bool]:
    """In the form of tifffile's `extratags`, and in no byte order."""
    code, dtype, count, data, _ = tag.astuple()
    if dtype not in (DATATYPE.BYTE, DATATYPE.ASCII, DATATYPE.UNDEFINED):
        data = tuple(np.frombuffer(data, tag.parent.byteorder + TIFF.DATA_FORMATS[dtype][-1]).tolist())
    elif dtype == DATATYPE.ASCII:
        data = data.removesuffix(b"\0")  # the writer ends the text itself
    return code, dtype, count, data, True


def _resolution(page: TiffPage) -> tuple[float, float] | None:
    """Pixels for each unit."""
    ratios = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
    if not all(isinstance(ratio, tuple) and all(ratio) for ratio in ratios):
        return None
    return ratios[0][0] / ratios[0][1], ratios[1][0] / ratios[1][1]


def _dpi(page: TiffPage) -> tuple[float, float] | None:
    inch = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}.get(page.tags.valueof("ResolutionUnit", RESUNIT.INCH))
    resolution = _resolution(page)
    return (resolution[0] * inch, resolution[1] * inch) if resolution and inch else None


def _exif(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    """The camera's settings and place, which a TIFF holds in directories of their own."""
    page = stack.keyframe
    if not any(code in page.tags for code in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)):
        return {}
    stored, exif = Image.Exif(), Image.Exif()
    tiff.filehandle.seek(0)
    stored.load_from_fp(tiff.filehandle)  # type: ignore[arg-type]
    exif.update({code: stored[code] for code in CARRIED["descriptive tags"] if isinstance(stored.get(code), str)})
    exif.update({code: stored.get_ifd(code) for code in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo) if code in stored})
    return {"exif": exif.tobytes()}


def _gdal(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    """The names and wavelengths that GDAL lists band by band."""
    items = fromstring(stack.keyframe.tags.valueof(42112, "<none/>")).findall("Item[@sample]")
    items.sort(key=lambda item: int(item.attrib["sample"]))
    names, places, units = (
        [item.text or "" for item in items if item.get("name") == name]
        for name in ("DESCRIPTION", "wavelength", "wavelength_units")
    )
    return {"channel_names": tuple(names), "band_positions": places and BandPositions.of(places, "".join(units[:1]))}


def _imagej(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    if not (entries := tiff.imagej_metadata):
        return {}
    unit, resolution = entries.get("unit"), _resolution(stack.keyframe)
    steps = {
        "Z": Step(float(entries.get("spacing", 0)), unit_named(entries.get("zunit", unit))),
        "T": Step(float(entries.get("finterval", 0)), unit_named(entries.get("tunit", "s"))),
    }
    labels, channels = entries.get("Labels", []), int(entries.get("channels", 0))
    calibrated = resolution and (unit or not _dpi(stack.keyframe))
    return {
        "pixel_size": PixelSize.of(1 / resolution[0], 1 / resolution[1], unit) if resolution and calibrated else None,
        "steps": {axis: step for axis, step in steps.items() if step.size},
        "channel_names": tuple(label.partition("\n")[0] for label in labels[:channels] if isinstance(labels, list)),
        "native": {"ImageJ settings": {key: value for key, value in entries.items() if key not in IMAGEJ_INTERPRETED}},
    }


def _shaped(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    """tifffile's JSON description, where users and our own writer put what has no tag."""
    if not stack.keyframe.is_shaped or not tiff.shaped_metadata:
        return {}
    entries = {k: v for k, v in tiff.shaped_metadata[stack.number].items() if k not in ("shape", "axes", "truncated")}
    size = entries.pop("pixel_size") if isinstance(entries.get("pixel_size"), dict) else None
    return {
        "pixel_size": size and PixelSize.of(**size),
        "steps": {
            axis: Step(float(step[0]), str(step[1])) for axis, step in dict(entries.pop("axis_steps", {})).items()
        },
        "channel_names": tuple(map(str, entries.pop("channel_names", ()))),
        "native": {"description's entries": entries},
    }


def _pixel_sizes(tiff: TiffFile, page: TiffPage) -> Iterator[PixelSize | None]:
    value = page.tags.valueof
    if tiff.is_fei and (scan := (tiff.fei_metadata or {}).get("Scan")):
        yield PixelSize.of(scan.get("PixelWidth"), scan.get("PixelHeight"), "m")
    if tiff.is_sem and (zeiss := tiff.sem_metadata):
        # Zeiss gives the size of a pixel at a width of 1,024, whatever was saved.
        yield PixelSize.of(zeiss[""][3] * 1024 / page.imagewidth, None, "m")
    if 50431 in page.tags and (tescan := re.findall(rb"PixelSize[XY]=([-+.\deE]+)", _raw(page.tags[50431])[3])):
        yield PixelSize.of(tescan[0], tescan[-1], "m")
    if 65003 in page.tags:  # exported from DigitalMicrograph
        yield PixelSize.of(value(65009), value(65010), value(65003))
    if tiff.is_sis and (olympus := tiff.sis_metadata):
        yield PixelSize.of(olympus.get("pixelsizex"), olympus.get("pixelsizey"), "m")
    if tiff.is_tvips and (tvips := tiff.tvips_metadata):
        yield PixelSize.of(tvips.get("PixelSizeX"), tvips.get("PixelSizeY"), "nm")
    if tiff.is_lsm and (lsm := tiff.lsm_metadata):
        yield PixelSize.of(lsm.get("VoxelSizeX"), lsm.get("VoxelSizeY"), "m")
    if 33550 in page.tags or 34264 in page.tags:
        keys, matrix = tiff.geotiff_metadata or {}, value(34264)
        x, y = value(33550)[:2] if 33550 in page.tags else np.hypot(matrix[:2], matrix[4:6])
        linear = GEOTIFF_UNITS.get(keys.get("ProjLinearUnitsGeoKey", 9001), "")
        yield PixelSize.of(x, y, {1: linear, 2: "degrees"}.get(keys.get("GTModelTypeGeoKey", 0), ""))
    if (dpi := _dpi(page)) and min(dpi) > FINEST_DPI:
        yield PixelSize.of(25_400 / dpi[0], 25_400 / dpi[1], "µm")


def _with_band_positions(metadata: Metadata) -> Metadata:
    labels = [match for name in metadata.channel_names if (match := BAND_LABEL.fullmatch(name))]
    if len(labels) != len(metadata.channel_names) or len({match[3] for match in labels}) != 1:
        return metadata
    with suppress(ValueError):
        return replace(metadata, band_positions=BandPositions.of([match[2] for match in labels], labels[0][3]))
    return metadata

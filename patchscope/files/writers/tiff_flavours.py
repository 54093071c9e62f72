"""The three ways in which a TIFF names its axes and states its calibration."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any
from uuid import uuid4
from xml.etree.ElementTree import Element, fromstring, tostring

import numpy as np
import tifffile

from patchscope.files.metadata import INVERTED, METRES, unit_named
from patchscope.files.writers import Result

IMAGEJ_TYPES = tuple(map(np.dtype, ["u1", "u2", "i2", "u4", "i4", "f4", "f8"]))
# ImageJ's entries that lie in a binary tag, not in the description.
IMAGEJ_BINARY = ("Info", "Labels", "Ranges", "LUTs", "Plot", "ROI", "Overlays", "Properties")
CALIBRATION = {"axes' names", "pixel size", "slice spacing", "frame interval", "channel names", "band positions"}
OME_TIMES = ("s", "ms", "µs", "min", "h")
COLOUR_MAP = 320


@dataclass(frozen=True)
class Flavour:
    axes: str
    """In the file's order, with S for the channels of one page."""
    options: Mapping[str, Any]
    """For tifffile's `write`."""
    kept: set[str]
    shifted: bool = False
    """Whether signed values are stored with 32,768 added."""


def plain(result: Result) -> Flavour:
    """Tags alone or, where they do not suffice, tifffile's JSON description."""
    about, axes = result.metadata, _axes(result, keep_order=result.metadata.format == "tiff")
    entries = dict(about.native.get("description's entries", {}))
    if about.pixel_size and "georeferencing" not in about.native and not about.dpi:
        entries["pixel_size"] = about.pixel_size._asdict()
    labels = [] if "GDAL metadata" in about.native else _labels(result)
    entries |= {key: value for key, value in [("axis_steps", about.steps), ("channel_names", labels)] if value}
    says_nothing = set(axes) <= set("YXS") or (about.axes_guessed and about.format == "tiff" and len(axes) == 3)
    options = {
        "metadata": {"axes": axes, **entries} if entries or not says_nothing else None,
        "description": about.native.get("description"),
    }
    kept = {*CALIBRATION, "DPI", "description's entries", "description"}
    table = about.lookup_table
    if table is not None and result.dtype.kind == "u" and len(table) == 256**result.dtype.itemsize and "S" not in axes:
        return Flavour(axes, options | {"photometric": "palette", "colormap": table.T}, kept | {"lookup table"})
    return Flavour(axes, options, kept)


def imagej(result: Result) -> Flavour:
    about, axes = result.metadata, _axes(result, keep_order=False)
    entries, options = _imagej_entries(result), _imagej_tint(result)
    shifted = result.dtype == np.int16
    if [entries.get(key) for key in ("cf", "c0", "c1")] == [0, -32768, 1]:  # the reader has applied it
        entries = {key: value for key, value in entries.items() if key not in ("cf", "c0", "c1")}
        entries |= {key: entries[key] - 2**15 for key in ("min", "max") if key in entries and not shifted}
    if shifted:
        entries |= {"cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": entries.get("vunit", "Gray Value")}
    if about.pixel_size:
        is_own = "unit" in entries and unit_named(entries["unit"]) == about.pixel_size.unit
        x, y, unit = about.pixel_size if is_own else about.pixel_size.readable()
        options |= {"resolution": (1 / x, 1 / y), "resolutionunit": "NONE"}
        entries |= {"unit": unit} if unit and not is_own else {}
    if step := about.steps.get("Z"):
        unit = unit_named(entries.setdefault("unit", step.unit or "pixel"))
        is_metric = unit in METRES and step.unit in METRES
        entries["spacing"] = float(f"{step.size * METRES[step.unit] / METRES[unit]:.12g}") if is_metric else step.size
        entries |= {"zunit": step.unit} if step.unit and step.unit != unit and not is_metric else {}
    if step := about.steps.get("T"):
        entries |= {"finterval": step.size} | ({"tunit": step.unit} if step.unit not in ("s", "") else {})
    binary = {key: entries.pop(key) for key in IMAGEJ_BINARY if key in entries}
    shape = [result.sizes[axis.replace("S", "C")] for axis in axes]
    # The description is ASCII, and ImageJ has a word for µm.
    text = tifffile.imagej_description(shape, axes, rgb=result.colour, **entries).replace("µm", "micron")
    options["description"] = "".join(c if c.isascii() else f"\\u{ord(c):04X}" for c in text)
    options["extratags"] = [*options.get("extratags", ()), *tifffile.imagej_metadata_tag(binary, "<")]
    lookup = ["lookup table"] * (about.lookup_table is not None and len(about.lookup_table) == 256)
    return Flavour(axes, options, {*CALIBRATION, "ImageJ settings", "DPI", *lookup}, shifted)


def ome(result: Result) -> Flavour:
    about, size = result.metadata, result.metadata.pixel_size
    axes = _axes(result, keep_order=about.format == "ome-tiff").replace("SYX", "YXS")
    entries: dict[str, Any] = {}
    kept = {"axes' names", "channel names", "band positions", "DPI", "other OME metadata"}
    if size and size.unit in METRES:
        x, y, unit = size if about.format == "ome-tiff" else size.readable()
        entries |= {"PhysicalSizeX": x, "PhysicalSizeY": y, "PhysicalSizeXUnit": unit, "PhysicalSizeYUnit": unit}
        kept.add("pixel size")
    for axis, key, units, name in [
        ("Z", "PhysicalSizeZ", METRES, "slice spacing"),
        ("T", "TimeIncrement", OME_TIMES, "frame interval"),
    ]:
        if (step := about.steps.get(axis)) and step.unit in units:
            entries |= {key: step.size, f"{key}Unit": step.unit}
            kept.add(name)
    if "C" in axes and (labels := _labels(result)):
        entries["Channel"] = {"Name": labels}
    sizes = {**result.sizes, "S": result.sizes.get("C", 1) + result.has_alpha}
    shape = [sizes[axis] for axis in axes]
    stored = (prod(shape[: axes.index("Y")]), 1, 1, sizes["Y"], sizes["X"], sizes["S"] if "S" in axes else 1)
    (xml := tifffile.OmeXml()).addimage(result.dtype, shape, stored, axes=axes, **entries)
    text = xml.tostring(declaration=True)
    if original := about.native.get("other OME metadata"):
        text = _merged(fromstring(original), fromstring(text))
    return Flavour(axes, {"description": text.encode()}, kept)


def _axes(result: Result, keep_order: bool) -> str:
    """The input's order if its pages were planes. Otherwise ImageJ's, with one gray page for each band."""
    order = result.metadata.order.replace("YXC", "YXS") if keep_order else ""
    if order.endswith(("YX", "YXS")) and ("S" in order or not (result.colour or result.has_alpha)):
        return order
    stack = "".join(axis for axis in "TZ" if axis in result.sizes)
    return stack + ("YXS" if result.colour or result.has_alpha else "CYX" if "C" in result.sizes else "YX")


def _labels(result: Result) -> list[str]:
    """The channels' names, with their places in the spectrum in the form that the reader knows."""
    names, positions = result.metadata.channel_names, result.metadata.band_positions
    if not positions or (names and result.metadata.format in ("tiff", "ome-tiff")):
        return list(names)
    places = [f"{value:.10g} {positions.unit}".strip() for value in positions.values]
    return [f"{name} ({place})" for name, place in zip(names, places, strict=True)] if names else places


def _imagej_entries(result: Result) -> dict[str, Any]:
    """The input's own entries, but for those that a plane, a crop or new axes have made untrue."""
    about = result.metadata
    entries, channels = dict(about.native.get("ImageJ settings", {})), 1 if result.colour else result.sizes.get("C", 1)
    planes = result.sizes.get("T", 1) * result.sizes.get("Z", 1)
    if len(np.atleast_1d(entries.get("Labels", []))) != planes * channels:
        entries["Labels"] = _labels(result) * planes
    if isinstance(entries.get("LUTs"), list) and len(entries["LUTs"]) != channels:
        entries |= {"LUTs": [], "Ranges": [], "mode": "grayscale"}
    if any(about.origin):
        entries |= {"ROI": [], "Overlays": []}
        entries |= {key: entries.get(key, 0) - by for key, by in zip(("xorigin", "yorigin"), about.origin, strict=True)}
    entries["hyperstack"] = entries.get("hyperstack", len(result.sizes) - result.colour > 3 or channels > 1)
    return {key: value for key, value in entries.items() if not isinstance(value, list) or value}


def _imagej_tint(result: Result) -> dict[str, Any]:
    table = result.metadata.lookup_table
    if table is None or len(table) != 256:
        return {}
    if np.array_equal(table, INVERTED):
        return {"photometric": "miniswhite"}
    if result.dtype == np.uint8:
        return {"photometric": "palette", "colormap": table.T}
    return {"extratags": [(COLOUR_MAP, "H", table.size, tuple(table.T.ravel().tolist()), True)]}


def _merged(original: Element, new: Element) -> str:
    """The input's XML, with its instrument, channels and annotations, around the new file's pixels."""
    old, pixels = (root.findall("{*}Image/{*}Pixels")[0] for root in (original, new))
    namespace = old.tag.removesuffix("Pixels")
    same = {axis: old.get(f"Size{axis}") == pixels.get(f"Size{axis}") for axis in "TZC"}
    channels = (old if same["C"] and old.find("{*}Channel") is not None else pixels).findall("{*}Channel")
    old[:] = [*channels, *(old.findall("{*}Plane") if all(same.values()) else ())]
    old.insert(len(channels), Element(f"{namespace}TiffData", pixels.findall("{*}TiffData")[0].attrib))
    if old.get("Type") != pixels.get("Type"):
        old.attrib.pop("SignificantBits", None)
    old.attrib |= {**pixels.attrib, "ID": old.get("ID", "Pixels:0"), "BigEndian": "false"}
    # Readers look for the plain names, so the namespace becomes the default one.
    for element in original.iter():
        if element.tag.startswith(namespace) or element in channels:
            element.tag = element.tag.rpartition("}")[2]
    original.attrib |= {"UUID": uuid4().urn, **({"xmlns": namespace.strip("{}")} if namespace else {})}
    return '<?xml version="1.0" encoding="UTF-8"?>' + tostring(original, "unicode")

"""OME-TIFF's XML: the calibration, and which planes a file really holds."""

from contextlib import suppress
from copy import copy
from math import prod
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

import numpy as np
from tifffile import TiffFile

from patchscope.files.formats.tiff.pages import Stack
from patchscope.files.metadata import PixelSize, Step, unit_named


def images(tiff: TiffFile) -> list[Element]:
    """The Pixels element of each image."""
    root = _root(tiff)
    return [] if root is None else root.findall("{*}Image/{*}Pixels")


def is_partial(pixels: list[Element], tiff: TiffFile) -> bool:
    """Whether the acquisition was stopped, or other files hold the other planes."""
    return sum(prod(_planes(image).values()) for image in pixels) > len(tiff.pages)


def stacks_present(pixels: list[Element], tiff: TiffFile) -> list[Stack]:
    """The file's own pages: with their axes if they fill a grid, and else as plain pages."""
    pages, stacks = list(tiff.pages), []
    uuid = fromstring(tiff.pages.first.description).get("UUID")
    for number, image in enumerate(pixels):
        if planes := _own_planes(image, uuid, len(pages)):
            stacks.append(_stack([pages[page] for _, page in sorted(planes.items())], sorted(planes), image, number))
    return stacks or [_stack(pages, list(range(len(pages))), pixels[0], 0)]


def fields(tiff: TiffFile, stack: Stack) -> dict[str, Any]:
    """What `Metadata` takes from an image's XML."""
    if (root := _root(tiff)) is None:
        return {}
    image = root.findall("{*}Image")[stack.number]
    get = image.findall("{*}Pixels")[0].get
    steps = {
        axis: Step(float(size), unit_named(get(f"{name}Unit", unit)))
        for axis, name, unit in [("Z", "PhysicalSizeZ", "µm"), ("T", "TimeIncrement", "s")]
        if (size := get(name))
    }
    names = tuple(channel.get("Name", "") for channel in image.findall("{*}Pixels/{*}Channel"))
    alone = copy(root)
    alone[:] = [child for child in root if child is image or child.tag != image.tag]
    return {
        "format": "ome-tiff",
        "pixel_size": PixelSize.of(get("PhysicalSizeX"), get("PhysicalSizeY"), get("PhysicalSizeXUnit", "µm")),
        "steps": steps,
        "channel_names": names if any(names) else (),
        "native": {"other OME metadata": tostring(alone, "unicode")},
    }


def _root(tiff: TiffFile) -> Element | None:
    with suppress(ParseError):
        return fromstring(tiff.ome_metadata) if tiff.ome_metadata else None
    return None


def _planes(pixels: Element) -> dict[str, int]:
    """How many pages there are along each axis, the slowest first."""
    channel = pixels.find("{*}Channel")
    samples = 1 if channel is None else int(channel.get("SamplesPerPixel", 1))
    sizes = {axis: int(pixels.get(f"Size{axis}", 1)) for axis in pixels.get("DimensionOrder", "XYZCT")[:1:-1]}
    return sizes | {"C": max(1, sizes["C"] // samples)}


def _own_planes(pixels: Element, uuid: str | None, n_pages: int) -> dict[int, int]:
    """The page of each plane that lies in this file."""
    sizes, planes = _planes(pixels), dict[int, int]()
    for block in pixels.findall("{*}TiffData"):
        if block.findtext("{*}UUID", uuid) == uuid:
            first = np.ravel_multi_index([int(block.get(f"First{axis}", 0)) for axis in sizes], list(sizes.values()))
            page = int(block.get("IFD", 0))
            count = min(int(block.get("PlaneCount", 1 if "IFD" in block.attrib else n_pages)), n_pages - page)
            planes |= {int(first) + step: page + step for step in range(count)}
    return planes


def _stack(pages: list[Any], planes: list[int], pixels: Element, number: int) -> Stack:
    sizes, page = _planes(pixels), pages[0].keyframe
    lengths = [len(set(along)) for along in np.unravel_index(planes, list(sizes.values()), "C")]
    shape, axes = (lengths, "".join(sizes)) if prod(lengths) == len(pages) else ([len(pages)], "I")
    declared = prod(sizes.values())
    note = (
        f"The file holds {len(pages):,} of the {declared:,} planes that its metadata lists: the acquisition was "
        "stopped, or the others are in other files."
    )
    return Stack(pages, (*shape, *page.shape), axes + page.axes, number, (note,) * (len(pages) < declared))

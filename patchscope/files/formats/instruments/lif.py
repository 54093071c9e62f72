"""Leica's LIF, through liffile."""

import logging

from liffile import LifFile, LifImageABC

from patchscope.files.formats.instruments.signals import named_apart
from patchscope.files.metadata import BandPositions, Metadata, PixelSize, Step
from patchscope.files.protocol import Dataset, Decoded, File, from_array

logging.getLogger("liffile").addHandler(logging.NullHandler())


def datasets(file: File) -> list[Dataset]:
    lif = file.resources.enter_context(LifFile(file.open()))
    return named_apart([_dataset(image) for image in lif.images if len(image.dims) >= 2 and not image.is_flim])


def _dataset(image: LifImageABC) -> Dataset:
    # A vertical scan has no Y. Its depth is shown downwards.
    rows, columns = ("Y", "X") if {"Y", "X"} <= set(image.dims) else [d for d in image.dims if d != "S"][-2:]
    letters = {"λ": "E", "Λ": "E", **{name: name for name in "TZCS"}, rows: "Y", columns: "X"}
    coords = {name: at for name, at in image.coords.items() if at.dtype.kind == "f" and len(at) > 1}
    steps = {name: abs(float(at[-1] - at[0])) / (len(at) - 1) for name, at in coords.items()}
    spectrum = next((coords[name] * 1e9 for name in ("λ", "Λ") if name in coords), None)
    channels = image.xml_element.findall("./Data/Image/ImageDescription/Channels/ChannelDescription")
    names = tuple(channel.get("LUTName", "") for channel in channels)
    is_spatial = {rows, columns} <= set("XYZ")
    metadata = Metadata(
        pixel_size=PixelSize.of(steps.get(columns), steps.get(rows), "m") if is_spatial else None,
        steps={
            name: Step(steps[name] * factor, unit)
            for name, factor, unit in [("T", 1, "s"), ("Z", 1e6, "µm")]
            if name in steps
        },
        band_positions=None if spectrum is None else BandPositions.of(spectrum, "nm"),
        channel_names=names if "C" in image.dims and all(names) else (),
        notes=(f"This scan has no Y. Its {rows} runs down the picture.",) * (rows != "Y"),
    )
    axes = "".join(letters.get(name, "I") for name in image.dims)
    interpret = from_array if "S" in axes else Decoded
    return Dataset(image.path, image.shape, image.dtype, axes, image.asarray, metadata, interpret)

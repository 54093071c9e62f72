"""Gatan's DM3 and DM4, Thermo Fisher's SER and EMD, and Bruker's BCF, through RosettaSciIO."""

import logging
import struct
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from patchcore.errors import InputError
from patchscope.files.formats import format_of
from patchscope.files.formats.instruments import signals
from patchscope.files.limits import check_bytes, check_image
from patchscope.files.protocol import Dataset, File

# The library's module, and the suffix that it insists on.
PLUGINS = {"DM3/DM4": ("digitalmicrograph", ""), "SER": ("tia", ".ser"), "BCF": ("bruker", ".bcf")}
SER_IMAGES = 0x4122
SER_ITEMSIZES = (1, 2, 4, 1, 2, 4, 4, 8, 8, 16)
NO_EDS = "Its EDS spectrum image is left out. To read that too, run: pip install sparse"

logging.getLogger("rsciio").addHandler(logging.NullHandler())


def datasets(file: File) -> list[Dataset]:
    format = format_of(file) or ""
    _require_library(format)
    module, suffix = PLUGINS[format]
    notes = _checked_series(file) if format == "SER" else ()
    return _listed(import_module(f"rsciio.{module}").file_reader(str(file.on_disk(suffix)), lazy=True), notes)


def berkeley_datasets(root: Any) -> list[Dataset]:
    """Of an open EMD file in the form of Berkeley's National Center for Electron Microscopy."""
    _require_library("EMD")
    (reader := import_module("rsciio.emd._emd_ncem").EMD_NCEM()).read_file(root, lazy=True)
    return _listed(reader.dictionaries)


def velox_datasets(root: Any) -> list[Dataset]:
    """Of an open EMD file from Velox. The library's `file_reader` would leave the file open."""
    _require_library("EMD")
    reader = import_module("rsciio.emd._emd_velox").FeiEMDReader(lazy=True)
    try:
        reader.read_file(root)
    except ModuleNotFoundError:  # raised for EDS events, after the images have been listed
        return _listed(reader.dictionaries, (NO_EDS,))
    return _listed(reader.dictionaries)


def _checked_series(file: File) -> tuple[str, ...]:
    """The library reads all of a SER file before it tells the shape, and fills a stopped scan with zeros."""
    version, kind, _, planned, taken = struct.unpack_from("<H4I", file.head, 4)
    offset, stream = struct.Struct("<I" if version <= 0x210 else "<Q"), file.open()
    table, n_axes = *offset.unpack_from(file.head, 22), *struct.unpack_from("<I", file.head, 22 + offset.size)
    stream.seek(table)
    is_image = kind == SER_IMAGES
    stream.seek(offset.unpack(stream.read(offset.size))[0] + (40 if is_image else 20))
    dtype, width, height = struct.unpack("<HII", stream.read(10))
    check_image(*((height, width) if is_image else (1, 1, width)))
    check_bytes((taken if n_axes < 2 else planned, width, height if is_image else 1), SER_ITEMSIZES[dtype - 1])
    stopped = f"The acquisition was stopped after {taken:,} of {planned:,} steps." + " The rest is 0." * (n_axes > 1)
    return (stopped,) * (taken < planned)


def _require_library(format: str) -> None:
    if find_spec("rsciio") is None:
        raise InputError(
            f"{format} files need RosettaSciIO, which is under the GPL and so is an extra. "
            'In Patchscope\'s folder, run: pip install ".[microscopy]"'
        )


def _listed(found: list[dict[str, Any]], notes: tuple[str, ...] = ()) -> list[Dataset]:
    def dataset(signal: dict[str, Any]) -> Dataset | None:
        title = signal["metadata"].get("General", {}).get("title") or ""
        return signals.dataset(str(title), signal["data"], _in_order(signal["axes"]), notes)

    return signals.named_apart([dataset(signal) for signal in found])


def _in_order(axes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    placed = all("index_in_array" in axis for axis in axes)
    return sorted(axes, key=lambda axis: axis["index_in_array"]) if placed else axes

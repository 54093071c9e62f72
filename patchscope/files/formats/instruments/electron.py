"""Gatan's DM3 and DM4, Thermo Fisher's SER and EMD, and Bruker's BCF, through RosettaSciIO."""

import logging
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from patchcore.errors import InputError
from patchscope.files.formats import format_of
from patchscope.files.formats.instruments import signals
from patchscope.files.protocol import Dataset, File

# The library's module, and the suffix that it insists on.
PLUGINS = {"DM3/DM4": ("digitalmicrograph", ""), "SER": ("tia", ".ser"), "BCF": ("bruker", ".bcf")}
NO_EDS = "Its EDS spectrum image is left out. To read that too, run: pip install sparse"

logging.getLogger("rsciio").addHandler(logging.NullHandler())


def datasets(file: File) -> list[Dataset]:
    format = format_of(file) or ""
    _require_library(format)
    module, suffix = PLUGINS[format]
    return _listed(import_module(f"rsciio.{module}").file_reader(str(file.on_disk(suffix)), lazy=True))


def berkeley_datasets(root: Any) -> list[Dataset]:
    """Of an open EMD file in the form of Berkeley's National Center for Electron Microscopy."""
    _require_library("EMD")
    (reader := import_module("rsciio.emd._emd_ncem").EMD_NCEM()).read_file(root, lazy=True)
    return _listed(reader.dictionaries)


def velox_datasets(root: Any) -> list[Dataset]:
    """Of an open EMD file from Velox. The library's `file_reader` would leave the file open."""
    _require_library("EMD")
    reader, notes = import_module("rsciio.emd._emd_velox").FeiEMDReader(lazy=True), (NO_EDS,)
    with suppress(ModuleNotFoundError):  # raised for EDS events, after the images have been listed
        reader.read_file(root)
        notes = ()  # type: ignore[assignment]
    return [replace(image, metadata=replace(image.metadata, notes=notes)) for image in _listed(reader.dictionaries)]


def _require_library(format: str) -> None:
    if find_spec("rsciio") is None:
        raise InputError(
            f"{format} files need RosettaSciIO, which is under the GPL and so is an extra. "
            'In Patchscope\'s folder, run: pip install ".[microscopy]"'
        )


def _listed(found: list[dict[str, Any]]) -> list[Dataset]:
    titles = (str(signal["metadata"].get("General", {}).get("title") or "") for signal in found)
    return signals.named_apart(
        [
            signals.dataset(title, signal["data"], _in_order(signal["axes"]))
            for title, signal in zip(titles, found, strict=True)
        ]
    )


def _in_order(axes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    placed = all("index_in_array" in axis for axis in axes)
    return sorted(axes, key=lambda axis: axis["index_in_array"]) if placed else axes

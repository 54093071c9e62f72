"""The formats. Each has a `Reader`: a thin module that checks the headers and has one library decode."""

import re
from importlib import import_module
from pathlib import PurePath

from patchcore.errors import InputError
from patchscope.files.formats import envi
from patchscope.files.protocol import File, Reader

# Signature and reader. A reader, and with it its library, is imported when its format is first read.
FORMATS = {
    "PNG": (rb"\x89PNG", "png"),
    "JPEG": (rb"\xff\xd8\xff", "bitmaps"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "tiff"),
    "BMP": (rb"BM", "bitmaps"),
    "GIF": (rb"GIF8[79]a", "bitmaps"),
    "WebP": (rb"RIFF....WEBP", "bitmaps"),
    "PGM/PPM": (rb"P[1-6f]\s", "bitmaps"),
    ".npy": (rb"\x93NUMPY", "npy"),
    "MATLAB v5": (rb"MATLAB 5|.{124}(\0\x01IM|\x01\0MI)", "matlab"),
    "MATLAB v7.3": (rb"MATLAB 7\.3|.{124}\0\x02IM", "matlab"),
    "HDF5, HyperSpy, EMD": (rb"\x89HDF", "instruments.hdf5"),
    "DM3/DM4": (rb"\0\0\0\x03.{4}\0\0\0[\0\x01]|\0\0\0\x04.{8}\0\0\0[\0\x01]", "instruments.electron"),
    "SER": (rb"II\x97\x01", "instruments.electron"),
    "BCF": (rb"AAMVHFSS", "instruments.electron"),
    "MRC": (rb".{208}MAP[ \0]", "instruments.mrc"),  # before LIF, whose signature an MRC file's sizes can spell
    "LIF": (rb"p\0\0\0.{4}\*", "instruments.lif"),
    "ENVI": (envi.SIGNATURE, "envi"),
}
# MRC files from before the year 2000, and some microscopes' since, have no signature.
MRC_SUFFIXES = (".mrc", ".mrcs", ".map", ".rec", ".st", ".ali")


def format_of(file: File) -> str | None:
    """The format that the first bytes name."""
    matches = [name for name, (signature, _) in FORMATS.items() if re.match(signature, file.head, re.DOTALL)]
    return next(iter(matches), "MRC" if file.head and file.name.lower().endswith(MRC_SUFFIXES) else None)


def described_by(file: File) -> File:
    """The file's header, if it is raw data and has one. Raw values can spell any signature by chance."""
    may_be_raw = PurePath(file.name).suffix.lower() in envi.DATA_SUFFIXES or format_of(file) is None
    return (may_be_raw and envi.header_of(file)) or file


def reader_of(file: File) -> Reader:
    if name := format_of(described_by(file)):
        return import_module(f"{__name__}.{FORMATS[name][1]}")
    if not file.head:
        raise InputError("The file is empty. Copy or export it again.")
    raise InputError(f"Its format is unknown. Give {', '.join(FORMATS)} data together with its .hdr header.")

"""Recognise a file by its first bytes and hand it to its format's adapter."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from os import PathLike
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np

from patchcore.errors import InputError
from patchscope.files.formats import envi, npy
from patchscope.files.limits import check_upload
from patchscope.files.picture import Decoded, Picture

# Signature and adapter. An adapter, and with it its library, is imported when its format is first read.
FORMATS = {
    "PNG": (rb"\x89PNG", "png.read"),
    "JPEG": (rb"\xff\xd8\xff", "bitmaps.read_jpeg"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", "tiff.read"),
    "BMP": (rb"BM", "bitmaps.read_bmp"),
    "GIF": (rb"GIF8[79]a", "bitmaps.read_gif"),
    "WebP": (rb"RIFF....WEBP", "bitmaps.read_webp"),
    "PGM/PPM": (rb"P[1-6f]\s", "bitmaps.read_netpbm"),
    ".npy": (rb"\x93NUMPY", "npy.read"),
    "MATLAB v5": (rb"MATLAB 5|.{124}(\0\x01IM|\x01\0MI)", "matlab.read_v5"),
    "MATLAB v7.3": (rb"MATLAB 7\.3|.{124}\0\x02IM", "matlab.read_v73"),
}
# MATLAB's signature ends last.
SIGNATURE_BYTES = 128


def read_image(path: str | PathLike[str], *, variable: str | None = None) -> Picture:
    """Read an image, a stack or a cube. An ENVI cube is named by its header or by its data file.

    `variable` is a MATLAB variable, or one of the choices of an `AmbiguousFile`.
    """
    path = Path(path)
    with _explained(path.name), _opened(path) as stream:
        head = stream.read(SIGNATURE_BYTES)
        if envi.is_header(head):
            decoded = envi.read(path, envi.data_beside(path))
        elif _may_be_raw(path.name, head) and (header := envi.header_beside(path)):
            decoded = envi.read(header, path)
        else:
            decoded = _decode(stream, variable)
        return decoded.as_picture(path.name)


def read_upload(files: Mapping[str, bytes], *, variable: str | None = None) -> Picture:
    """Read uploaded files, given by name: one image, or an ENVI header and its data."""
    check_upload(sum(map(len, files.values())))
    # A Windows path splits at both kinds of slash. The names are only shown and compared, never opened.
    named = [(PureWindowsPath(name).name, data) for name, data in files.items()]
    if len(named) != 1:
        return _read_envi_upload(named)
    name, data = named[0]
    with _explained(name):
        if envi.is_header(data):
            raise InputError("This is an ENVI header. Upload it together with its data file.")
        return _decode(BytesIO(data), variable).as_picture(name)


def read_dictionary(data: bytes) -> np.ndarray:
    """The (K, d) atoms in a .npy file."""
    check_upload(len(data))
    with _explained("the dictionary"):
        if _format_of(data) != ".npy":
            raise InputError("It is not a .npy file. Save the atoms with numpy.save.")
        return npy.read_atoms(BytesIO(data))


def _read_envi_upload(named: list[tuple[str, bytes]]) -> Picture:
    if len(named) == 2:
        for (name, header), (data_name, data) in (named, named[::-1]):
            if envi.is_header(header) and envi.are_pair(name, data_name) and _may_be_raw(data_name, data):
                with _explained(name), TemporaryDirectory() as folder:
                    Path(folder, "header").write_bytes(header)
                    Path(folder, "data").write_bytes(data)
                    return envi.read(Path(folder, "header"), Path(folder, "data")).as_picture(name)
    raise InputError(
        f"{len(named)} files do not make one image. Upload a single file, "
        "or an ENVI header and the data file of the same name."
    )


def _format_of(head: bytes) -> str | None:
    matches = (name for name, (signature, _) in FORMATS.items() if re.match(signature, head, re.DOTALL))
    return next(matches, None)


def _may_be_raw(name: str, head: bytes) -> bool:
    """ENVI data has no signature, and its first values can spell another format's by chance."""
    return envi.has_data_suffix(name) or _format_of(head) is None


def _decode(stream: BinaryIO, variable: str | None) -> Decoded:
    stream.seek(0)
    head = stream.read(SIGNATURE_BYTES)
    stream.seek(0)
    if not head:
        raise InputError("The file is empty. Copy or export it again.")
    if (name := _format_of(head)) is None:
        raise InputError(
            f"Its format is unknown. Give {', '.join(FORMATS)}, or ENVI data together with its .hdr header."
        )
    module, function = FORMATS[name][1].split(".")
    return getattr(import_module(f"patchscope.files.formats.{module}"), function)(stream, variable)


def _opened(path: Path) -> BinaryIO:
    try:
        if path.is_dir():
            raise InputError("It is a folder. Check the path, or name the files in it, as in folder/*.png.")
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from error


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Make any failure a sentence that names the file. A library's own words can hold paths, so they go."""
    try:
        yield
    except InputError as error:
        error.args = (f"Cannot read {name}. {error}",)
        raise
    except ImportError:
        raise  # a broken installation, not a broken file
    except MemoryError as error:
        raise InputError(f"Cannot read {name}. It does not fit in memory. Save a crop.") from error
    except Exception as error:  # on damaged input the decoders raise nearly every type there is
        raise InputError(
            f"Cannot read {name}. The file is truncated, damaged or an unsupported variant of its format. "
            "Copy or export it again."
        ) from error

"""ENVI cubes, a text header beside raw data, through Spectral Python."""

import re
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import numpy as np

from patchcore.errors import InputError
from patchscope.files.limits import check_image
from patchscope.files.picture import Decoded, has_data, require_real

INTERLEAVES = ("bsq", "bil", "bip")
DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".hyspex", *(f".{name}" for name in INTERLEAVES))
# Cameras leave these fields out. A header's own lines come later, and so win.
DEFAULTS = "ENVI\nbyte order = 0\ninterleave = bsq\n"


def is_header(head: bytes) -> bool:
    return re.match(rb"(?i)(\xef\xbb\xbf)?\s*ENVI\s", head) is not None


def has_data_suffix(name: str) -> bool:
    return PurePath(name).suffix.lower() in DATA_SUFFIXES


def are_pair(header_name: str, data_name: str) -> bool:
    """The data file scene.img goes with scene.hdr or scene.img.hdr, in upper or lower case."""
    data = PurePath(data_name.lower())
    return header_name.lower() in (f"{data.name}.hdr", f"{data.stem}.hdr")


def data_beside(header: Path) -> Path:
    names = [(header.stem + suffix).lower() for suffix in DATA_SUFFIXES]
    found = [path for path in header.parent.iterdir() if path.name.lower() in names and path.is_file()]
    if not found:
        raise InputError(
            f"This is an ENVI header, and no data file such as {header.stem}.img lies beside it. "
            "Put the two in one folder, or name the data file."
        )
    return min(found, key=lambda path: names.index(path.name.lower()))


def header_beside(data: Path) -> Path | None:
    found = [path for path in data.parent.iterdir() if are_pair(path.name, data.name) and path != data]
    return max(found, key=lambda path: len(path.name), default=None)


def read(header: Path, data: Path) -> Decoded:
    from spectral.io import envi

    with TemporaryDirectory() as folder:
        # The library wants ASCII in lower case, with every field present, and takes it only from a file.
        tidy = Path(folder, "tidy.hdr")
        tidy.write_bytes((DEFAULTS + header.read_bytes().decode("ascii", "ignore").lower()).encode())
        fields = envi.read_envi_header(str(tidy))
        _check_fields(fields)
        layout = envi.gen_params(fields)
        _check_layout((layout.nrows, layout.ncols, layout.nbands), np.dtype(layout.dtype), layout.offset, data)
        cube = envi.open(str(tidy), str(data.absolute()))
    with cube.fid:
        # Unlike load(), the memory map keeps the file's type and leaves the scale factor out.
        pixels = np.array(cube.open_memmap(interleave="bip"), order="C")
    no_data = fields.get("data ignore value")
    return Decoded(pixels, observed=has_data(pixels, no_data) if no_data else None)


def _check_fields(fields: dict[str, str]) -> None:
    for name in ("samples", "lines", "bands", "data type"):
        if name not in fields:
            raise InputError(f'The ENVI header has no "{name}" line. Add it.')
    if fields["interleave"] not in INTERLEAVES:
        raise InputError(f"The ENVI header's interleave is none of {', '.join(INTERLEAVES)}. Correct it.")
    if fields.get("file compression", "0") != "0":
        raise InputError("The ENVI data is compressed. Save it uncompressed.")


def _check_layout(shape: tuple[int, int, int], dtype: np.dtype, offset: int, data: Path) -> None:
    check_image(*shape)
    require_real(dtype)
    needed, present = offset + int(np.prod(shape)) * dtype.itemsize, data.stat().st_size
    if present < needed:
        raise InputError(
            f"The ENVI data is truncated: it has {present:,} bytes, and its header declares {needed:,}. "
            "Copy it again, or check that the two belong together."
        )

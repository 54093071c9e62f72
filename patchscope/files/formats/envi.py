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
# Cameras leave these fields out, or blank.
DEFAULTS = {"byte order": "0", "header offset": "0", "interleave": "bsq"}
WHOLE_NUMBERS = ("samples", "lines", "bands", "data type", "byte order", "header offset")
# The library gets these fields alone: it stumbles over wavelengths and scale factors that we do not use.
LAYOUT = (*WHOLE_NUMBERS, "interleave", "major frame offsets", "minor frame offsets")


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
    found = [path for path in data.parent.iterdir() if are_pair(path.name, data.name) and path.is_file()]
    headers = [path for path in found if is_header(path.read_bytes())]  # other formats have a .hdr too
    return max(headers, key=lambda path: len(path.name), default=None)


def read(header: Path, data: Path) -> Decoded:
    from spectral.io import envi

    with TemporaryDirectory() as folder:
        # The library wants ASCII in lower case, with every field present, and takes it only from a file.
        tidy = Path(folder, "tidy.hdr")
        tidy.write_bytes(b"ENVI\n" + header.read_bytes().decode("ascii", "ignore").lower().encode())
        fields = DEFAULTS | {name: value for name, value in envi.read_envi_header(str(tidy)).items() if value}
        _check_fields(fields)
        no_data = _no_data(fields)
        envi.write_envi_header(str(tidy), {name: fields[name] for name in LAYOUT if name in fields})
        layout = envi.gen_params(fields)
        _check_layout((layout.nrows, layout.ncols, layout.nbands), np.dtype(layout.dtype), layout.offset, data)
        cube = envi.open(str(tidy), str(data.absolute()))
    with cube.fid:
        # Unlike load(), the memory map keeps the file's type.
        pixels = np.array(cube.open_memmap(interleave="bip"), order="C")
    return Decoded(pixels, observed=None if no_data is None else has_data(pixels, no_data))


def _check_fields(fields: dict[str, str]) -> None:
    for name in WHOLE_NUMBERS:
        if name not in fields:
            raise InputError(f'The ENVI header has no "{name}" line. Add it.')
        if not re.fullmatch(r"[-+]?\d+", str(fields[name])):
            raise InputError(f'In the ENVI header, "{name}" is not a whole number. Correct it.')
    if fields["interleave"] not in INTERLEAVES:
        raise InputError(f"The ENVI header's interleave is none of {', '.join(INTERLEAVES)}. Correct it.")
    if fields.get("file compression", "0") != "0":
        raise InputError("The ENVI data is compressed. Save it uncompressed.")


def _no_data(fields: dict[str, str]) -> float | None:
    try:
        return float(fields["data ignore value"]) if "data ignore value" in fields else None
    except (TypeError, ValueError) as error:
        raise InputError('In the ENVI header, "data ignore value" is not one number. Correct it.') from error


def _check_layout(shape: tuple[int, int, int], dtype: np.dtype, offset: int, data: Path) -> None:
    check_image(*shape)
    require_real(dtype)
    needed, present = offset + int(np.prod(shape)) * dtype.itemsize, data.stat().st_size
    if present < needed:
        raise InputError(
            f"The ENVI data is truncated: it has {present:,} bytes, and its header declares {needed:,}. "
            "Copy it again, or check that the two belong together."
        )
    # Some padding is usual. Twice the size is another data type or another cube, and would read as noise.
    if present - offset >= 2 * (needed - offset):
        raise InputError(
            f"The ENVI data has {present:,} bytes, and its header declares only {needed:,}. "
            "Correct the header's data type and sizes, or check that the two belong together."
        )

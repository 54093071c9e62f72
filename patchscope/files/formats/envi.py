"""ENVI cubes, a text header beside raw data, through Spectral Python."""

import re
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import numpy as np

from patchcore.errors import InputError
from patchscope.files.limits import check_image
from patchscope.files.picture import Decoded, has_data, require_real
from patchscope.files.protocol import Dataset, File

SIGNATURE = rb"(?i)(\xef\xbb\xbf)?\s*ENVI\s"
INTERLEAVES = ("bsq", "bil", "bip")
DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".hyspex", *(f".{name}" for name in INTERLEAVES))
# Cameras leave these fields out, or blank.
DEFAULTS = {"byte order": "0", "header offset": "0", "interleave": "bsq"}
WHOLE_NUMBERS = ("samples", "lines", "bands", "data type", "byte order", "header offset")
# The library gets these fields alone: it stumbles over wavelengths and scale factors that we do not use.
LAYOUT = (*WHOLE_NUMBERS, "interleave", "major frame offsets", "minor frame offsets")


def header_of(data: File) -> File | None:
    """The data file scene.img goes with scene.img.hdr or scene.hdr, in upper or lower case."""
    names = (f"{data.name}.hdr".lower(), f"{PurePath(data.name).stem}.hdr".lower())
    # Other formats have a .hdr too.
    headers = [file for file in data.beside(lambda name: name.lower() in names) if re.match(SIGNATURE, file.head)]
    return max(headers, key=lambda file: len(file.name), default=None)


def datasets(file: File) -> list[Dataset]:
    from spectral.io import envi

    header, data = (file, _data_of(file)) if re.match(SIGNATURE, file.head) else (header_of(file) or file, file)
    # The library wants ASCII in lower case, with every field present, and takes it only from a file.
    tidy = Path(file.resources.enter_context(TemporaryDirectory()), "tidy.hdr")
    tidy.write_bytes(b"ENVI\n" + header.open().read().decode("ascii", "ignore").lower().encode())
    fields = DEFAULTS | {name: value for name, value in envi.read_envi_header(str(tidy)).items() if value}
    _check_fields(fields)
    no_data = _no_data(fields)
    envi.write_envi_header(str(tidy), {name: fields[name] for name in LAYOUT if name in fields})
    layout = envi.gen_params(fields)
    shape = (layout.nrows, layout.ncols, layout.nbands)
    _check_layout(shape, np.dtype(layout.dtype), layout.offset, data.path)
    cube = envi.open(str(tidy), str(data.path))
    file.resources.enter_context(cube.fid)

    def interpret(pixels: np.ndarray) -> Decoded:
        return Decoded(pixels, observed=None if no_data is None else has_data(pixels, no_data))

    # Unlike load(), the memory map keeps the file's type.
    return [Dataset("", shape, "YXC", lambda: np.array(cube.open_memmap(interleave="bip"), order="C"), interpret)]


def _data_of(header: File) -> File:
    stem = PurePath(header.name).stem
    names = [(stem + suffix).lower() for suffix in DATA_SUFFIXES]
    if found := header.beside(lambda name: name.lower() in names or bool(header.uploaded_with)):
        return min(found, key=lambda file: [*names, file.name.lower()].index(file.name.lower()))
    raise InputError(
        f"This is an ENVI header, and no data file such as {stem}.img came with it. "
        "Upload the two together, or put them in one folder."
    )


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

"""ENVI cubes, a text header beside raw data, through Spectral Python."""

import re
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from patchcore.errors import InputError
from patchscope.files.limits import check_bytes, check_image
from patchscope.files.metadata import BandPositions, Metadata, PixelSize
from patchscope.files.protocol import Dataset, Decoded, File, has_data, require_real

SIGNATURE = rb"(?i)(\xef\xbb\xbf)?\s*ENVI\s"
INTERLEAVES = {"bsq": "CYX", "bil": "YCX", "bip": "YXC"}
DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".hyspex", *(f".{name}" for name in INTERLEAVES))
# Cameras leave these fields out, or blank.
DEFAULTS = {"byte order": "0", "header offset": "0", "interleave": "bsq"}
WHOLE_NUMBERS = ("samples", "lines", "bands", "data type", "byte order", "header offset")
# The library gets these fields alone: it stumbles over wavelengths and scale factors that we do not use.
LAYOUT = (*WHOLE_NUMBERS, "interleave", "major frame offsets", "minor frame offsets")
# A value runs to the end of its line or, in braces, to the closing one. Whatever follows that is a remark.
FIELD = re.compile(r"^[ \t]*([^=;{}\n]+?)[ \t]*=[ \t]*(\{(?:[^{}]|\{[^{}]*\})*\}|\{[^}]*\}|.*)", re.MULTILINE)
MAP_FIELDS = ("map info", "coordinate system string", "projection info", "geo points", "rpc info")
# Fields that `Metadata` holds in its own terms, or that describe only the input's bytes.
INTERPRETED = (*LAYOUT, "file type", "file compression", "data ignore value")


def header_of(data: File) -> File | None:
    """The data file scene.img goes with scene.img.hdr or scene.hdr, in upper or lower case."""
    names = (f"{data.name}.hdr".lower(), f"{PurePath(data.name).stem}.hdr".lower())
    # Other formats have a .hdr too.
    headers = [file for file in data.beside(lambda name: name.lower() in names) if re.match(SIGNATURE, file.head)]
    return max(headers, key=lambda file: len(file.name), default=None)


def datasets(file: File) -> list[Dataset]:
    from spectral.io import envi

    header, data = (file, _data_of(file)) if re.match(SIGNATURE, file.head) else (header_of(file) or file, file)
    fields = _fields(header)
    _check_fields(fields)
    layout, path = envi.gen_params(fields), data.on_disk()
    shape = (layout.nrows, layout.ncols, layout.nbands)
    _check_layout(shape, np.dtype(layout.dtype), layout.offset, path)
    # The library takes a header only from a file.
    tidy = Path(file.resources.enter_context(TemporaryDirectory()), "tidy.hdr")
    envi.write_envi_header(str(tidy), {name: fields[name] for name in LAYOUT if name in fields})
    cube = envi.open(str(tidy), str(path))
    file.resources.enter_context(cube.fid)
    axes = INTERLEAVES[fields["interleave"]]
    stored = tuple(shape["YXC".index(letter)] for letter in axes)

    def load() -> np.ndarray:
        return cube.open_memmap(interleave="source")  # unlike cube.load(), this keeps the file's type

    return [Dataset("", stored, np.dtype(layout.dtype), axes, load, _metadata(fields), _interpret, piecewise=True)]


def items_of(value: str) -> list[str]:
    """The entries of a list in braces."""
    return [item.strip() for item in value.strip("{}").split(",") if item.strip()]


def _fields(header: File) -> dict[str, str]:
    """Spectral Python's own parser stops at text after a brace, at blank values and at letters beyond ASCII."""
    lines = header.open().read().splitlines()
    text = b"\n".join(line for line in lines if not line.startswith(b";")).decode("utf-8", "surrogateescape")
    fields = DEFAULTS | {name.lower(): value.strip() for name, value in FIELD.findall(text) if value.strip()}
    return fields | {"interleave": fields["interleave"].lower()}


def _metadata(fields: dict[str, str]) -> Metadata:
    bands = int(fields["bands"])
    wavelengths, good = (_numbers(fields.get(name, ""), bands) for name in ("wavelength", "bbl"))
    bad = tuple(band for band, flag in enumerate(good) if not flag)
    names = tuple(items_of(fields.get("band names", "").encode(errors="replace").decode()))
    lists = {"wavelength": wavelengths, "band names": names}
    known = (*INTERPRETED, *MAP_FIELDS, *(name for name, items in lists.items() if len(items) == bands))
    native: dict[str, Any] = {
        "ENVI georeferencing": {name: fields[name] for name in MAP_FIELDS if name in fields},
        "ENVI header's other fields": {name: value for name, value in fields.items() if name not in known},
    }
    return Metadata(
        "envi",
        pixel_size=_pixel_size(fields),
        band_positions=BandPositions.of(wavelengths, fields.get("wavelength units")) if wavelengths else None,
        channel_names=names,
        bad_bands=bad,
        no_data=_no_data(fields),
        notes=(f"The header marks {len(bad)} of {bands} bands as bad. They are left out.",) * bool(bad),
        native={name: kept for name, kept in native.items() if kept},
    )


def _numbers(value: str, count: int) -> list[float]:
    """Nothing unless there are `count` numbers: a slip in a list is no reason to refuse the pixels."""
    try:
        numbers = [float(item) for item in items_of(value)]
    except ValueError:
        return []
    return numbers if len(numbers) == count else []


def _pixel_size(fields: dict[str, str]) -> PixelSize | None:
    place = fields.get("map info", "")
    entries = items_of(place)[5:7] or items_of(fields.get("pixel size", ""))[:2]
    named = re.search(r"(?i)units\s*=\s*(\w+)", place or fields.get("pixel size", ""))
    unit = named[1].lower() if named else "degrees" if "geographic" in place.lower() else "m"
    sides = _numbers(",".join(entries), 2)
    return PixelSize.of(sides[0], sides[1], unit) if sides and "arbitrary" not in place.lower() else None


def _interpret(pixels: np.ndarray, metadata: Metadata) -> Decoded:
    observed = None if metadata.no_data is None else has_data(pixels, metadata.no_data)
    if 0 < len(metadata.bad_bands) < pixels.shape[-1]:
        good = ~metadata.is_bad_band(pixels.shape[-1])
        observed = good if observed is None else observed & good
    elif metadata.bad_bands:  # some programs write zeros throughout
        metadata = replace(metadata, bad_bands=(), notes=())
    return Decoded(pixels, metadata, observed=observed)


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
        if not re.fullmatch(r"[-+]?\d+", fields[name]):
            raise InputError(f'In the ENVI header, "{name}" is not a whole number. Correct it.')
    if fields["interleave"] not in INTERLEAVES:
        raise InputError(f"The ENVI header's interleave is none of {', '.join(INTERLEAVES)}. Correct it.")
    if fields.get("file compression", "0") != "0":
        raise InputError("The ENVI data is compressed. Save it uncompressed.")


def _no_data(fields: dict[str, str]) -> float | None:
    try:
        return float(fields["data ignore value"]) if "data ignore value" in fields else None
    except ValueError as error:
        raise InputError('In the ENVI header, "data ignore value" is not one number. Correct it.') from error


def _check_layout(shape: tuple[int, int, int], dtype: np.dtype, offset: int, data: Path) -> None:
    check_image(*shape)
    require_real(dtype)
    needed, present = offset + int(np.prod(shape)) * dtype.itemsize, data.stat().st_size
    if present < needed:
        check_bytes(shape, dtype.itemsize)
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

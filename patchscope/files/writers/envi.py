"""ENVI: a text header, and the raw values beside it in the input's interleave."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from spectral.io.envi import dtype_to_envi

from patchcore.errors import InputError
from patchscope.files.formats.envi import DATA_SUFFIXES, INTERLEAVES, items_of
from patchscope.files.writers import SOFTWARE, Result

CARRIED = ("ENVI georeferencing", "ENVI header's other fields")
UNIT_NAMES = {"nm": "Nanometers", "µm": "Micrometers", "1/cm": "Wavenumber"}


def kept(result: Result) -> set[str]:
    spelled = ("band positions", "channel names", "bad bands", "pixel size")
    return {*CARRIED, *spelled, *["axes' names"] * (not result.sizes.keys() & {"T", "Z"})}


def pair(path: Path) -> list[Path]:
    """The header and the data file that go by this name, which may be either's."""
    is_header = path.suffix.lower() == ".hdr"
    header = path if is_header else path.with_suffix(".hdr")
    present = [data for suffix in DATA_SUFFIXES if (data := header.with_name(header.stem + suffix)).is_file()]
    if is_header:
        named_in_full = Path(header.stem).suffix.lower() in DATA_SUFFIXES[1:]
        return [header, *present[:1]] if present else [header, header.with_suffix("" if named_in_full else ".img")]
    if header.exists() and (others := [data for data in present if data != path]):
        raise InputError(f"{header.name} is already the header of {others[0].name}. Choose another name.")
    return [header, path]


def write(result: Result, *paths: Path) -> None:
    about, (header, data) = result.metadata, paths
    third = "".join(result.sizes)[2:]
    own = [name for name, axes in INTERLEAVES.items() if axes == about.order and about.format == "envi"]
    interleave = own[0] if own else "bsq"
    axes = INTERLEAVES[interleave].replace("C", third)
    values = np.memmap(data, result.dtype.newbyteorder("<"), "w+", shape=tuple(result.sizes[axis] for axis in axes))
    result.fill(values, axes)
    values.flush()
    fields = {
        "samples": result.sizes["X"],
        "lines": result.sizes["Y"],
        "bands": result.sizes.get(third, 1),
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": dtype_to_envi[result.dtype.char],
        "interleave": interleave,
        "byte order": 0,
    }
    text = "".join(f"{name} = {value}\n" for name, value in (fields | _described(result)).items())
    header.write_bytes(f"ENVI\n; Restored by {SOFTWARE}\n{text}".encode(errors="surrogateescape"))


def _described(result: Result) -> dict[str, object]:
    about = result.metadata
    fields: dict[str, object] = {}
    if about.band_positions:
        fields["wavelength units"] = UNIT_NAMES.get(about.band_positions.unit, about.band_positions.unit or "Unknown")
        fields["wavelength"] = _braced(about.band_positions.values)
    if about.channel_names:
        fields["band names"] = _braced(name.translate(str.maketrans(",{}\n", ";() ")) for name in about.channel_names)
    if about.bad_bands:
        fields["bbl"] = _braced(int(band not in about.bad_bands) for band in range(result.sizes["C"]))
    if about.no_data is not None:
        fields["data ignore value"] = f"{about.no_data:.17g}"
    if (size := about.pixel_size) and about.format != "envi":
        fields["pixel size"] = _braced([size.x, size.y, f"units={UNIT_NAMES.get(size.unit, size.unit or 'Unknown')}"])
    for name in CARRIED:
        fields |= about.native.get(name, {})
    return fields | (_moved(fields, *about.origin) if any(about.origin) else {})


def _moved(fields: dict[str, object], left: int, top: int) -> dict[str, object]:
    """For a crop. Map coordinates stay, and the pixels that they are tied to are counted from the new corner."""
    moved: dict[str, object] = {}
    # The places of each field's x, with its y next.
    for name, places in [("map info", range(1, 2)), ("geo points", range(0, 10**6, 4))]:
        if items := items_of(str(fields.get(name, ""))):
            for place in places[: len(items) // 4 or 1]:
                items[place : place + 2] = f"{float(items[place]) - left:.12g}", f"{float(items[place + 1]) - top:.12g}"
            moved[name] = _braced(items)
    return moved | {name: float(str(fields.get(name, 1))) + by for name, by in [("x start", left), ("y start", top)]}


def _braced(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"

"""An array with calibrated axes, as HyperSpy and RosettaSciIO describe one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from patchcore.errors import InputError
from patchscope.files.metadata import METRES, QUANTITIES, BandPositions, Metadata, PixelSize, Step, unit_named
from patchscope.files.protocol import Dataset, from_array

Axis = Mapping[str, Any]
SPECTRAL_WORDS = ("energy", "wavelength", "wavenumber", "raman", "frequency")
SECONDS = ("s", "ms", "µs", "min")


def dataset(title: str, data: Any, axes: Sequence[Axis], notes: tuple[str, ...] = ()) -> Dataset | None:
    """None for a single spectrum or a line of values."""
    shape = tuple(map(int, data.shape))
    if sum(length > 1 for length in shape) < 2:
        return None
    letters = _letters(axes, shape)
    named = dict(zip(letters, axes, strict=True))
    metadata = Metadata(
        pixel_size=_pixel_size(named["X"], named["Y"]),
        steps={
            axis: Step(float(named[axis].get("scale", 1)), _unit(named[axis]))
            for axis in "TZ"
            if _unit(named.get(axis))
        },
        band_positions=_positions(named["C"], shape[letters.index("C")]) if "C" in named else None,
        notes=notes,
    )
    if colours := [name for name in data.dtype.names or () if name in "RGB"]:
        shape, dtype = (*shape, len(colours)), data.dtype[0]
        return Dataset(
            title, shape, dtype, letters + "S", lambda: np.stack([data[c] for c in colours], -1), metadata, from_array
        )
    return Dataset(title, shape, data.dtype, letters, lambda: data, metadata, piecewise=True)


def named_apart(found: Sequence[Dataset | None]) -> list[Dataset]:
    """One dataset needs no name. Of several with one title, each gets its number."""
    images = [dataset for dataset in found if dataset]
    if not images:
        raise InputError("It holds no image: only a spectrum, or nothing. Give an image or a spectrum image.")
    counts = Counter(image.name for image in images)
    names = [
        image.name if image.name and counts[image.name] == 1 else f"{image.name or 'image'} #{number}"
        for number, image in enumerate(images)
    ]
    return [replace(image, name=name if len(images) > 1 else "") for image, name in zip(images, names, strict=True)]


def _letters(axes: Sequence[Axis], shape: tuple[int, ...]) -> str:
    """Rows and columns are the last two axes that are no spectrum. A line scan's spectrum stands in for the columns."""
    long = [index for index, length in enumerate(shape) if length > 1]
    spectral = [index for index in long if _is_spectral(axes[index])]
    signal = [index for index in long if not axes[index].get("navigate", False)]
    bands = (spectral or (signal if len(signal) == 1 else []))[-1:] if len(long) > 2 else []
    rows, columns = [index for index in long if index not in bands][-2:]
    letters = {rows: "Y", columns: "X", **dict.fromkeys(bands, "C")}
    for index in long:
        name, unit = str(axes[index].get("name")).lower(), _unit(axes[index])
        stacked = "T" if "time" in name or unit in SECONDS else "Z" if name in ("z", "depth") or unit in METRES else "I"
        letters.setdefault(index, "I" if stacked in letters.values() else stacked)
    return "".join(letters.get(index, "I") for index in range(len(shape)))


def _unit(axis: Axis | None) -> str:
    return unit_named(axis and axis.get("units"))


def _is_spectral(axis: Axis) -> bool:
    by_name = any(word in str(axis.get("name")).lower() for word in SPECTRAL_WORDS)
    return by_name or (_unit(axis) in QUANTITIES and _unit(axis) not in METRES)


def _pixel_size(columns: Axis, rows: Axis) -> PixelSize | None:
    same_unit = _unit(columns) == _unit(rows)
    return PixelSize.of(columns.get("scale"), rows.get("scale"), _unit(columns)) if same_unit else None


def _positions(axis: Axis, length: int) -> BandPositions | None:
    uniform = float(axis.get("offset", 0)) + float(axis.get("scale", 1)) * np.arange(length)
    name = str(axis.get("name") or "").capitalize()
    return BandPositions.of(axis.get("axis", uniform), _unit(axis), name) if _unit(axis) else None

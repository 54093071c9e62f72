"""What a file says about its pixels, kept so that a result can say it too."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "Å": 1e-10, "pm": 1e-12}
SPELLINGS = {
    **dict.fromkeys(["um", "μm", "\\u00b5m", "micron", "microns", "micrometer", "micrometers"], "µm"),
    **dict.fromkeys(["nanometer", "nanometers"], "nm"),
    **dict.fromkeys(["millimeter", "millimeters"], "mm"),
    **dict.fromkeys(["meter", "meters", "metre"], "m"),
    **dict.fromkeys(["angstrom", "angstroms", "\\u00c5", "å"], "Å"),
    **dict.fromkeys(["sec", "second", "seconds"], "s"),
    **dict.fromkeys(["pixel", "pixels", "px", "unknown", "index", "<undefined>", "none"], ""),
    "wavenumber": "1/cm",
}
QUANTITIES = {
    **dict.fromkeys(["nm", "µm"], "Wavelength"),
    **dict.fromkeys(["meV", "eV", "keV"], "Energy"),
    "1/cm": "Wavenumber",
}
# The lookup table that shows the lowest value as white.
INVERTED = np.repeat(np.arange(65535, -1, -257, dtype=np.uint16)[:, None], 3, axis=1)


def unit_named(text: object) -> str:
    """The usual symbol for a unit as a file spells it. Empty if it is no unit."""
    name = str(text or "").strip().replace(" / ", "/")
    return SPELLINGS.get(name.lower(), name)


def upright_xmp(xmp: bytes) -> bytes:
    return re.sub(rb'(tiff:Orientation(?:="|>))\d', rb"\g<1>1", xmp)


class PixelSize(NamedTuple):
    """A pixel's width and height. The unit is empty if the file gives none."""

    x: float
    y: float
    unit: str

    @classmethod
    def of(cls, x: Any, y: Any, unit: object) -> "PixelSize | None":
        """None for the values that files hold when they are not calibrated."""
        size = cls(abs(float(x or 0)), abs(float(y or x or 0)), unit_named(unit))
        is_set = isfinite(size.x + size.y) and min(size.x, size.y) > 0 and size != (1, 1, "")
        return size if is_set else None

    def to(self, unit: str) -> "PixelSize":
        """The same size in another metric unit."""
        factor = METRES[self.unit] / METRES[unit]
        return PixelSize(float(f"{self.x * factor:.12g}"), float(f"{self.y * factor:.12g}"), unit)

    def readable(self) -> "PixelSize":
        """In the file's unit, unless that makes a number such as 3.4e-06."""
        if self.unit not in METRES or (0.05 <= self.x < 1000 and self.unit != "Å"):
            return self
        least = 0.05 if self.unit == "Å" else 1
        return next((self.to(u) for u in ("km", "m", "mm", "µm", "nm") if self.to(u).x >= least), self.to("pm"))

    def __str__(self) -> str:
        sides = dict.fromkeys(f"{side:.4g}" for side in (self.x, self.y))
        return f"{' × '.join(sides)} {self.unit}".strip()


class Step(NamedTuple):
    """The time between frames, or the distance between slices."""

    size: float
    unit: str


class BandPositions(NamedTuple):
    """Where each band lies in the spectrum."""

    values: tuple[float, ...]
    unit: str
    quantity: str

    @classmethod
    def of(cls, values: Any, unit: object, quantity: str = "") -> "BandPositions":
        symbol = unit_named(unit)
        return cls(tuple(map(float, values)), symbol, quantity or QUANTITIES.get(symbol, "Wavelength"))

    @property
    def title(self) -> str:
        """For a chart's axis."""
        return f"{self.quantity} ({self.unit})" if self.unit else self.quantity


@dataclass(frozen=True, eq=False)
class Metadata:
    """Everything but the values. The last fields are carried unread from a format's reader to its writer."""

    format: str = ""
    """The input's format, as the writers name it. Empty if they cannot write it."""
    order: str = ""
    """The axes as the file orders them, with S for channels that are stored as a pixel's samples."""
    axes_guessed: bool = False
    pixel_size: PixelSize | None = None
    steps: Mapping[str, Step] = field(default_factory=dict)
    """For T and Z."""
    band_positions: BandPositions | None = None
    channel_names: tuple[str, ...] = ()
    bad_bands: tuple[int, ...] = ()
    no_data: float | None = None
    has_mask_page: bool = False
    """Whether a TIFF's transparency is a page of its own, not a channel."""
    origin: tuple[int, int] = (0, 0)
    """Where a crop's corner lay in the file, as x and y. Writers move the georeferencing by it."""
    colour_profile: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    lookup_table: np.ndarray | None = None
    """(entries, 3) in 16 bits: the tint in which one channel is shown."""
    notes: tuple[str, ...] = ()
    native: Mapping[str, Any] = field(default_factory=dict)
    """What only the input's own format can hold, under the name by which users are told of its loss."""

    def fitted(self, sizes: Mapping[str, int]) -> "Metadata":
        """Without what described axes that are gone."""
        bands, positions = sizes.get("C", 1), self.band_positions
        return replace(
            self,
            order="".join(letter for letter in self.order if letter.replace("S", "C") in sizes),
            steps={letter: step for letter, step in self.steps.items() if letter in sizes},
            band_positions=positions if positions and len(positions.values) == bands else None,
            channel_names=self.channel_names if len(self.channel_names) == bands else (),
            bad_bands=self.bad_bands if bands > 1 else (),
        )

    def is_bad_band(self, bands: int) -> np.ndarray:
        """For each of so many bands, whether the file marks it as bad."""
        return np.isin(np.arange(bands), self.bad_bands)

    def transposed(self) -> "Metadata":
        """For the image with its rows and columns swapped."""
        size = self.pixel_size and PixelSize(self.pixel_size.y, self.pixel_size.x, self.pixel_size.unit)
        return replace(self, pixel_size=size, dpi=self.dpi and (self.dpi[1], self.dpi[0]))

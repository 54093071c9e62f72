"""Each result as files: a table in pixels and in physical units, and images."""

from collections.abc import Callable

import numpy as np

from patchcore import Defects, Matches, Regions
from patchscope.figures.figure import Table
from patchscope.files import Picture
from patchscope.files.metadata import Metadata, PixelSize
from patchscope.finding.search import Found, Mode

# The images that each mode can save, with their titles.
IMAGES: dict[Mode, dict[str, str]] = {
    "matches": {"score": "Score image", "average": "Average of the matches", "variation": "Variation of the matches"},
    "regions": {"labels": "Label image"},
    "defects": {"score": "Score image", "expected": "Expected image"},
}


def columns(found: Found, pixel_size: PixelSize | None) -> dict[str, np.ndarray]:
    """One row for each match, region or ranked place. Physical columns need a pixel size with a unit."""
    physical = pixel_size if pixel_size and pixel_size.unit else None
    if isinstance(found, Regions):
        areas = {f"area_{physical.unit}2": found.areas * physical.x * physical.y} if physical else {}
        return {"label": np.arange(found.n_regions), "share": found.shares, "area_px": found.areas, **areas}
    if isinstance(found, Defects):
        places, more = found.ranked, {"flagged": np.arange(len(found.ranked)) < found.n_flagged}
    else:
        places, more = found.centers, {"angle_deg": found.angles, "mirrored": found.mirrored}
    x, y = places.T
    lengths = {f"x_{physical.unit}": x * physical.x, f"y_{physical.unit}": y * physical.y} if physical else {}
    return {"rank": np.arange(len(x)) + 1, "x_px": x, "y_px": y, **lengths, "score": found.scores, **more}


def table(found: Found, pixel_size: PixelSize | None, rows: int | None = None, digits: int = 7) -> Table:
    def text(values: np.ndarray) -> list[str]:
        style: Callable[[float], str] = f"{{:.{digits}g}}".format if values.dtype.kind == "f" else "{:d}".format
        return list(map(style, values[:rows].tolist()))

    return Table(type(found).__name__, {name: text(values) for name, values in columns(found, pixel_size).items()})


def image(found: Found, name: str, source: Picture) -> Picture:
    """One of `IMAGES`, with the pixel size of its source. A cube's matches are averaged in all its bands."""
    if isinstance(found, Matches):
        found = found.read_from(source.pixels, source.observed)
    values = getattr(found, name)
    values = values.astype(np.uint8 if name == "labels" else np.float32)
    values = values[..., 0] if values.shape[2:] == (1,) else values
    has_bands = values.shape[2:] == source.pixels.shape[2:]
    positions = source.band_positions if has_bands else None
    metadata = Metadata(pixel_size=source.pixel_size, band_positions=positions)
    return Picture(
        values, None, name, source.colour and has_bands, 255 if name == "labels" else None, metadata=metadata
    )

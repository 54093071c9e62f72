"""Charts along a cube's bands, against their wavelengths or energies where the file gives those."""

from collections.abc import Mapping

import altair as alt
import numpy as np

from patchscope.figures.charts import line, series, template, whole
from patchscope.figures.figure import GRAY, PALETTE, Chart
from patchscope.files import Picture

# The methods take the palette from its start.
OBSERVED = PALETTE[-1]
# Fewer points than this are drawn larger.
FEW = 40


def of_pixel(
    picture: Picture,
    at: tuple[int, int],
    results: Mapping[str, np.ndarray],
    observed: np.ndarray | None,
    truth: np.ndarray | None,
) -> Chart:
    title, positions = _positions(picture)
    colours = dict(zip(results, PALETTE, strict=False)) | ({} if truth is None else {"True": GRAY})
    curves = dict(results) | ({} if truth is None else {"True": truth})
    rows = [{"Band": positions, "Value": values, "series": name} for name, values in curves.items()]
    points = []
    if observed is not None:
        colours["Observed"], points = OBSERVED, [{"Band": positions, "Value": observed, "series": "Observed"}]
    few = observed is not None and np.isfinite(observed).sum() < FEW
    spec = _of_pixel(title, tuple(colours), tuple(colours.values()), few, rows=rows, points=points)
    return Chart(f"The spectrum at ({at[0]}, {at[1]})", spec)


@template
def _of_pixel(title: str, names: tuple[str, ...], colours: tuple[str, ...], few: bool) -> alt.TopLevelMixin:
    lines = line(_axis(title), alt.Y("Value:Q").scale(zero=False), series(names, colours), strokeWidth=1.5)
    points = lines.mark_circle(size=45 if few else 12, opacity=1, tooltip=True)
    return lines + points.properties(data=alt.NamedData("points"))


def by_band(heading: str, picture: Picture, quantity: str, curves: Mapping[str, np.ndarray]) -> Chart:
    title, positions = _positions(picture)
    rows = [{"Band": positions, quantity: values, "series": name} for name, values in curves.items()]
    return Chart(heading, _by_band(title, quantity, tuple(curves), rows=rows))


@template
def _by_band(title: str, quantity: str, names: tuple[str, ...]) -> alt.TopLevelMixin:
    return line(_axis(title), alt.Y(f"{quantity}:Q").scale(zero=False), series(names, PALETTE))


def _positions(picture: Picture) -> tuple[str, np.ndarray]:
    given = picture.band_positions
    return (given.title, np.array(given.values)) if given else ("Band", np.arange(picture.sizes["C"]))


def _axis(title: str) -> alt.X:
    return whole("Band") if title == "Band" else alt.X("Band:Q", title=title).scale(zero=False, nice=False)

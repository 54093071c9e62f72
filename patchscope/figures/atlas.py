"""The atlas on its own, as a chart whose values can be read."""

import altair as alt
import numpy as np

from patchcore import Atlas
from patchscope.figures.charts import ROWS, template
from patchscope.figures.figure import Chart

# A chart of more cells along a side is slow to draw, and takes every second or third.
MOST_CELLS = 64


def headline(atlas: Atlas) -> str:
    known = np.isfinite(atlas.dimensions)
    if not known.any():
        return "No place has a group large enough for a dimension. Use all centres, or a wider window."
    signal, whole = (
        f"{one[known].min():.0f} to {one[known].max():.0f}" for one in (atlas.signal_dimensions, atlas.dimensions)
    )
    return f"At {known.sum():,} places the signal dimension runs from {signal}; with the noise, from {whole}."


def chart(title: str, atlas: Atlas, dimensions: np.ndarray) -> Chart:
    every = -(-max(dimensions.shape) // MOST_CELLS)
    rows, columns = np.nonzero(np.isfinite(dimensions[::every, ::every]))
    side = every * atlas.step
    cells = {"x": columns * side, "y": rows * side, "right": (columns + 1) * side, "bottom": (rows + 1) * side}
    height, width = np.multiply(dimensions.shape, atlas.step).tolist()
    spec = _chart(width, height, rows=cells | {"Dimension": dimensions[every * rows, every * columns]})
    return Chart(title, spec, "Blank: no group.")


@template
def _chart(width: int, height: int) -> alt.TopLevelMixin:
    x = alt.X("x:Q", title="x").axis(grid=False).scale(domain=[0, width], nice=False)
    y = alt.Y("y:Q", title="y").axis(grid=False).scale(domain=[0, height], nice=False, reverse=True)
    colour = alt.Color("Dimension:Q").scale(scheme="viridis", zero=True)
    cells = ROWS.mark_rect().encode(x, y, colour, x2="right", y2="bottom", tooltip="Dimension:Q")
    return cells.properties(height=min(380 * height // width, 600))

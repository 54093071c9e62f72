"""The parts that the Altair charts share.

Building a chart takes Altair longer than a click may. So each is built once, as a template that names its tables,
and only the tables change from click to click.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from patchscope.figures.figure import BLUE, Spec

Columns = Mapping[str, ArrayLike]
ROWS = alt.Chart(alt.NamedData("rows"))


def template(build: Callable[..., Any]) -> Callable[..., Spec]:
    """Cache a chart by its positional arguments. Keyword arguments are its tables: columns, or a list of such."""
    built = lru_cache(256)(lambda *choices: build(*choices).to_dict(validate=False))
    return lambda *choices, **tables: built(*choices) | {"datasets": {key: _rows(tables[key]) for key in tables}}


def _rows(table: Columns | list[Columns]) -> list[dict[str, Any]]:
    """Columns, broadcast together and flattened, as rows. What is not finite is left blank."""
    if isinstance(table, list):
        return [row for part in table for row in _rows(part)]
    arrays = [array.ravel() for array in np.broadcast_arrays(*table.values())]
    lists = [(np.where(np.isfinite(a), a, None) if a.dtype.kind == "f" else a).tolist() for a in arrays]  # type: ignore[call-overload]
    return [dict(zip(table, row, strict=True)) for row in zip(*lists, strict=True)]


def whole(field: str) -> alt.X:
    """A horizontal axis of whole numbers."""
    return alt.X(f"{field}:Q").axis(tickMinStep=1, format="d").scale(zero=False, nice=False)


def series(names: Sequence[str], colours: Sequence[str], columns: int = 4) -> alt.Color:
    """The colour of the field "series"."""
    legend = alt.Legend(orient="bottom", title=None, labelLimit=300, columns=columns)
    return alt.Color("series:N", legend=legend).scale(domain=list(names), range=list(colours[: len(names)]))


def line(x: alt.X, y: alt.Y | str, *more: alt.Color, height: int = 260, **style: Any) -> alt.Chart:
    style.setdefault("tooltip", True)
    return ROWS.mark_line(color=BLUE, **style).encode(x, *more, y=y).properties(height=height)


def rule(table: str, x: alt.X, colour: str, offset: int = 10) -> Any:
    """A vertical line at the one row of `table`, with that row's "label" beside it."""
    at = alt.Chart(alt.NamedData(table)).encode(x)
    # Near the right end the label stands on the left, so that it takes no room from the plot.
    field = x["shorthand"].removesuffix(":Q")
    far = f"scale('x', datum['{field}']) > 0.6 * width"
    align, dx = alt.expr(f"{far} ? 'right' : 'left'"), alt.expr(f"{far} ? -5 : 5")
    label = at.mark_text(color=colour, align=align, y=offset, dx=dx).encode(text="label:N")
    return at.mark_rule(color=colour, strokeDash=[5, 3], strokeWidth=2) + label


def selectable(chart: alt.Chart, *axes: Any) -> alt.Chart:
    """With a "click" on a row's rank, and a "brush" along these axes."""
    click, brush = alt.selection_point("click", fields=["rank"]), alt.selection_interval("brush", encodings=list(axes))
    return chart.encode(tooltip=["rank:Q"]).add_params(click, brush)

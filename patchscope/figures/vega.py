"""Pieces of Vega-Lite. They are plain dictionaries because building Altair objects costs more than a click may."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from patchscope.figures.figure import BLUE, Spec

HEIGHT = 260


def data(columns: Mapping[str, ArrayLike]) -> Spec:
    """Columns, broadcast together and flattened, as rows. What is not finite is left blank."""
    arrays = [array.ravel() for array in np.broadcast_arrays(*columns.values())]
    lists = [(np.where(np.isfinite(a), a, None) if a.dtype.kind == "f" else a).tolist() for a in arrays]  # type: ignore[call-overload]
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]}


def joined(parts: Sequence[Mapping[str, ArrayLike]]) -> Spec:
    return {"values": [row for part in parts for row in data(part)["values"]]}


def number(field: str, **more: Any) -> Spec:
    """A quantity whose name is also its axis's label."""
    return {"field": field, "type": "quantitative", "title": field, **more}


def count(field: str, **more: Any) -> Spec:
    """A quantity that takes whole values only."""
    return number(field, axis={"tickMinStep": 1, "format": "d"}, scale={"zero": False, "nice": False}, **more)


def series(names: Sequence[str], colours: Sequence[str]) -> Spec:
    """The colour of the field "series"."""
    scale = {"domain": list(names), "range": list(colours[: len(names)])}
    legend = {"orient": "bottom", "title": None, "labelLimit": 300, "columns": 4}
    return {"field": "series", "type": "nominal", "scale": scale, "legend": legend}


def layer(mark: str, encoding: Spec, colour: str = BLUE, **style: Any) -> Spec:
    return {"mark": {"type": mark, "color": colour, "tooltip": True, **style}, "encoding": encoding}


def rule(axis: str, value: float, label: str, colour: str, offset: int = 10) -> list[Spec]:
    """A labelled line across a chart at one value of the axis "x" or "y"."""
    one: Spec = {"data": {"values": [{}]}}
    at = {axis: {"datum": float(value), "type": "quantitative"}}
    beside = {"y": offset, "dx": 5} if axis == "x" else {"x": offset, "dy": -8}
    return [
        one | layer("rule", at, colour, strokeDash=[5, 3], strokeWidth=2, tooltip=False),
        one | layer("text", at, colour, text=label, align="left", fontSize=13, tooltip=False, **beside),
    ]


def selections(*axes: str) -> list[Spec]:
    """A "click" on a row's rank, and a "brush" along these axes."""
    return [
        {"name": "click", "select": {"type": "point", "fields": ["rank"]}},
        {"name": "brush", "select": {"type": "interval", "encodings": list(axes)}},
    ]


def chart(rows: Spec, *layers: Spec, height: int = HEIGHT) -> Spec:
    return {"data": rows, "height": height, "layer": list(layers)}


def lines(
    curves: Mapping[str, Mapping[str, Any]], colours: Sequence[str], x: Spec, y: Spec, *more: Spec, **style: Any
) -> Spec:
    """One line for each named curve."""
    rows = joined([{**columns, "series": name} for name, columns in curves.items()])
    return chart(rows, layer("line", {"x": x, "y": y, "color": series(list(curves), colours)}, **style), *more)

"""The viewer on a page. Zooming and panning happen in the browser; only clicks and rectangles rerun the page."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

import streamlit as st

from patchcore.box import Box
from patchscope.figures.views import Marks
from patchscope.ui import state
from patchscope.ui.session import visitor
from patchscope.ui.viewer.tiles import LAYERS, TILE, Layer

HTML, CSS, JS = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".html", ".css", ".js"))
_component = st.components.v2.component("viewer", html=HTML, css=CSS, js=JS)


def show(
    key: str,
    layers: Sequence[Layer],
    box: Box,
    *,
    point: tuple[int, int] | None = None,
    outlines: Sequence[Box] = (),
    marks: Sequence[Marks] = (),
    on_click: Callable[[tuple[int, int]], None] | None = None,
    on_rectangle: Callable[[Box], None] | None = None,
    pixel_size: tuple[float, str] | None = None,
    reserve: int = 270,
) -> None:
    """Pictures of the same `box`, side by side or the first two under a wipe.

    Points and boxes are in the file's coordinates. The zoom is kept while `box` stays. `pixel_size`, a width and its
    unit, gives a scale bar. The viewer leaves `reserve` pixels of the window's height.
    """
    held: dict[Hashable, Layer] = visitor.current().remember(f"viewer {key}", None, dict)
    shown = [held.get(layer.identity, layer) for layer in layers]
    held.clear()
    held.update({layer.identity: layer for layer in shown})
    LAYERS.update({layer.token: layer for layer in shown})

    def clicked() -> None:
        if on_click and (at := state.value(key).get("click")):
            on_click((int(at[0]), int(at[1])))

    def dragged() -> None:
        if on_rectangle and (sides := state.value(key).get("rectangle")):
            on_rectangle(Box(*map(int, sides)))

    data = {
        "key": key,
        "layers": [{"name": layer.name, "token": layer.token} for layer in shown],
        "box": [int(side) for side in box],
        "point": point and [int(coordinate) for coordinate in point],
        "outlines": [[int(side) for side in outline] for outline in outlines],
        "marks": [vars(one) | {"points": one.points.round(1).tolist()} for one in marks],
        "draws": on_rectangle is not None,
        "pixelSize": pixel_size,
        "reserve": reserve,
        "tile": TILE,
    }
    _component(key=key, data=data, on_click_change=clicked, on_rectangle_change=dragged)

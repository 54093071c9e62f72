"""Text, figures and tables on a page."""

import re
import time
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from patchscope.figures.figure import Chart, Figure, Plate, Spec
from patchscope.figures.raster import data_uri
from patchscope.ui import link, state

# A word that Markdown cannot take for anything: letters and digits, with the punctuation of a sentence.
PLAIN_WORD = re.compile(r"\(?(?:[^\W_]|[×'’%-]|(?<=\d)[.,](?=\d))+\)?[.,:;]?")
# Presenting on a screen 720 pixels high, a chart is at most this high.
PRESENTED_HEIGHT = 360
FONT_SIZE = 12
PAINT_SECONDS = 0.15


def literal(text: str) -> str:
    """Markdown that shows `text` as it is. It may hold a user's names, so any odd word is set as code."""

    def shown(word: str) -> str:
        fence = "`" * (1 + word.count("`"))
        return word if PLAIN_WORD.fullmatch(word) else f"{fence} {word} {fence}"

    return " ".join(map(shown, text.split()))


def let_paint() -> None:
    """On arriving at a page, pause so that the browser paints the top before it lays out the rest."""
    if state.memory().page_changed:
        state.memory().page_changed = False
        time.sleep(PAINT_SECONDS)


def headline(sentence: str) -> None:
    """The page's answer. What comes before a colon is its verdict."""
    verdict, colon, rest = sentence.partition(": ")
    st.subheader(f"**{verdict}:** {rest}" if colon else sentence, anchor=False)


def title(text: str) -> None:
    st.markdown(f"**{text}**")


def show(figure: Figure, *, titled: bool = True, key: str | None = None) -> Any:
    """Draw a figure. A chart with a key is selectable, and its selection is returned."""
    selection = None
    if isinstance(figure, Plate):
        # One element with the picture in it is quicker than three and a request.
        name, caption = escape(figure.title), escape(figure.caption)
        picture = f'<img alt="{name}" src="{data_uri(figure.pixels)}">'
        st.html(
            f'<figure class="plate"><figcaption>{name * titled}</figcaption>{picture}<small>{caption}</small></figure>'
        )
        return None
    if titled:
        title(figure.title)
    if isinstance(figure, Chart):
        spec = _on_screen(figure.spec)
        if key:
            selection = st.vega_lite_chart(spec, width="stretch", key=key, on_select="rerun").selection
        else:
            st.vega_lite_chart(spec, width="content" if "facet" in spec else "stretch")
    else:
        table(figure.columns)
    if figure.caption:
        st.caption(figure.caption)
    return selection


def row(figures: Sequence[Figure], columns: int | None = None) -> None:
    """Figures side by side, in as many rows as they need."""
    columns = columns or len(figures)
    for start in range(0, len(figures), max(columns, 1)):
        for column, figure in zip(st.columns(columns), figures[start:], strict=False):
            with column:
                show(figure)


def transient(pictures: Sequence[np.ndarray]) -> None:
    """Previews, sent within the page: a file for each would be gone before the browser asked for it."""
    if pictures:
        tags = "".join(f'<img alt="Preview" src="{data_uri(pixels)}">' for pixels in pictures)
        st.html(f'<div class="previews">{tags}</div>')


def table(columns: Mapping[str, Sequence[str]]) -> None:
    st.table(dict(columns), border="horizontal", hide_index=True)


def cloud(figure: go.Figure) -> None:
    if scale := presented_scale():
        figure.update_layout(font_size=15 * scale, legend_font_size=16 * scale, height=560 * scale)
    st.plotly_chart(figure, config={"displaylogo": False}, key="cloud")


def presented_scale() -> float | None:
    """While presenting, the window's size as a multiple of 1280×720."""
    return state.memory().screen_scale if link.flag("present") else None


def _on_screen(spec: Spec) -> Spec:
    if "facet" in spec:  # the style sheet scales its whole drawing
        return spec | {"config": {"axis": {"titlePadding": 4, "labelFontSize": 12, "titleFontSize": 14}}}
    size, config = FONT_SIZE, {}
    if scale := presented_scale():
        size, config = round(16 * scale), {"line": {"strokeWidth": 2.5 * scale}}
        height = round(min(1.15 * spec["height"], PRESENTED_HEIGHT) * scale)
        spec = _with_labels_spaced(spec, size / FONT_SIZE) | {"height": height}
    fonts = {"labelFontSize": size, "titleFontSize": size + 1, "labelLimit": 0}
    config |= {"axis": fonts | {"titlePadding": 8}, "legend": fonts | {"padding": 0, "offset": 6}}
    return spec | {"config": config | {"text": {"fontSize": size + 1}}, "padding": {"bottom": 4, "right": 8, "top": 4}}


def _with_labels_spaced(spec: Spec, factor: float) -> Spec:
    """Labels are placed in pixels, and would overlap in a larger font."""
    if "layer" in spec:
        return spec | {"layer": [_with_labels_spaced(layer, factor) for layer in spec["layer"]]}
    mark = spec["mark"]
    return spec | {"mark": mark | {"y": factor * mark["y"]}} if mark["type"] == "text" and "y" in mark else spec

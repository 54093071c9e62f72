"""Small pieces that every page uses: text, figures and clickable pictures."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from patchcore.box import Box
from patchscope.figures.figure import Chart, Figure, Spec
from patchscope.figures.raster import data_uri, png

# A word that Markdown cannot take for anything: letters and digits, with the punctuation of a sentence.
PLAIN_WORD = re.compile(r"\(?(?:[^\W_]|[×'’%-]|(?<=\d)[.,](?=\d))+\)?[.,:;]?")
# Presenting, charts are this much taller and their text this much larger.
PRESENTED = 1.35
PAINT_SECONDS = 0.15


def kept(key: str) -> dict[str, Any]:
    """The arguments of a widget whose value is in the link, and survives a change of page."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def place(key: str) -> tuple[int, int] | None:
    """A point that the link carries, if any. As one value, so that moving it is one step for the Back button."""
    with st.container(key=f"unseen-{key}"):
        match = re.fullmatch(r"(\d{1,6})-(\d{1,6})", st.text_input(key, **kept(key)))
    return (int(match[1]), int(match[2])) if match else None


def place_text(at: tuple[int, int]) -> str:
    return f"{at[0]}-{at[1]}"


def literal(text: str) -> str:
    """Markdown that shows `text` as it is. It may hold a user's names, so any odd word is set as code."""

    def shown(word: str) -> str:
        fence = "`" * (1 + word.count("`"))
        return word if PLAIN_WORD.fullmatch(word) else f"{fence} {word} {fence}"

    return " ".join(map(shown, text.split()))


def let_paint() -> None:
    """On arriving at a page, hold the rest back for a moment: the browser would draw it all before showing any."""
    if st.session_state.pop("arrived", False):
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
    if titled:
        title(figure.title)
    if isinstance(figure, Chart):
        spec = _on_screen(figure.spec)
        if key:
            selection = st.vega_lite_chart(spec, width="stretch", key=key, on_select="rerun").selection
        else:
            st.vega_lite_chart(spec, width="content" if "facet" in spec else "stretch")
    else:
        st.image(png(figure.pixels), width="stretch", output_format="PNG", alt=figure.title)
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


def cloud(figure: Spec) -> None:
    st.plotly_chart(figure, config={"displaylogo": False}, key="cloud")


def clickable(
    pixels: np.ndarray,
    key: str,
    on_click: Callable[..., None],
    *,
    lossless: bool = False,
    drag: bool = False,
    reserve: int = 260,
) -> None:
    """A picture that reports a click, or a drag's two ends, as shares of its width and height.

    It shrinks so as to leave `reserve` pixels of the window's height. Put the image's digest in `key`, or the
    last click is replayed on the next image.
    """
    # Streamlit serves a component's files only if it is first imported during a page's run.
    from streamlit_image_coordinates import streamlit_image_coordinates

    def clicked() -> None:
        event = st.session_state[key]
        ends = [("x1", "y1"), ("x2", "y2")] if drag else [("x", "y")]
        shares = [(event[x] / event["width"], event[y] / event["height"]) for x, y in ends]
        on_click(*np.clip(shares, 0, 1 - 1e-9).ravel().tolist())

    ratio = pixels.shape[1] / pixels.shape[0]
    widest = f"calc(max(20rem, 100vh - {reserve}px) * {ratio})"
    rules = f".st-key-{key} {{ max-width: {widest}; line-height: 0 }} .st-key-{key} iframe {{ aspect-ratio: {ratio} }}"
    st.html(f"<style>{rules}</style>")
    streamlit_image_coordinates(
        pixels,
        width="stretch",
        key=key,
        on_click=clicked,
        click_and_drag=drag,
        cursor="crosshair",
        image_format="PNG" if lossless else "JPEG",
        png_compression_level=1,
        jpeg_quality=88,
    )


def mark(key: str, shown: Box, window: Box, seed: np.ndarray | None) -> None:
    """Lay a window and a seed over a clickable picture of `shown`. The picture itself then need not be sent again."""
    size = np.array(shown.shape[::-1]) / 100
    (left, top), (width, height) = window[:2] / size, window.shape[::-1] / size
    rules = f".st-key-{key}::before {{ content: ''; left: {left}%; top: {top}%; width: {width}%; height: {height}% }}"
    if seed is not None:
        x, y = (seed + 0.5) / size
        rules += f".st-key-{key}::after {{ content: ''; left: {x}%; top: {y}% }}"
    st.html(f"<style>{rules}</style>")


def pixel_at(box: Box, across: float, down: float) -> tuple[int, int]:
    return box.left + int(across * box.shape[1]), box.top + int(down * box.shape[0])


def uploader(label: str, name: str, receive: Callable[[dict[str, bytes]], None], **more: Any) -> None:
    """A file picker that hands over what was chosen and is empty again, so that the server holds no second copy."""
    key = f"{name}_{st.session_state.setdefault(f'{name}_uploads', 0)}"

    def arrived() -> None:
        chosen = st.session_state[key] or []
        files: list[UploadedFile] = chosen if isinstance(chosen, list) else [chosen]
        st.session_state[f"{name}_uploads"] += 1
        if context := get_script_run_ctx():
            for file in files:
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
        if files:
            receive({file.name: file.getvalue() for file in files})

    st.file_uploader(label, key=key, on_change=arrived, **more)


def _on_screen(spec: Spec) -> Spec:
    zoom = PRESENTED if st.session_state.get("present") else 1
    fonts = {"labelFontSize": round(12 * zoom), "titleFontSize": round(13 * zoom)}
    if "facet" in spec:
        return spec | {"config": {"axis": {"titlePadding": 4}}}
    return spec | {
        "height": round(spec["height"] * zoom),
        "config": {"axis": fonts | {"titlePadding": 8}, "legend": fonts | {"padding": 0, "offset": 6}},
        "padding": {"bottom": 4, "right": 8, "top": 4},
    }

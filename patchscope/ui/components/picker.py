"""Pictures that report where they are clicked."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from patchcore.box import Box
from patchscope.ui import state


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
        event = state.value(key)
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

"""Pictures that report where they are clicked."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
import streamlit as st
from PIL import Image

from patchcore.box import Box
from patchscope.figures.raster import data_uri
from patchscope.ui import state

SCRIPT = Path(__file__).with_suffix(".js").read_text()
HTML = '<div class="picker"><img draggable="false"><div class="outline" hidden></div></div>'


def clickable(
    pixels: np.ndarray,
    key: str,
    on_click: Callable[..., None],
    *,
    lossless: bool = False,
    drag: bool = False,
    reserve: int = 260,
    alt: str = "The image",
) -> None:
    """A picture that reports a click, or a drag's two ends, as shares of its width and height.

    It shrinks so as to leave `reserve` pixels of the window's height.
    """

    def clicked() -> None:
        if shares := state.value(key).get("picked"):
            on_click(*np.clip(shares, 0, 1 - 1e-9).tolist())

    ratio = pixels.shape[1] / pixels.shape[0]
    st.html(f"<style>.st-key-{key} {{ max-width: calc(max(20rem, 100vh - {reserve}px) * {ratio}) }}</style>")
    data = {"src": data_uri(pixels) if lossless else _jpeg_uri(pixels), "alt": alt, "ratio": ratio, "drag": drag}
    component = st.components.v2.component("picker", html=HTML, js=SCRIPT, isolate_styles=False)
    component(key=key, data=data, on_picked_change=clicked)


def _jpeg_uri(pixels: np.ndarray) -> str:
    Image.fromarray(pixels).save(stream := BytesIO(), "JPEG", quality=88)
    return "data:image/jpeg;base64," + b64encode(stream.getvalue()).decode()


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

"""Pictures that report where they are clicked."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
import streamlit as st
from PIL import Image

from patchcore.box import Box
from patchscope.figures.figure import Figure, Plate
from patchscope.figures.raster import data_uri
from patchscope.ui import state

SCRIPT = Path(__file__).with_suffix(".js").read_text()
HTML = """<figure class="plate"><figcaption></figcaption>
<div class="picker"><img draggable="false"><div class="outline" hidden></div></div><small></small></figure>"""


def clickable(
    pixels: np.ndarray,
    key: str,
    on_click: Callable[..., None],
    *,
    lossless: bool = False,
    drag: bool = False,
    reserve: int = 260,
    title: str = "",
    caption: str = "",
) -> None:
    """A picture that reports a click, or a drag's two ends, as shares of its width and height.

    It shrinks so as to leave `reserve` pixels of the window's height.
    """

    def clicked() -> None:
        if shares := state.value(key).get("picked"):
            on_click(*np.clip(shares, 0, 1 - 1e-9).tolist())

    ratio = pixels.shape[1] / pixels.shape[0]
    data = {"src": data_uri(pixels) if lossless else _jpeg_uri(pixels), "ratio": ratio, "reserve": reserve / 16}
    data |= {"title": title, "caption": caption, "drag": drag}
    component = st.components.v2.component("picker", html=HTML, js=SCRIPT, isolate_styles=False)
    component(key=key, data=data, on_picked_change=clicked)


def _jpeg_uri(pixels: np.ndarray) -> str:
    Image.fromarray(pixels).save(stream := BytesIO(), "JPEG", quality=88)
    return "data:image/jpeg;base64," + b64encode(stream.getvalue()).decode()


def plate(figure: Figure, key: str, on_click: Callable[..., None], reserve: int = 260, hint: str = "") -> None:
    """A `Plate` with its title and caption, that reports clicks."""
    assert isinstance(figure, Plate)
    caption = f"{figure.caption} {hint}".strip()
    clickable(figure.pixels, key, on_click, lossless=True, reserve=reserve, title=figure.title, caption=caption)


def pixel_at(box: Box, across: float, down: float) -> tuple[int, int]:
    return box.left + int(across * box.shape[1]), box.top + int(down * box.shape[0])

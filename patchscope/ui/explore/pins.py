"""Up to three groups kept side by side, as in Section 3 of the paper."""

from dataclasses import dataclass, replace

import numpy as np
import streamlit as st

from patchcore import Exploration
from patchscope.figures import group, pca
from patchscope.figures.figure import PALETTE, Figure, Plate
from patchscope.settings import SETTINGS, changed
from patchscope.source import Source
from patchscope.ui.components import display
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import images

MOST_PINS = 3


@dataclass(frozen=True, eq=False)
class Pin:
    """What is shown of a group, and nothing that would keep its image alive."""

    key: str
    place: str
    patches: Plate
    shares: np.ndarray
    figures: str
    sentences: list[str]


def button(key: str, source: Source, e: Exploration) -> None:
    pins = visitor.current().pins
    pinned, full = any(pin.key == key for pin in pins), len(pins) >= MOST_PINS
    help = (
        "Three groups are pinned. Unpin one, at the foot of the page."
        if full
        else "Keep this group, to compare it with others at the foot of the page."
    )
    if st.button("Pinned" if pinned else "Pin", disabled=pinned or full, help=help):
        with st.spinner("Testing"):
            pins.append(_pin(key, source, e))
        st.toast("Pinned, at the foot of the page.")
        st.rerun()


def side_by_side() -> list[Figure]:
    """Returns what it draws."""
    pins = visitor.current().pins
    if not pins:
        return []
    st.divider()
    display.headline("Pinned groups")
    for number, (column, pin) in enumerate(zip(st.columns(MOST_PINS), list(pins), strict=False), 1):
        with column.container(border=True, height="stretch"):
            st.text(f"{number}. {pin.place}")
            display.show(pin.patches)
            display.title(pin.figures)
            st.markdown("\n".join(f"- {sentence}" for sentence in dict.fromkeys(pin.sentences)))
            st.button("Unpin", key=f"unpin-{pin.key}", on_click=pins.remove, args=(pin,))
    shares = {f"Group {number}": pin.shares for number, pin in enumerate(pins, 1)}
    display.show(spectra := pca.spectra(shares, PALETTE, "Share of the variance"))
    return [*(replace(pin.patches, title=f"Pinned: {pin.place}", caption=pin.figures) for pin in pins), spectra]


def _pin(key: str, source: Source, e: Exploration) -> Pin:
    x, y = e.group.centers[0]
    settings = [f"{SETTINGS[name].label.lower()}: {value}" for name, value in changed(e.options).items()]
    settings += [f"bands: {' '.join(map(str, bands))}"] if (bands := images.bands()) else []
    signal = e.verdict.noise_floor.signal_dimension
    image = " ".join(filter(None, [images.name(), source.variable, source.plane_name]))
    return Pin(
        key,
        ", ".join([f"{image} at ({x:g}, {y:g})", f"{len(e.group)} patches", *settings]),
        group.nearest(e.group, 9, 5),
        np.diff(e.pca.cumulative, prepend=0),
        f"Dimension {e.pca.dimension} (signal {signal}), standard deviation {e.pca.std:.3g}",
        list(e.verdict.sentences.values()),
    )

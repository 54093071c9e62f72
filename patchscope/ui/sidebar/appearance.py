"""The display range and gamma. No data changes."""

import streamlit as st

from patchcore.image import Scale
from patchscope.figures.contrast import Contrast
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import inputs

GAMMAS = 0.2, 3.0


def controls(source: Source) -> None:
    changed = contrast(source) != Contrast()
    menu = st.popover("Contrast" + " (set)" * changed, key="contrast", on_change="rerun")
    if not menu.open:
        return
    scale, unit = _scale(source), "in % of each band's range" if source.is_cube else "in the file's units"
    with menu, st.container(width=260):
        inputs.optional_number("black", "Black", None, f"{scale.low:.6g}", f"The value shown as black, {unit}.")
        white = f"{scale.low + scale.span:.6g}"
        inputs.optional_number("white", "White", None, white, f"The value shown as white, {unit}.")
        inputs.slider("gamma", "Gamma", *GAMMAS, 1.0, "Below 1, dark parts get brighter.", step=0.05)
        reset = dict.fromkeys(["black", "white", "gamma"])
        st.button("Reset", disabled=not changed, on_click=link.update, kwargs=reset)


def contrast(source: Source) -> Contrast:
    def share(key: str, default: float) -> float:
        value = link.optional_number(key)
        return default if value is None else (value - _scale(source).low) / _scale(source).span

    return Contrast(share("black", 0.0), share("white", 1.0), link.number("gamma", *GAMMAS, 1.0))


def _scale(source: Source) -> Scale:
    """A cube's bands each have their own range, so there the limits are percentages."""
    return Scale(0, 100) if source.is_cube else source.scale

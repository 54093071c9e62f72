"""One visitor's UI state, typed. No other module reads or writes `st.session_state`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import streamlit as st


@dataclass
class Memory:
    """What is kept between runs."""

    link: dict[str, list[str]] | None = None
    """All settings: see `ui.link`. None until the first run has read the address."""
    pages: dict[str, st.Page] = field(default_factory=dict)
    page: str = ""
    page_changed: bool = False
    point_place: Any = None
    """The sidebar's container for x and y."""
    screen_scale: float = 1.0
    """The window's size as a multiple of 1280×720, as the browser last told it while presenting."""
    image_settings: dict[str, dict[str, list[str] | None]] = field(default_factory=dict)
    """For each image that is not shown now, its part of the link."""
    picked: tuple[str, int] | None = None
    """The analysis in which a patch of the mosaic was clicked, and the patch's rank."""
    start_requested: bool = False
    """A button changed the settings, and their job is to start in this run."""
    generations: Counter[str] = field(default_factory=Counter)
    """By control, how often it was replaced. The number is part of its widget's key."""
    refusals: dict[str, str] = field(default_factory=dict)
    """By file picker, why its last file could not be read."""


def memory() -> Memory:
    try:
        return st.session_state["memory"]
    except KeyError:
        return st.session_state.setdefault("memory", Memory())


def value(key: str, default: Any = None) -> Any:
    """A widget's value."""
    return st.session_state.get(key, default)


def assign(key: str, value: object) -> None:
    st.session_state[key] = value

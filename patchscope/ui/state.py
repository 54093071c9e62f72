"""One visitor's UI state, typed. No other module reads or writes `st.session_state`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol, TypedDict, cast

import streamlit as st


class Controls(Protocol):
    """The values of the widgets that are read or set away from where they are drawn."""

    image: str
    variable: str | None
    at: str
    x: int
    y: int
    crop_at: str
    holes: str
    atom: int
    present: bool


class ImageSettings(TypedDict):
    """The widgets whose values mean something in one image only."""

    at: str
    bands: list[int]
    crop: str
    crop_at: str
    holes: str
    holes_are: str
    own_sigma: float | None


@dataclass
class Memory:
    """What is kept between runs and belongs to no widget."""

    pages: dict[str, st.Page] = field(default_factory=dict)
    page: str = ""
    page_changed: bool = False
    previous_image: str = ""
    image_changed: bool = False
    image_settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    picked: tuple[str, int] | None = None
    """The analysis in which a patch of the mosaic was clicked, and the patch's rank."""
    uploads: Counter[str] = field(default_factory=Counter)
    refusals: dict[str, str] = field(default_factory=dict)
    """By file picker, why its last file could not be read."""


controls = cast(Controls, st.session_state)


def memory() -> Memory:
    return st.session_state.setdefault("memory", Memory())


def value(key: str, default: Any = None) -> Any:
    """A widget's value, for widgets whose keys are computed."""
    return st.session_state.get(key, default)


def assign(**values: Any) -> None:
    st.session_state.update(values)

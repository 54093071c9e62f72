"""The link holds every setting of every page. Controls and pages read it here, and change it with `update`.

A value that is absent or malformed reads as its default, and one out of range as the nearest in range. Reading never
changes the link, so a value that is too large for one image is back in use on the next.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

import streamlit as st

from patchscope.ui import compat, state

Option = TypeVar("Option")
Number = TypeVar("Number", int, float)


def restore() -> None:
    """At the start of a full run: take the browser's address if it is new, or if Back or Forward chose it."""
    first = state.memory().link is None
    if first or compat.is_history_navigation():
        state.memory().link = {key: st.query_params.get_all(key) for key in st.query_params}
    if not first:
        _publish()


def _publish() -> None:
    """Write the link to the address bar. Streamlit empties that on a change of page, and drops a write on a rerun."""
    st.query_params.from_dict(values())


def values() -> dict[str, list[str]]:
    return state.memory().link or {}


def update(**changes: object) -> None:
    """Change settings. None removes one. All that one user action changes is one step of the browser's history."""
    if compat.is_history_navigation():
        return  # a control that had not yet caught up with Back reports its old value
    changed = values() | {key: _encode(value) for key, value in changes.items()}
    state.memory().link = {key: texts for key, texts in changed.items() if texts}
    _publish()


def open_page(title: str, **changes: object) -> None:
    update(**changes)
    st.switch_page(state.memory().pages[title], query_params=values())


def text(key: str, default: str = "") -> str:
    return (values().get(key) or [default])[-1]


def flag(key: str, default: bool = False) -> bool:
    return {"true": True, "false": False}.get(text(key).lower(), default)


def optional_number(key: str, low: float = -math.inf, high: float = math.inf) -> float | None:
    try:
        value = float(text(key))
    except ValueError:
        return None
    return min(max(value, low), high) if math.isfinite(value) else None


def number(key: str, low: Number, high: Number, default: Number) -> Number:
    value = optional_number(key)
    return type(default)(min(max(default if value is None else value, low), high))


def choices(
    key: str, options: Collection[Option], default: Iterable[Option] = (), label: Callable[[Option], str] = str
) -> list[Option]:
    """The options that the link names. Older links name them by their labels."""
    named = {label(option): option for option in options} | {str(option): option for option in options}
    texts = values().get(key, [])
    chosen = list(dict.fromkeys(named[name] for name in texts if name in named))
    return chosen if chosen or texts == [""] else list(default)


def choice(key: str, options: Collection[Option], default: Option, label: Callable[[Option], str] = str) -> Option:
    return (choices(key, options, [], label) or [default])[-1]


def point(key: str, shape: tuple[int, ...], default: tuple[int, int]) -> tuple[int, int]:
    """An (x, y) within an image of this shape."""
    match = re.fullmatch(r"(\d{1,9})-(\d{1,9})", text(key))
    x, y = map(int, match.groups()) if match else default
    return min(x, shape[1] - 1), min(y, shape[0] - 1)


def _encode(value: object) -> list[str]:
    match value:
        case None:
            return []
        case bool():
            return [str(value).lower()]
        case list():
            return [str(item) for item in value] or [""]
        case tuple():
            return ["-".join(map(str, value))]
    return [str(value)]

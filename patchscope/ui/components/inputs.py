"""Controls. Each shows its value in the link, brought into range, returns that value, and writes changes back.

Further keywords go to Streamlit's widget. `on_change(value)` replaces the write, for a control that changes more.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

from patchscope.ui import link, state
from patchscope.ui.link import Number, Option


def capitalized(option: object) -> str:
    return str(option)[:1].upper() + str(option)[1:]


def widget_key(key: str) -> str:
    return f"{key}-{state.memory().generations[key]}"


def bound(key: str, value: Any, default: Any, on_change: Callable[[Any], None] | None = None, **more: Any) -> dict:
    """The keywords of a widget that starts at `value` and writes to the link's `key`."""
    # If the value changed elsewhere, the widget is replaced. An assignment could be undone by a click under way.
    if state.value(widget_key(key), value) != value:
        state.memory().generations[key] += 1
    widget = widget_key(key)

    def changed() -> None:
        new = state.value(widget)
        if on_change:
            on_change(new)
        else:
            link.update(**{key: None if new == default else new})

    return {"key": widget, "on_change": changed, **more}


def slider(key: str, label: str, low: Number, high: Number, default: Number, help: str, **more: Any) -> Number:
    value = link.number(key, low, high, default)
    if low < high:
        st.slider(label, low, high, value, help=help, **bound(key, value, default, **more))
    return value


def number(key: str, label: str, low: Number, high: Number, default: Number, help: str, **more: Any) -> Number:
    value = link.number(key, low, high, default)
    st.number_input(label, low, high, value, help=help, **bound(key, value, default, **more))
    return value


def optional_number(key: str, label: str, low: float | None, placeholder: str, help: str) -> float | None:
    """None while the box is empty."""
    value = link.optional_number(key, -math.inf if low is None else low)
    keywords = bound(key, value, None, help=help, placeholder=placeholder)
    state.assign(keywords["key"], value)  # given as `value`, it could not be cleared
    st.number_input(label, low, value=None, step=1.0, format="%g", **keywords)
    return value


def checkbox(key: str, label: str, help: str, default: bool = False, *, widget: Callable = st.checkbox) -> bool:
    """`widget` may be `st.toggle`."""
    value = link.flag(key, default)
    widget(label, value, help=help, **bound(key, value, default))
    return value


def text(key: str, label: str, help: str, **more: Any) -> str:
    value = link.text(key)
    st.text_input(label, value, help=help, **bound(key, value, "", **more))
    return value


def choice(key: str, label: str, options: Sequence[Option], default: Option, help: str | None, **more: Any) -> Option:
    """One of a few options, side by side. `widget=st.pills` lets them wrap."""
    more = {"format_func": capitalized, "width": "stretch", **more}
    value, widget = link.choice(key, options, default, more["format_func"]), more.pop("widget", st.segmented_control)
    widget(label, options, default=value, required=True, help=help, **bound(key, value, default, **more))
    return value


def select(key: str, label: str, options: Sequence[Option], default: Option, help: str | None, **more: Any) -> Option:
    """One of many options, in a menu. `widget` may be `st.radio`."""
    value, widget = link.choice(key, options, default, more.get("format_func", str)), more.pop("widget", st.selectbox)
    index = options.index(value) if value in options else None
    widget(label, options, index, help=help, **bound(key, value, default, **more))
    return value


def choices(key: str, label: str, options: Iterable[Option], default: Option, help: str, **more: Any) -> list[Option]:
    """Any number of a few options."""
    options = list(options)
    value = link.choices(key, options, [default], more.get("format_func", str))
    st.pills(label, options, default=value, selection_mode="multi", help=help, **bound(key, value, [default], **more))
    return value


def several(key: str, label: str, options: Sequence[int], most: int, placeholder: str, help: str) -> list[int]:
    """Up to `most` of many numbers."""
    value = link.choices(key, options)[:most]
    keywords = bound(key, value, [], max_selections=most, placeholder=placeholder, help=help)
    st.multiselect(label, options, value, **keywords)
    return value

"""Controls. Their values are in the link, and survive a change of page."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import streamlit as st

from patchscope.ui import compat, state

Option = TypeVar("Option")


def linked(key: str) -> dict[str, Any]:
    """The arguments that bind a widget to the link."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def slider(key: str, label: str, low: int, high: int, default: int, help: str) -> int:
    return st.slider(label, low, high, default, help=help, **linked(key))


def choice(key: str, label: str, options: Sequence[Option], default: Option, help: str, **more: Any) -> Option:
    """One of a few options, side by side."""
    more = {"format_func": str.capitalize, "width": "stretch", **more, **linked(key)}
    return st.segmented_control(label, options, default=default, required=True, help=help, **more)


def choices(key: str, label: str, options: Iterable[Option], default: Option, help: str, **more: Any) -> list[Option]:
    """Any number of a few options."""
    return st.pills(label, list(options), default=[default], selection_mode="multi", help=help, **more, **linked(key))


def several(key: str, label: str, options: Iterable[int], most: int, placeholder: str, help: str) -> list[int]:
    """Up to `most` of many numbers."""
    return st.multiselect(label, options, max_selections=most, placeholder=placeholder, help=help, **linked(key))


def point(key: str) -> tuple[int, int] | None:
    """A point that the link carries, if any. As one value, so that moving it is one step for the Back button."""
    with st.container(key=f"unseen-{key}"):
        match = re.fullmatch(r"(\d{1,6})-(\d{1,6})", st.text_input(key, **linked(key)))
    return (int(match[1]), int(match[2])) if match else None


def point_text(at: tuple[int, int]) -> str:
    return f"{at[0]}-{at[1]}"


def uploader(label: str, name: str, receive: Callable[[dict[str, bytes]], None], **more: Any) -> None:
    """A file picker that hands over what was chosen and is empty again, so that the server holds no second copy."""
    key = f"{name}_{state.memory().uploads[name]}"

    def arrived() -> None:
        chosen = state.value(key) or []
        files = chosen if isinstance(chosen, list) else [chosen]
        state.memory().uploads[name] += 1
        for file in files:
            compat.discard_upload(file.file_id)
        if files:
            receive({file.name: file.getvalue() for file in files})

    st.file_uploader(label, key=key, on_change=arrived, **more)

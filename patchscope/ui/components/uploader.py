"""A file picker."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from patchcore import InputError
from patchscope.ui import compat, state
from patchscope.ui.components import display, inputs


def upload(label: str, receive: Callable[[dict[str, bytes]], None], **more: Any) -> None:
    """Hands over what was chosen and is empty again, so that the server holds no second copy.

    If `receive` raises an `InputError`, its message is shown.
    """
    memory, key = state.memory(), inputs.widget_key(label)

    def arrived() -> None:
        chosen = state.value(key) or []
        files = chosen if isinstance(chosen, list) else [chosen]
        memory.generations[label] += 1
        for file in files:
            compat.discard_upload(file.file_id)
        try:
            if files:
                receive({file.name: file.getvalue() for file in files})
        except InputError as error:
            memory.refusals[label] = str(error)

    st.file_uploader(label, key=key, on_change=arrived, **more)
    if refusal := memory.refusals.pop(label, None):
        st.error(display.literal(refusal))

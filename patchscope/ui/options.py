"""The explorer's options, as controls."""

from typing import Any

import streamlit as st

from patchscope.settings import DEFAULTS, SETTINGS
from patchscope.ui import widgets


def controls() -> None:
    for advanced in (False, True):
        with st.expander("Advanced") if advanced else st.container():
            for name, setting in SETTINGS.items():
                if setting.advanced == advanced:
                    _control(name)


def _control(name: str) -> Any:
    setting, default = SETTINGS[name], DEFAULTS[name]
    shared = {"help": setting.help, **widgets.kept(name)}
    if setting.choices:
        return st.segmented_control(
            setting.label,
            setting.choices,
            default=default,
            required=True,
            format_func=str.capitalize,
            width="stretch",
            **shared,
        )
    if isinstance(default, bool):
        return st.checkbox(setting.label, default, **shared)
    if name in ("neighbors", "seed"):
        return st.number_input(setting.label, *setting.span, default, **shared)
    return st.slider(setting.label, *setting.span, default, **shared)

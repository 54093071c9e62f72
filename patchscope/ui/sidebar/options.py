"""The explorer's options, as controls."""

from typing import Any

import streamlit as st

from patchscope.settings import DEFAULTS, SETTINGS
from patchscope.ui.components import inputs


def controls() -> None:
    for advanced in (False, True):
        with st.expander("Advanced") if advanced else st.container():
            for name, setting in SETTINGS.items():
                if setting.advanced == advanced:
                    _control(name)


def _control(name: str) -> Any:
    setting, default = SETTINGS[name], DEFAULTS[name]
    if setting.choices:
        return inputs.choice(name, setting.label, setting.choices, default, setting.help)
    shared = {"help": setting.help, **inputs.linked(name)}
    if isinstance(default, bool):
        return st.checkbox(setting.label, default, **shared)
    if name in ("neighbors", "seed"):
        return st.number_input(setting.label, *setting.span, default, **shared)
    return st.slider(setting.label, *setting.span, default, **shared)

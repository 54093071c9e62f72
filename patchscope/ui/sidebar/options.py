"""The explorer's options, as controls."""

from typing import Any

import streamlit as st

from patchcore import Options
from patchscope.settings import DEFAULTS, SETTINGS
from patchscope.ui import link
from patchscope.ui.components import inputs

MAIN = ("neighbors", "window", "patch_size", "scale", "centers")
MIXTURE_MAIN = ("neighbors", "n_components", "patch_size", "scale", "centers")


def current() -> Options:
    return Options(**{name: _value(name) for name in SETTINGS})


def controls(page: str) -> None:
    """The page's main options, and the others under Advanced."""
    main = MIXTURE_MAIN if page == "Mixture" else MAIN
    with st.container(key="inline-options"):
        for name in main:
            control(name)
    others = [name for name in SETTINGS if name not in main]
    changed = [SETTINGS[name].label for name in others if _value(name) != DEFAULTS[name]]
    advanced = st.expander("Advanced", key="advanced", on_change="rerun")
    if advanced.open:
        with advanced:
            for name in others:
                control(name)
    elif changed:
        st.caption("Changed: " + ", ".join(changed))


def control(name: str) -> None:
    setting, default = SETTINGS[name], DEFAULTS[name]
    if setting.choices:
        inputs.choice(name, setting.label, setting.choices, default, setting.help)
    elif isinstance(default, bool):
        inputs.checkbox(name, setting.label, setting.help, default)
    elif name in ("neighbors", "seed"):
        inputs.number(name, setting.label, *setting.span, default, setting.help)
    else:
        inputs.slider(name, setting.label, *setting.span, default, setting.help)


def _value(name: str) -> Any:
    setting, default = SETTINGS[name], DEFAULTS[name]
    if setting.choices:
        return link.choice(name, setting.choices, default, inputs.capitalized)
    return link.flag(name, default) if isinstance(default, bool) else link.number(name, *setting.span, default)

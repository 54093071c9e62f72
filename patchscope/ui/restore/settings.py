"""The sidebar controls that the Restore pages share."""

from typing import get_args

import streamlit as st

from patchcore.restore.methods import METHODS
from patchcore.restore.result import Effort
from patchscope.ui.components import inputs


def choose_methods() -> list[str]:
    help = "Gaussian groups measures best. BPFA also infers its own uncertainty."
    return inputs.choices("methods", "Methods", METHODS, "groups", help, format_func=lambda name: METHODS[name].label)


def choose_effort() -> Effort:
    return inputs.choice("effort", "Effort", get_args(Effort), "normal", "More effort is slower, and a little better.")


def choose_seed() -> int:
    with st.expander("Advanced"):
        help = "Of the noise, the mask, the projections and the method. The same seed gives the same result."
        return inputs.number("trial_seed", "Random seed", 0, 9999, 0, help)

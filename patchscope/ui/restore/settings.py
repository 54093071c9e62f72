"""The sidebar controls that the Restore pages share."""

from typing import get_args

import streamlit as st

from patchcore.restore.result import Effort, Method
from patchscope.recipes import METHOD_NAMES
from patchscope.ui.components import inputs


def choose_methods() -> list[Method]:
    help = "Gaussian groups measures best. BPFA also infers its own uncertainty."
    return inputs.choices("methods", "Methods", METHOD_NAMES, "groups", help, format_func=METHOD_NAMES.get)


def choose_effort() -> Effort:
    return inputs.choice("effort", "Effort", get_args(Effort), "normal", "More effort is slower, and a little better.")


def choose_seed() -> int:
    with st.expander("Advanced"):
        help = "Of the noise, the mask, the projections and the method. The same seed gives the same result."
        return st.number_input("Random seed", 0, 9999, help=help, **inputs.linked("trial_seed"))

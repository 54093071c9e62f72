"""The Export menu. Each file is built only when it is asked for."""

from collections.abc import Callable, Mapping

import streamlit as st

from patchscope.source import Source

Files = Mapping[str, tuple[str, Callable[[], str | bytes]]]
"""For each label, the end of the file's name and what builds it."""


def menu(source: Source, code: str, files: Files, first: Callable[[], Files] = dict) -> None:
    """`first` is called inside the open menu, where it may draw controls. Its files come before the others."""
    popover = st.popover("Export", key="export", on_change="rerun")
    if not popover.open:
        return
    with popover:
        for label, (ending, build) in {**first(), **files}.items():
            st.download_button(label, build, f"{source.stem}-{ending}", on_click="ignore", width="stretch")
        st.markdown("**Show the Python**")
        st.code(code, wrap_lines=True)

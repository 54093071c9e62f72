"""What the server holds for one visitor."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from patchscope import budget
from patchscope.jobs.queue import Job
from patchscope.jobs.results import Results
from patchscope.recipes import Attachment
from patchscope.source import Source

Value = TypeVar("Value")


class Visitor:
    """Everything large lives here, where `housekeeping` can let go of it."""

    def __init__(self) -> None:
        self.connected = self.active = time.monotonic()
        self.jobs: dict[str, Job] = {}
        self.release()

    def release(self) -> None:
        self.cancel_jobs()
        self.sources: dict[str, Source] = {}
        self.attachments: dict[str, dict[str, Attachment]] = {}
        self.ambiguous: tuple[dict[str, bytes], list[str]] | None = None
        self.pins: list[Any] = []
        self.results = Results(budget.RESULTS_GB * budget.GB)
        self._latest: dict[str, tuple[Hashable, Any]] = {}

    def cancel_jobs(self, reason: str | None = None, older_than: float = -1) -> None:
        for job in list(self.jobs.values()):
            if time.monotonic() - job.submitted > older_than:
                job.cancel(reason)

    def remember(self, name: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, kept until something else is asked for under the same name."""
        held = self._latest.get(name)
        if held is None or held[0] != key:
            self._latest[name] = held = key, compute()
        return held[1]


PRESENT: dict[str, Visitor] = {}
"""By session."""


def current() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state.visitor = Visitor()
    visitor: Visitor = st.session_state.visitor
    visitor.connected = visitor.active = time.monotonic()
    if context := get_script_run_ctx():
        PRESENT[context.session_id] = visitor
    return visitor

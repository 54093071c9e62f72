"""What the server holds for one visitor, and the letting go of it."""

import gc
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from patchscope import budget
from patchscope.jobs.queue import Job
from patchscope.jobs.results import Results
from patchscope.recipes import Attachment
from patchscope.source import Source

Value = TypeVar("Value")

SWEEP_SECONDS = 5
# Long enough for a change of network, short enough that a closed tab frees its worker soon.
ABANDONED_SECONDS = 20
# A tab left open over night.
IDLE_SECONDS = 24 * 3600


class Visitor:
    """Everything large lives here. Streamlit drops a closed session only when another comes; this goes on time."""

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


def current() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state.visitor = Visitor()
    visitor: Visitor = st.session_state.visitor
    visitor.connected = visitor.active = time.monotonic()
    if context := get_script_run_ctx():
        _present()[context.session_id] = visitor
    return visitor


def sweep(visitors: dict[str, Visitor], is_connected: Callable[[str], bool], grace: float) -> None:
    """Stop the jobs of those who have left, and after `grace` seconds forget them."""
    now = time.monotonic()
    for session, visitor in list(visitors.items()):
        if is_connected(session):
            visitor.connected = now
        if now - visitor.connected > ABANDONED_SECONDS:
            visitor.cancel_jobs("The job was stopped because the browser lost its connection. Run it again.")
        overdue = f"The job passed this server's limit of {budget.JOB_HOURS:g} hours. Use a crop or the command line."
        visitor.cancel_jobs(overdue, older_than=3600 * budget.JOB_HOURS)
        if now - visitor.connected > grace or now - visitor.active > IDLE_SECONDS:
            visitors.pop(session).release()


@st.cache_resource(show_spinner=False)
def _present() -> dict[str, Visitor]:
    visitors: dict[str, Visitor] = {}

    def keep_house() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            if visitors and runtime.exists():
                sweep(
                    visitors, runtime.get_instance().is_active_session, st.get_option("server.disconnectedSessionTTL")
                )
                gc.collect()

    # The libraries' objects stay for good; set aside, they no longer make each collection slow.
    gc.freeze()
    threading.Thread(target=keep_house, name="patchscope-sweeper", daemon=True).start()
    return visitors

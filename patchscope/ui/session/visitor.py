"""What the server holds for one visitor."""

import secrets
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from patchscope import budget
from patchscope.jobs.queue import Job
from patchscope.jobs.results import Results
from patchscope.recipes import Attachment
from patchscope.ui import compat, state
from patchscope.ui.session.uploads import Uploads

Value = TypeVar("Value")
# Set by tab.js as the page unloads.
RELOAD_COOKIE = "patchscope-reload"


class Visitor:
    """Holds all large data, so that `housekeeping` can release it."""

    def __init__(self) -> None:
        self.connected = self.active = time.monotonic()
        self.token = secrets.token_hex(16)
        self.jobs: dict[str, Job] = {}
        self.release()

    def release(self) -> None:
        self.cancel_jobs()
        self.uploads = Uploads()
        self.attachments: dict[str, Attachment] = {}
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


VISITORS: dict[str, Visitor] = {}
"""By session."""


def current() -> Visitor:
    if (visitor := state.value("visitor")) is None:
        state.assign("visitor", visitor := _before_reload() or Visitor())
    visitor.connected = visitor.active = time.monotonic()
    if session := compat.session_id():
        VISITORS[session] = visitor
    return visitor


def _before_reload() -> Visitor | None:
    """The same tab's visitor before it was reloaded. An empty one takes its place, so its session is still closed."""
    token = str(st.context.cookies.get(RELOAD_COOKIE)).encode()
    for session, visitor in list(VISITORS.items()):
        if secrets.compare_digest(visitor.token.encode(), token):
            VISITORS[session], visitor.token = Visitor(), secrets.token_hex(16)
            return visitor
    return None

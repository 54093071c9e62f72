"""What the server holds for one visitor."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from patchscope import budget
from patchscope.jobs.queue import Job
from patchscope.jobs.results import Results
from patchscope.recipes import Attachment
from patchscope.source import Source
from patchscope.ui import compat, state

Value = TypeVar("Value")


class Visitor:
    """Holds all large data, so that `housekeeping` can release it."""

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


VISITORS: dict[str, Visitor] = {}
"""By session."""


def current() -> Visitor:
    if (visitor := state.value("visitor")) is None:
        state.assign(visitor=(visitor := Visitor()))
    visitor.connected = visitor.active = time.monotonic()
    if session := compat.session_id():
        VISITORS[session] = visitor
    return visitor

"""Releases the data of closed tabs. Streamlit itself drops a closed session only when another opens."""

import asyncio
import ctypes
import gc
import platform
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import streamlit as st

from patchscope import budget
from patchscope.ui import compat
from patchscope.ui.session.visitor import VISITORS, Visitor

SWEEP_SECONDS = 5
# Long enough for a change of network, short enough that a closed tab frees its worker soon.
ABANDONED_SECONDS = 20
# A tab left open over night.
IDLE_SECONDS = 24 * 3600


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Sweeps for as long as the server runs, on its own event loop, which closing a session requires."""
    # The libraries' objects are never freed. Freezing them keeps later collections quick.
    gc.freeze()
    task = asyncio.create_task(_sweep_forever())
    yield
    task.cancel()


def sweep(visitors: dict[str, Visitor], is_connected: Callable[[str], bool], grace: float) -> list[str]:
    """Stop the jobs of those who have left, and after `grace` seconds forget them. Returns their sessions."""
    now, forgotten = time.monotonic(), []
    overdue = f"The job passed this server's limit of {budget.JOB_HOURS:g} hours. Use a crop or the command line."
    for session, visitor in list(visitors.items()):
        if is_connected(session):
            visitor.connected = now
        if now - visitor.connected > ABANDONED_SECONDS:
            visitor.cancel_jobs("The job was stopped because the browser lost its connection. Run it again.")
        visitor.cancel_jobs(overdue, older_than=3600 * budget.JOB_HOURS)
        if now - visitor.connected > grace or now - visitor.active > IDLE_SECONDS:
            visitors.pop(session).release()
            forgotten.append(session)
    return forgotten


async def _sweep_forever() -> None:
    # A little early: once a session's time is up, Streamlit no longer finds it to close it.
    grace = max(st.get_option("server.disconnectedSessionTTL") - 2 * SWEEP_SECONDS, 0)
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        for session in sweep(VISITORS, compat.is_connected, grace):
            if not compat.is_connected(session):
                compat.close_session(session)
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)  # which otherwise keeps what the pages' threads have freed

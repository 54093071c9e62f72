"""Letting go of those who have left. Streamlit alone drops a closed session only when another comes."""

import asyncio
import ctypes
import gc
import platform
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import streamlit as st
from streamlit import runtime

from patchscope import budget
from patchscope.ui.visitor import PRESENT, Visitor

SWEEP_SECONDS = 5
# Long enough for a change of network, short enough that a closed tab frees its worker soon.
ABANDONED_SECONDS = 20
# A tab left open over night.
IDLE_SECONDS = 24 * 3600


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Sweeps for as long as the server runs, on its own event loop, which closing a session requires."""
    # The libraries' objects stay for good; set aside, they no longer make each collection slow.
    gc.freeze()
    task = asyncio.create_task(_keep_house())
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


async def _keep_house() -> None:
    # A little early: once a session's time is up, Streamlit no longer finds it to close it.
    grace = max(st.get_option("server.disconnectedSessionTTL") - 2 * SWEEP_SECONDS, 0)
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        server = runtime.get_instance()
        for session in sweep(PRESENT, server.is_active_session, grace):
            if not server.is_active_session(session):
                server.close_session(session)
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)  # which otherwise keeps what the pages' threads have freed

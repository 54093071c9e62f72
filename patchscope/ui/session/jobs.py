"""Long work as a page sees it: start it, watch it, cancel it, and fetch its results."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import streamlit as st

from patchcore import InputError, Progress
from patchscope import budget
from patchscope.jobs.queue import Job, JobQueue, Step
from patchscope.ui.components import display
from patchscope.ui.session import visitor

POLL_SECONDS = 0.5


def result(key: Hashable) -> Any:
    """What was computed under this key, which names the image and every setting; else None."""
    return visitor.current().results.get(key)


def running(page: str) -> Job | None:
    job = visitor.current().jobs.get(page)
    return None if job is None or job.ended.is_set() else job


def start(page: str, steps: Mapping[Hashable, Step]) -> None:
    """Run the steps that have no result yet. A page has one job: this one replaces the last."""
    held = visitor.current()
    cancel(page)
    held.jobs[page] = job = Job({key: step for key, step in steps.items() if result(key) is None}, held.results.put)
    try:
        _queue().submit(job)
    except InputError as error:
        job.cancel(str(error))


def cancel(page: str) -> None:
    if job := visitor.current().jobs.pop(page, None):
        job.cancel()


def failure(page: str, keys: Iterable[Hashable]) -> str | None:
    """Why the page's last job for any of these keys failed, if it did."""
    job = visitor.current().jobs.get(page)
    return job.error if job is not None and not set(keys).isdisjoint(job.keys) else None


def watch(page: str, job: Job | None, keys: Iterable[Hashable], preview: Callable[[Progress], None]) -> None:
    """Show the job's progress, and its preview if it is working on one of `keys`; or why it failed."""
    keys = set(keys)
    if error := failure(page, keys):
        st.error(display.literal(error))
    if job is None:
        return
    drawn = job.delivered

    @st.fragment(run_every=POLL_SECONDS)
    def poll() -> None:
        step, report = job.delivered, job.report
        if job.ended.is_set() or step == len(job.keys) or step != drawn:
            st.rerun()
        ours = job.keys[step] in keys
        stage = report.stage if ours else "Still working on earlier settings"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(min(report.fraction, 1.0), stage + f" ({step + 1} of {len(job.keys)})" * (len(job.keys) > 1))
            st.button("Cancel", key=f"cancel {page}", on_click=cancel, args=(page,))
        if ours:
            preview(report)

    poll()


@st.cache_resource(show_spinner=False)
def _queue() -> JobQueue:
    return JobQueue(budget.JOBS_RUNNING, budget.JOBS_WAITING)

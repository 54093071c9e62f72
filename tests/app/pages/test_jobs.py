import time
from functools import partial

import numpy as np
import psutil
import pytest

import patchcore
from patchscope.jobs.queue import CRASHED, Job, JobQueue
from patchscope.jobs.results import Results
from patchscope.ui.session.housekeeping import ABANDONED_SECONDS, sweep
from patchscope.ui.session.visitor import Visitor

NOISE = np.random.default_rng(0).normal(size=(2000, 2000)).astype(np.float32)
LONG = {"long": partial(patchcore.map_dimensions, NOISE, 2)}


def started(queue):
    queue.submit(job := Job(LONG, print))
    deadline = time.monotonic() + 60
    while job.report.preview is None and time.monotonic() < deadline:
        time.sleep(0.02)
    assert 0 < job.report.fraction < 1
    return job, psutil.Process(job._process.pid)


def test_results_arrive_one_by_one_until_a_step_refuses_its_input():
    results = {}
    steps = {side: partial(patchcore.map_dimensions, NOISE[:side, :side]) for side in (32, 4, 48)}
    JobQueue(1, 1).submit(job := Job(steps, results.__setitem__))
    assert job.ended.wait(60)
    assert list(results) == [32]
    np.testing.assert_array_equal(results[32].dimensions, patchcore.map_dimensions(NOISE[:32, :32]).dimensions)
    assert "smaller than one" in job.error


def test_the_queue_is_bounded_and_cancelling_frees_the_worker_for_the_next():
    queue = JobQueue(running=1, waiting=1)
    first, process = started(queue)
    queue.submit(second := Job({"short": partial(patchcore.map_dimensions, NOISE[:20, :20])}, print))
    with pytest.raises(patchcore.InputError, match="busy"):
        queue.submit(Job(LONG, print))
    first.cancel()
    assert second.ended.wait(60)
    assert (first.error, second.error, second.delivered) == (None, None, 1)
    assert not process.is_running()


def test_a_worker_limits_the_threads_of_every_blas(monkeypatch):
    names = ["OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS"]
    for name in names:
        monkeypatch.setenv(name, "8")
    job, process = started(JobQueue(1, 1))
    environment = process.environ()
    job.cancel()
    assert [environment[name] for name in names] == ["1"] * 3


def test_a_worker_that_dies_fails_its_job():
    job, process = started(JobQueue(1, 1))
    process.kill()
    assert job.ended.wait(60)
    assert job.error == CRASHED


def test_who_leaves_loses_first_the_jobs_and_then_the_data():
    gone, here = Visitor(), Visitor()
    for visitor in (gone, here):
        visitor.jobs["page"] = Job(LONG, print)
        visitor.results.put("key", NOISE)
        visitor.connected -= ABANDONED_SECONDS + 1
    visitors = {"gone": gone, "here": here}
    sweep(visitors, lambda session: session == "here", grace=120)
    assert gone.jobs["page"].ended.is_set()
    assert gone.results.get("key") is NOISE
    assert sweep(visitors, lambda session: session == "here", grace=ABANDONED_SECONDS) == ["gone"]
    assert list(visitors) == ["here"]
    assert gone.results.get("key") is None
    assert not here.jobs["page"].ended.is_set()

    here.jobs["page"].submitted -= 3 * 3600
    sweep(visitors, lambda session: True, grace=120)
    assert "limit of 2 hours" in here.jobs["page"].error


def test_results_are_bounded_by_bytes_but_keep_the_newest():
    results = Results(most_bytes=2000)
    for key, size in enumerate([100, 100, 100]):
        results.put(key, patchcore.Restoration(np.zeros(size), 0.0, "dct"))
    assert [results.get(key) is None for key in range(3)] == [True, False, False]
    results.put("large", np.zeros(1000))
    assert results.get(2) is None
    assert results.get("large").size == 1000

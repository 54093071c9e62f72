"""Peak memory, and the allowance that it is compared with."""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Result

MEGABYTE = 10**6
# The operating systems disagree on the unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


def in_new_process(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result and the peak megabytes, with the interpreter's. A peak never falls, so each run has a process."""
    # On Linux, a spawned process would inherit this one's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work).result(), pool.submit(_peak_megabytes).result()


def allowance(values: int) -> float:
    """300 MB and ten float32 images of so many values, in megabytes."""
    return 300 + 10 * 4 * values / MEGABYTE


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_BYTES / MEGABYTE

"""A bounded queue of jobs.

Each runs in a process of its own: it cannot hold the server's interpreter lock, it stops the moment that it is
cancelled, and its memory goes back to the system.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import IO

from patchcore import InputError, Progress

Step = Callable[..., object]
"""Picklable, and called with `progress=`."""

# OpenBLAS, Accelerate, MKL and BLIS. OMP_NUM_THREADS is left alone, because the core's own threads follow it.
BLAS_THREADS = ["OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"]
CRASHED = "The job stopped unexpectedly. Try a crop, in case memory ran out; the server's log may name the cause."


class Job:
    """Steps that run in order. Each result goes to `deliver`, under the step's key, as soon as it is ready."""

    def __init__(self, steps: Mapping[Hashable, Step], deliver: Callable[[Hashable, object], None]) -> None:
        self.keys = list(steps)
        self.submitted = time.monotonic()
        self.report = Progress(0, "Waiting for other jobs to finish")
        self.delivered = 0
        self.error: str | None = None
        self.ended = threading.Event()
        self._steps, self._deliver = list(steps.values()), deliver
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def cancel(self, reason: str | None = None) -> None:
        with self._lock:
            if not self.ended.is_set():
                self.error = reason
                self.ended.set()
            self._steps = []
            if self._process is not None:
                self._process.kill()

    def run(self) -> None:
        try:
            with self._lock:
                if self.ended.is_set():
                    return
                self.report = Progress(0, "Starting")
                self._process = _start_worker()
            # A worker that is killed leaves its pipes broken or cut short.
            with suppress(OSError, EOFError, pickle.UnpicklingError), self._process as process:
                assert process.stdin and process.stdout  # noqa: PT018
                pickle.dump(self._steps, process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.close()
                self._listen(process.stdout)
        finally:
            self.cancel(None if self.delivered == len(self.keys) else CRASHED)

    def _listen(self, pipe: IO[bytes]) -> None:
        while self.delivered < len(self.keys):
            match pickle.load(pipe):
                case Progress() as report:
                    last = self.report
                    preview = last.preview if report.preview is None else report.preview
                    self.report = replace(
                        report, preview=preview, atoms=last.atoms if report.atoms is None else report.atoms
                    )
                case InputError() as error:
                    return self.cancel(str(error))
                case (index, result):
                    self._deliver(self.keys[index], result)
                    self.report = Progress(self.report.fraction, "Starting")
                    self.delivered += 1
        return None


class JobQueue:
    def __init__(self, running: int, waiting: int) -> None:
        self._most_waiting = waiting
        self._waiting: deque[Job] = deque()
        self._changed = threading.Condition()
        for _ in range(running):
            threading.Thread(target=self._serve, name="patchscope-job", daemon=True).start()

    def submit(self, job: Job) -> None:
        with self._changed:
            self._waiting = deque(other for other in self._waiting if not other.ended.is_set())
            if len(self._waiting) >= self._most_waiting:
                raise InputError(f"The server is busy: {len(self._waiting)} jobs are waiting. Try again shortly.")
            self._waiting.append(job)
            self._changed.notify()

    def _serve(self) -> None:
        while True:
            # A process that cannot be started fails its job, and must not end this thread.
            with suppress(OSError, MemoryError):
                self._next().run()

    def _next(self) -> Job:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            return self._waiting.popleft()


def _start_worker() -> subprocess.Popen[bytes]:
    # The core runs its tiles on threads of its own, which BLAS's would only compete with.
    environment = os.environ | dict.fromkeys(BLAS_THREADS, "1") | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-P", "-m", "patchscope.jobs.worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

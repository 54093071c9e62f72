"""Where work runs: in this process, or on a Dask cluster that is given only values, and needs none of our files."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from patchcore import InputError
from patchcore.progress import Callback, Progress
from patchscope.cluster.extra import library

Result = TypeVar("Result")
Pending = Callable[[Callback], Result]
"""Work that has been handed over. Calling it waits for the result, or does the work."""

CONNECTION_SECONDS = 10


class Workers:
    """This process, whose threads share one piece of work at a time."""

    def start(self, work: Callable[..., Result], *arguments: object) -> Pending[Result]:
        """Hand over `work(*arguments, progress=...)`."""
        return lambda progress: work(*arguments, progress=progress)

    def ahead(self, started: Iterable[Result]) -> Iterator[Result]:
        """The same items, drawn so far ahead that the work they start keeps every worker busy."""
        waiting: deque[Result] = deque()
        for item in started:
            waiting.append(item)
            while len(waiting) > self._backlog():
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()

    def _backlog(self) -> int:
        return 0


@dataclass(frozen=True)
class Cluster(Workers):
    client: Any

    def start(self, work: Callable[..., Result], *arguments: object) -> Pending[Result]:
        # The values travel in the task, so that the scheduler can give it to another worker if one dies.
        with warnings.catch_warnings(action="ignore", category=UserWarning), self._explained():
            return partial(self._result, self.client.submit(partial(work, *arguments), pure=False))

    def _result(self, future: Any, progress: Callback) -> Any:
        with self._explained():
            if not self.client.nthreads():
                progress(Progress(0, "Waiting for the cluster to get workers"))
            return future.result()

    def _backlog(self) -> int:
        with self._explained():
            return 2 * max(1, sum(self.client.nthreads().values()))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except library("distributed").KilledWorker as error:
            raise InputError("Several workers died on the same work. Give each thread 1.5 GB of memory.") from error
        except ImportError as error:
            raise InputError(f"The cluster lacks {error.name}. Install this version of Patchscope on it.") from error
        except (CancelledError, OSError, RuntimeError) as error:
            raise InputError("The cluster gave up the work. See that it runs, then run the command again.") from error


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    """The cluster of the scheduler at an address, or this process if there is none."""
    if address is None:
        yield Workers()
        return
    distributed = library("distributed")
    # It logs a traceback for each failure, which the user is told of in a sentence.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one, and give its address, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        yield Cluster(client)

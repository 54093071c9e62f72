"""One visitor's finished results, each under the image and settings that produced it."""

import threading
from collections.abc import Hashable
from dataclasses import is_dataclass
from typing import Any

import numpy as np

MOST_RESULTS = 100


class Results:
    """The oldest go first when there are too many or they grow too large. The newest always stays."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes = most_bytes
        self._held: dict[Hashable, object] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        return self._held.get(key)

    def put(self, key: Hashable, result: object) -> None:
        with self._lock:
            self._held[key] = result
            while len(self._held) > 1 and (
                len(self._held) > MOST_RESULTS or sum(map(_bytes, self._held.values())) > self._most_bytes
            ):
                del self._held[next(iter(self._held))]


def _bytes(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    return sum(map(_bytes, vars(value).values())) if is_dataclass(value) else 0

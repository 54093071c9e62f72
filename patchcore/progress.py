"""How long calls report, show their work so far, and are cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Progress:
    """One report. The arrays may be live buffers: copy what must outlast the callback."""

    fraction: float
    stage: str
    preview: np.ndarray | None = None
    """The picture so far. A restoration's is (H, W, C) on the working range, about 0..1."""
    atoms: np.ndarray | None = None
    """The dictionary so far, as (K, size, size, C)."""


Callback = Callable[[Progress], object]
"""Called on the caller's thread. An exception raised in it cancels the work and reaches the caller."""


def silent(report: Progress) -> None:
    """The callback of a caller who does not listen."""


def portion(progress: Callback, start: float, end: float) -> Callback:
    """The callback for a step that covers `start`..`end` of the whole."""
    return lambda report: progress(replace(report, fraction=start + report.fraction * (end - start)))

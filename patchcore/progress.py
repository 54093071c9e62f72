"""How long calls report, show their work so far, and are cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from patchcore.display import shown


@shown()
@dataclass(frozen=True)
class Progress:
    """One report to the `progress` callback of a long call.

    The arrays may be live buffers: copy what must outlast the callback. An exception raised in it cancels the call.

    Attributes
    ----------
    fraction : float
        The share of the work that is done, from 0 to 1.
    stage : str
        What is being done, in a few words.
    preview : ndarray or None
        The picture so far. A restoration's is (H, W, C) on the working range, about 0..1.
    atoms : (K, size, size, C) ndarray or None
        The dictionary so far.

    Examples
    --------
    >>> import patchcore
    >>> reports = []
    >>> _ = patchcore.map_dimensions(np.eye(32), progress=reports.append)
    >>> reports[-1].fraction
    1.0
    """

    fraction: float
    stage: str
    preview: np.ndarray | None = None
    atoms: np.ndarray | None = None


Callback = Callable[[Progress], object]
"""Called on the caller's thread. An exception raised in it cancels the work and reaches the caller."""


def silent(report: Progress) -> None:
    """The default callback, which does nothing."""


def portion(progress: Callback, start: float, end: float, *, previews: bool = True) -> Callback:
    """The callback for a step that covers `start`..`end` of the whole. Without `previews` its pictures are dropped."""

    def relay(report: Progress) -> object:
        fraction = start + report.fraction * (end - start)
        return progress(replace(report, fraction=fraction, preview=report.preview if previews else None))

    return relay


def nth_portion(progress: Callback, index: int, count: int, *, previews: bool = True) -> Callback:
    """The callback for one of `count` equal steps, counted from 0."""
    return portion(progress, index / count, (index + 1) / count, previews=previews)

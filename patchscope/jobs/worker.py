"""A job's own process: it reads the steps from its parent, and writes back reports and results.

Both ends of the pipes are ours, so pickle is safe here. No user's file is ever unpickled.
"""

import os
import pickle
import sys
import time
from contextlib import suppress
from dataclasses import replace

from patchcore import InputError, Progress
from patchcore.progress import nth_portion
from patchscope.figures.raster import spaced_bands

REPORT_SECONDS = 0.25
PREVIEW_SIDE = 400


def send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()


class Reporter:
    """Passes on a few reports a second, with the latest pictures, small enough to cost nothing."""

    def __init__(self) -> None:
        self.due = 0.0

    def __call__(self, report: Progress) -> None:
        if time.monotonic() < self.due:
            return
        if (preview := report.preview) is not None and preview.ndim == 3:
            step = -(-max(preview.shape[:2]) // PREVIEW_SIDE)
            report = replace(report, preview=preview[::step, ::step, spaced_bands(preview.shape[2])])
        if (atoms := report.atoms) is not None:
            report = replace(report, atoms=atoms[..., spaced_bands(atoms.shape[3])])
        send(report)
        self.due = time.monotonic() + REPORT_SECONDS


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # every visitor's clicks come first
    steps, reporter = pickle.load(sys.stdin.buffer), Reporter()
    try:
        for index, step in enumerate(steps):
            send((index, step(progress=nth_portion(reporter, index, len(steps)))))
    except InputError as error:
        send(error)


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # the server has stopped
        main()
    os._exit(0)  # all is sent, and a last flush would only meet the same broken pipe

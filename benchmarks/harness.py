"""What the benchmarks share: data, timing and tables."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import TypeVar
from unittest.mock import patch

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from patchcore import psnr

Result = TypeVar("Result")
Rows = Iterator[Sequence[object]]


def data_folder() -> Path:
    if "PATCHSCOPE_DATA" not in os.environ:
        raise SystemExit("Set PATCHSCOPE_DATA to the folder of benchmark images: see docs/benchmarks.md.")
    return Path(os.environ["PATCHSCOPE_DATA"])


def real_pairs(name: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """One set's noisy shots, each with the average of many, which serves as its truth."""
    folder = f"real/{name}"
    return {
        shot.stem: (benchmark_image(shot.name, folder), benchmark_image(shot.name.replace("_real", "_mean"), folder))
        for shot in sorted((data_folder() / folder).glob("*_real.*"))
    }


def benchmark_image(name: str, folder: str = "images") -> np.ndarray:
    """An image or cube of the papers, from the folder that PATCHSCOPE_DATA names."""
    path = data_folder() / folder / name
    return np.load(path) if path.suffix == ".npy" else np.asarray(Image.open(path))


def score(truth: np.ndarray, restored: np.ndarray, peak: float = 255) -> float:
    return psnr(truth, restored.clip(0, peak), peak)


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold Patchscope, BLAS and OpenMP to one thread."""
    with patch.dict(os.environ, OMP_NUM_THREADS="1"), threadpool_limits(1):
        yield


def on_one_thread(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result, and the median CPU seconds on one thread."""
    with one_thread():
        return _timed(work, repeats, time.process_time)


def on_all_cores(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result, and the median wall seconds with default threading."""
    return _timed(work, repeats, time.perf_counter)


def _timed(work: Callable[[], Result], repeats: int, clock: Callable[[], float]) -> tuple[Result, float]:
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, median(seconds)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, row by row as the rows are measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def mirrored(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The image, cut to that shape or mirrored at its borders up to it."""
    part = image[tuple(map(slice, shape))]
    return np.pad(part, [(0, wanted - has) for wanted, has in zip(shape, part.shape, strict=True)], "symmetric")

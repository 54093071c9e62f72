"""A stack in pieces: time and memory against size, and the gain from a second worker.

`python -m benchmarks.scale.large_stacks 400` measures 400 million values, which needs 4 GB of temporary files.
"""

import resource
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.array
import numpy as np
import tifffile
from distributed import Client, LocalCluster
from skimage import data

from benchmarks.harness import Rows, on_all_cores, print_table
from benchmarks.scale.memory import in_new_process
from patchscope import cluster
from patchscope.cli.main import main as command

SMALL, SHARED_OUT = (32, 256, 256), (16, 384, 384)


def frames(shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """A photograph, mirrored out to the frames' size, that drifts by a pixel in every other frame; σ = 25."""
    count, height, width = shape
    scene, rng = np.pad(data.camera(), ((0, height), (0, width + count)), "symmetric"), np.random.default_rng(0)
    for frame in range(count):
        yield rng.normal(scene[:height, frame // 2 :][:, :width] + 1000.0, 25).round().astype(np.uint16)


def run(shape: tuple[int, ...]) -> tuple[float, float]:
    """Wall seconds and CPU seconds of `patchscope denoise`, from file to file."""
    with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        source, target = Path(folder, "in.tif"), Path(folder, "out.tif")
        tifffile.imwrite(source, frames(shape), shape=shape, dtype=np.uint16, imagej=True, metadata={"axes": "TYX"})
        before = resource.getrusage(resource.RUSAGE_SELF)
        status, seconds = on_all_cores(partial(command, ["denoise", str(source), str(target)]))
    if status:
        raise SystemExit(status)
    after = resource.getrusage(resource.RUSAGE_SELF)
    busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, busy


def size_rows(millions: float) -> Rows:
    side, rates = min(2048, int(np.sqrt(millions * 1e6 / 96))), []
    for shape in (SMALL, (int(np.ceil(millions * 1e6 / side**2)), side, side)):
        seconds, megabytes = in_new_process(partial(run, shape))
        rates.append(np.divide(seconds, prod(shape) / 1e6))
        times = (f"{rate:.2f} ({rate / small:.2f}×)" for rate, small in zip(rates[-1], rates[0], strict=True))
        yield f"{shape[0]}×{shape[1]}²", f"{prod(shape) / 1e6:.0f}", f"{seconds[0]:.0f}", *times, f"{megabytes:,.0f}"


def worker_rows() -> Rows:
    movie, seconds = dask.array.from_array(np.array(list(frames(SHARED_OUT))), chunks=(-1, 192, 192)), []
    for workers in (1, 2):
        local = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        with local, Client(local) as client:
            client.run(lambda: cluster.denoise.__name__)  # so that each worker has imported Patchscope
            seconds.append(on_all_cores(cluster.denoise(movie, axes="TYX").compute)[1])
        yield workers, f"{seconds[-1]:.1f}", f"{seconds[0] / seconds[-1]:.2f}×"


def main(millions: float = 25) -> None:
    header = ["Stack", "Million values", "Wall s", "Wall µs a value", "CPU µs a value", "Peak MB"]
    print_table("patchscope denoise against a stack's size, on all cores", header, size_rows(millions))
    print_table("A stack of 16×384² in four pieces, on a local cluster", ["Workers", "Wall s", "Speed"], worker_rows())


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))

"""NumPy's .npy: the values alone, in the order of the array that was read."""

from pathlib import Path

from numpy.lib.format import open_memmap

from patchscope.files.writers import Result


def kept(result: Result) -> set[str]:
    return {"axes' names"} if result.metadata.format == "npy" else set()


def write(result: Result, *paths: Path) -> None:
    axes = result.metadata.order if result.metadata.format == "npy" and result.metadata.order else "".join(result.sizes)
    result.fill(array := open_memmap(paths[0], "w+", result.dtype, tuple(result.sizes[axis] for axis in axes)), axes)
    array.flush()

"""Reading files: `read_image` against the bare call of the library behind it, and how soon it refuses."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from scipy.io import loadmat, savemat, whosmat
from spectral.io import envi

import patchscope
from benchmarks.harness import on_all_cores, print_table
from patchcore.errors import InputError
from patchscope.files import read_image

SAMPLES = Path(patchscope.__file__).parent / "samples"
REPEATS = 5

# A description, the file, and the bare library call.
Case = tuple[str, Path, Callable[[Path], object]]


def pillow(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image)


def pillow_header(path: Path) -> None:
    with suppress(Image.DecompressionBombError):
        Image.open(path).close()


def hdf5(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["cube"][()]


def photographs(folder: Path) -> Iterator[Case]:
    photo = np.tile(pillow(SAMPLES / "coffee.png"), (5, 5, 1))
    for suffix in ("jpg", "webp", "bmp", "ppm"):
        Image.fromarray(photo).save(path := folder / f"photo.{suffix}")
        yield f"{suffix.upper()}, Pillow", path, pillow
    deep = photo * np.uint16(257)
    (path := folder / "photo.png").write_bytes(imagecodecs.png_encode(deep, level=1))
    yield "16-bit PNG, imagecodecs", path, lambda path: imagecodecs.png_decode(path.read_bytes())
    tifffile.imwrite(path := folder / "photo.tif", deep, compression="lzw")
    yield "16-bit LZW TIFF, tifffile", path, tifffile.imread


def cubes(folder: Path) -> Iterator[Case]:
    cube = np.tile(np.load(SAMPLES / "indian_pines.npy"), (5, 5, 1))
    np.save(path := folder / "cube.npy", cube)
    yield ".npy, NumPy", path, np.load
    tifffile.imwrite(path := folder / "cube.tif", np.moveaxis(cube, 2, 0), metadata={"axes": "CYX"})
    yield "TIFF stack, tifffile", path, tifffile.imread
    savemat(path := folder / "v5.mat", {"cube": cube})
    yield "MATLAB v5, SciPy (ours in a child process)", path, loadmat
    with h5py.File(path := folder / "v73.mat", "w", userblock_size=512) as file:
        file["cube"] = cube.T
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3")
    yield "MATLAB v7.3, h5py", path, hdf5
    envi.save_image(str(path := folder / "scene.hdr"), cube, interleave="bil")
    yield "ENVI BIL, spectral", path, lambda path: envi.open(str(path)).load(dtype=cube.dtype)


def oversized(folder: Path) -> Iterator[Case]:
    """Whole files of 256 megapixels that compress to little, with the library's call for the header alone."""
    blank = np.zeros((16_000, 16_000), np.uint8)
    for suffix in ("png", "jpg", "gif"):
        Image.fromarray(blank).save(path := folder / f"blank.{suffix}")
        yield f"{suffix.upper()}, Pillow", path, pillow_header
    tifffile.imwrite(path := folder / "blank.tif", blank, compression="zlib")
    yield "TIFF, tifffile", path, lambda path: tifffile.TiffFile(path).close()
    savemat(path := folder / "blank.mat", {"blank": blank}, do_compression=True)
    yield "MATLAB v7, SciPy", path, whosmat


def refuse(path: Path) -> None:
    with suppress(InputError):
        read_image(path)
        raise AssertionError(f"{path.name} was not refused")


def rows(cases: Iterator[Case], ours: Callable[[Path], object]) -> Iterator[list[str]]:
    """Wall time, because the CPU clock would miss the child process that decodes MATLAB v5."""
    for name, path, bare in cases:
        bare(path)  # warms the file cache and the allocator for both
        own, peer = (on_all_cores(partial(read, path), REPEATS)[1] for read in (ours, bare))
        yield [name, f"{1e3 * own:.2f}", f"{1e3 * peer:.2f}", f"{own / peer:.2f}"]


def main() -> None:
    header = ["Format and library", "Patchscope, ms", "Library alone, ms", "Ratio"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        print_table("Reading a 6-megapixel photograph", header, rows(photographs(folder), read_image))
        title = "Reading a 320 × 320 × 200 cube (only Patchscope reorders it to bands last in memory)"
        print_table(title, header, rows(cubes(folder), read_image))
        print_table("Refusing 256 megapixels, against a header read", header, rows(oversized(folder), refuse))

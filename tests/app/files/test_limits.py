"""Small files that declare huge images are refused from their headers."""

import json
import struct
import subprocess
import sys
import warnings
import zlib
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

import patchscope
from patchcore.errors import InputError
from patchscope.files import limits, open_image

PIXELS, VALUES, BANDS = "250 megapixels", "limit is 1,600 MB", "limit is 8,192"
# Reads each file under a 1 GB cap, and prints the refusals.
CAPPED_READER = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
from patchscope.files import read_image
refusals = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        read_image(path)
    except ValueError as error:
        refusals[path.name] = str(error)
print(json.dumps(refusals))
"""


def small(format, **options):
    Image.new("RGB", (16, 16)).save(stream := BytesIO(), format, **options)
    return stream.getvalue()


def patched(data, offset, layout, *values):
    return data[:offset] + struct.pack(layout, *values) + data[offset + struct.calcsize(layout) :]


def png(side):
    data = patched(small("PNG"), 16, ">II", side, side)
    return patched(data, 29, ">I", zlib.crc32(data[12:29]))


def jpeg(side):
    data = small("JPEG")
    return patched(data, data.index(b"\xff\xc0") + 5, ">HH", side, side)


def gif_frame(side):
    data = small("GIF")
    return patched(data, data.index(b",\0\0\0\0") + 5, "<HH", side, side)


def tiff(tags, shape=(16, 16), **options):
    tifffile.imwrite(stream := BytesIO(), np.zeros(shape, np.uint8), **{"metadata": None, **options})
    stream.seek(0)
    with tifffile.TiffFile(stream) as file:
        for page in file.pages:
            for name, value in tags.items():
                page.tags[name].overwrite(value)
    return stream.getvalue()


def mrc(*shape):
    return struct.pack("<4i", *shape[::-1], 2).ljust(208, b"\0") + b"MAP DD\0\0".ljust(816, b"\0")


def hdf5(*shape):
    with h5py.File(stream := BytesIO(), "w") as file:
        file.create_dataset("image", shape, "f8")
    return stream.getvalue()


def npy(*shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := BytesIO(), header)
    return stream.getvalue()


def matlab_v5(*shape):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    flags, sides = element(6, struct.pack("<II", 6, 0)), element(5, np.array(shape, "<i4").tobytes())
    matrix = flags + sides + element(1, b"image") + struct.pack("<II", 9, 2**31)
    packed = zlib.compress(struct.pack("<II", 14, 2**31 + 64) + matrix + bytes(10**5))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed


def matlab_v73(*shape, **options):
    with h5py.File(stream := BytesIO(), "w", userblock_size=512) as file:
        file.create_dataset("image", shape[::-1], "f8", **options)
    return b"MATLAB 7.3" + stream.getvalue()[10:]


def envi(lines, samples, bands):
    return f"ENVI\nlines = {lines}\nsamples = {samples}\nbands = {bands}\ndata type = 5\n".encode()


def oversized_files():
    """Name -> content and the limit that it breaks."""
    square = dict.fromkeys(["ImageWidth", "ImageLength", "RowsPerStrip"], 60_000)
    files = {
        "png": (png(60_000), PIXELS),
        "png just over": (png(15_812), PIXELS),
        "jpeg": (jpeg(60_000), PIXELS),
        "jpeg below Pillow's limit": (jpeg(20_000), PIXELS),
        "bmp": (patched(small("BMP"), 18, "<ii", 60_000, -60_000), PIXELS),
        "gif": (patched(small("GIF"), 6, "<HH", 60_000, 60_000), PIXELS),
        "gif frame": (gif_frame(60_000), PIXELS),
        "webp lossy": (patched(small("WEBP"), 26, "<HH", 16_383, 16_383), PIXELS),
        "webp lossless": (patched(small("WEBP", lossless=True), 21, "<I", 2**28 - 1), PIXELS),
        "webp extended": (patched(small("WEBP", xmp=b"x"), 24, "<HxH", 60_000, 60_000), PIXELS),
        "ppm": (b"P6 60000 60000 65535\n", PIXELS),
        "tiff": (tiff(square), PIXELS),
        "tiff shaped": (tiff(square, metadata={}), PIXELS),
        "tiff stack": (tiff(dict.fromkeys(square, 15_000), (8, 16, 16)), VALUES),
        "tiff samples": (tiff({}, (2, 2, 8_193), photometric="minisblack", planarconfig="contig"), BANDS),
        "tiff tile": (tiff({"TileWidth": 2**16, "TileLength": 2**16}, tile=(16, 16)), VALUES),
        "tiff imagej": (tiff({}, description="ImageJ=1.54\nimages=1000000000\nslices=1000000000"), VALUES),
        "npy batch": (npy(10**9, 16, 16, 3), VALUES),
        "npy choices": (npy(10**7, 2, 2, 2, 2, 2), "limit is 10,000"),
        "npy band-first": (npy(4, 10_000, 10_000), VALUES),
        "mrc": (mrc(1, 20_000, 20_000), PIXELS),
        "mrc stack": (mrc(500, 1_000, 1_000), VALUES),
        "hdf5": (hdf5(20_000, 20_000), PIXELS),
        "hdf5 stack": (hdf5(500, 1_000, 1_000), VALUES),
        "v73 chunk": (matlab_v73(9, 9, chunks=(20_000, 20_000), maxshape=(None, None)), VALUES),
    }
    for shape, limit in [((20_000, 20_000, 1), PIXELS), ((2_000, 2_000, 60), VALUES), ((4, 4, 8_193), BANDS)]:
        files[f"npy {shape}"] = npy(*shape), limit
        files[f"v5 {shape}"] = matlab_v5(*shape), limit
        files[f"v73 {shape}"] = matlab_v73(*shape), limit
        files[f"envi {shape}.hdr"] = envi(*shape), limit
        files[f"envi {shape}.img"] = bytes(8), limit
    return files


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_each_refusal_names_its_limit_under_a_memory_cap(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread's buffers would count against the cap
    files = oversized_files()
    for name, (data, _) in files.items():
        (tmp_path / name).write_bytes(data)
    command = [sys.executable, "-c", CAPPED_READER, tmp_path]
    refusals = json.loads(subprocess.check_output(command, cwd=Path(patchscope.__file__).parents[1]))
    assert {name: refusals.get(name) for name in files if files[name][1] not in refusals.get(name, "")} == {}


def test_the_limits_themselves_are_allowed():
    limits.check_image(12_500, 20_000, 8_192)
    limits.check_bytes((1_000, 1_000, 200), 8)
    for refused in ((12_501, 20_000), (9, 9, 8_193)):
        with pytest.raises(InputError, match="limit"):
            limits.check_image(*refused)


def test_a_phones_photograph_passes_pillows_own_guard(path):
    path.write_bytes(patched(data := small("JPEG"), data.index(b"\xff\xc0") + 5, ">HH", 12_240, 16_320))
    with warnings.catch_warnings(action="error"), open_image(path) as stored:
        assert stored.name == "image"

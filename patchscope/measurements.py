"""A user's own compressive measurements, from a file."""

import os
import zlib
from typing import IO
from zipfile import BadZipFile

import numpy as np

from patchcore import InputError, Measurements
from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.progress import silent
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import linear_estimate
from patchcore.restore.sensing.noise_level import estimate_measurement_noise
from patchscope.files import Picture, limits

FORMAT = (
    "An .npz file with two arrays. `values` is (rows, columns, m): m numbers for each 8×8 block of a gray image. "
    "`projections` is (m, 64), or (rows, columns, m, 64) if they differ between blocks. A block is flattened row by "
    "row. An optional `shape` gives the image's height and width."
)
PathOrStream = str | os.PathLike[str] | IO[bytes]


def read_measurements(file: PathOrStream, projections: PathOrStream | None = None) -> Measurements:
    """Read measurements that were taken outside Patchscope.

    Parameters
    ----------
    file : path or binary file
        An .npz file with the arrays `values`, `projections` and perhaps `shape`, as `Measurements.of` takes them, or
        a .npy file with the values alone. Without `shape`, the image is as large as its blocks.
    projections : path or binary file, optional
        A .npy file with the projections, if `file` has none.

    Returns
    -------
    patchcore.Measurements
        For `patchcore.recover`.
    """
    arrays = _arrays(file, "values") | ({} if projections is None else _arrays(projections, "projections"))
    if absent := [name for name in ("values", "projections") if name not in arrays]:
        raise InputError(f"The measurements have no array named {absent[0]}. Save values and projections in one .npz.")
    values = arrays["values"]
    if values.ndim not in (3, 4):
        raise InputError(f"The values have shape {values.shape}. Give (rows of blocks, columns of blocks, m).")
    shape = (values.shape[0] * PATCH, values.shape[1] * PATCH, *values.shape[2:-1])
    if "shape" in arrays:
        given = arrays["shape"].ravel()[:3].tolist()
        shape = (*given, *shape[len(given) :])
    return Measurements.of(values, arrays["projections"], shape)


def linear_picture(measurements: Measurements, name: str = "measurements") -> Picture:
    """Estimate the image quickly, under one Gaussian prior. A recovered image is saved like this picture.

    Parameters
    ----------
    measurements : patchcore.Measurements
    name : str
        The picture's name.

    Returns
    -------
    Picture
        In float32. Three bands are taken as red, green and blue.
    """
    height, width = measurements.shape[:2]
    limits.check_image(height, width, measurements.values.shape[2])
    equations = Equations.of(measurements, silent)
    estimate = linear_estimate(equations, estimate_measurement_noise(equations) / equations.gain, silent)
    pixels = estimate[:height, :width].reshape(measurements.shape).astype(np.float32)
    return Picture(pixels, None, name, colour=pixels.shape[2:] == (COLOUR_BANDS,), peak=None)


def _arrays(file: PathOrStream, name: str) -> dict[str, np.ndarray]:
    """`name` is that of a .npy file's one array."""
    try:
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {name: loaded}
        with loaded:
            limits.check_bytes([sum(member.file_size for member in loaded.zip.infolist())], 1)
            return {key: np.asarray(loaded[key]) for key in ("values", "projections", "shape") if key in loaded}
    except InputError:
        raise
    except (ValueError, EOFError, BadZipFile, MemoryError, zlib.error) as error:
        raise InputError(f"Cannot read the {name}: it is no whole .npz or .npy file. Save it with numpy.") from error

"""Save a restoration at the depth of the picture that it came from."""

import os
import shutil
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import numpy as np

from patchcore.errors import InputError
from patchscope.files.picture import Picture

SUFFIXES = {".png": "png", ".tif": "tiff", ".tiff": "tiff", ".npy": "npy"}
# Values rounded at a time, so that the float64 copy stays small beside a cube.
CHUNK_VALUES = 2**18


def writable_formats(like: Picture) -> list[str]:
    """The formats that hold a restoration of `like` exactly at its depth.

    Parameters
    ----------
    like : Picture
        The picture that is restored.

    Returns
    -------
    list of str
        Names for `encode_image`, best first.
    """
    dtype = like.pixels.dtype
    holds = {
        "png": dtype in (np.uint8, np.uint16) and (like.pixels.ndim == 2 or like.colour),
        "tiff": dtype.itemsize <= 8,
        "npy": True,
    }
    return [format for format, able in holds.items() if able]


def output_format(path: str | os.PathLike[str], like: Picture) -> str:
    """The format that the suffix of `path` names. Call it before the work, to refuse early.

    Parameters
    ----------
    path : str or path-like
        Where the result is to be saved.
    like : Picture
        The picture that is restored.

    Returns
    -------
    str
        One of `writable_formats(like)`. Any other suffix raises `InputError`.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"The name {Path(path).name} gives no format to save in. {_alternatives(like)}")
    _require_writable(SUFFIXES[suffix], like)
    return SUFFIXES[suffix]


def encode_image(image: np.ndarray, like: Picture, format: str) -> bytes:
    """Encode a result as a file, rounded and clipped to the range of the picture that it came from.

    Parameters
    ----------
    image : ndarray
        The result, in the shape and units of `like`.
    like : Picture
        The picture that was restored.
    format : str
        One of `writable_formats(like)`.

    Returns
    -------
    bytes
        The file's content.
    """
    _require_writable(format, like)
    if image.shape != like.pixels.shape:
        raise InputError(f"The result has shape {image.shape}. Give the picture's, {like.pixels.shape}.")
    pixels = _quantised(image, like)
    if format == "png":
        import imagecodecs

        return bytes(imagecodecs.png_encode(pixels))
    stream = BytesIO()
    if format == "tiff":
        _write_tiff(stream, pixels, like.colour)
    else:
        np.save(stream, pixels)
    return stream.getvalue()


def write_atomically(path: str | os.PathLike[str], data: bytes, *, force: bool = False) -> None:
    """Write the whole file or none of it.

    Parameters
    ----------
    path : str or path-like
        The file. A link is followed, and stays a link.
    data : bytes
        Its content.
    force : bool
        Whether to replace a file that exists. It keeps its permissions.
    """
    name, path = Path(path).name, Path(os.path.realpath(path))  # a link stays a link
    draft = path.parent / f".{uuid4().hex}.part"
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {name}. It is not an ordinary file. Choose another name.")
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if not force:
            path.touch(exist_ok=False)  # claims the name, so that of two writers only one wins
        with suppress(OSError):  # there may be no older file, or no modes on this disk
            shutil.copymode(path, draft)
        draft.replace(path)
    except FileExistsError as error:
        raise InputError(f"{name} exists. Choose another name, or replace it with --force.") from error
    except OSError as error:
        raise InputError(f"Cannot write {name}. {error.strerror}. Choose another place.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _require_writable(format: str, like: Picture) -> None:
    if format not in writable_formats(like):
        pixels = like.pixels
        bands = "" if pixels.ndim == 2 or like.colour else f"{pixels.shape[2]} bands of "
        raise InputError(f"{format.upper()} cannot hold {bands}{pixels.dtype} values. {_alternatives(like)}")


def _alternatives(like: Picture) -> str:
    return f"Save as {' or '.join(f'.{format}' for format in writable_formats(like))}."


def _quantised(image: np.ndarray, like: Picture) -> np.ndarray:
    dtype = like.pixels.dtype
    pixels = np.empty(image.shape, dtype)
    if dtype.kind == "f":
        top = np.finfo(dtype).max
        return np.clip(image, -top, top, out=pixels)
    low, high = np.iinfo(dtype).min, min(like.peak or np.inf, np.iinfo(dtype).max)
    # The largest 64-bit integers round up as floats, and would then wrap.
    ceiling = float(high) if dtype.itemsize < 8 else np.nextafter(float(high), 0)
    rows = max(1, CHUNK_VALUES // image[0].size)
    for start in range(0, len(image), rows):
        part = image[start : start + rows].astype(np.float64)
        if np.isnan(part).any():
            raise InputError(f"The result has NaN values, which {dtype} cannot hold. Inpaint them first.")
        pixels[start : start + rows] = np.rint(part.clip(low, ceiling, out=part), out=part)
    return pixels


def _write_tiff(stream: BytesIO, pixels: np.ndarray, colour: bool) -> None:
    import tifffile

    if colour:
        tifffile.imwrite(stream, pixels, photometric="rgb", planarconfig="contig", metadata=None)
        return
    # One gray page for each band, which no program takes for colour or alpha.
    with tifffile.TiffWriter(stream) as tiff:
        for band in np.moveaxis(np.atleast_3d(pixels), 2, 0):
            tiff.write(band, photometric="minisblack", metadata=None)

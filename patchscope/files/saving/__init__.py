"""Save a result with all that its input's file had, and tell what a format cannot hold."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from patchcore.errors import InputError
from patchscope.files.picture import Picture
from patchscope.files.protocol import Sliceable
from patchscope.files.saving.atomic import drafts
from patchscope.files.saving.choosing import flavoured, output_format, output_paths, require_able
from patchscope.files.saving.preparing import Like, obstacle, prepare
from patchscope.files.writers import FORMATS, Result


@dataclass(frozen=True)
class Saved:
    """What became of a result."""

    dtype: np.dtype
    notes: tuple[str, ...]
    """Sentences for the user: a changed type, and whatever the format cannot hold."""
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    """From `encode_result`, the content by name: one file, or ENVI's two."""


def save_result(
    path: str | PathLike[str],
    image: Sliceable,
    like: Like,
    *,
    dtype: str = "auto",
    filled: bool = False,
    force: bool = False,
) -> Saved:
    """Save a result with its input's axes, calibration, transparency and other metadata, whole or not at all.

    Parameters
    ----------
    path : str or path-like
        Its suffix gives the format: .png, .jpg, .tif, .ome.tif, .npy, .mrc, or .hdr for ENVI.
    image : array
        The result, in the shape and units of `like`. A stack is taken plane by plane, so it may be on disk.
    like : Picture or StoredImage
        What was restored.
    dtype : {"auto", "same", "float32", "uint8", "uint16", "int16", "uint32", "int32", "float64"}
        "auto" is the input's type, or float32 where rounding to it would lose signal. Values are never rescaled.
    filled : bool
        True after inpainting. Otherwise, pixels that were transparent, NaN or no-data stay so.
    force : bool
        Whether to replace a file that exists.

    Returns
    -------
    Saved
        The `dtype` that was used, and `notes` on whatever was changed or left out.

    Examples
    --------
    >>> counts = Picture(np.zeros((8, 8), np.uint8), None, "counts.tif", colour=False, peak=255)
    >>> with TemporaryDirectory() as folder:
    ...     save_result(Path(folder, "clean.tif"), np.full((8, 8), 1.25), counts).notes
    ('Saved as float32, because rounding to uint8 would lose 20% of the signal.',)
    """
    result, notes = prepare(image, like, output_format(path, like, dtype), dtype, filled)
    with drafts(output_paths(path), force) as hidden:
        FORMATS[result.format].writer.write(result, *hidden)
    return Saved(result.dtype, notes)


def encode_result(
    image: np.ndarray, like: Picture, format: str, *, dtype: str = "auto", filled: bool = False, stem: str = "result"
) -> Saved:
    """Encode a result as `save_result` would save it.

    Parameters
    ----------
    image, like, dtype, filled
        As for `save_result`.
    format : str
        One of `result_formats(like)`.
    stem : str
        The files' name, without a suffix.

    Returns
    -------
    Saved
        With the bytes in `files`.
    """
    result, notes = _prepared(image, like, format, dtype, filled)
    with TemporaryDirectory() as folder:
        paths = output_paths(Path(folder, "result" + FORMATS[format].suffixes[0]))
        FORMATS[format].writer.write(result, *paths)
        return Saved(result.dtype, notes, {path.name.replace("result", stem, 1): path.read_bytes() for path in paths})


def encode_image(image: np.ndarray, like: Picture, format: str) -> bytes:
    """Encode every value of an image, in the type of the picture that it came from and with its metadata.

    Parameters
    ----------
    image : ndarray
        In the shape and units of `like`. It is rounded, and clipped to that picture's range.
    like : Picture
        The picture that was restored. Its missing pixels count as filled; `encode_result` keeps them missing.
    format : str
        One of `writable_formats(like)`.

    Returns
    -------
    bytes
        The file's content. A .npy file has the axes of `like.pixels`.
    """
    if format == "envi":
        raise InputError("An ENVI cube is two files. Use save_result or encode_result.")
    like = replace(like, metadata=replace(like.metadata, order="")) if format == "npy" else like
    (data,) = encode_result(image, like, flavoured(format, like), dtype="same", filled=True).files.values()
    return data


def saving_notes(
    image: np.ndarray, like: Picture, format: str, dtype: str = "auto", filled: bool = False
) -> tuple[str, ...]:
    """The notes of `encode_result`, without the encoding."""
    return _prepared(image, like, format, dtype, filled)[1]


def as_saved(
    image: np.ndarray, like: Picture, dtype: str = "auto", filled: bool = False, format: str | None = None
) -> Picture:
    """The picture that reading the saved result would give, without the file."""
    format = format or ("npy" if obstacle("tiff", like, dtype) else "tiff")
    result, _ = _prepared(image, like, format, dtype, filled)
    channels = like.sizes.get("C", 1)
    sizes = {**{axis: size for axis, size in like.sizes.items() if axis != "C"}, "C": channels + result.has_alpha}
    replace(result, sizes=sizes).fill(stored := np.empty(tuple(sizes.values()), result.dtype), "".join(sizes))
    stored.flags.writeable = False
    observed = like.observed
    if filled:
        good = ~like.metadata.is_bad_band(channels)
        observed = None if good.all() else np.broadcast_to(good, like.pixels.shape)
    peak = None if result.dtype.kind == "f" else float(np.iinfo(result.dtype).max)
    return replace(
        like,
        pixels=stored[..., :channels].reshape(like.pixels.shape),
        observed=observed,
        peak=like.peak if result.dtype == like.pixels.dtype else peak,
        metadata=result.metadata,
        alpha=stored[..., -1] if result.has_alpha else None,
    )


def _prepared(
    image: np.ndarray, like: Picture, format: str, dtype: str, filled: bool
) -> tuple[Result, tuple[str, ...]]:
    require_able(format, like, dtype)
    return prepare(image, like, format, dtype, filled)

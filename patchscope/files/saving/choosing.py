"""Which formats can hold a result, and the names of its files."""

from os import PathLike
from pathlib import Path

from patchcore.errors import InputError
from patchscope.files.picture import Picture
from patchscope.files.protocol import Sliceable
from patchscope.files.saving.preparing import Like, first_of, obstacle, prepare
from patchscope.files.writers import FORMATS

SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
# Lossless, in one file, and read by most programs.
COMMON_FORMATS = "png", "tiff", "npy"


def result_formats(like: Like, dtype: str = "auto", image: Sliceable | None = None) -> list[str]:
    """The formats that can hold a result, best first.

    Parameters
    ----------
    like : Picture or StoredImage
        What is restored.
    dtype : str
        As for `save_result`.
    image : array, optional
        The result. If rounding would lose some of it, the formats that hold floats come first.

    Returns
    -------
    list of str
        Names for `encode_result`: the input's own format, or else the one that loses least of its metadata.
    """
    first = first_of(like)
    calibrated = first.is_stack or first.metadata.pixel_size is not None
    ranked = dict.fromkeys([first.metadata.format, *["tiff"] * calibrated, *FORMATS])
    able = [format for format in ranked if not obstacle(format, like, dtype)]
    if image is not None and "tiff" in able and dtype == "auto":
        needed = prepare(image, like, "tiff", dtype, filled=True)[0].dtype
        able.sort(key=lambda format: needed.kind == "f" and bool(obstacle(format, like, "float32")))
    return able


def writable_formats(like: Picture) -> list[str]:
    """The formats that hold a restoration of `like` in one file, exactly at its depth.

    Parameters
    ----------
    like : Picture
        The picture that is restored.

    Returns
    -------
    list of str
        Names for `encode_image`, best first. `result_formats` lists the others too.
    """
    return [format for format in COMMON_FORMATS if not obstacle(format, like)]


def output_format(path: str | PathLike[str], like: Like, dtype: str = "auto") -> str:
    """The format that the suffix of `path` names. Call it before the work, to refuse early.

    Parameters
    ----------
    path : str or path-like
        Where the result is to be saved.
    like : Picture or StoredImage
        What is restored.
    dtype : str
        As for `save_result`.

    Returns
    -------
    str
        One of `result_formats(like, dtype)`. Any other suffix raises `InputError`.
    """
    if not (format := _format_named(path)):
        raise InputError(f"The name {Path(path).name} gives no format to save in. {_alternatives(like, dtype)}")
    require_able(format := flavoured(format, like, dtype), like, dtype)
    return format


def output_paths(path: str | PathLike[str]) -> list[Path]:
    """The files that saving to `path` writes: that one or, for ENVI, the header and the data."""
    if _format_named(path) != "envi":
        return [Path(path)]
    from patchscope.files.writers.envi import pair

    return pair(Path(path))


def result_name(name: str, like: Like, dtype: str = "auto", image: Sliceable | None = None) -> str:
    """The input's own name, with another suffix if its format cannot be written or cannot hold the result."""
    best = result_formats(like, dtype, image)[0]
    is_own = best == first_of(like).metadata.format and flavoured(_format_named(name) or "", like, dtype) == best
    return name if is_own else Path(name).stem + (".tiff" if best == "tiff" else FORMATS[best].suffixes[0])


def flavoured(format: str, like: Like, dtype: str = "auto") -> str:
    """An OME-TIFF stays one, whatever it is called."""
    is_ome = format == "tiff" and first_of(like).metadata.format == "ome-tiff"
    return "ome-tiff" if is_ome and not obstacle("ome-tiff", like, dtype) else format


def require_able(format: str, like: Like, dtype: str) -> None:
    if cause := obstacle(format, like, dtype):
        raise InputError(f"{cause} {_alternatives(like, dtype)}")


def _format_named(path: str | PathLike[str]) -> str | None:
    suffixes = [suffix for suffix in SUFFIXES if Path(path).name.lower().endswith(suffix)]
    return SUFFIXES[max(suffixes, key=len)] if suffixes else None


def _alternatives(like: Like, dtype: str) -> str:
    able = [format for format in COMMON_FORMATS if not obstacle(format, like, dtype)]
    return f"Save as {' or '.join(f'.{format}' for format in able)}."

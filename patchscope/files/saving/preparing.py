"""A result as a file is to hold it: in which type, with what still missing, and what is lost on the way."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal, get_args

import numpy as np

from patchcore.errors import InputError
from patchscope.files.metadata import Metadata
from patchscope.files.picture import AXIS_WORDS, Picture
from patchscope.files.protocol import Sliceable
from patchscope.files.saving.rounding import Rounding, converted, dithered
from patchscope.files.stored import StoredImage
from patchscope.files.writers import FORMATS, Result

Like = Picture | StoredImage
Dtype = Literal["auto", "same", "float32", "float64", "uint8", "uint16", "int16", "uint32", "int32"]
DTYPES: tuple[Dtype, ...] = get_args(Dtype)
# A stack's type is chosen from this many of its planes.
SURVEYED_PLANES = 16


def first_of(like: Like) -> Picture:
    return like.first if isinstance(like, StoredImage) else like


def obstacle(format: str, like: Like, dtype: str = "auto") -> str | None:
    """What keeps a format from holding a result."""
    if dtype not in DTYPES:
        raise InputError(f'There is no dtype "{dtype}". Choose {", ".join(DTYPES)}.')
    if format not in FORMATS:
        return f'There is no format "{format}".'
    first, holder = first_of(like), FORMATS[format]
    wanted = first.pixels.dtype if dtype in ("auto", "same") else np.dtype(dtype)
    if holder.axes and first.axes[2:].replace("C", "S" if first.colour else "C") not in holder.axes:
        words = AXIS_WORDS | {"C": "colours" if first.colour else "bands"}
        parts = "".join(f"{size} {words[axis]} of " for axis, size in like.sizes.items() if axis in words)
        return f"{holder.title} cannot hold {parts}{wanted} values."
    return None if _held(wanted, format) is not None else f"{holder.title} cannot hold {wanted} values."


def prepare(image: Sliceable, like: Like, format: str, dtype: str, filled: bool) -> tuple[Result, tuple[str, ...]]:
    """What the format's writer needs, and what the user must be told."""
    first, sizes, marks = first_of(like), like.sizes, FORMATS[format].marks
    if (shape := tuple(np.shape(image))) != tuple(sizes.values()):  # type: ignore[call-overload]
        raise InputError(f"The result has shape {shape}. Give the picture's, {tuple(sizes.values())}.")

    def values_at(t: int, z: int) -> np.ndarray:
        key = tuple({"T": t, "Z": z}.get(axis, slice(None)) for axis in sizes)
        return np.atleast_3d(np.asarray(image[key]))  # type: ignore[index]

    has_holes = not filled and _may_have_holes(like)
    has_alpha = "alpha" in marks and _keeps_alpha(first, filled)
    keeps_no_data = "no-data" in marks and first.metadata.no_data is not None
    has_alpha |= has_holes and marks == ("alpha",)  # a PNG has no other way
    needs_nan = has_holes and not (has_alpha or keeps_no_data)

    positions = list(np.ndindex(sizes.get("T", 1), sizes.get("Z", 1)))
    surveyed = positions[:: -(-len(positions) // SURVEYED_PLANES)]
    planes = ((values_at(*at), like.plane(*at).observed) for at in surveyed)
    chosen, dithers, notes = _chosen_type(partial(Rounding.of, planes, len(surveyed)), first, format, dtype, needs_nan)
    with np.errstate(over="ignore"):
        no_data = first.metadata.no_data if keeps_no_data else None
        no_data = float(chosen.type(no_data)) if no_data and chosen.kind == "f" else no_data
    peak = first.peak if chosen == first.pixels.dtype else None

    @lru_cache(maxsize=1)
    def plane(t: int, z: int) -> np.ndarray:
        original = like.plane(t, z)
        missing, values = None if filled else _missing(original), values_at(t, z)
        values = dithered(values) if dithers else values
        # What was not restored goes back as it was read.
        unrestored = _bad_bands(original) if missing is None else missing | _bad_bands(original)
        stored = converted(values, chosen, peak, no_data, np.atleast_3d(original.pixels), unrestored)
        if missing is not None and needs_nan and chosen.kind == "f":
            stored[missing] = np.nan
        return np.dstack([stored, _alpha(original, chosen, filled, keeps_no_data)]) if has_alpha else stored

    metadata = replace(first.metadata, no_data=no_data)
    result = Result(format, sizes, chosen, first.colour, has_alpha, metadata, plane)
    lost = [name for name in contents(first) if name not in FORMATS[format].writer.kept(result)]
    partly_transparent = not has_alpha and _keeps_alpha(first, filled=True)
    if partly_transparent or (needs_nan and chosen.kind != "f"):
        lost.append("transparency" if first.alpha is not None else "marks of missing values")
    if lost:
        names = " or ".join(filter(None, [", ".join(lost[:-1]), lost[-1]]))
        notes.append(f"{FORMATS[format].title} cannot hold the {names}.")
    if format == "jpeg":
        notes.append("JPEG is lossy. PNG and TIFF hold the result exactly.")
    return result, tuple(notes)


def contents(picture: Picture) -> list[str]:
    """What a picture's file held beside its values, in users' words."""
    about: Metadata = picture.metadata
    held = {
        "axes' names": picture.is_stack and not about.axes_guessed,
        "pixel size": about.pixel_size,
        "slice spacing": "Z" in about.steps,
        "frame interval": "T" in about.steps,
        "band positions": about.band_positions,
        "channel names": about.channel_names,
        "bad bands": about.bad_bands,
        "colour profile": about.colour_profile,
        "EXIF": about.exif,
        "XMP": about.xmp,
        "DPI": about.dpi,
        "lookup table": about.lookup_table is not None,
    }
    return [*(name for name, is_held in held.items() if is_held), *about.native]


def _held(dtype: np.dtype, format: str) -> np.dtype | None:
    """The type in which a format holds these values exactly."""
    own = [np.dtype(name) for name in FORMATS[format].dtypes.split()]
    if dtype in own or not own:
        return dtype
    return next((wider for wider in own if FORMATS[format].widens and np.can_cast(dtype, wider)), None)


def _chosen_type(
    survey: Callable[[np.dtype], Rounding], first: Picture, format: str, dtype: str, needs_nan: bool
) -> tuple[np.dtype, bool, list[str]]:
    """The type, whether the values are dithered to it, and notes."""
    own, title = first.pixels.dtype, FORMATS[format].title
    wanted = own if dtype in ("auto", "same") else np.dtype(dtype)
    chosen = _held(wanted, format) or wanted
    notes = [f"{title} has no {wanted}, so it is saved as {chosen}."] * (chosen != wanted)
    if chosen.kind == "f":
        return chosen, False, notes + ["Missing values are saved as NaN."] * (needs_nan and own.kind != "f")
    rounding = survey(wanted)
    if dtype == "auto" and (needs_nan or rounding.loss) and (floats := _held(rounding.float_type, format)):
        cause = rounding.loss or f"{title} can mark missing values only as NaN"
        return floats, False, [f"Saved as {floats}, because {cause}."]
    if dithers := dtype == "auto" and rounding.is_biased:
        notes.append(f"Dithered, because {rounding.loss}. {title} holds no floats: save as TIFF for a smooth result.")
    elif rounding.loss:
        remedy = "" if dtype != "auto" else f" {title} holds no floats: save as TIFF to keep it."
        notes.append(f"{rounding.loss.capitalize().replace('would lose', 'loses')}.{remedy}")
    if wanted != own and rounding.clipped:
        notes.append(f"{rounding.clipped:.2%} of the values lie outside the range of {wanted}, and are clipped.")
    return chosen, dithers, notes


def _bad_bands(picture: Picture) -> np.ndarray:
    return picture.metadata.is_bad_band(picture.sizes.get("C", 1))


def _missing(picture: Picture) -> np.ndarray | None:
    """Transparent, NaN and no-data values, with an axis of channels. Bad bands have a mark of their own."""
    if picture.observed is None:
        return None
    missing = ~(picture.observed if "C" in picture.axes else picture.observed[..., None]) & ~_bad_bands(picture)
    return missing if missing.any() else None


def _may_have_holes(like: Like) -> bool:
    """Of a stack on disk only the first plane has been read, so there a way to mark holes counts as holes."""
    first = first_of(like)
    has_marks = first.metadata.no_data is not None or first.alpha is not None
    return _missing(first) is not None or (isinstance(like, StoredImage) and like.is_stack and has_marks)


def _keeps_alpha(picture: Picture, filled: bool) -> bool:
    """Once its holes are filled, a picture needs alpha only where it was partly transparent."""
    alpha = picture.alpha
    return alpha is not None and (not filled or bool(((alpha != 0) & (alpha < (picture.peak or 1))).any()))


def _alpha(plane: Picture, dtype: np.dtype, filled: bool, keeps_no_data: bool) -> np.ndarray:
    opaque = 1 if dtype.kind == "f" else np.iinfo(dtype).max
    alpha = np.full(plane.pixels.shape[:2], opaque, dtype)
    if plane.alpha is not None:
        scaled = plane.alpha * np.float64(opaque / (plane.peak or 1))
        alpha = np.where(filled & (plane.alpha == 0), alpha, converted(scaled[..., None], dtype)[..., 0])
    if not (filled or keeps_no_data) and (missing := _missing(plane)) is not None:
        alpha[missing.all(axis=2) if dtype.kind == "f" else missing.any(axis=2)] = 0
    return alpha

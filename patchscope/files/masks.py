"""A picture of a mask, however it was drawn and saved, as booleans."""

from collections.abc import Sequence
from math import prod

import numpy as np

from patchcore.errors import InputError
from patchscope.files.picture import Picture

# Whole numbers up to this are labels, of which all but 0 count; no one paints "light" so dark.
LARGEST_LABEL = 64
# White in 8 and 16 bits. Wider integers that end anywhere else are labels too.
WHITES = (255, 65535)
# A drawing has at least this share of its values near black or white; the rest is soft edges.
TWO_TONE_SHARE = 0.9
# "Near", as a share of the lightest value: wider than JPEG's ringing.
NEAR = 0.15
# A photograph has more than this share of its values in uneven middle tones.
PHOTOGRAPH_SHARE = 0.25
# Of strokes' coloured pixels, more than this share continue a neighbour's colour; of scattered ones, at most 0.3.
STROKE_SHARE = 0.5


def as_mask(picture: Picture, shape: Sequence[int]) -> np.ndarray:
    """Turn a picture of a mask, however it was drawn and saved, into booleans.

    Parameters
    ----------
    picture : Picture
        The mask. Light or nonzero pixels are observed; dark and transparent ones are holes.
    shape : sequence of int
        The shape of the image that it masks.

    Returns
    -------
    ndarray of bool
        True where a value is observed: (H, W), or `shape` if the mask differs from band to band.

    Examples
    --------
    >>> drawing = Picture(np.array([[0, 255]], np.uint8), None, "mask.png", colour=False, peak=255)
    >>> as_mask(drawing, (1, 2, 3)).tolist()
    [[False, True]]
    """
    if picture.is_stack or len(shape) > 3:
        return _as_stack_mask(picture, tuple(shape))
    return _as_plane_mask(picture, shape)


def _as_stack_mask(picture: Picture, shape: tuple[int, ...]) -> np.ndarray:
    """One plane holds for every plane. A stack holds plane by plane, and for all of a plane's channels."""
    if not picture.is_stack:
        light = _as_plane_mask(picture, (*shape[:2], shape[-1]))
        if light.ndim == 2:
            return light
        return np.broadcast_to(np.expand_dims(light, tuple(range(2, len(shape) - 1))), shape)
    height, width, *rest = picture.pixels.shape
    flat = (height, width, -1)
    observed = None if picture.observed is None else picture.observed.reshape(flat)
    planes = Picture(picture.pixels.reshape(flat), observed, picture.name, False, picture.peak)
    fits = shape[2 : 2 + len(rest)] == tuple(rest)
    light = _as_plane_mask(planes, (*shape[:2], prod(rest if fits else shape[2:])))
    if light.ndim == 2:
        return light
    if not fits:
        raise InputError(f"The mask has the shape {picture.pixels.shape}. Give one plane, or the image's, {shape}.")
    return np.broadcast_to(light.reshape(height, width, *rest, *[1] * (len(shape) - 2 - len(rest))), shape)


def _as_plane_mask(picture: Picture, shape: Sequence[int]) -> np.ndarray:
    values = np.atleast_3d(picture.pixels)
    if values.shape[:2] != tuple(shape[:2]):
        raise InputError(
            f"The mask is {values.shape[1]} × {values.shape[0]} pixels and the image is "
            f"{shape[1]} × {shape[0]}. Give a mask of the image's size."
        )
    light = _light(values) if picture.observed is None else _light_and_opaque(values, picture.observed)
    if (light == light[..., :1]).all():
        return light[..., 0]
    if light.shape == tuple(shape) and not (picture.colour and _is_painted(values, light)):
        return light
    if picture.colour:  # paint is the opposite of its background
        white, black = light.all(axis=2), ~light.any(axis=2)
        return np.asarray(white if white.sum() > black.sum() else ~black)
    raise InputError(
        f"The mask has {light.shape[2]} bands and the image has {shape[2] if len(shape) > 2 else 1}. "
        "Give a mask with one band, or with as many as the image."
    )


def _light(values: np.ndarray) -> np.ndarray:
    if _are_labels(values):
        return values > 0
    top = float(values.max())
    middle = (values > NEAR * top) & (values < (1 - NEAR) * top)
    if (middle & (values != np.roll(values, 1, axis=1))).mean() > PHOTOGRAPH_SHARE:
        raise InputError(
            "The mask has the middle tones of a photograph. Paint the holes black on white, "
            "or erase them from the image so that they are transparent."
        )
    light = values > top / 2
    split = light.any(axis=2) != light.all(axis=2)
    # A faint tint, as JPEG leaves along edges, can straddle the threshold; the bands then vote.
    if split.any() and np.ptp(values[split], axis=1).max() < top / 2:
        light[split] = values[split].mean(axis=1, keepdims=True) > top / 2
    return light


def _are_labels(values: np.ndarray) -> bool:
    top = float(values.max())
    if values.dtype.kind == "f":
        return top <= LARGEST_LABEL and bool((values == np.rint(values)).all())
    return top <= LARGEST_LABEL or (values.dtype.itemsize > 1 and top not in WHITES and values.min() == 0)


def _is_painted(values: np.ndarray, light: np.ndarray) -> bool:
    """Paint leaves a channel the same throughout, or comes in strokes. A mask for each channel is scattered, or 0/1."""
    if _are_labels(values):
        return False
    if (light == light[:1, :1]).all(axis=(0, 1)).any():
        return True
    coloured = light.any(axis=2) != light.all(axis=2)
    beside, below = ((light == np.roll(light, 1, axis)).all(axis=2) for axis in (1, 0))
    return bool((beside | below)[coloured].mean() > STROKE_SHARE)


def _light_and_opaque(values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The opaque part counts only if it is black and white. One flat colour, or a photograph, is no mask."""
    opaque = np.atleast_3d(observed)
    shown = values[opaque]
    top = float(shown.max())
    dark, bright = shown <= NEAR * top, shown >= (1 - NEAR) * top
    flat = all(np.ptp(values[..., band][opaque[..., band]]) == 0 for band in np.flatnonzero(opaque.any(axis=(0, 1))))
    if flat or not dark.any() or (dark | bright).mean() < TWO_TONE_SHARE:
        return opaque.copy()
    return _light(np.where(opaque, values, 0))

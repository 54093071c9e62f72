"""A picture of a mask, however it was drawn and saved, as booleans."""

from collections.abc import Sequence

import numpy as np

from patchcore.errors import InputError
from patchscope.files.picture import Picture

# Whole numbers up to this are labels, of which all but 0 count; no one paints "light" so dark.
LARGEST_LABEL = 16
# A drawing has at least this share of its values near black or white; the rest is soft edges.
TWO_TONE_SHARE = 0.9
# "Near", as a share of the lightest value: wider than JPEG's ringing.
NEAR = 0.15


def as_mask(picture: Picture, shape: Sequence[int]) -> np.ndarray:
    """True where a mask for an image of `shape` is light or nonzero, which means observed.

    The result is (H, W), or has the image's shape if the mask differs from band to band.
    Transparent pixels are holes.
    """
    values = np.atleast_3d(picture.pixels)
    if values.shape[:2] != tuple(shape[:2]):
        raise InputError(
            f"The mask is {values.shape[1]} × {values.shape[0]} pixels and the image is "
            f"{shape[1]} × {shape[0]}. Give a mask of the image's size."
        )
    light = _light(values) if picture.observed is None else _light_and_opaque(values, picture.observed)
    if (light == light[..., :1]).all():
        return light[..., 0]
    # Red on black leaves two channels dark throughout: that is paint, not a mask for each channel.
    if light.shape == tuple(shape) and (not picture.colour or light.any(axis=(0, 1)).all()):
        return light
    if picture.colour:
        return np.logical_and.reduce(light[..., _bands_with_any(light)], axis=2)
    raise InputError(
        f"The mask has {light.shape[2]} bands and the image has {shape[2] if len(shape) > 2 else 1}. "
        "Give a mask with one band, or with as many as the image."
    )


def _light(values: np.ndarray) -> np.ndarray:
    top = float(values.max())
    if top <= LARGEST_LABEL and (values.dtype.kind != "f" or (values == np.rint(values)).all()):
        return values > 0
    light = values > top / 2
    split = light.any(axis=2) != light.all(axis=2)
    # A faint tint, as JPEG leaves along edges, can straddle the threshold; the bands then vote.
    if split.any() and np.ptp(values[split], axis=1).max() < top / 2:
        light[split] = values[split].mean(axis=1, keepdims=True) > top / 2
    return light


def _light_and_opaque(values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The opaque part counts only if it is black and white. One flat colour, or a photograph, is no mask."""
    opaque = np.atleast_3d(observed)
    shown = values[opaque]
    top = float(shown.max())
    dark, bright = shown <= NEAR * top, shown >= (1 - NEAR) * top
    flat = all(np.ptp(values[..., band][opaque[..., band]]) == 0 for band in _bands_with_any(opaque))
    if flat or not dark.any() or (dark | bright).mean() < TWO_TONE_SHARE:
        return opaque.copy()
    return _light(np.where(opaque, values, 0))


def _bands_with_any(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(mask.any(axis=(0, 1)))

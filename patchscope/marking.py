"""Choosing the part of a picture to work on, and the parts that count as missing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from patchcore import InputError
from patchcore.box import Box
from patchscope.files import Picture, as_mask


def crop(picture: Picture, box: Sequence[int]) -> Picture:
    """Cut a rectangle out of a picture.

    Parameters
    ----------
    picture : Picture
    box : (left, top, right, bottom)
        In pixels; right and bottom are exclusive.

    Returns
    -------
    Picture
        It shares its memory with `picture`.

    Examples
    --------
    >>> import patchscope
    >>> crop(patchscope.read_sample("Camera"), (10, 20, 110, 70)).pixels.shape
    (50, 100)
    """
    box, (height, width) = Box(*box), picture.pixels.shape[:2]
    if box != box.grown(0, (height, width)) or min(box.shape) < 1:
        raise InputError(f"The crop {tuple(box)} is not inside the {width}×{height} image. Choose another.")
    return picture.cropped(box)


def mark_missing(
    picture: Picture, mask: np.ndarray | None = None, invert: bool = False, holes: Sequence[Sequence[int]] = ()
) -> Picture:
    """Mark more of a picture as missing.

    Parameters
    ----------
    picture : Picture
    mask : bool array, (H, W), or of the shape of the picture or of its planes, optional
        False where values are missing, as `as_mask` gives it.
    invert : bool
        The mask is True where values are missing.
    holes : sequence of (left, top, right, bottom)
        Rectangles that are missing.

    Returns
    -------
    Picture
        The same pixels, with a new `observed`.

    Examples
    --------
    >>> import patchscope
    >>> int((~mark_missing(patchscope.read_sample("Camera"), holes=[(0, 0, 4, 3)]).observed).sum())
    12
    """
    observed = np.ones(picture.pixels.shape, bool) if picture.observed is None else picture.observed.copy()
    if mask is not None:
        observed &= np.expand_dims(mask, tuple(range(2, 2 + observed.ndim - mask.ndim))) != invert
    for hole in holes:
        observed[Box(*hole).grown(0, observed.shape).slices] = False
    return replace(picture, observed=observed)


def mask_for(mask: Picture, picture: Picture) -> np.ndarray:
    """Read an image as the mask of a picture or a stack.

    Parameters
    ----------
    mask : Picture
        Light or nonzero where values are observed. For a stack, one plane for all, or a stack of the same shape.
    picture : Picture

    Returns
    -------
    bool array
        For `mark_missing`.
    """
    if picture.is_stack and mask.is_stack and mask.pixels.shape == picture.pixels.shape:
        return as_mask(mask, picture.pixels.shape)
    return as_mask(mask, picture.plane().pixels.shape)

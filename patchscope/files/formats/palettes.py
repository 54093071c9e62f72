"""Palettes that only tint one channel, as opposed to those that hold a picture's colours."""

from typing import NamedTuple

import numpy as np

# With fewer levels, a palette of one hue is a drawing's.
LEAST_LEVELS = 16
# Electron microscopes give some entries of a gray ramp to their overlays' colours: Zeiss, one in nine.
RAMP_SHARE = 0.85


class OneChannel(NamedTuple):
    levels: np.ndarray
    """The value of each entry."""
    lookup_table: np.ndarray | None
    """The tint, for `Metadata`. None for gray."""


def as_one_channel(palette: np.ndarray) -> OneChannel | None:
    """What an (entries, 3) palette stands for if it is gray or of one hue."""
    brightness, top = palette.max(axis=1), np.iinfo(palette.dtype).max
    if (palette == brightness[:, None]).all():
        return OneChannel(brightness, None)
    hue = palette[brightness.argmax()] / brightness.max()
    is_one_hue = np.abs(palette - np.outer(brightness, hue)).max() <= 1.5 * top / 255
    if is_one_hue and len(np.unique(brightness)) >= LEAST_LEVELS:
        tint = np.rint(np.outer(np.arange(256) * 257, hue)).astype(np.uint16)
        return OneChannel(brightness, tint)
    return None


def is_gray_ramp(palette: np.ndarray) -> bool:
    """Whether nearly every entry of a 16-bit palette shows its own index in gray."""
    ramp = np.linspace(0, 65535, len(palette))[:, None]
    return len(palette) >= 256 and bool((np.abs(palette - ramp) <= 256).all(axis=1).mean() >= RAMP_SHARE)

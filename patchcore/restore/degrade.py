"""Seeded noise and masks, for experiments on an image whose truth is known."""

import reprlib
from collections.abc import Callable
from numbers import Integral, Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt, gaussian_filter

from patchcore.errors import InputError, as_array, require_choice, require_whole
from patchcore.image import COLOUR_BANDS, PATCH, Scale, as_image
from patchcore.numerics.bands import opponent_basis
from patchcore.restore.lettering import GLYPH_HEIGHT, text_line
from patchcore.stack import Layout, as_tall, trailing_axes

NoiseKind = Literal["white", "shot", "camera"]
MaskKind = Literal["pixels", "values", "lines", "text", "blocks"]

# The blurs, in pixels, that give about the spectra of a camera's noise at high ISO.
BRIGHTNESS_BLUR, COLOUR_BLUR = 0.7, 1.5
# NumPy draws no larger Poisson counts.
MOST_COUNTS = 1e18
# Pixels of the image's shorter side for each pixel of a stroke's width: about a dozen lines fill a page.
PIXELS_PER_STROKE = 128
# The share of a page that closely set lines cover. Beyond it the letters grow bolder.
TEXT_COVER = 0.25
LINE_HEIGHT = GLYPH_HEIGHT + 2


def add_noise(
    image: ArrayLike, sigma: float, seed: int = 0, *, kind: NoiseKind = "white", axes: str | None = None
) -> np.ndarray:
    """Add noise, without clipping.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        Of any real type.
    sigma : float
        The standard deviation, in the image's units, as a root mean square over the image.
    seed : int
        The same seed gives the same result.
    kind : {"white", "shot", "camera"}
        "white" is Gaussian. "shot" is Poisson, with one count worth sigma² / the image's mean. "camera" imitates
        a processed photograph: neighbouring pixels share it, colour has coarser noise than brightness, and it is
        strongest in the middle tones.
    axes : str, optional
        A stack's axes in the array's order, such as "TYX".

    Returns
    -------
    ndarray
        float64, of the image's shape. Missing values are NaN.
    """
    # White noise is the same whatever the axes mean.
    layout, tall, _ = as_tall(image, None, axes or trailing_axes(as_array("image", image).ndim))
    pixels, observed = as_image(tall)
    require_noise_level(sigma)
    require_whole("seed", seed, 0)
    require_choice("kind", kind, NOISES)
    clean = pixels if observed is None else np.where(observed, pixels, pixels[observed].mean())
    noisy = NOISES[kind](clean, sigma, np.random.default_rng(seed)) if sigma else clean.astype(float)
    if observed is not None:
        noisy[~observed] = np.nan
    return layout.from_tall(noisy)


def _white(clean: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    noisy = rng.normal(0, sigma, clean.shape)
    noisy += clean
    return noisy


def _shot(clean: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """No counts are at 0, or at the least value of an image that has negative ones."""
    dark = min(float(clean.min()), 0.0)
    light = clean.astype(float) - dark
    count = sigma**2 / (light.mean() or 1)
    if light.max() > MOST_COUNTS * count:
        raise InputError(f"Shot noise of sigma = {sigma!r} is too weak to draw. Give a larger sigma.")
    return dark + count * rng.poisson(light / count)


def _camera(clean: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    bands = clean.shape[2]
    channels = rng.standard_normal(clean.shape)
    for channel in range(bands):
        blur = COLOUR_BLUR if channel and bands == COLOUR_BANDS else BRIGHTNESS_BLUR
        channels[..., channel] = gaussian_filter(channels[..., channel], blur)
    tone = Scale.of(clean).to_unit(clean).clip(0, 1)
    noise = channels @ opponent_basis(bands) * np.sqrt(0.3 + tone * (1 - tone) * 4)
    return clean + noise * (sigma / np.sqrt(np.mean(noise**2)))


NOISES = {"white": _white, "shot": _shot, "camera": _camera}


def require_noise_level(sigma: object) -> None:
    if not isinstance(sigma, Real) or not 0 <= float(sigma) < np.inf:
        raise InputError(f"sigma cannot be {sigma!r}. Give a number, 0 or more, in the image's units.")


def require_shape(shape: object, axes: str | None = None) -> None:
    lengths = shape if isinstance(shape, tuple | list) else ()
    whole = all(isinstance(length, Integral) and int(length) > 0 for length in lengths)
    if not whole or len(lengths) not in ((2, 3) if axes is None else range(2, 6)):
        raise InputError(f"{reprlib.repr(shape)} is not the shape of an image. Give (H, W) or (H, W, bands).")


def make_mask(
    shape: tuple[int, ...], kind: MaskKind, observed_share: float, seed: int = 0, *, axes: str | None = None
) -> np.ndarray:
    """Draw a pattern of missing values.

    Parameters
    ----------
    shape : (H, W) or (H, W, C)
        The image's shape.
    kind : {"pixels", "values", "lines", "text", "blocks"}
        Only "values" differs from band to band.
    observed_share : float
        Met to the nearest pixel, value, line or block, and roughly for text.
    seed : int
        The same seed gives the same result.
    axes : str, optional
        A stack's axes in the shape's order, such as "TYX". Each plane gets a pattern of its own.

    Returns
    -------
    ndarray of bool
        True where a value is observed.

    Examples
    --------
    >>> float(make_mask((10, 10), "lines", 0.3).mean())
    0.3
    """
    require_choice("kind", kind, MASKS)
    require_whole("seed", seed, 0)
    require_shape(shape, axes)
    if not isinstance(observed_share, Real) or not 0 < observed_share <= 1:
        raise InputError(f"observed_share cannot be {observed_share!r}. Give a share above 0, at most 1.")
    layout, rng = Layout.of(tuple(shape), axes), np.random.default_rng(seed)
    drawn = tuple(map(layout.length, "YXC" if kind == "values" else "YX"))
    planes = [MASKS[kind](drawn, observed_share, rng) for _ in np.ndindex(layout.planes)]
    mask = np.atleast_3d(np.concatenate(planes))
    return layout.from_tall(mask.repeat(layout.length("C") // mask.shape[2], axis=2))


def _scatter(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> np.ndarray:
    mask = np.zeros(np.prod(shape), bool)
    mask[: max(1, round(share * mask.size))] = True
    rng.shuffle(mask)
    return mask.reshape(shape)


def _lines(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> np.ndarray:
    return np.repeat(_scatter((shape[0], 1), share, rng), shape[1], axis=1)


def _blocks(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> np.ndarray:
    """Squares twice as wide as a patch, or a quarter of a small image."""
    side = max(1, min(2 * PATCH, min(shape) // 4))
    return _enlarge(_scatter(tuple(-(-length // side) for length in shape), share, rng), side, shape)


def _text(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> np.ndarray:
    stroke = max(1, round(min(shape) / PIXELS_PER_STROKE))
    height, width = (-(-length // stroke) for length in shape)
    page = np.zeros((height + LINE_HEIGHT, width), bool)
    lines = int(np.ceil(max(1, height // LINE_HEIGHT) * min(1, (1 - share) / TEXT_COVER)))
    for line in range(lines):
        top = max(0, int((line + 0.5) * height / lines - GLYPH_HEIGHT / 2))
        page[top : top + GLYPH_HEIGHT] = text_line(width, rng)
    blank = ~_enlarge(page, stroke, shape)
    if blank.mean() <= share:
        return blank
    distance = distance_transform_edt(blank)
    levels, counts = np.unique(distance, return_counts=True)
    return distance >= levels[np.abs(np.cumsum(counts[::-1])[::-1] / distance.size - share).argmin()]


def _enlarge(cells: np.ndarray, side: int, shape: tuple[int, ...]) -> np.ndarray:
    return cells[np.ix_(np.arange(shape[0]) // side, np.arange(shape[1]) // side)]


MASKS: dict[str, Callable[[tuple[int, ...], float, np.random.Generator], np.ndarray]] = {
    "pixels": _scatter,
    "values": _scatter,
    "lines": _lines,
    "text": _text,
    "blocks": _blocks,
}

"""What a TIFF's samples mean, according to its tags: gray, colour, alpha or no-data."""

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from patchcore.errors import InputError
from patchscope.files.limits import check_image
from patchscope.files.picture import Decoded, has_data, require_real

AS_STORED = (
    PHOTOMETRIC.MINISBLACK,
    PHOTOMETRIC.RGB,
    PHOTOMETRIC.MASK,
    PHOTOMETRIC.CFA,
    PHOTOMETRIC.LINEAR_RAW,
)
COLOURED = (PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR)
JPEG_CODECS = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.ALT_JPEG)
# The shares of red, green and blue in luma (ITU-R BT.601), which TIFF assumes unless a tag says otherwise.
LUMA = (0.299, 0.587, 0.114)
# Neighbouring colours of a ramp differ by no more than this, of 65,536.
RAMP_STEP = 2**13


def interpret(stored: np.ndarray, page: TiffPage) -> Decoded:
    require_real(stored.dtype)
    samples = np.atleast_3d(stored)
    model, peak = colour_model(page), _peak(samples.dtype, page)
    samples, observed = _without_alpha(samples, page, peak)
    if (no_data := no_data_in(page)) is not None:
        known = has_data(samples, no_data)
        if model == PHOTOMETRIC.SEPARATED:
            known = np.atleast_3d(known.any(axis=2))  # four inks become three colours
        observed = known if observed is None else known & observed
    pixels = _shown(samples, page, peak)
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    own_range = samples.dtype.kind in "ui" and model != PHOTOMETRIC.PALETTE
    colour = model in COLOURED and pixels.shape[2] == 3
    return Decoded(pixels, colour, observed, peak if own_range else None, page.tags.valueof("Orientation", 1))


def colour_model(page: TiffPage) -> int:
    """What the tag says, unless it is absent or says nothing about the values."""
    booleans = page.dtype == bool and page.is_shaped  # tifffile marks a boolean array as min-is-white
    if "PhotometricInterpretation" not in page.tags or booleans or _has_lookup_table(page):
        return PHOTOMETRIC.MINISBLACK
    return page.photometric


def _has_lookup_table(page: TiffPage) -> bool:
    """ImageJ saves the ramp that tints its display as a palette. That of true indexed colour jumps about."""
    if page.photometric != PHOTOMETRIC.PALETTE or not page.is_imagej:
        return False
    inner = np.asarray(page.colormap, int)[:, 1:-1]  # the ends may flag saturation
    return bool((np.abs(np.diff(inner)) <= RAMP_STEP).all())


def no_data_in(page: TiffPage) -> float | None:
    text = page.tags.valueof("GDAL_NODATA")
    return float(text.replace(",", ".")) if text else None


def _peak(dtype: np.dtype, page: TiffPage) -> int:
    """The value of white."""
    if dtype.kind in "bf":
        return 1
    # Samples of unequal widths, such as 5-6-5 colour, come stretched to their type.
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8 * dtype.itemsize
    return 2 ** (bits - (dtype.kind == "i")) - 1


def _without_alpha(samples: np.ndarray, page: TiffPage, peak: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Extra samples stay as bands, unless they are marked as alpha. Premultiplied values stay as stored."""
    extras = enumerate(page.extrasamples, start=page.samplesperpixel - len(page.extrasamples))
    alphas = [band for band, kind in extras if kind != EXTRASAMPLE.UNSPECIFIED]
    if not alphas or (alphas == [3] and _is_measured(samples[..., 3], peak)):
        return samples, None
    return np.delete(samples, alphas, axis=2), samples[..., alphas[:1]] != 0


def _is_measured(alpha: np.ndarray, peak: int) -> bool:
    """GDAL and tifffile mark any four bands as RGBA. A fourth that varies and is nowhere opaque is data."""
    return not (alpha == peak).any() and bool(((alpha != 0) & (alpha != alpha.max())).any())


def _shown(samples: np.ndarray, page: TiffPage, peak: int) -> np.ndarray:
    """The samples as gray or RGB, with black at the low end."""
    model = colour_model(page)
    if model in AS_STORED:
        return samples
    if model == PHOTOMETRIC.MINISWHITE:
        return ~samples if samples.dtype.kind in "bi" else peak - samples
    if model == PHOTOMETRIC.PALETTE:
        check_image(page.imagelength, page.imagewidth, 3)
        return _palette(np.asarray(page.colormap)).take(samples[..., 0], axis=0)
    if model == PHOTOMETRIC.SEPARATED and samples.shape[2] == 4:
        paper = peak - samples.astype(np.float32)
        return _cast(paper[..., :3] * (paper[..., 3:] / peak), samples.dtype, peak)
    if model == PHOTOMETRIC.YCBCR and samples.shape[2] == 3:
        converted = page.compression in JPEG_CODECS and page.planarconfig == PLANARCONFIG.CONTIG
        return samples if converted else _from_ycbcr(samples, page, peak)
    raise InputError("Its colour model is not gray, RGB, a palette, CMYK or YCbCr. Save it as RGB.")


def _palette(colormap: np.ndarray) -> np.ndarray:
    """(entries, 3). TIFF palettes have 16 bits, but nearly all hold 8-bit colours, widened in some way."""
    high, low = np.divmod(colormap.T, 256)
    if not high.any():
        return low.astype(np.uint8)
    return high.astype(np.uint8) if ((low == 0) | (low == high)).all() else colormap.T


def _from_ycbcr(samples: np.ndarray, page: TiffPage, peak: int) -> np.ndarray:
    """Section 21 of the TIFF 6.0 specification."""
    half = (peak + 1) // 2
    red, green, blue = _rationals(page, "YCbCrCoefficients", LUMA)
    black, white = _rationals(page, "ReferenceBlackWhite", (0, peak, half, peak, half, peak)).reshape(3, 2).T
    gain = np.array([peak, half - 1, half - 1], np.float32) / (white - black)
    luma, to_blue, to_red = np.moveaxis((samples - black) * gain, 2, 0)
    r, b = luma + (2 - 2 * red) * to_red, luma + (2 - 2 * blue) * to_blue
    return _cast(np.dstack([r, (luma - red * r - blue * b) / green, b]), samples.dtype, peak)


def _rationals(page: TiffPage, tag: str, default: tuple[float, ...]) -> np.ndarray:
    if tag not in page.tags:
        return np.array(default, np.float32)
    terms = np.array(page.tags[tag].value, np.float32)
    return terms[::2] / terms[1::2]


def _cast(values: np.ndarray, dtype: np.dtype, peak: int) -> np.ndarray:
    return (values if dtype.kind == "f" else np.rint(values).clip(0, peak)).astype(dtype)

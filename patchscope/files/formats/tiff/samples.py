"""What a TIFF's samples mean, according to its tags: gray, colour, alpha or no-data."""

from dataclasses import replace

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from patchcore.errors import InputError
from patchscope.files.formats.palettes import as_one_channel, is_gray_ramp
from patchscope.files.limits import check_bytes
from patchscope.files.metadata import INVERTED, Metadata
from patchscope.files.protocol import Decoded, has_data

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


def interpret(samples: np.ndarray, page: TiffPage, metadata: Metadata) -> Decoded:
    model, peak = colour_model(page), _peak(samples.dtype, page)
    samples, alpha = _without_alpha(samples, page, peak)
    observed = None if alpha is None else alpha != 0
    if metadata.no_data is not None:
        known = has_data(samples, metadata.no_data)
        if model == PHOTOMETRIC.SEPARATED:
            known = np.asarray(known.any(axis=-1, keepdims=True))  # four inks become three colours
        observed = known if observed is None else known & observed
    pixels = _shown(samples, page, peak)
    if pixels.dtype == bool:
        pixels, peak = pixels * np.uint8(255), 255
    if _is_imagej_signed(page):
        pixels, peak = (pixels ^ np.uint16(2**15)).view(np.int16), 2**15 - 1
    own_range = pixels.dtype.kind in "ui" and model != PHOTOMETRIC.PALETTE
    colour = model in COLOURED and pixels.shape[-1] == 3
    if alpha is not None and EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        metadata = replace(metadata, native={**metadata.native, "premultiplied alpha": True})
    metadata = replace(metadata, lookup_table=_lookup_table(page))
    orientation = page.tags.valueof("Orientation", 1)
    return Decoded(pixels, metadata, colour, observed, alpha, peak if own_range else None, orientation)


def colour_model(page: TiffPage) -> int:
    """What the tag says, unless it is absent or only says how measured values are displayed."""
    booleans = page.dtype == bool and page.is_shaped  # tifffile marks a boolean array as min-is-white
    if "PhotometricInterpretation" not in page.tags or booleans or _lookup_table(page) is not None:
        return PHOTOMETRIC.MINISBLACK
    if page.photometric == PHOTOMETRIC.PALETTE and is_gray_ramp(np.asarray(page.colormap).T):
        return PHOTOMETRIC.MINISBLACK
    return page.photometric


def _lookup_table(page: TiffPage) -> np.ndarray | None:
    """The ramp that tints the display of one channel. The palette of true indexed colour jumps about."""
    if page.photometric == PHOTOMETRIC.MINISWHITE and page.parent.is_imagej:
        return INVERTED
    if "ColorMap" not in page.tags or not (page.photometric == PHOTOMETRIC.PALETTE or page.parent.is_imagej):
        return None
    table = np.asarray(page.colormap).T
    steps = np.diff(table[1:-1].astype(int), axis=0)  # the ends may flag saturation
    if page.parent.is_imagej:
        return table if (np.abs(steps) <= RAMP_STEP).all() or page.photometric != PHOTOMETRIC.PALETTE else None
    is_tinted = (single := as_one_channel(table)) and single.lookup_table is not None
    return table if is_tinted and len(table) >= 256 and (steps >= 0).all() else None


def _is_imagej_signed(page: TiffPage) -> bool:
    """ImageJ stores signed 16-bit values with 32,768 added, and a calibration that takes it off again."""
    entries = page.parent.imagej_metadata or {}
    return page.dtype == np.uint16 and [entries.get(key) for key in ("cf", "c0", "c1")] == [0, -32768, 1]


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
    if not alphas or (alphas == [3] and _is_measured(samples[..., 3], page, peak)):
        return samples, None
    return np.delete(samples, alphas, axis=-1), samples[..., alphas[:1]]


def _is_measured(alpha: np.ndarray, page: TiffPage, peak: int) -> bool:
    """GDAL and tifffile mark any four bands as RGBA.

    A fourth band that varies is data if it is nowhere opaque. From those two writers it is data unless it is opaque
    in most places where it is not transparent.
    """
    shown = alpha[alpha != 0]
    if not shown.size or shown.min() == shown.max() or page.software.startswith("Patchscope"):
        return False
    opaque = np.mean(shown == peak)
    return bool(opaque < 0.5 if page.software.startswith("tifffile") or page.is_geotiff else opaque == 0)


def _shown(samples: np.ndarray, page: TiffPage, peak: int) -> np.ndarray:
    """The samples as gray or RGB, with black at the low end."""
    model = colour_model(page)
    if model in AS_STORED:
        return samples
    if model == PHOTOMETRIC.MINISWHITE:
        return ~samples if samples.dtype.kind in "bi" else peak - samples
    if model == PHOTOMETRIC.PALETTE:
        check_bytes(samples.shape, 3)
        palette = _palette(np.asarray(page.colormap))
        single = as_one_channel(palette)
        return (single.levels[:, None] if single else palette).take(samples[..., 0], axis=0)
    if model == PHOTOMETRIC.SEPARATED and samples.shape[-1] == 4:
        paper = peak - samples.astype(np.float32)
        return _cast(paper[..., :3] * (paper[..., 3:] / peak), samples.dtype, peak)
    if model == PHOTOMETRIC.YCBCR and samples.shape[-1] == 3:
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
    luma, to_blue, to_red = np.moveaxis((samples - black) * gain, -1, 0)
    r, b = luma + (2 - 2 * red) * to_red, luma + (2 - 2 * blue) * to_blue
    return _cast(np.stack([r, (luma - red * r - blue * b) / green, b], axis=-1), samples.dtype, peak)


def _rationals(page: TiffPage, tag: str, default: tuple[float, ...]) -> np.ndarray:
    if tag not in page.tags:
        return np.array(default, np.float32)
    terms = np.array(page.tags[tag].value, np.float32)
    return terms[::2] / terms[1::2]


def _cast(values: np.ndarray, dtype: np.dtype, peak: int) -> np.ndarray:
    return (values if dtype.kind == "f" else np.rint(values).clip(0, peak)).astype(dtype)

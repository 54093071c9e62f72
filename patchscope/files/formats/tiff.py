"""TIFF through tifffile: which of its pages make the image, and along which axes."""

import logging
import re
from dataclasses import replace
from functools import partial

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPageSeries

from patchcore.errors import InputError
from patchscope.files.formats.tiff_samples import colour_model, interpret, no_data_in
from patchscope.files.limits import check_image, check_values
from patchscope.files.picture import Decoded, has_data
from patchscope.files.protocol import Dataset, File

# What whole-slide scanners call the pictures that they store beside the slide.
SIDE_PICTURES = ("thumbnail", "label", "macro")

# tifffile would print what it finds wrong in a file; our own message says it.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def datasets(file: File) -> list[Dataset]:
    # OME, Micro-Manager and NDTiff metadata can name other files, which are never opened.
    tiff = file.resources.enter_context(TiffFile(file.open(), _multifile=False, is_mmstack=False, is_ndtiff=False))
    _check_header(tiff)
    images = _images(tiff)
    if len(images) == 1:
        return [_dataset("", images[0], tiff.series)]
    return [_dataset(f"series {number}", series, []) for number, series in enumerate(images)]


def _check_header(tiff: TiffFile) -> None:
    # tifffile makes a list of all the planes that OME metadata declares, however many.
    for element in re.findall(r"<(?:\w+:)?Pixels\s[^>]*", tiff.ome_metadata or ""):
        sizes = {axis: int(size) for axis, size in re.findall(r"\bSize([XYZCT])\s*=\s*.(\d+)", element)}
        check_image(sizes["Y"], sizes["X"])
        check_values(list(sizes.values()))
    # It takes an ImageJ stack that is larger than its file for a single page.
    if tiff.imagej_metadata:
        page = tiff.pages.first
        check_values((int(tiff.imagej_metadata.get("images", 1)), page.imagelength, page.imagewidth))
    # It ends a stack quietly where the chain of pages breaks. An intact chain ends in zero.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise EOFError("the chain of pages is broken")


def _images(tiff: TiffFile) -> list[TiffPageSeries]:
    """The series without thumbnails and masks. Gray pages that were saved one by one become one stack."""
    images = [series for series in tiff.series if not _is_accessory(series)] or tiff.series[:1]
    pages = [series.keyframe for series in images]
    alike = len({(page.shape, page.dtype, page.photometric) for page in pages}) == 1
    single = all(series.size == series.keyframe.size and series.kind in ("shaped", "generic") for series in images)
    if len(images) > 1 and alike and single and pages[0].axes == "YX":
        return [TiffPageSeries(pages, (len(pages), *pages[0].shape), pages[0].dtype, "IYX")]
    return images


def _is_accessory(series: TiffPageSeries) -> bool:
    named_by_user = series.kind in ("ome", "shaped")
    beside_slide = series.name.lower() in SIDE_PICTURES and not named_by_user
    return series.keyframe.is_reduced or series.keyframe.is_mask or beside_slide


def _dataset(name: str, series: TiffPageSeries, masks: list[TiffPageSeries]) -> Dataset:
    if "Y" not in series.axes or "X" not in series.axes:
        raise InputError("It holds an array without rows and columns. Save it as a plain stack.")
    shape, axes = series.shape, series.axes
    if colour_model(series.keyframe) == PHOTOMETRIC.PALETTE and "S" not in axes:  # an index stands for samples
        shape, axes = (*shape, 1), axes + "S"
    return Dataset(
        name, shape, axes, partial(_decode, series), lambda stored: _masked(interpret(stored, series.keyframe), masks)
    )


def _decode(series: TiffPageSeries) -> np.ndarray:
    """The stored values. tifffile fills in zeros for whatever is absent, and none may pass for data."""
    first = series.keyframe
    check_values(first.chunks)
    file_size = first.parent.filehandle.size
    for page in series:
        if page is None or max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file_size:
            raise EOFError("a page is absent or cut short")
    if first.compression == COMPRESSION.LERC and series.dtype.kind == "f":
        raise InputError("Its floats are compressed with LERC, whose NaNs would be read as 0. Save it with Deflate.")
    # GDAL may leave out tiles that are all no-data. tifffile fills them so only for some values.
    if (no_data := no_data_in(first)) is not None:
        with np.errstate(all="ignore"):
            fill = np.array(no_data).astype(series.dtype)
        if not has_data(fill, no_data):
            first.nodata = fill.item()
    return series.asarray()


def _masked(decoded: Decoded, others: list[TiffPageSeries]) -> Decoded:
    """Apply a transparency mask that is stored as a page of its own, as GDAL does."""
    for series in others:
        if series.keyframe.is_mask and series.shape == decoded.pixels.shape[:2]:
            known = np.atleast_3d(_decode(series) != 0)
            return replace(decoded, observed=known if decoded.observed is None else known & decoded.observed)
    return decoded

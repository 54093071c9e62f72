"""TIFF through tifffile: which of its pages make the image, and along which axes."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from math import prod

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPageSeries

from patchcore.errors import InputError
from patchscope.files.formats.tiff import ome
from patchscope.files.formats.tiff.pages import Pages, Stack
from patchscope.files.formats.tiff.samples import colour_model, interpret
from patchscope.files.formats.tiff.tags import described
from patchscope.files.limits import check_bytes, check_image
from patchscope.files.metadata import Metadata
from patchscope.files.protocol import Dataset, Decoded, File

# What whole-slide scanners call the pictures that they store beside the slide.
SIDE_PICTURES = ("thumbnail", "label", "macro")

# tifffile would print what it finds wrong in a file; our own message says it.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def datasets(file: File) -> list[Dataset]:
    tiff = _opened(file)
    _check_header(tiff)
    described_images = ome.images(tiff)
    if ome.is_partial(described_images, tiff):
        # tifffile would list every plane that the metadata declares, and fill the absent ones with zeros.
        stacks, masks = ome.stacks_present(described_images, _opened(file, is_ome=False)), []
    else:
        stacks, masks = _stacks(tiff), [series for series in tiff.series if series.keyframe.is_mask]
    if len(stacks) == 1:
        return [_dataset("", stacks[0], tiff, masks)]
    return [_dataset(f"series {number}", stack, tiff, []) for number, stack in enumerate(stacks)]


def _opened(file: File, is_ome: bool | None = None) -> TiffFile:
    # OME, Micro-Manager and NDTiff metadata can name other files, which are never opened.
    flags = {"is_mmstack": False, "is_ndtiff": False} | ({} if is_ome is None else {"is_ome": is_ome})
    return file.resources.enter_context(TiffFile(file.open(), _multifile=False, **flags))  # type: ignore[arg-type]


def _check_header(tiff: TiffFile) -> None:
    page = tiff.pages.first
    if "DNGVersion" in page.tags:
        raise InputError(
            "It is a DNG, a camera's raw file, which holds the sensor's mosaic and no picture yet. "
            "Develop it in a raw converter, with noise reduction off, and save a 16-bit TIFF."
        )
    check_image(page.imagelength, page.imagewidth)
    # tifffile takes an ImageJ stack that is larger than its file for a single page.
    declared = int((tiff.imagej_metadata or {}).get("images", 1))
    if declared > len(tiff.pages) and declared * page.nbytes > tiff.filehandle.size:
        check_bytes([declared], page.nbytes)
        raise EOFError("the stack is cut short")
    # It ends a stack quietly where the chain of pages breaks. An intact chain ends in zero.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise EOFError("the chain of pages is broken")


def _stacks(tiff: TiffFile) -> list[Stack]:
    """The series without thumbnails and masks. Gray pages that were saved one by one become one stack."""
    images = [series for series in tiff.series if not _is_accessory(series)] or tiff.series[:1]
    pages = [series.keyframe for series in images]
    alike = len({(page.shape, page.dtype, page.photometric) for page in pages}) == 1
    single = all(series.size == series.keyframe.size and series.kind in ("shaped", "generic") for series in images)
    if len(images) > 1 and alike and single and pages[0].axes == "YX":
        return [Stack(pages, (len(pages), *pages[0].shape), "IYX")]
    numbers = {id(series): number for number, series in enumerate(tiff.series)}
    return [_stack_of(series, numbers[id(series)]) for series in images]


def _stack_of(series: TiffPageSeries, number: int) -> Stack:
    axes = series.axes.upper()
    if "Y" not in axes or "X" not in axes:
        raise InputError("It holds an array without rows and columns. Save it as a plain stack.")
    return Stack(series, series.shape, axes, number)


def _is_accessory(series: TiffPageSeries) -> bool:
    named_by_user = series.kind in ("ome", "shaped")
    beside_slide = series.name.lower() in SIDE_PICTURES and not named_by_user
    return series.keyframe.is_reduced or series.keyframe.is_mask or beside_slide


def _dataset(name: str, stack: Stack, tiff: TiffFile, masks: Sequence[TiffPageSeries]) -> Dataset:
    page = stack.keyframe
    if colour_model(page) == PHOTOMETRIC.PALETTE and "S" not in stack.axes:  # an index stands for samples
        stack = replace(stack, shape=(*stack.shape, 1), axes=stack.axes + "S")
    pages = Pages(stack)
    masks = [mask for mask in masks if mask.shape == (page.imagelength, page.imagewidth)]

    metadata = cache(partial(described, tiff, stack))  # only for the series that is chosen: a plate has thousands

    def interpret_with_mask(stored: np.ndarray, layout: Metadata) -> Decoded:
        decoded = interpret(stored, page, replace(metadata(), order=layout.order, axes_guessed=layout.axes_guessed))
        return _masked(decoded, masks[0]) if masks and prod(stored.shape[:-1]) == masks[0].size else decoded

    dtype = np.dtype(page.dtype)
    return Dataset(name, stack.shape, dtype, stack.axes, lambda: pages, interpret=interpret_with_mask, piecewise=True)


def _masked(decoded: Decoded, mask: TiffPageSeries) -> Decoded:
    """Apply a transparency mask that is stored as a page of its own, as GDAL does."""
    known = Pages(_stack_of(mask, 0))[slice(None), slice(None)].reshape(*decoded.pixels.shape[:-1], 1) != 0
    return replace(
        decoded,
        metadata=replace(decoded.metadata, has_mask_page=decoded.alpha is None),
        observed=known if decoded.observed is None else known & decoded.observed,
        alpha=known * (np.array(decoded.peak or 1, decoded.pixels.dtype) if decoded.alpha is None else decoded.alpha),
    )

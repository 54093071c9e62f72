"""A TIFF's pages as one array, of which only the pages that are asked for are decoded."""

from dataclasses import dataclass
from itertools import accumulate
from math import prod
from operator import mul
from typing import Any

import numpy as np
from tifffile import COMPRESSION, TiffPage

from patchcore.errors import InputError
from patchscope.files.formats.tiff.samples import no_data_in
from patchscope.files.limits import check_bytes
from patchscope.files.protocol import has_data


@dataclass(frozen=True)
class Stack:
    pages: Any  # a list, or tifffile's series, which finds its pages on demand
    shape: tuple[int, ...]
    axes: str
    number: int = 0  # among the images that the file's metadata describes
    notes: tuple[str, ...] = ()

    @property
    def keyframe(self) -> TiffPage:
        return self.pages.keyframe if hasattr(self.pages, "keyframe") else self.pages[0].keyframe


class Pages:
    """tifffile fills in zeros for whatever is absent. None of them may pass for data."""

    def __init__(self, stack: Stack) -> None:
        self.stack, self.first = stack, stack.keyframe
        self.dtype = np.dtype(self.first.dtype)
        # The axes before this one count pages; the others lie within a page.
        inner = [1, *accumulate(reversed(stack.shape), mul)][::-1]
        self.split = max(axis for axis, size in enumerate(inner) if size == self.first.size)

    def __getitem__(self, key: tuple[slice, ...]) -> np.ndarray:
        self._prepare()
        outer, inner = self.stack.shape[: self.split], self.stack.shape[self.split :]
        numbers = np.asarray(np.arange(prod(outer)).reshape(outer)[key[: self.split]])
        if numbers.size == 1:
            page = self._page(numbers.item()).reshape(inner)[key[self.split :]]
            return page.reshape(numbers.shape + page.shape)
        lengths = [len(range(length)[part]) for length, part in zip(inner, key[self.split :], strict=True)]
        values = np.empty((*numbers.shape, *lengths), self.dtype)
        for index, number in np.ndenumerate(numbers):
            values[index] = self._page(int(number)).reshape(inner)[key[self.split :]]
        return values

    def _prepare(self) -> None:
        first = self.first
        check_bytes(first.chunks, self.dtype.itemsize)
        check_bytes(first.shape, self.dtype.itemsize)
        if first.compression == COMPRESSION.LERC and self.dtype.kind == "f":
            raise InputError(
                "Its floats are compressed with LERC, whose NaNs would be read as 0. Save it with Deflate."
            )
        # GDAL may leave out tiles that are all no-data. tifffile fills them so only for some values.
        if (no_data := no_data_in(first)) is not None:
            with np.errstate(all="ignore"):
                fill = np.array(no_data).astype(self.dtype)
            if not has_data(fill, no_data):
                first.nodata = fill.item()

    def _page(self, number: int) -> np.ndarray:
        tiff = self.first.parent
        # Uncompressed pages in one run are read directly. Above 4 GB, ImageJ lists only the first of them.
        if (start := getattr(self.stack.pages, "dataoffset", None)) is not None:
            if (start := start + number * self.first.nbytes) + self.first.nbytes > tiff.filehandle.size:
                raise EOFError("a page is cut short")
            return tiff.filehandle.read_array(tiff.byteorder + self.dtype.char, self.first.size, start)
        page = self.stack.pages[number]
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > tiff.filehandle.size:
            raise EOFError("a page is cut short")
        return page.asarray()

"""The part of the image that the restoring pages work on."""

from dataclasses import replace

import streamlit as st

from patchcore.box import Box
from patchscope.figures.figure import SKY
from patchscope.figures.raster import fitted
from patchscope.figures.views import Look, Overview
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import inputs, picker
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import appearance, images

# Beyond this a restoration is a long wait, so the pages start on a crop.
LARGE_VALUES = 4_000_000


def look(source: Source) -> Look:
    picture, bands = source.picture, images.bands()
    plain = visitor.current().remember(
        "look", (source.digest, bands), lambda: Look.of(picture.pixels, picture.observed, picture.colour, bands)
    )
    return replace(plain, contrast=appearance.contrast(source))


def note(source: Source, box: Box) -> None:
    """A crop must not pass for the whole image."""
    if box != source.box:
        (height, width), (whole_height, whole_width) = box.shape, source.box.shape
        st.caption(
            f"A {width}×{height} crop of the {whole_width}×{whole_height} image. For all of it, set Crop to Whole."
        )


def choose_crop(source: Source) -> Box | None:
    """Sidebar controls. None is the whole image."""

    def move(at: tuple[int, int]) -> None:
        link.update(crop_at=at, at=at)

    def resize(side: str) -> None:
        link.update(crop=side, crop_at=images.point())

    help = "Try a square of this side around the point first: it is much quicker."
    default = "256" if source.picture.pixels.size > LARGE_VALUES else "Whole"
    side = inputs.choice("crop", "Crop", ["Whole", "128", "256", "512"], default, help, on_change=resize)
    middle = link.point("crop_at", source.box.shape, source.home)
    if side == "Whole" or max(source.box.shape) <= int(side):
        return None
    crop = Box.fitted(middle, int(side), source.box.shape)

    def thumbnail() -> Overview:
        return Overview(fitted(look(source).colours(source.picture.pixels, source.picture.observed), 400), source.box)

    canvas = visitor.current().remember("thumbnail", (source.digest, look(source)), thumbnail).canvas()
    pixels, key = canvas.outline(crop, SKY).pixels, f"crop-{source.digest}"
    picker.clickable(pixels, key, lambda *shares: move(picker.pixel_at(source.box, *shares)))
    st.caption("Click to move the crop.")
    return crop

"""The part of the image that the restoring pages work on."""

import streamlit as st

from patchcore.box import Box
from patchscope.figures.figure import SKY
from patchscope.figures.raster import fitted
from patchscope.figures.views import Look, Overview
from patchscope.source import Source
from patchscope.ui import images, visitor, widgets


def look(source: Source) -> Look:
    picture, bands = source.picture, images.bands()
    return visitor.current().remember(
        "look", (source.digest, bands), lambda: Look.of(picture.pixels, picture.observed, picture.colour, bands)
    )


def note(source: Source, box: Box) -> None:
    """A crop must not pass for the whole image."""
    if box != source.box:
        (height, width), (whole_height, whole_width) = box.shape, source.box.shape
        st.caption(
            f"A {width}×{height} crop of the {whole_width}×{whole_height} image. For all of it, set Crop to Whole."
        )


def choose_crop(source: Source) -> Box | None:
    """Sidebar controls. None is the whole image."""
    help = "Try a square of this side first: it is much quicker."
    side = st.segmented_control(
        "Crop",
        ["Whole", "128", "256", "512"],
        default="Whole",
        required=True,
        width="stretch",
        help=help,
        **widgets.kept("crop"),
    )
    shape = source.picture.pixels.shape
    if side == "Whole" or max(shape[:2]) <= int(side):
        return None
    place, whole = st.container(), source.box
    x, y = (
        column.number_input(
            f"Crop's {axis}",
            0,
            value=None,
            placeholder="Middle",
            help="Of its middle. Or click the picture.",
            **widgets.kept(f"crop_{axis}"),
        )
        for column, axis in zip(st.columns(2), "xy", strict=True)
    )
    crop = Box.fitted((shape[1] // 2 if x is None else x, shape[0] // 2 if y is None else y), int(side), shape)

    def move(across: float, down: float) -> None:
        st.session_state.crop_x, st.session_state.crop_y = at = widgets.pixel_at(whole, across, down)
        images.move_to(at)

    def thumbnail() -> Overview:
        return Overview(fitted(look(source).colours(source.picture.pixels, source.picture.observed), 400), whole)

    with place:
        canvas = visitor.current().remember("thumbnail", (source.digest, look(source)), thumbnail).canvas()
        widgets.clickable(canvas.outline(crop, SKY).pixels, f"crop-{source.digest}", move)
    return crop

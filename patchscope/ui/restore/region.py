"""The part of the image that the restoring pages work on."""

from dataclasses import replace

import streamlit as st

from patchcore.box import Box
from patchscope.figures.figure import SKY, Plate
from patchscope.figures.raster import fitted
from patchscope.figures.views import Look, Overview
from patchscope.recipes.wording import part_of
from patchscope.source import Source
from patchscope.ui import link, state
from patchscope.ui.components import inputs, picker
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import appearance, images

# Beyond this a restoration is a long wait, so the pages start on a crop.
LARGE_VALUES = 4_000_000
PLANE, STACK = "This plane", "Whole stack"


def shown_plane(source: Source) -> Source:
    return images.current() if source.picture.is_stack else source


def look(source: Source) -> Look:
    """That of the plane shown, which a restored stack shares."""
    source = shown_plane(source)
    picture, bands = source.picture, images.bands() if source is images.current() else None
    plain = visitor.current().remember(
        "look", (source.digest, bands), lambda: Look.of(picture.pixels, picture.observed, picture.colour, bands)
    )
    return replace(plain, contrast=appearance.contrast(source))


def words(source: Source, box: Box) -> str:
    """The part of the file that is worked on. Empty for all of it."""
    return part_of(source.box, box, source.plane)


def tag(source: Source, box: Box) -> str:
    """The same for a file's name."""
    crop = ["crop", *map(str, box)] * (box != source.box)
    return " ".join([*(f"{axis}{index}" for axis, index in source.plane.items()), *crop])


def note(source: Source, box: Box) -> None:
    """A crop or a plane must not pass for the whole image."""
    if part := words(source, box):
        whole = "×".join(map(str, source.box.shape[::-1]))
        st.caption(f"Only {part}." + f" For all {whole} pixels, set Crop to Whole." * (box != source.box))


def choose_planes(plane: Source) -> Source:
    """A sidebar control for stacks. Returns the plane shown, or the whole stack."""
    if plane.stack is None:
        return plane
    help = "Try the plane shown first. The whole stack gives a better result, since its planes inform each other."
    chosen = inputs.choice("planes", "Run on", [PLANE, STACK], PLANE, help, label_visibility="collapsed")
    return plane.stack if chosen == STACK else plane


def run_whole_stack() -> None:
    link.update(planes=STACK, crop="Whole")
    state.memory().start_requested = True


def choose_crop(source: Source) -> Box | None:
    """Sidebar controls. None is the whole image."""

    def move(at: tuple[int, int]) -> None:
        link.update(crop_at=at, at=at)

    def resize(side: str) -> None:
        link.update(crop=side, crop_at=images.point())

    source = shown_plane(source)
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
    picker.plate(
        Plate("", pixels, "Click to move the crop."), key, lambda *shares: move(picker.pixel_at(source.box, *shares))
    )
    return crop

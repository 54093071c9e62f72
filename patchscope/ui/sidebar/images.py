"""The top of the sidebar, which all pages share: the image and the point."""

from functools import cache

import streamlit as st

from patchcore import InputError
from patchscope.samples import SAMPLES, read_sample
from patchscope.source import Source
from patchscope.ui import link, state
from patchscope.ui.components import display, inputs, uploader
from patchscope.ui.session import visitor
from patchscope.ui.session.uploads import Upload
from patchscope.ui.sidebar import planes

FIRST = next(iter(SAMPLES))
# Older links name no file, but this.
UNNAMED_UPLOAD = "My upload"
# The settings that mean something in one image only. Each image gets its own back when it is chosen again.
IMAGE_SETTINGS = [
    *("variable", "axes", "t", "z", "at", "bands", "black", "white", "gamma", "atlas"),
    *("match_size", "threshold", "regions", "find_scale", "group"),
    *("crop", "crop_at", "own_sigma", "holes", "holes_are", "mask_file", "invert"),
    *("noise_is", "reference_file", "planes", "format"),
]


def choose() -> None:
    """Draw the controls. Raises an `InputError` if there is no image to show."""
    uploads = visitor.current().uploads.by_name
    names = list(dict.fromkeys([*SAMPLES, *uploads, name()]))
    keywords = inputs.bound("image", name(), FIRST, switch_to, label_visibility="collapsed")
    st.selectbox("Image", names, names.index(name()), **keywords)
    with st.container():
        uploader.upload("Upload an image or cube", _receive, accept_multiple_files=True, label_visibility="collapsed")
        if name() in uploads:
            st.text(name())
            if choices := uploads[name()].choices:
                inputs.select("variable", "This file holds several images. Which one?", choices, None, None)
    if (file := _file()).picture.is_stack or file.picture.axes_guessed:
        planes.controls(file)
    source = current()
    credit = [f"{SAMPLES[source.sample].credit}."] if source.sample else []
    st.caption(
        display.literal(" ".join([f"{(source.stack or source).summary}.", *file.picture.metadata.notes, *credit]))
    )
    if source.is_cube:
        with st.container(key="inline-bands"):
            help = "Up to three bands to show and explore, counted from 0."
            inputs.several("bands", "Bands", range(source.bands), 3, "Automatic", help)
    state.memory().point_place = st.container(horizontal=True, wrap=False, key="point")


def point_controls() -> None:
    """Drawn apart from `choose`, so that a page's fragment can redraw them without the rest of the sidebar."""
    (x, y), (height, width), place = point(), current().box.shape, state.memory().point_place
    help = "Pixels from the {}, counted from 0.".format
    across = inputs.bound("x", x, None, lambda x: move_to((x, point()[1])), help=help("left"))
    down = inputs.bound("y", y, None, lambda y: move_to((point()[0], y)), help=help("top"))
    place.number_input("x", 0, width - 1, x, **across)
    place.number_input("y", 0, height - 1, y, **down)


def name() -> str:
    return link.text("image", FIRST)


def current() -> Source:
    """The image that the pages work on: of a stack, the plane that is shown."""
    source = planes.shown(_file())
    if source.plane and source.picture.observed is not None and not source.picture.observed.any():
        raise InputError(f"Every pixel of the plane {source.plane_name} is missing. Choose another in the sidebar.")
    return source


def _file() -> Source:
    if name() in SAMPLES:
        return _sample(name())
    if (upload := visitor.current().uploads.by_name.get(name())) is None:
        raise InputError(
            f"Upload the file in the sidebar: this link is for {name()}, and holds its settings but never the image. "
            "If it was a restored image, upload the saved result or restore it again."
        )
    if (source := upload.open(link.choice("variable", upload.choices, ""))) is None:
        raise InputError(f"{name()} holds several images. Choose one in the sidebar.")
    return source


def bands() -> tuple[int, ...] | None:
    source = current()
    return tuple(link.choices("bands", range(source.bands))[:3]) or None if source.is_cube else None


def point() -> tuple[int, int]:
    return link.point("at", current().box.shape, current().home)


def move_to(at: tuple[int, int]) -> None:
    link.update(at=at)


def switch_to(image: str, **changes: object) -> None:
    """Show another image, with the settings that it last had and then `changes`."""
    saved = state.memory().image_settings
    saved[name()] = {key: link.values().get(key) for key in IMAGE_SETTINGS}
    settings = dict.fromkeys(IMAGE_SETTINGS) | saved.get(image, {}) | changes
    link.update(image=None if image == FIRST else image, **settings)


def add(source: Source, **changes: object) -> None:
    """Put an image in the list, under its picture's name, and show it."""
    switch_to(visitor.current().uploads.add(Upload(source.picture.name, source)), **changes)


@cache
def _sample(name: str) -> Source:
    return Source(read_sample(name), sample=name)


def _receive(files: dict[str, bytes]) -> None:
    """A file that cannot be read changes nothing: the previous image and its results stay."""
    uploads, saved = visitor.current().uploads, state.memory().image_settings
    awaited = name() not in SAMPLES and name() not in uploads.by_name
    added = uploads.add(uploads.read(files))
    if awaited:
        link.update(image=added)
    else:
        saved.setdefault(added, saved.pop(UNNAMED_UPLOAD, {}))
        switch_to(added)

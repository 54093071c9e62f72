"""The top of the sidebar, which all pages share: the image, its bands, and the point."""

from functools import cache

import streamlit as st

from patchcore import InputError
from patchscope.files import AmbiguousFile, read_upload
from patchscope.samples import SAMPLES, read_sample
from patchscope.source import Source
from patchscope.ui import state
from patchscope.ui.components import display, inputs
from patchscope.ui.session import visitor

UPLOAD, RESTORED = "My upload", "My restored image"
# A fragment, which a page can redraw without the rest of the sidebar.
POINT_CONTROLS = "point"
# Beyond this a restoration is a long wait, so the restoring pages start on a crop.
LARGE_VALUES = 4_000_000


def choose() -> bool:
    """Draw the controls. False if the image is a file that this visitor has not uploaded yet."""
    names = [*SAMPLES, UPLOAD]
    if RESTORED in (*visitor.current().sources, state.value("image"), st.query_params.get("image")):
        names.append(RESTORED)
    help = "A bundled sample, or your own file."
    name = st.selectbox(
        "Image", names, help=help, on_change=lambda: switch_to(state.controls.image), **inputs.linked("image")
    )
    state.memory().previous_image = name
    inputs.uploader(
        "Upload an image or cube", "file", _receive, accept_multiple_files=True, label_visibility="collapsed"
    )
    _report_upload()
    source = _find(name)
    if source is None:
        return False
    if source.sample is None:
        st.text(source.picture.name + ("" if source.variable is None else f": {source.variable}"))
    st.caption(f"{source.summary}. {SAMPLES[source.sample].credit + '.' if source.sample else ''}")
    if source.bands > 1 and not source.picture.colour:
        help = "Up to three bands to show and explore, counted from 0."
        inputs.several("bands", "Bands", range(source.bands), 3, "Automatic", help)
    _point_controls(source)
    return True


@st.fragment(key=POINT_CONTROLS)
def _point_controls(source: Source) -> None:
    def typed() -> None:
        move_to(point())
        st.rerun()

    state.controls.x, state.controls.y = inputs.point("at") or source.home
    for column, key, edge in zip(st.columns(2), "xy", ("left", "top"), strict=True):
        column.number_input(key, 0, key=key, help=f"Pixels from the {edge}, counted from 0.", on_change=typed)


def current() -> Source:
    source = _find(state.controls.image)
    if source is None:
        st.rerun()  # a fragment has outlived its upload: the whole page asks for the file again
    return source


def bands() -> tuple[int, ...] | None:
    source = current()
    chosen = state.value("bands", []) if source.bands > 1 and not source.picture.colour else []
    return tuple(chosen) or None


def point() -> tuple[int, int]:
    return state.controls.x, state.controls.y


def move_to(at: tuple[int, int]) -> None:
    state.controls.at = inputs.point_text(at)


def switch_to(name: str, source: Source | None = None) -> None:
    """Show another image, or put a new one under this name. Each keeps its own settings for when it returns."""
    held, memory = visitor.current(), state.memory()
    saved, first = memory.image_settings, _first_settings(_find(memory.previous_image)).items()
    saved[memory.previous_image] = {key: state.value(key, default) for key, default in first}
    if source is not None:
        held.sources[name] = source
        held.attachments.pop(name, None)
        saved.pop(name, None)
    memory.image_changed = True
    state.assign(**saved.get(name, _first_settings(_find(name))), image=name, atlas=False)


def _first_settings(source: Source | None) -> state.ImageSettings:
    large = source is not None and source.picture.pixels.size > LARGE_VALUES
    holed = source is not None and source.picture.observed is not None
    crop, mode = "256" if large else "Whole", "My image has holes" if holed else "Experiment"
    return {"at": "", "bands": [], "crop": crop, "crop_at": "", "holes": "", "holes_are": mode, "own_sigma": None}


@cache
def _sample(name: str) -> Source:
    return Source(read_sample(name), sample=name)


def _find(name: str) -> Source | None:
    return _sample(name) if name in SAMPLES else visitor.current().sources.get(name)


def _receive(files: dict[str, bytes], variable: str | None = None) -> None:
    """A file that cannot be read changes nothing: the previous image and its results stay."""
    held = visitor.current()
    try:
        source = Source(read_upload(files, variable=variable), variable)
    except AmbiguousFile as error:
        held.ambiguous, state.controls.variable = (files, error.choices), None
        return
    except InputError as error:
        state.memory().refusals["file"] = str(error)
        return
    if variable is None:
        held.ambiguous = None
    if _find(state.controls.image) is None and not state.memory().image_changed:
        held.sources[state.controls.image] = source  # the file that a link asked for: its settings stand
    else:
        switch_to(UPLOAD, source)


def _report_upload() -> None:
    if refusal := state.memory().refusals.pop("file", None):
        st.error(display.literal(refusal))
    if ambiguous := visitor.current().ambiguous:
        files, choices = ambiguous
        label = "This file holds several images. Which one?"
        st.selectbox(label, choices, None, key="variable", on_change=lambda: _receive(files, state.controls.variable))

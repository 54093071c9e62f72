"""The top of the sidebar, which all pages share: the image, its bands, and the point."""

from functools import cache

import streamlit as st

from patchcore import InputError
from patchscope.files import AmbiguousFile, read_upload
from patchscope.samples import SAMPLES, read_sample
from patchscope.source import Source
from patchscope.ui import visitor
from patchscope.ui.widgets import kept, literal, place, place_text, uploader

UPLOAD, RESTORED = "My upload", "My restored image"
# A fragment, which a page can redraw without the rest of the sidebar.
POINT_CONTROLS = "point"
# Beyond this a restoration is a long wait, so the restoring pages start on a crop.
LARGE_VALUES = 4_000_000


def choose() -> bool:
    """Draw the controls. False if the image is a file that this visitor has not uploaded yet."""
    names = [*SAMPLES, UPLOAD]
    if RESTORED in (*visitor.current().sources, st.session_state.get("image"), st.query_params.get("image")):
        names.append(RESTORED)
    help = "A bundled sample, or your own file."
    name = st.selectbox("Image", names, help=help, on_change=lambda: switch_to(st.session_state.image), **kept("image"))
    st.session_state.image_before = name
    uploader("Upload an image or cube", "file", _receive, accept_multiple_files=True, label_visibility="collapsed")
    _ask_or_refuse()
    source = _find(name)
    if source is None:
        return False
    if source.sample is None:
        st.text(source.picture.name + ("" if source.variable is None else f": {source.variable}"))
    st.caption(f"{source.summary}. {SAMPLES[source.sample].credit + '.' if source.sample else ''}")
    if source.bands > 1 and not source.picture.colour:
        help = "Up to three bands to show and explore, counted from 0."
        st.multiselect(
            "Bands", range(source.bands), max_selections=3, placeholder="Automatic", help=help, **kept("bands")
        )
    _point_controls(source)
    return True


@st.fragment(key=POINT_CONTROLS)
def _point_controls(source: Source) -> None:
    def typed() -> None:
        move_to(point())
        st.rerun()

    st.session_state.x, st.session_state.y = place("at") or source.home
    for column, key, edge in zip(st.columns(2), "xy", ("left", "top"), strict=True):
        column.number_input(key, 0, key=key, help=f"Pixels from the {edge}, counted from 0.", on_change=typed)


def current() -> Source:
    source = _find(st.session_state.image)
    if source is None:
        st.rerun()  # a fragment has outlived its upload: the whole page asks for the file again
    return source


def bands() -> tuple[int, ...] | None:
    source = current()
    chosen = st.session_state.get("bands", []) if source.bands > 1 and not source.picture.colour else []
    return tuple(chosen) or None


def point() -> tuple[int, int]:
    return st.session_state.x, st.session_state.y


def move_to(at: tuple[int, int]) -> None:
    st.session_state.at = place_text(at)


def switch_to(name: str, source: Source | None = None) -> None:
    """Show another image, or put a new one under this name. Each keeps its own places for when it returns."""
    held, state = visitor.current(), st.session_state
    places = state.setdefault("places", {})
    places[state.image_before] = {key: state[key] for key in _first_places(None) if key in state}
    if source is not None:
        held.sources[name] = source
        held.attachments.pop(name, None)
        places.pop(name, None)
    state.update(_first_places(_find(name)) | places.get(name, {}), image=name, atlas=False, switched=True)


def _first_places(source: Source | None) -> dict[str, object]:
    """The settings that mean something in one image only."""
    large = source is not None and source.picture.pixels.size > LARGE_VALUES
    holed = source is not None and source.picture.observed is not None
    return {
        "at": "",
        "bands": [],
        "crop": "256" if large else "Whole",
        "crop_at": "",
        "holes": "",
        "holes_are": "My image has holes" if holed else "Experiment",
        "own_sigma": None,
    }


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
        held.ambiguous, st.session_state.variable = (files, error.choices), None
        return
    except InputError as error:
        st.session_state.refusal = str(error)
        return
    if variable is None:
        held.ambiguous = None
    if _find(st.session_state.image) is None and "switched" not in st.session_state:
        held.sources[st.session_state.image] = source  # the file that a link asked for: its settings stand
    else:
        switch_to(UPLOAD, source)


def _ask_or_refuse() -> None:
    if refusal := st.session_state.pop("refusal", None):
        st.error(literal(refusal))
    if ambiguous := visitor.current().ambiguous:
        files, choices = ambiguous
        st.selectbox(
            "This file holds several images. Which one?",
            choices,
            index=None,
            key="variable",
            on_change=lambda: _receive(files, st.session_state.variable),
        )

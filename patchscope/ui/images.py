"""The top of the sidebar, which all pages share: the image, its bands, and the point."""

from functools import cache

import streamlit as st

from patchcore import InputError
from patchscope.files import AmbiguousFile, read_upload
from patchscope.samples import SAMPLES, read_sample
from patchscope.source import Source
from patchscope.ui import visitor
from patchscope.ui.widgets import kept, literal, uploader

UPLOAD, RESTORED = "My upload", "My restored image"
# Beyond this a restoration is a long wait, so the restoring pages start on a crop.
LARGE_VALUES = 4_000_000
# Settings that are places in one image, and mean nothing in the next.
PLACES: dict[str, object] = {"bands": [], "holes": "", "crop_x": None, "crop_y": None}


def choose() -> bool:
    """Draw the controls. False if the link is for a file that this visitor has not uploaded yet."""
    names = [*SAMPLES, UPLOAD]
    if RESTORED in (*visitor.current().sources, st.session_state.get("image"), st.query_params.get("image")):
        names.append(RESTORED)
    name = st.selectbox(
        "Image", names, help="A bundled sample, or your own file.", on_change=start_over, **kept("image")
    )
    uploader("Upload an image or cube", "file", _receive, accept_multiple_files=True, label_visibility="collapsed")
    _ask_or_refuse()
    source = _find(name)
    if source is None:
        st.info("Upload the file here. The link holds its settings, never the image itself.")
    else:
        if source.sample is None:
            st.text(source.picture.name + ("" if source.variable is None else f": {source.variable}"))
        st.caption(f"{source.summary}. {SAMPLES[source.sample].credit + '.' if source.sample else ''}")
        if source.bands > 1 and not source.picture.colour:
            help = "Up to three bands to show and explore, counted from 0."
            st.multiselect(
                "Bands", range(source.bands), max_selections=3, placeholder="Automatic", help=help, **kept("bands")
            )
        for key, home in zip("xy", _home(source), strict=True):
            if st.session_state.get(key) is None and (key in st.session_state or key not in st.query_params):
                st.session_state[key] = home
    for column, key, edge in zip(st.columns(2), "xy", ("left", "top"), strict=True):
        column.number_input(key, 0, value=None, help=f"Pixels from the {edge}, counted from 0.", **kept(key))
    return source is not None


def current() -> Source:
    source = _find(st.session_state.image)
    if source is None:
        raise InputError("The image is no longer held. Upload it again.")
    return source


def bands() -> tuple[int, ...] | None:
    source = current()
    chosen = st.session_state.get("bands", []) if source.bands > 1 and not source.picture.colour else []
    return tuple(chosen) or None


def point() -> tuple[int, int]:
    x, y = st.session_state.x, st.session_state.y
    return _home(current()) if x is None or y is None else (x, y)


def move_to(at: tuple[int, int]) -> None:
    st.session_state.x, st.session_state.y = at


def start_over() -> None:
    """Forget what belonged to the previous image."""
    source = _find(st.session_state.image)
    visitor.current().files.clear()
    if source is not None:
        move_to(_home(source))
        large, holed = source.picture.pixels.size > LARGE_VALUES, source.picture.observed is not None
        st.session_state.update(PLACES, crop="256" if large else "Whole", own_sigma=None, atlas=False)
        st.session_state.holes_are = "My image has holes" if holed else "Experiment"


def adopt(name: str, source: Source) -> None:
    visitor.current().sources[name] = source
    st.session_state.image = name
    start_over()


@cache
def _sample(name: str) -> Source:
    return Source(read_sample(name), sample=name)


def _find(name: str) -> Source | None:
    return _sample(name) if name in SAMPLES else visitor.current().sources.get(name)


def _home(source: Source) -> tuple[int, int]:
    height, width = source.picture.pixels.shape[:2]
    return SAMPLES[source.sample].at if source.sample else (width // 2, height // 2)


def _receive(files: dict[str, bytes], variable: str | None = None) -> None:
    """A file that cannot be read changes nothing: the previous image and its results stay."""
    held = visitor.current()
    held.files.pop("ambiguous", None)
    try:
        source = Source(read_upload(files, variable=variable), variable)
    except AmbiguousFile as error:
        held.files["ambiguous"] = files, error.choices
    except InputError as error:
        st.session_state.refusal = str(error)
    else:
        if _find(st.session_state.image) is None:
            held.sources[UPLOAD] = source  # the file that a link asked for: its settings stand
            st.session_state.image = UPLOAD
        else:
            adopt(UPLOAD, source)


def _ask_or_refuse() -> None:
    if refusal := st.session_state.pop("refusal", None):
        st.error(literal(refusal))
    if ambiguous := visitor.current().files.get("ambiguous"):
        files, choices = ambiguous
        st.selectbox(
            "This file holds several images. Which one?",
            choices,
            index=None,
            key="variable",
            on_change=lambda: _receive(files, st.session_state.variable),
        )

"""The frame of an Explore page: its answer, its tools, and its figures by name."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
import streamlit as st

from patchcore import Exploration, InputError
from patchscope.exports import report, tables
from patchscope.exports.pictures import pictures_zip, slug
from patchscope.figures import pca
from patchscope.figures.figure import Figure
from patchscope.figures.questions import Choices, Questions
from patchscope.source import channels_note
from patchscope.ui import link, state
from patchscope.ui.components import display, downloads, inputs
from patchscope.ui.explore import matches, pins
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.sidebar import appearance, images

SPECTRA: tuple[pca.SpectrumScale, ...] = get_args(pca.SpectrumScale)
MOST_COMPONENTS = 24
COMPONENT = "Component {}".format


class Page:
    def __init__(self, name: str, explorer: Explorer, e: Exploration) -> None:
        self.name, self.explorer, self.e = name, explorer, e
        self.questions = Questions(e, _choices(explorer, e))

    @classmethod
    def open(cls, name: str) -> "Page":
        """Where there is no group, the page says why, shows the image to click, and ends."""
        explorer = matches.explorer_for(name)
        try:
            return cls(name, explorer, explorer.explore())
        except InputError as error:
            st.warning(display.literal(str(error)))
        explorer.show_image(explorer.layer, None, images.move_to)
        pins.side_by_side()
        return st.stop()

    def figures(self, *names: str) -> list[Figure]:
        return self.questions.figures(self.name, *names)

    def show(self, *names: str, **how: Any) -> None:
        for figure in self.figures(*names):
            display.show(figure, **how)

    def add(self, name: str, build: Callable[[], list[Figure]]) -> None:
        """Put figures that only the running page knows into its list."""
        self.questions.parts[self.name][name] = build

    def heading(self, sentence: str) -> st.delta_generator.DeltaGenerator:
        """The page's answer and its tools. Returns the answer's place, for one that comes later."""
        explorer, note = self.explorer, channels_note(self.explorer.specimen, self.explorer.bands)
        with st.container(horizontal=True, wrap=False):
            answer = st.container().empty()
            with answer:
                display.headline(sentence)
            with st.container(horizontal=True, width="content", key="tools"):
                pins.button(explorer.key, explorer.source, self.e)
                downloads.menu(explorer.source, *self._exports(note))
        if note:
            st.caption(note)
        return answer

    def cloud(self, parts: dict[str, tuple[np.ndarray, str]]) -> None:
        display.title("In three dimensions: drag to turn")
        display.cloud(pca.cloud(self.e, self.questions.choices.axes, parts))

    def axis_controls(self) -> None:
        for first, (axis, column) in enumerate(zip("xyz", st.columns(3), strict=True), 1):
            with column:
                rank = len(self.e.pca.variances)
                inputs.number(f"axis_{axis}", f"Component on {axis}", 1, rank, first, "Counted from 1.")

    def footer(self) -> None:
        figures = pins.side_by_side()
        self.add("pins", lambda: figures)

    def _exports(self, note: str) -> tuple[str, downloads.Files]:
        source, code, e = self.explorer.source, self.explorer.code(self.e), self.e
        pictures = f"{slug(self.name)}-pictures.zip"
        return code, {
            "Report (HTML)": ("report.html", partial(report.of_exploration, source, self.questions, code, note)),
            "This page's pictures (PNG, zipped)": (pictures, lambda: pictures_zip(self.figures())),
            "Centres, distances, labels and scores (CSV)": ("group.csv", lambda: tables.group_csv(e)),
            "Variances and p-values (CSV)": ("components.csv", lambda: tables.components_csv(e)),
            "All arrays (NPZ)": ("arrays.npz", lambda: tables.arrays_npz(e)),
        }


def _choices(explorer: Explorer, e: Exploration) -> Choices:
    """Those of all five pages, because the report has them all."""
    rank, usual, picked = len(e.pca.variances), Choices(), state.memory().picked
    components = range(1, rank + 1)
    return Choices(
        link.choice("spectrum", SPECTRA, usual.spectrum, inputs.capitalized),
        link.number("rebuild", 0, rank, usual.rebuild),
        tuple(link.number(f"axis_{axis}", 1, rank, first) for axis, first in zip("xyz", usual.axes, strict=True)),
        tuple(link.choices("components", components)[:MOST_COMPONENTS]),
        link.choice("brushed", components, usual.brushed, COMPONENT),
        picked[1] if picked and picked[0] == explorer.key else None,
        appearance.contrast(explorer.source),
        explorer.source.picture.pixel_size,
    )

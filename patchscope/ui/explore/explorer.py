"""What the five explorer pages share: the analysis that the sidebar asks for, and the frame of a page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256

import streamlit as st

from patchcore import Exploration, InputError, Options, Specimen
from patchcore.box import Box
from patchcore.options import Extraction
from patchcore.patches.candidates import Candidates, extract_candidates
from patchscope import budget
from patchscope.exports import python, report, tables
from patchscope.exports.pictures import pictures_zip
from patchscope.figures.figure import Figure
from patchscope.figures.views import Overview, specimen_look
from patchscope.source import Source, channels_note
from patchscope.ui.components import display, downloads, inputs, picker
from patchscope.ui.explore import pins
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import appearance, images, options

Move = Callable[[Box, float, float], None]


def move_within(box: Box, across: float, down: float) -> None:
    images.move_to(picker.pixel_at(box, across, down))


@dataclass(frozen=True, eq=False)
class Explorer:
    """The image, the point and the options, as the sidebar has them."""

    source: Source
    bands: tuple[int, ...] | None
    at: tuple[int, int]
    options: Options

    @classmethod
    def from_sidebar(cls) -> "Explorer":
        return cls(images.current(), images.bands(), images.point(), options.current())

    @property
    def image_key(self) -> tuple[str, tuple[int, ...] | None]:
        return self.source.digest, self.bands

    @property
    def key(self) -> str:
        """Names this analysis. In a widget's key, it makes a selection end with the data that it was made on."""
        return sha256(f"{self.image_key}{self.at}{self.options}".encode()).hexdigest()[:32]

    @property
    def specimen(self) -> Specimen:
        picture = self.source.picture
        return visitor.current().remember(
            "specimen", self.image_key, lambda: Specimen.of(picture.pixels, picture.observed, self.bands)
        )

    @property
    def overview(self) -> Overview:
        specimen = self.specimen
        look = specimen_look(specimen, appearance.contrast(self.source))
        return visitor.current().remember(
            "overview", (self.image_key, look), lambda: Overview.of(look.colours(specimen.pixels, specimen.observed))
        )

    def explore(self) -> Exploration:
        def analyse() -> Exploration:
            budget.require_analysis_fits(self.specimen.pixels.shape, self.options)
            at = self.specimen.point(self.at)
            return Exploration.of(
                self.specimen, _candidates(self.image_key, at, self.options.extraction, self.specimen), at, self.options
            )

        return visitor.current().remember("exploration", self.key, analyse)

    def show_image(self, overview: Overview, e: Exploration | None, move: Move, reserve: int = 260) -> None:
        """The whole image, on which a click moves the point."""
        key, window = "image-whole", Box.around(self.at, self.options.window * self.options.scale, overview.box.shape)
        picker.mark(key, overview.box, window, None if e is None else e.group.centers[0])
        picker.clickable(overview.pixels, key, partial(move, overview.box), reserve=reserve)

    def heading(
        self, e: Exploration, sentence: str, figures: Callable[[Exploration], list[Figure]]
    ) -> st.delta_generator.DeltaGenerator:
        """The page's answer and its tools. Returns the answer's place, for one that comes later."""
        note = channels_note(self.specimen, self.bands)
        with st.container(horizontal=True):
            answer = st.container().empty()
            with st.container(horizontal=True, width="content", key="tools"):
                pins.button(self.key, self.source, e)
                self._exports(e, note, figures)
        with answer:
            display.headline(sentence)
        if note:
            st.caption(note)
        return answer

    def _exports(self, e: Exploration, note: str, figures: Callable[[Exploration], list[Figure]]) -> None:
        files: downloads.Files = {
            "Report (HTML)": ("report.html", lambda: report.of_exploration(self.source, e, self.bands, note)),
            "This page's pictures (PNG, zipped)": ("pictures.zip", lambda: pictures_zip(figures(e))),
            "Centres, distances, labels and scores (CSV)": ("group.csv", lambda: tables.group_csv(e)),
            "Variances and p-values (CSV)": ("components.csv", lambda: tables.components_csv(e)),
            "All arrays (NPZ)": ("arrays.npz", lambda: tables.arrays_npz(e)),
        }
        downloads.menu(self.source, python.for_exploration(self.source, e, self.bands), files)


def analysis(move: Move = move_within) -> tuple[Explorer, Exploration]:
    """Where there is none, the page says why, shows the image to click, and ends."""
    explorer = Explorer.from_sidebar()
    try:
        return explorer, explorer.explore()
    except InputError as error:
        st.warning(display.literal(str(error)))
    explorer.show_image(explorer.overview, None, move)
    return st.stop()


def choose_axes(e: Exploration) -> list[int]:
    """The three components of the 3D view, counted from 1."""
    rank = len(e.pca.variances)
    axes = []
    for first, (axis, column) in enumerate(zip("xyz", st.columns(3), strict=True), 1):
        with column:
            axes.append(inputs.number(f"axis_{axis}", f"Component on {axis}", 1, rank, first, "Counted from 1."))
    return axes


@st.cache_data(scope="session", max_entries=8, max_size="32MB", ttl=600, show_spinner=False)
def _candidates(image_key: tuple, at: tuple[int, int], options: Extraction, _specimen: Specimen) -> Candidates:
    """Keyed on a digest of the whole image: Streamlit's own hash would only sample the pixels."""
    return extract_candidates(_specimen, at, options)

"""The analysis that the sidebar asks for, and the image on which its point is chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import streamlit as st

from patchcore import Exploration, Options, Specimen
from patchcore.box import Box
from patchcore.options import Extraction
from patchcore.patches.candidates import Candidates, extract_candidates
from patchscope import budget
from patchscope.exports import python
from patchscope.figures.views import specimen_look
from patchscope.source import Source
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import appearance, images, options
from patchscope.ui.viewer import viewer
from patchscope.ui.viewer.tiles import Layer

CACHE_BYTES = 32 * 2**20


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
    def layer(self) -> Layer:
        specimen, name = self.specimen, ", ".join(filter(None, [images.name(), self.source.plane_name]))
        return Layer(
            name, specimen.pixels, specimen.observed, specimen_look(specimen, appearance.contrast(self.source))
        )

    def explore(self) -> Exploration:
        def analyse() -> Exploration:
            budget.require_analysis_fits(self.specimen.pixels.shape, self.options)
            at = self.specimen.point(self.at)
            return Exploration.of(
                self.specimen, _candidates(self.image_key, at, self.options.extraction, self.specimen), at, self.options
            )

        return visitor.current().remember("exploration", self.key, analyse)

    def code(self, e: Exploration) -> str:
        return python.for_exploration(self.source, e, self.bands)

    def show_image(
        self, layer: Layer, seed: np.ndarray | None, move: Callable[[tuple[int, int]], None], reserve: int = 0
    ) -> None:
        """The whole image with the window and the seed. It leaves `reserve` pixels more than a headline needs."""
        box, point = self.source.box, self.at if seed is None else (int(seed[0]), int(seed[1]))
        window = Box.around(self.at, self.options.window * self.options.scale, box.shape)
        size = self.source.picture.pixel_size
        marks: dict[str, Any] = {"point": point, "outlines": [window], "pixel_size": size and (size.x, size.unit)}
        viewer.show("whole", [layer], box, on_click=move, reserve=240 + reserve, **marks)


class TooLargeToCacheError(Exception):
    """Carries a result past the cache, which would keep one entry of any size."""


def _candidates(image_key: tuple, at: tuple[int, int], options: Extraction, specimen: Specimen) -> Candidates:
    try:
        return _cached_candidates(repr((image_key, at, options)), at, options, specimen)
    except TooLargeToCacheError as large:
        return large.args[0]


@st.cache_data(scope="session", max_entries=8, max_size=CACHE_BYTES, ttl=600, show_spinner=False)
def _cached_candidates(key: str, _at: tuple[int, int], _options: Extraction, _specimen: Specimen) -> Candidates:
    """The key holds a digest of the whole image: Streamlit's own hash would only sample the pixels."""
    candidates = extract_candidates(_specimen, _at, _options)
    # Besides the patches, an entry holds their places and the window.
    if 1.25 * candidates.patches.nbytes + 2 * candidates.area.pixels.nbytes > CACHE_BYTES:
        raise TooLargeToCacheError(candidates)
    return candidates

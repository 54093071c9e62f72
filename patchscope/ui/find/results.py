"""A result on the page: over the image, beside it, and as downloads."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from patchcore import Matches, Regions, Specimen
from patchcore.find.matches import size_of_motif
from patchscope.exports.tables import table_csv
from patchscope.files import Picture, encode_result
from patchscope.finding import outputs
from patchscope.finding.figures import Figures, by_region
from patchscope.finding.search import HELP, Found, Mode
from patchscope.ui import link
from patchscope.ui.components import display, downloads, inputs
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.explore.matches import PAGES
from patchscope.ui.find import searches
from patchscope.ui.viewer import viewer
from patchscope.ui.viewer.tiles import TILE, Layer


@dataclass(frozen=True, eq=False, kw_only=True)
class RegionLayer(Layer):
    labels: np.ndarray

    @property
    def identity(self) -> Hashable:
        return super().identity, id(self.labels)

    def tile(self, level: int, column: int, row: int) -> np.ndarray:
        side, step = TILE << level, 1 << level
        part = np.s_[row * side : (row + 1) * side : step, column * side : (column + 1) * side : step]
        observed = None if self.observed is None else self.observed[part]
        return by_region(super().tile(level, column, row), self.labels[part], observed)

    def value(self, x: int, y: int) -> str:
        return f"region {self.labels[y, x]}"


def show_image(explorer: Explorer, figures: Figures | None, reserve: int) -> None:
    layer, size, clickable = explorer.layer, explorer.source.picture.pixel_size, searches.mode() == "matches"
    if figures and isinstance(figures.found, Regions):
        layer = RegionLayer(layer.name, layer.pixels, layer.observed, layer.look, labels=figures.found.labels)
    viewer.show(
        "whole",
        [layer],
        explorer.source.box,
        point=explorer.at if clickable else None,
        marks=figures.marks() if figures else (),
        on_click=(lambda at: link.update(at=at, threshold=None)) if clickable else None,
        pixel_size=size and (size.x, size.unit),
        reserve=300 + reserve,
    )


def show_matches(matches: Matches, figures: Figures) -> None:
    average, histogram = figures.details()
    display.show(average)
    # The key ends a selection once it has moved the threshold.
    chosen = display.show(histogram, key=f"scores-{matches.threshold}", titled=False)
    if chosen and chosen.get("bin"):
        link.update(threshold=float(chosen["bin"][0]["Score"]))
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        inputs.slider("threshold", "Threshold", 0.0, 1.0, round(matches.chosen_threshold, 2), HELP["threshold"])
        automatic = searches.threshold() is None
        st.button("Automatic", disabled=automatic, on_click=link.update, kwargs={"threshold": None})
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Examine them on", width="content")
        for page in PAGES:
            if st.button(page, disabled=len(matches.centers) < 2):
                link.open_page(page, group="matches")
    _suggest_size(matches, figures.specimen)


def _suggest_size(matches: Matches, specimen: Specimen) -> None:
    if size := size_of_motif(specimen, matches.centers[0].tolist(), matches.size):
        st.caption(f"The image repeats about every {size} pixels here, so this patch holds only a part of the motif.")
        st.button(f"Use size {size}", on_click=searches.resize, args=(size,))


def files(found: Found, mode: Mode, picture: Picture) -> downloads.Files:
    def tiff(name: str) -> bytes:
        image = outputs.image(found, name, picture)
        [content] = encode_result(image.pixels, image, "tiff", dtype="same").files.values()
        return content

    return {
        f"The {mode} (CSV)": (f"{mode}.csv", lambda: table_csv(outputs.table(found, picture.pixel_size))),
        **{
            f"{title} (TIFF)": (f"{mode}-{name}.tif", partial(tiff, name))
            for name, title in outputs.IMAGES[mode].items()
        },
    }

"""The atlas on Select: the image coloured by signal dimension, filling in as a job computes it."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import streamlit as st

from patchcore import Atlas, Options, map_dimensions
from patchscope.figures.figure import Figure, Plate
from patchscope.figures.raster import HEAT
from patchscope.figures.views import Overview, tint
from patchscope.ui.components import display
from patchscope.ui.explore.explorer import Explorer
from patchscope.ui.session import jobs
from patchscope.ui.viewer.tiles import TILE, Layer

PAGE = "atlas"


@dataclass(frozen=True, eq=False, kw_only=True)
class AtlasLayer(Layer):
    """The image under a heat map of cells that are `step` pixels wide. `atlas` is None until all are known."""

    dimensions: np.ndarray
    step: int
    atlas: Atlas | None

    @property
    def identity(self) -> Hashable:
        return super().identity, id(self.dimensions)

    @property
    def most(self) -> float:
        return max(np.nanmax(self.dimensions), 1)

    def tile(self, level: int, column: int, row: int) -> np.ndarray:
        colours = super().tile(level, column, row)
        rows, columns = (
            np.minimum((first * TILE + np.arange(length) << level) // self.step, cells - 1)
            for first, length, cells in zip((row, column), colours.shape, self.dimensions.shape, strict=False)
        )
        return tint(colours, self.dimensions[np.ix_(rows, columns)] / self.most)

    def value(self, x: int, y: int) -> str:
        cell = y // self.step, x // self.step
        if np.isnan(signal := self.dimensions[cell]):
            return "no group"
        return f"dimension {signal:.0f}" + (
            f" ({self.atlas.dimensions[cell]:.0f} with the noise)" if self.atlas else ""
        )

    def figures(self) -> list[Figure]:
        overview = Overview.of(self.look.colours(self.pixels, self.observed))
        pixels = overview.tinted(self.dimensions / self.most, self.step).pixels
        return [Plate("The atlas", pixels, f"Signal dimension: violet 0, yellow {self.most:.0f}. Gray: no group.")]


def layer(explorer: Explorer, wanted: bool) -> AtlasLayer | None:
    """Starts the work if it is wanted, and draws its legend and progress. None while there is nothing to show."""
    if not wanted:
        jobs.cancel(PAGE)
        return None
    # The mixture's options do not change a dimension, so they do not start the work again.
    options = replace(explorer.options, n_components=Options.n_components, mixture_fit=Options.mixture_fit, seed=0)
    key, job = (PAGE, explorer.image_key, options), jobs.running(PAGE)
    step = options.scale * (16 if max(explorer.source.box.shape) > 256 * options.scale else 8)
    if (atlas := jobs.result(key)) is not None:
        dimensions = atlas.signal_dimensions
    elif error := jobs.failure(PAGE, [key]):
        st.error(display.literal(error))
        return None
    else:
        if job is None or job.keys != [key]:
            jobs.start(PAGE, {key: partial(map_dimensions, explorer.specimen, step, **asdict(options))})
        dimensions = _partial_map()
    if dimensions is None or np.isnan(dimensions).all():
        if atlas is not None:
            st.caption("The atlas is empty: no place in this image has a group.")
        return None
    image = explorer.layer
    shown = AtlasLayer("Atlas", image.pixels, image.observed, image.look, dimensions=dimensions, step=step, atlas=atlas)
    _legend(shown.most)
    return shown


def _partial_map() -> np.ndarray | None:
    job = jobs.running(PAGE)
    drawn = None if job is None else job.report

    @st.fragment(run_every=jobs.POLL_SECONDS)
    def poll() -> None:
        # The picture is outside the fragment, because a click on it must redraw the whole page.
        if next(first, False) is False and (job is None or job.ended.is_set() or job.report is not drawn):
            st.rerun()

    first = iter([True])
    poll()
    if drawn is None:
        return None
    st.progress(drawn.fraction, drawn.stage)
    return drawn.preview


def _legend(most: float) -> None:
    ramp = f'<span style="background: linear-gradient(90deg, {", ".join(HEAT)})"></span>'
    words = "Gray: no group. Clicks snap to cells."
    st.html(f'<div class="legend">Signal dimension: 0 {ramp} {most:.0f}. {words}</div>')

"""The layout that Denoise, Inpaint and Sensing share: an answer, the pictures, and the details."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import streamlit as st

from patchscope import budget
from patchscope.figures.comparison import Comparison
from patchscope.figures.figure import Figure
from patchscope.figures.views import Overview
from patchscope.recipes import Recipe
from patchscope.source import Source
from patchscope.ui import link
from patchscope.ui.components import display, inputs, picker
from patchscope.ui.explore import explorer
from patchscope.ui.restore import exports, region
from patchscope.ui.restore.runs import Runs
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import images


class Workbench:
    def __init__(self, source: Source, base: Recipe, recipes: Mapping[str, Recipe]) -> None:
        """`base` gives the task and the damage, which all `recipes` share."""
        self.source, self.page, self.recipes = source, base.task, recipes
        self.runs = runs = Runs(source, self.page)
        budget.require_job_fits((*(base.damage.crop or source.box).shape, source.bands))
        trial = visitor.current().remember("trial", (source.digest, base.damage), lambda: runs.trial(base.damage))
        self.comparison = Comparison(trial, base, runs.outcomes(recipes), region.look(source), images.point())

    def heading(
        self, invitation: str, label: str, *, more: Iterable[Recipe] = (), charts: Iterable[Figure] = ()
    ) -> None:
        """The answer, or the invitation and its button; then the job. `more` are the page's other recipes."""
        comparison = self.comparison
        with st.container(horizontal=True):
            with st.container():
                display.headline(comparison.headline if comparison.outcomes else invitation)
            self.runs.button(label, self.recipes.values(), type="primary")
            if comparison.outcomes:
                with st.container(width="content", key="tools"):
                    exports.menu(self.source, comparison, str(self.shown), list(charts))
        # A fixed container, so that the pictures below keep their position and are not reloaded.
        with st.container():
            region.note(self.source, comparison.trial.box)
            if not self.recipes:
                st.info("Choose at least one method in the sidebar.")
            self.runs.watch([*self.recipes.values(), *more])

    def pictures(self, on_drag: Callable[..., None] | None = None) -> None:
        """The input, one result and the original. A click moves the close-up; with `on_drag` the input is drawn on."""
        comparison, outcomes = self.comparison, self.comparison.outcomes
        names = [name for name in comparison.names if name not in outcomes or name == self.shown]
        for index, (column, name) in enumerate(zip(st.columns(max(2, len(names))), names, strict=False)):
            with column:
                display.title(name)
                overview, key = self._overview(name), f"{self.page}-{index}-{self.source.digest}"
                pixels = comparison.marked(name, overview).pixels if outcomes else overview.pixels
                if on_drag and index == 0:
                    picker.clickable(pixels, f"drag-{key}", partial(on_drag, overview.box), drag=True)
                else:
                    picker.clickable(pixels, key, partial(explorer.move_within, overview.box))

    def details(self) -> None:
        comparison = self.comparison
        if not comparison.outcomes:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(comparison.outcomes) > 1:
                names, more = list(comparison.outcomes), {"widget": st.pills, "label_visibility": "collapsed"}
                inputs.choice("shown", "Result shown", names, comparison.best, None, width="content", **more)
            st.caption("Click a picture to move the close-up.", width="stretch")
            exports.explorer_links(self.source, comparison, str(self.shown))
        display.table(comparison.table())
        if comparison.recipe.is_experiment:
            st.caption(f"PSNR and SSIM take {comparison.trial.peak:.5g} as white.")
        display.row(comparison.spectral_charts(), 2)
        close_ups, residuals = comparison.close_ups(), comparison.residuals()
        for plates in [close_ups + residuals] if len(comparison.outcomes) == 1 else [close_ups, residuals]:
            display.row(plates, min(max(len(plates), 4), 5))
        display.row(comparison.dictionaries(), 3)

    @property
    def shown(self) -> str | None:
        outcomes = self.comparison.outcomes
        return link.choice("shown", outcomes, self.comparison.best) if outcomes else None

    def _overview(self, name: str) -> Overview:
        comparison = self.comparison
        role, recipe = (
            ("restored", self.recipes[name]) if name in comparison.outcomes else (name, comparison.recipe.damage)
        )
        return visitor.current().remember(
            role, (self.source.digest, recipe, comparison.look), lambda: comparison.overview(name)
        )

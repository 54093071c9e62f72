"""The layout that Denoise, Inpaint and Sensing share: an answer, the viewer, the details and the exports."""

from collections.abc import Callable, Mapping

import streamlit as st

from patchcore.box import Box
from patchscope import budget
from patchscope.exports import python
from patchscope.figures.restoring.comparison import Comparison
from patchscope.recipes import Attachment, Recipe
from patchscope.source import Source
from patchscope.ui import link, state
from patchscope.ui.components import inputs
from patchscope.ui.components.sheet import Sheet
from patchscope.ui.restore import exports, region
from patchscope.ui.restore.runs import Runs
from patchscope.ui.sidebar import images
from patchscope.ui.viewer import viewer
from patchscope.ui.viewer.tiles import Layer


class Workbench:
    def __init__(
        self, source: Source, base: Recipe, recipes: Mapping[str, Recipe], reference: Attachment | None = None
    ) -> None:
        """`base` gives the task and the damage, which all `recipes` share. `source` may be a whole stack."""
        self.source, self.recipes, box = source, recipes, base.damage.crop or source.box
        budget.require_job_fits((*box.shape, *source.picture.pixels.shape[2:]))
        self.scoring = exports.scoring(source.picture, reference)
        self.runs = self.runs_in(base.task)
        self.comparison = comparison = self.compare(base, recipes)
        self.shown = link.choice("shown", comparison.outcomes, comparison.best) if comparison.outcomes else None
        name = " ".join([base.task, *comparison.outcomes, region.tag(source, box)])
        pictured = [f"all planes, pictured at {images.current().plane_name}"] * source.picture.is_stack
        self.sheet = Sheet(source, name, ", ".join(filter(None, [region.words(source, box), *pictured])))

    def runs_in(self, slot: str) -> Runs:
        return Runs(self.source, slot, self.scoring, (self.source.stack or self.source).peak)

    def compare(self, base: Recipe, recipes: Mapping[str, Recipe], role: str = "") -> Comparison:
        source = self.source
        plane = tuple(images.current().plane.values()) if source.picture.is_stack else ()
        trial, at = self.runs.trial(base, role), link.point("at", source.box.shape, source.home)
        return Comparison(trial, base, self.runs.outcomes(recipes), region.look(source), at, plane)

    def heading(self, invitation: str, label: str | None) -> None:
        """The answer, or the invitation; the button, unless `label` is None; then the job."""
        comparison, memory = self.comparison, state.memory()
        with st.container(horizontal=True):
            with st.container():
                self.sheet.headline(comparison.headline(self.shown) if self.shown else invitation, "Result")
            pressed, memory.start_requested = memory.start_requested, False
            if label:
                self.runs.button(label, self.recipes.values(), pressed, type="primary")
            if self.shown and self.source.stack and comparison.recipe.task != "sense":
                st.button("Run the whole stack", type="primary", on_click=region.run_whole_stack)
            self._tools = st.container(width="content", key="tools")
        # A fixed container, so that the pictures below keep their position and are not reloaded.
        with st.container():
            region.note(self.source, comparison.trial.box)
            if not self.recipes:
                st.info("Choose at least one method in the sidebar.")
            self.runs.watch(self.recipes.values())

    def pictures(self, on_rectangle: Callable[[Box], None] | None = None) -> None:
        """The input, one result and the truth. A click moves the point, and the close-up with it."""
        comparison, size = self.comparison, self.source.picture.pixel_size
        names = [name for name in comparison.names if name not in comparison.outcomes or name == self.shown]
        viewer.show(
            f"viewer-{comparison.recipe.task}",
            [Layer(name, *comparison.picture(name), comparison.look, comparison.marks_missing) for name in names],
            comparison.trial.box,
            point=comparison.point,
            outlines=[comparison.close] * bool(self.shown),
            on_click=images.move_to,
            on_rectangle=on_rectangle,
            pixel_size=size and (size.x, size.unit),
        )
        self.sheet.add(comparison.overviews)

    def details(self) -> None:
        comparison = self.comparison
        if not self.shown:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(comparison.outcomes) > 1:
                names, more = list(comparison.outcomes), {"widget": st.pills, "label_visibility": "collapsed"}
                inputs.choice("shown", "Result shown", names, comparison.best, None, width="content", **more)
            st.caption("Click a picture to move the close-up.", width="stretch")
            exports.explorer_links(self.source, comparison, self.shown)
        for figures, columns in comparison.rows():
            self.sheet.row(figures, columns)

    def export(self) -> None:
        """Call it last, when the page's sheet is complete."""
        recipes = {name: one.recipe for name, one in self.comparison.outcomes.items()} or dict(self.recipes)
        shown = recipes.pop(self.shown or next(iter(recipes), ""), self.comparison.recipe)
        code = python.for_restoration(self.source, shown, recipes)
        self.sheet.export(self._tools, code, {}, lambda: exports.result_files(self.source, self.comparison, self.shown))

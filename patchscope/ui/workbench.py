"""What Denoise, Inpaint and Sensing share: run some recipes on one trial, and compare what comes back."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, get_args

import streamlit as st

from patchcore import Progress
from patchcore.restore.result import Effort, Method
from patchscope import budget
from patchscope.exports import python, report
from patchscope.exports.pictures import pictures_zip
from patchscope.figures import dictionary
from patchscope.figures.comparison import Comparison
from patchscope.figures.figure import Figure
from patchscope.figures.raster import fitted
from patchscope.figures.views import Look, Overview
from patchscope.files import Picture, encode_image, writable_formats
from patchscope.jobs.queue import Step
from patchscope.recipes import METHOD_NAMES, Damage, Outcome, Recipe, Trial, cook
from patchscope.source import Source
from patchscope.ui import downloads, explorer, images, region, visitor, widgets, work


def choose_methods() -> list[Method]:
    help = "Gaussian groups measures best. BPFA also infers its own uncertainty."
    return st.pills(
        "Methods",
        list(METHOD_NAMES),
        default=["groups"],
        selection_mode="multi",
        format_func=METHOD_NAMES.__getitem__,
        help=help,
        **widgets.kept("methods"),
    )


def choose_effort() -> Effort:
    help = "More effort is slower, and a little better."
    return st.segmented_control(
        "Effort",
        get_args(Effort),
        default="normal",
        required=True,
        format_func=str.capitalize,
        width="stretch",
        help=help,
        **widgets.kept("effort"),
    )


def choose_seed() -> int:
    with st.expander("Advanced"):
        help = "Of the noise, the mask, the projections and the method. The same seed gives the same result."
        return st.number_input("Random seed", 0, 9999, help=help, **widgets.kept("trial_seed"))


class Workbench:
    def __init__(self, source: Source, base: Recipe, recipes: Mapping[str, Recipe]) -> None:
        """`base` gives the task and the damage, which all `recipes` share."""
        self.source, self.page, self.recipes = source, base.task, recipes
        # Before the results, so that one which arrives during this run is fetched by the next.
        self.job = work.running(self.page)
        budget.require_job_fits((*(base.damage.crop or source.box).shape, source.bands))
        trial = visitor.current().remember("trial", (source.digest, base.damage), lambda: self._trial(base.damage))
        self.comparison = Comparison(trial, base, self.outcomes(recipes), region.look(source), images.point())

    def key(self, recipe: Recipe) -> Hashable:
        return self.source.digest, recipe

    def outcomes(self, recipes: Mapping[str, Recipe]) -> dict[str, Outcome]:
        """Those that are finished."""
        return {name: found for name, recipe in recipes.items() if (found := work.result(self.key(recipe)))}

    def button(self, label: str, recipes: Iterable[Recipe], **more: Any) -> None:
        missing = [recipe for recipe in recipes if work.result(self.key(recipe)) is None]
        underway = self.job is not None and all(self.key(recipe) in self.job.keys for recipe in missing)
        # Not a callback, which would start the settings from before a change that came with the click.
        if missing and not underway and st.button(label, **more):
            self._start(missing)
            st.rerun()

    def heading(
        self, invitation: str, label: str, *, more: Iterable[Recipe] = (), charts: Iterable[Figure] = ()
    ) -> None:
        """The answer, or the invitation and its button; then the job. `more` are the page's other recipes."""
        comparison = self.comparison
        with st.container(horizontal=True):
            with st.container():
                widgets.headline(comparison.headline if comparison.outcomes else invitation)
            self.button(label, self.recipes.values(), type="primary")
            if comparison.outcomes:
                with st.container(width="content", key="tools"):
                    self._exports(list(charts))
        # One place for what comes and goes, or the pictures below would move in the page and load again.
        with st.container():
            region.note(self.source, comparison.trial.box)
            if not self.recipes:
                st.info("Choose at least one method in the sidebar.")
            keys = [self.key(recipe) for recipe in (*self.recipes.values(), *more)]
            work.watch(self.page, self.job, keys, show_preview)

    def pictures(self, on_drag: Callable[..., None] | None = None) -> None:
        """The input, one result and the original. A click moves the close-up; with `on_drag` the input is drawn on."""
        comparison, outcomes = self.comparison, self.comparison.outcomes
        names = [name for name in comparison.names if name not in outcomes or name == self.shown]
        for index, (column, name) in enumerate(zip(st.columns(max(2, len(names))), names, strict=False)):
            with column:
                widgets.title(name)
                overview, key = self._overview(name), f"{self.page}-{index}-{self.source.digest}"
                pixels = comparison.marked(name, overview).pixels if outcomes else overview.pixels
                if on_drag and index == 0:
                    widgets.clickable(pixels, f"drag-{key}", partial(on_drag, overview.box), drag=True)
                else:
                    widgets.clickable(pixels, key, partial(explorer.move_within, overview.box))

    def details(self) -> None:
        comparison = self.comparison
        if not comparison.outcomes:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(comparison.outcomes) > 1:
                st.pills(
                    "Result shown", list(comparison.outcomes), label_visibility="collapsed", **widgets.kept("shown")
                )
            self._doors()
        widgets.table(comparison.table())
        if comparison.recipe.is_experiment:
            st.caption(f"PSNR and SSIM take {comparison.trial.peak:.5g} as white.")
        widgets.row(comparison.spectral_charts(), 2)
        close_ups, residuals = comparison.close_ups(), comparison.residuals()
        for plates in [close_ups + residuals] if len(comparison.outcomes) == 1 else [close_ups, residuals]:
            widgets.row(plates, min(max(len(plates), 4), 5))
        widgets.row(comparison.dictionaries(), 3)

    @property
    def shown(self) -> str | None:
        outcomes, chosen = (self.comparison.outcomes, st.session_state.get("shown", st.query_params.get("shown")))
        return chosen if chosen in outcomes else self.comparison.best if outcomes else None

    def _trial(self, damage: Damage) -> Trial:
        return Trial.of(self.source.picture, damage, self.source.peak)

    def _start(self, recipes: list[Recipe]) -> None:
        # Fresh trials: the worker adds the noise itself, so only the clean crop travels.
        trials = {damage: self._trial(damage) for damage in {recipe.damage for recipe in recipes}}
        steps: dict[Hashable, Step] = {
            self.key(recipe): partial(cook, trials[recipe.damage], recipe) for recipe in recipes
        }
        work.start(self.page, steps)

    def _overview(self, name: str) -> Overview:
        comparison = self.comparison
        role, recipe = (
            ("restored", self.recipes[name]) if name in comparison.outcomes else (name, comparison.recipe.damage)
        )
        return visitor.current().remember(
            role, (self.source.digest, recipe, comparison.look), lambda: comparison.overview(name)
        )

    def _doors(self) -> None:
        """From a restored pixel to the microscope."""
        comparison, name = self.comparison, str(self.shown)
        (x, y), trial = comparison.point, comparison.trial

        def open_file() -> None:
            images.move_to((x, y))
            st.switch_page(st.session_state.select_page)

        def open_restored() -> None:
            outcome = comparison.outcomes[name]
            picture = Picture(
                outcome.restoration.image, None, f"{self.source.stem} ({name})", trial.original.colour, None
            )
            images.switch_to(
                images.RESTORED, Source(picture, recipe_code=python.for_restoration(self.source, outcome.recipe))
            )
            images.move_to((x - trial.box.left, y - trial.box.top))
            st.switch_page(st.session_state.select_page)

        st.caption("Click a picture to move the close-up.", width="stretch")
        st.button(f"Open ({x}, {y}) in the microscope", on_click=open_file)
        st.button("Open it in the restored image", on_click=open_restored, help="The result joins the list of images.")

    def _exports(self, charts: list[Figure]) -> None:
        comparison, name, like = self.comparison, str(self.shown), self.comparison.trial.original
        outcome = comparison.outcomes[name]
        ending = outcome.restoration.method + "-crop" * (comparison.trial.box != self.source.box)
        files: dict[str, tuple[str, Callable[[], str | bytes]]] = {
            f"{name}, as {like.pixels.dtype} {format.upper()}": (
                f"{ending}.{format}",
                partial(encode_image, outcome.restoration.image, like, format),
            )
            for format in writable_formats(like)
        }
        files["Report (HTML)"] = "report.html", lambda: report.of_restoration(self.source, comparison, charts)
        files["This page's pictures (PNG, zipped)"] = (
            "pictures.zip",
            lambda: pictures_zip([*comparison.figures(), *charts]),
        )
        downloads.menu(self.source, python.for_restoration(self.source, outcome.recipe), files)


def show_preview(progress: Progress) -> None:
    """The picture and the atoms so far."""
    shown, colour = [], images.current().picture.colour
    if progress.preview is not None:
        shown.append(fitted(Look.of(progress.preview, None, colour).colours(progress.preview), 500))
    if progress.atoms is not None:
        shown.append(dictionary.atoms(progress.atoms).pixels)
    widgets.transient(shown)

"""Running recipes on an image as a job, and fetching their outcomes."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from patchcore import Progress
from patchscope.figures import dictionary
from patchscope.figures.raster import fitted
from patchscope.figures.views import Look
from patchscope.recipes import Damage, Outcome, Recipe, Trial, run_recipe
from patchscope.source import Source
from patchscope.ui.components import display
from patchscope.ui.session import jobs
from patchscope.ui.sidebar import images


class Runs:
    def __init__(self, source: Source, page: str) -> None:
        # The job is read before the results, so that one which arrives during this run is fetched by the next.
        self.source, self.page, self.job = source, page, jobs.running(page)

    def key(self, recipe: Recipe) -> Hashable:
        return self.source.digest, recipe

    def outcomes(self, recipes: Mapping[str, Recipe]) -> dict[str, Outcome]:
        """The outcomes of those recipes that have finished."""
        return {name: found for name, recipe in recipes.items() if (found := jobs.result(self.key(recipe)))}

    def button(self, label: str, recipes: Iterable[Recipe], **more: Any) -> None:
        missing = [recipe for recipe in recipes if jobs.result(self.key(recipe)) is None]
        underway = self.job is not None and all(self.key(recipe) in self.job.keys for recipe in missing)
        # Not a callback, which would start the settings from before a change that came with the click.
        if missing and not underway and st.button(label, **more):
            self._start(missing)
            st.rerun()

    def watch(self, recipes: Iterable[Recipe]) -> None:
        jobs.watch(self.page, self.job, map(self.key, recipes), show_preview)

    def trial(self, damage: Damage) -> Trial:
        return Trial.of(self.source.picture, damage, self.source.peak)

    def _start(self, recipes: list[Recipe]) -> None:
        # Fresh trials: the worker adds the noise itself, so only the clean crop travels.
        trials = {damage: self.trial(damage) for damage in {recipe.damage for recipe in recipes}}
        jobs.start(
            self.page, {self.key(recipe): partial(run_recipe, trials[recipe.damage], recipe) for recipe in recipes}
        )


def show_preview(progress: Progress) -> None:
    """The picture and the atoms so far."""
    shown, colour = [], images.current().picture.colour
    if progress.preview is not None:
        shown.append(fitted(Look.of(progress.preview, None, colour).colours(progress.preview), 500))
    if progress.atoms is not None:
        shown.append(dictionary.atoms(progress.atoms).pixels)
    display.transient(shown)

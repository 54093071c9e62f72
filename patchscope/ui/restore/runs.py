"""Running recipes on an image as a job, and fetching their outcomes."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from patchcore import Progress
from patchscope.figures.raster import fitted
from patchscope.figures.restoring import dictionary
from patchscope.figures.views import Look
from patchscope.jobs.queue import Job
from patchscope.recipes import Outcome, Recipe, Scoring, Trial, run_recipe
from patchscope.source import Source
from patchscope.ui.components import display
from patchscope.ui.session import jobs, visitor
from patchscope.ui.sidebar import appearance, images


class Runs:
    """One place on a page where work is started and watched. Jobs in different slots do not stop each other."""

    def __init__(self, source: Source, slot: str, scoring: Scoring, peak: float) -> None:
        # The job is read before the results, so that one which arrives during this run is fetched by the next.
        self.source, self.slot, self.scoring, self.peak, self.job = source, slot, scoring, peak, jobs.running(slot)

    def key(self, recipe: Recipe) -> Hashable:
        return *self.image_key, recipe

    def trial(self, recipe: Recipe, role: str = "") -> Trial:
        """The last one of each `role` is kept."""
        key = self.image_key, recipe.damage, recipe.is_experiment, self.scoring
        return visitor.current().remember(f"trial {role}", key, lambda: self._new_trial(recipe))

    def outcomes(self, recipes: Mapping[str, Recipe]) -> dict[str, Outcome]:
        """The outcomes of those recipes that have finished."""
        return {name: found for name, recipe in recipes.items() if (found := jobs.result(self.key(recipe)))}

    def button(self, label: str, recipes: Iterable[Recipe], pressed: bool = False, **more: Any) -> None:
        """Shown while any of the recipes is neither finished nor under way."""
        missing = [recipe for recipe in recipes if jobs.result(self.key(recipe)) is None]
        if not missing or (self.job and all(self.key(recipe) in self.job.keys for recipe in missing)):
            return
        # Not a callback, which would start the settings from before a change that came with the click.
        if start_button(label, self.job, **more) or (pressed and not self.job):
            # Fresh trials: the worker adds the noise itself, so only the clean crop travels.
            trials = {recipe.damage: self._new_trial(recipe) for recipe in missing}
            jobs.start(self.slot, {self.key(one): partial(run_recipe, trials[one.damage], one) for one in missing})
            st.rerun()

    def watch(self, recipes: Iterable[Recipe]) -> None:
        jobs.watch(self.slot, self.job, map(self.key, recipes), show_preview)

    @property
    def image_key(self) -> tuple[Hashable, ...]:
        return self.source.digest, self.source.picture.axes_guessed, self.source.picture.name

    def _new_trial(self, recipe: Recipe) -> Trial:
        return Trial.of(self.source.picture, recipe, self.peak, self.scoring)


def start_button(label: str, running: Job | None, **more: Any) -> bool:
    """It says so if it would stop a job."""
    return st.button(f"Stop the running job, and {label[0].lower()}{label[1:]}" if running else label, **more)


def show_preview(progress: Progress) -> None:
    """The picture and the atoms so far."""
    shown, source = [], images.current()
    if (preview := progress.preview) is not None:
        look = Look.of(preview, None, source.picture.colour and preview.shape[2:] == (3,))
        shown.append(fitted(Look(look.bands, look.scales, appearance.contrast(source)).colours(preview), 500))
    if progress.atoms is not None:
        shown.append(dictionary.atoms(progress.atoms).pixels)
    display.transient(shown)

"""Running a recipe on a trial."""

import time
from dataclasses import dataclass, field

import numpy as np

from patchcore import Restoration
from patchcore.progress import Callback, silent
from patchscope.recipes import steps
from patchscope.recipes.calls import run
from patchscope.recipes.recipe import Attachment, Recipe
from patchscope.recipes.trial import Scoring, Trial


@dataclass(frozen=True, eq=False)
class Outcome:
    recipe: Recipe
    restoration: Restoration
    seconds: float
    means: tuple[float, float]
    """Of the observed values, before and after."""
    _scores: dict[object, dict[str, float]] = field(default_factory=dict)
    _differs: dict[object, bool] = field(default_factory=dict)

    def differs_as_saved(self, trial: Trial) -> bool:
        """False if rounding undoes all that was changed."""
        if (key := _key(trial.scoring)) not in self._differs:
            slight, image = self.restoration.removed < 0.5, self.restoration.image
            same = slight and np.array_equal(trial.saved(image, self.recipe.fills).pixels, trial.pixels)
            self._differs[key] = not same
        return self._differs[key]

    def scores(self, trial: Trial) -> dict[str, float]:
        key = _key(trial.scoring)
        if key not in self._scores:
            self._scores[key] = trial.score(self.restoration.image, self.recipe.fills)
        return self._scores[key]


def _key(scoring: Scoring) -> object:
    """Without the reference's pixels, which an outcome must not keep alive."""
    return scoring.dtype, scoring.format, scoring.reference and scoring.reference.digest


def run_recipe(trial: Trial, recipe: Recipe, progress: Callback = silent) -> Outcome:
    """Damage, restore and score."""
    if recipe.task == "sense":
        trial.require_complete()
    files = {"atoms": recipe.dictionary, "measurements": recipe.measurements}
    contents = {name: file.content for name, file in files.items() if isinstance(file, Attachment)}
    *preparation, restoration = steps.restoration(recipe, trial.original)
    variables = run(preparation, **vars(trial.damaged), **contents)
    start = time.perf_counter()
    result = restoration.evaluate(variables, progress=progress)
    seconds, observed = time.perf_counter() - start, True if trial.observed is None else trial.observed
    before, after = (float(np.mean(image, dtype=float, where=observed)) for image in (trial.pixels, result.image))
    outcome = Outcome(recipe, result, seconds, (before, after))
    outcome.scores(trial)  # here, in the job's process, so that the page need not wait for them
    return outcome

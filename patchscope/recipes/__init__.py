"""A restoration described as a value, which the pages and the command line both build, run and print."""

from patchscope.recipes.recipe import AtomSource, Attachment, Damage, Recipe, Task, digest_of, usual_share
from patchscope.recipes.running import Outcome, run_recipe
from patchscope.recipes.trial import Scoring, Trial, white_level
from patchscope.recipes.wording import describe

__all__ = [
    "AtomSource",
    "Attachment",
    "Damage",
    "Outcome",
    "Recipe",
    "Scoring",
    "Task",
    "Trial",
    "describe",
    "digest_of",
    "run_recipe",
    "usual_share",
    "white_level",
]

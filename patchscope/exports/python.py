"""The few lines of Python that reproduce a result exactly."""

from collections.abc import Mapping
from typing import Any

import patchcore
import patchscope
from patchcore.box import Box
from patchscope import recipes
from patchscope.calls import Call, Name
from patchscope.recipes import PIXELS, Attachment, Damage, Recipe
from patchscope.settings import changed
from patchscope.source import Source

OBSERVED = Name("picture.observed")


def for_exploration(source: Source, e: patchcore.Exploration, bands: tuple[int, ...] | None) -> str:
    return _script(
        source,
        Call("e", patchcore.explore, PIXELS, observed=OBSERVED, at=e.at, bands=bands, **changed(e.options)),
        "print(e.group.centers[0], e.pca.dimension, e.pca.std)",
        'print(*e.verdict.sentences.values(), sep="\\n")',
    )


def for_dictionary(source: Source, crop: Box | None, settings: Mapping[str, Any]) -> str:
    learning = Call("dictionary", patchcore.learn_dictionary, PIXELS, observed=OBSERVED, **settings)
    return _script(source, *recipes.selection_calls(Damage(crop)), learning)


def for_restoration(source: Source, recipe: Recipe) -> str:
    damage, files = recipe.damage, []
    if damage.mask_file:
        files += [f"mask = patchscope.as_mask(patchscope.read_image({damage.mask_file.name!r}), picture.pixels.shape)"]
    if isinstance(recipe.dictionary, Attachment):
        files += ["import numpy as np", f"atoms = np.load({recipe.dictionary.name!r})"]
    restoration = recipes.restoration_calls(recipe, source.picture.name)
    return _script(source, *files, *recipes.selection_calls(damage), *recipes.damage_calls(damage), *restoration)


def _script(source: Source, *lines: Call | str) -> str:
    picture = source.picture
    if source.recipe_code:
        reading = f"picture = patchscope.Picture(result.image, None, {picture.name!r}, {picture.colour}, None)"
    elif source.sample:
        reading = str(Call("picture", patchscope.read_sample, source.sample))
    else:
        reading = str(Call("picture", patchscope.read_image, picture.name, variable=source.variable))
    return "\n".join([source.recipe_code or "import patchcore, patchscope\n", reading, *map(str, lines)]) + "\n"

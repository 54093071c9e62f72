"""The few lines of Python that reproduce a result exactly."""

from collections.abc import Iterable, Mapping
from typing import Any

import patchcore
import patchscope
from patchcore.box import Box
from patchscope.recipes import Attachment, Damage, Recipe, steps
from patchscope.recipes.calls import Call, Name
from patchscope.recipes.steps import OBSERVED, PICTURE, PIXELS
from patchscope.settings import changed
from patchscope.source import Source

IMPORTS = "import patchcore, patchscope\n"


def for_exploration(source: Source, e: patchcore.Exploration, bands: tuple[int, ...] | None) -> str:
    return _script(
        source,
        Call("e", patchcore.explore, PIXELS, observed=OBSERVED, at=e.at, bands=bands, **changed(e.options)),
        "print(e.group.centers[0], e.pca.dimension, e.pca.std)",
        'print(*e.verdict.sentences.values(), sep="\\n")',
    )


def for_calls(source: Source, calls: Iterable[Call | str]) -> str:
    return _script(source, *calls)


def for_dictionary(source: Source, crop: Box | None, settings: Mapping[str, Any]) -> str:
    learning = Call("dictionary", patchcore.learn_dictionary, PIXELS, observed=OBSERVED, **settings)
    return _script(source, *steps.selection(Damage(crop)), learning)


def for_restoration(source: Source, recipe: Recipe, others: Mapping[str, Recipe] | None = None) -> str:
    """It leaves the restoration in `result`. The `others` on the same page follow as comments."""
    lines = _restoration(source, recipe)
    for name, other in (others or {}).items():
        lines += [f"\n# {name}:", *(f"# {line}" for line in _restoration(source, other) if line not in lines)]
    return _script(source, *lines)


def for_restored_picture(source: Source, recipe: Recipe, **options: str | None) -> str:
    """It leaves the result, as it would be saved, in `picture`."""
    saving = Call("picture", patchscope.as_saved, Name("result.image"), PICTURE, filled=recipe.fills, **options)
    return _script(source, *_restoration(source, recipe), saving)


def for_measurements(file: Attachment, projections: str | None = None) -> str:
    """It leaves the user's `measurements`, and their linear estimate in `picture`."""
    reading = Call("measurements", patchscope.read_measurements, file.name, projections=projections)
    return f"{IMPORTS}\n{reading}\n{Call('picture', patchscope.linear_picture, Name('measurements'))}\n"


def _restoration(source: Source, recipe: Recipe) -> list[str]:
    damage, picture, files = recipe.damage, source.picture, []
    if mask := damage.mask_file:
        plane = f".plane({_keywords(source.plane)})" * bool(mask.plane)
        files += [f"mask = patchscope.mask_for(patchscope.read_image({mask.name!r}){plane}, picture)"]
    if isinstance(recipe.dictionary, Attachment):
        files += ["import numpy as np", f"atoms = np.load({recipe.dictionary.name!r})"]
    calls = [*steps.selection(damage), *steps.degradation(damage, picture), *steps.restoration(recipe, picture)]
    return [*files, *map(str, calls)]


def _script(source: Source, *lines: Call | str) -> str:
    if source.sample:
        reading = Call("picture", patchscope.read_sample, source.sample)
    else:
        reading = Call(
            "picture", patchscope.read_image, source.picture.name, variable=source.variable, axes=source.axes
        )
    plane = [f"picture = picture.plane({_keywords(source.plane)})"] * bool(source.plane)
    start = source.recipe_code or f"{IMPORTS}\n{reading}"
    return "\n".join([start, *plane, *map(str, lines)]) + "\n"


def _keywords(values: Mapping[str, int]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())

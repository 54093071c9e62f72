"""The few lines of Python that reproduce a result exactly."""

from collections.abc import Mapping
from typing import Any

from patchcore import Exploration
from patchcore.box import Box
from patchscope.recipes import Attachment, Recipe
from patchscope.settings import changed
from patchscope.source import Source


def for_exploration(source: Source, e: Exploration, bands: tuple[int, ...] | None) -> str:
    arguments = _arguments({"at": e.at, "bands": bands} | changed(e.options))
    return _script(
        source,
        f"e = patchcore.explore(picture.pixels, observed=picture.observed, {arguments})",
        "print(e.group.centers[0], e.pca.dimension, e.pca.std)",
        'print(*e.verdict.sentences.values(), sep="\\n")',
    )


def for_dictionary(source: Source, crop: Box | None, settings: Mapping[str, Any]) -> str:
    call = f"dictionary = patchcore.learn_dictionary(image, observed=observed, {_arguments(settings)})"
    return _script(source, *_cropping(source, crop), call)


def for_restoration(source: Source, recipe: Recipe) -> str:
    damage, seed = recipe.damage, recipe.damage.seed
    lines = _cropping(source, damage.crop)
    settings = {"method": recipe.method, "seed": seed, "effort": recipe.effort}
    if recipe.task == "sense":
        atoms = _dictionary(source, recipe)
        lines += [
            f"measurements = patchcore.measure(image, per_block={recipe.per_block}, seed={seed})",
            f"result = patchcore.recover(measurements, dictionary={atoms}, {_arguments(settings)})",
        ]
        return _script(source, *lines)
    lines += _masking(source, recipe)
    if damage.noise:
        lines.append(f"image = patchcore.add_noise(image, {damage.noise!r}, seed={seed})")
    arguments = _arguments(settings | {"sigma": recipe.sigma})
    return _script(source, *lines, f"result = patchcore.{recipe.task}(image, observed=observed, {arguments})")


def _script(source: Source, *lines: str) -> str:
    start, picture = "import patchcore, patchscope\n", source.picture
    if source.recipe_code:
        start = source.recipe_code
        reading = f"patchscope.Picture(result.image, None, {picture.name!r}, colour={picture.colour}, peak=None)"
    elif source.sample:
        reading = f"patchscope.read_sample({source.sample!r})"
    else:
        variable = "" if source.variable is None else f", variable={source.variable!r}"
        reading = f"patchscope.read_image({picture.name!r}{variable})"
    numpy = ["import numpy as np"] * any("np." in line for line in lines)
    return "\n".join([*numpy, start, f"picture = {reading}", *lines]) + "\n"


def _arguments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items() if value is not None)


def _index(box: Box | None) -> str:
    return "" if box is None else f"[{box.top}:{box.bottom}, {box.left}:{box.right}]"


def _cropping(source: Source, crop: Box | None) -> list[str]:
    observed = "None" if source.picture.observed is None else f"picture.observed{_index(crop)}"
    return [f"image, observed = picture.pixels{_index(crop)}, {observed}"]


def _masking(source: Source, recipe: Recipe) -> list[str]:
    damage, lines = recipe.damage, []
    if damage.mask:
        pattern = f"{damage.mask!r}, {damage.observed_share!r}, seed={damage.seed}"
        lines.append(f"observed &= patchcore.make_mask(image.shape, {pattern})")
    if damage.mask_file:
        bands = "[..., None]" * (damage.mask_file.array.ndim < source.picture.pixels.ndim)
        lines += [
            f"mask = patchscope.as_mask(patchscope.read_image({damage.mask_file.name!r}), picture.pixels.shape)",
            f"observed &= {'~' * damage.invert_mask}mask{_index(damage.crop)}{bands}",
        ]
    for hole in damage.holes:
        inside = hole if damage.crop is None else hole.relative_to(damage.crop).grown(0, damage.crop.shape)
        lines.append(f"observed{_index(inside)} = False")
    writable = "np.ones(image.shape, bool)" if source.picture.observed is None else "observed.copy()"
    return [f"observed = {writable}", *lines] if lines else []


def _dictionary(source: Source, recipe: Recipe) -> str:
    if isinstance(recipe.dictionary, Attachment):
        return f"np.load({recipe.dictionary.name!r})"
    if recipe.dictionary == "samples":
        return f"patchscope.sample_dictionary(without={source.picture.name!r})"
    return repr(recipe.dictionary)

"""The pipeline from a picture to a result, as calls that are both run and printed."""

import patchcore
from patchscope.files import Picture
from patchscope.marking import crop, mark_missing
from patchscope.recipes.calls import Call, Name
from patchscope.recipes.recipe import Damage, Recipe
from patchscope.samples import sample_dictionary

PICTURE, PIXELS, OBSERVED = Name("picture"), Name("picture.pixels"), Name("picture.observed")


def selection(damage: Damage) -> list[Call]:
    """Mark the user's holes in `picture`, and crop it. `mask` is the mask file's array."""
    mask, holes = damage.mask_file and Name("mask"), [tuple(hole) for hole in damage.holes] or None
    marking = Call("picture", mark_missing, PICTURE, mask=mask, invert=damage.invert_mask or None, holes=holes)
    cropping = [Call("picture", crop, PICTURE, tuple(damage.crop))] if damage.crop else []
    return [marking] * bool(mask or holes) + cropping


def degradation(damage: Damage, picture: Picture) -> list[Call]:
    """An experiment's mask and noise."""
    shape, options = Name("picture.pixels.shape"), {"seed": damage.seed, "axes": axes_of(picture)}
    masking = [
        Call("kept", patchcore.make_mask, shape, damage.mask, damage.observed_share, **options),
        Call("picture", mark_missing, PICTURE, mask=Name("kept")),
    ]
    noise = Call("noisy", patchcore.add_noise, PIXELS, damage.noise, kind=damage.noise_kind, **options)
    return masking * bool(damage.mask) + [noise] * bool(damage.noise)


def restoration(recipe: Recipe, picture: Picture) -> list[Call]:
    """The last call gives `result`. `atoms` and `measurements` are what the recipe's files hold."""
    seed, atoms = recipe.damage.seed, recipe.dictionary if recipe.dictionary in (None, "dct") else Name("atoms")
    options = {"method": recipe.method, "dictionary": atoms, "seed": seed, "effort": recipe.effort}
    calls = [Call("atoms", sample_dictionary, without=picture.name)] * (recipe.dictionary == "samples")
    if recipe.task == "sense":
        measuring = Call("measurements", patchcore.measure, PIXELS, per_block=recipe.per_block, seed=seed)
        calls += [measuring] * (recipe.measurements is None)
        return [*calls, Call("result", patchcore.recover, Name("measurements"), sigma=recipe.sigma, **options)]
    restore = patchcore.denoise if recipe.task == "denoise" or recipe.also_denoise else patchcore.inpaint
    noise = {"sigma": recipe.sigma, "strength": None if recipe.strength == 1 else recipe.strength}
    image = Name("noisy") if recipe.damage.noise else PIXELS
    axes = picture.axes if isinstance(recipe.sigma, tuple) else axes_of(picture)  # one σ a band says what they are
    return [*calls, Call("result", restore, image, observed=OBSERVED, axes=axes, **noise, **options)]


def axes_of(picture: Picture) -> str | None:
    """None where the shape says it all. "?" is for pages that the file does not name: the core looks at the values."""
    if picture.axes == "YX" or (picture.colour and not picture.is_stack):
        return None
    return "YX?" if picture.has_unnamed_pages else picture.axes

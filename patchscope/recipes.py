"""A restoration described as a value, which the pages and the command line both build and run."""

import hashlib
import time
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Literal

import numpy as np

import patchcore
from patchcore import InputError
from patchcore.box import Box
from patchcore.image import Scale
from patchcore.lazy import lazy
from patchcore.progress import Callback, silent
from patchcore.restore.degrade import MaskKind
from patchcore.restore.quality import SSIM_WINDOW
from patchcore.restore.result import Effort, Restoration
from patchscope.calls import Call, Name, run
from patchscope.files import Picture
from patchscope.regions import crop, mark_missing
from patchscope.samples import sample_dictionary

Task = Literal["denoise", "inpaint", "sense"]
PICTURE, PIXELS = Name("picture"), Name("picture.pixels")


def digest_of(*arrays: np.ndarray | None) -> str:
    """Of every byte. Streamlit's own hash samples large arrays, and would miss a changed pixel."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(b"none" if array is None else f"{array.dtype}{array.shape}".encode())
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


@dataclass(frozen=True)
class Attachment:
    """A mask or a dictionary from a file. Two are equal if their contents are."""

    digest: str
    name: str = field(compare=False)
    array: np.ndarray = field(compare=False, repr=False)

    @classmethod
    def of(cls, name: str, array: np.ndarray) -> "Attachment":
        return cls(digest_of(array), name, array)


@dataclass(frozen=True)
class Damage:
    """What is wrong with the image, or is done to it for an experiment. Boxes are in the file's coordinates."""

    crop: Box | None = None
    noise: float = 0.0
    """Added for an experiment: σ in the file's units."""
    mask: MaskKind | None = None
    """Drawn for an experiment."""
    observed_share: float = 0.2
    mask_file: Attachment | None = None
    invert_mask: bool = False
    holes: tuple[Box, ...] = ()
    seed: int = 0
    """Of everything random: the damage, the projections and the method."""


AtomSource = Literal["dct", "samples"] | Attachment | None


@dataclass(frozen=True)
class Recipe:
    task: Task
    damage: Damage = Damage()
    method: str | None = None
    sigma: float | None = None
    effort: Effort = "normal"
    per_block: int = 20
    dictionary: AtomSource = None

    @property
    def is_experiment(self) -> bool:
        """Whether the file is the truth, so that the result can be scored."""
        return self.task == "sense" or self.damage.noise > 0 or self.damage.mask is not None


@dataclass(frozen=True, eq=False)
class Trial:
    """A part of a picture, and what the methods get to see of it."""

    original: Picture
    box: Box
    damage: Damage
    peak: float
    """White, in the file's units: see `white_level`."""
    known: np.ndarray | None
    """What the file and the user say is observed."""

    @classmethod
    def of(cls, picture: Picture, damage: Damage, peak: float) -> "Trial":
        box = damage.crop or Box(0, 0, *picture.pixels.shape[1::-1])
        selected = run(selection_calls(damage), picture=picture, mask=damage.mask_file and damage.mask_file.array)
        # The job gets this crop alone, and not the whole mask a second time.
        return cls(crop(picture, box), box, replace(damage, mask_file=None), peak, selected.picture.observed)

    @lazy
    def damaged(self) -> SimpleNamespace:
        picture = replace(self.original, observed=self.known)
        return run(damage_calls(self.damage), picture=picture, noisy=picture.pixels)

    @property
    def pixels(self) -> np.ndarray:
        return self.damaged.noisy

    @property
    def observed(self) -> np.ndarray | None:
        return self.damaged.picture.observed

    @property
    def is_complete(self) -> bool:
        return self.observed is None or bool(self.observed.all())

    def require_complete(self) -> None:
        if not self.is_complete:
            raise InputError("An image with missing values cannot be measured. Inpaint it first, or crop it.")

    @lazy
    def missing(self) -> str:
        """The share of the values, in words."""
        return f"{0 if self.observed is None else 100 - 100 * self.observed.mean():.3g}%"

    @lazy
    def truth(self) -> np.ndarray:
        return self.original.pixels if self.known is None else np.where(self.known, self.original.pixels, np.nan)

    def scores(self, estimate: np.ndarray) -> dict[str, float]:
        """Of the estimate as it would be saved: clipped to an unsigned file's range."""
        truth = self.truth
        if self.original.pixels.dtype.kind == "u":
            estimate = estimate.clip(0, self.original.peak)
        scores = {
            "psnr": patchcore.psnr(truth, estimate, self.peak),
            "error": patchcore.relative_error(truth, estimate),
        }
        if min(truth.shape[:2]) >= SSIM_WINDOW:
            scores["ssim"] = patchcore.ssim(truth, estimate, self.peak)
        if is_cube(self.original):
            scores["angle"] = patchcore.spectral_angle(truth, estimate)
        return scores


@dataclass(frozen=True, eq=False)
class Outcome:
    recipe: Recipe
    restoration: Restoration
    seconds: float
    scores: dict[str, float]
    """Empty unless the recipe is an experiment."""


def usual_share(mask: MaskKind | None) -> float:
    """What an experiment keeps unless told: little of scattered values, and most where the holes are wide."""
    return 0.2 if mask in ("pixels", "values") else 0.8


def is_cube(picture: Picture) -> bool:
    return np.atleast_3d(picture.pixels).shape[2] > 3


def white_level(picture: Picture) -> float:
    """What PSNR and noise levels refer to: 255 in an 8-bit file, as in the literature; else the image's range."""
    return 255.0 if picture.peak == 255 else Scale.of(picture.pixels, picture.observed).span


def selection_calls(damage: Damage) -> list[Call]:
    """Mark the user's holes in `picture`, and crop it. `mask` is the mask file's array."""
    mask, holes = damage.mask_file and Name("mask"), [tuple(hole) for hole in damage.holes] or None
    marking = Call("picture", mark_missing, PICTURE, mask=mask, invert=damage.invert_mask or None, holes=holes)
    cropping = [Call("picture", crop, PICTURE, tuple(damage.crop))] if damage.crop else []
    return [marking] * bool(mask or holes) + cropping


def damage_calls(damage: Damage) -> list[Call]:
    """An experiment's mask and noise."""
    shape, seed = Name("picture.pixels.shape"), damage.seed
    masking = [
        Call("kept", patchcore.make_mask, shape, damage.mask, damage.observed_share, seed=seed),
        Call("picture", mark_missing, PICTURE, mask=Name("kept")),
    ]
    noise = Call("noisy", patchcore.add_noise, PIXELS, damage.noise, seed=seed)
    return masking * bool(damage.mask) + [noise] * bool(damage.noise)


def restoration_calls(recipe: Recipe, name: str) -> list[Call]:
    """The last of them gives `result`. `atoms` is the dictionary file's array, and `name` the picture's."""
    seed = recipe.damage.seed
    options = {"method": recipe.method, "seed": seed, "effort": recipe.effort}
    if recipe.task != "sense":
        image, observed = Name("noisy") if recipe.damage.noise else PIXELS, Name("picture.observed")
        restore = getattr(patchcore, recipe.task)
        return [Call("result", restore, image, observed=observed, sigma=recipe.sigma, **options)]
    atoms = recipe.dictionary if recipe.dictionary in (None, "dct") else Name("atoms")
    return [
        *[Call("atoms", sample_dictionary, without=name)] * (recipe.dictionary == "samples"),
        Call("measurements", patchcore.measure, PIXELS, per_block=recipe.per_block, seed=seed),
        Call("result", patchcore.recover, Name("measurements"), dictionary=atoms, **options),
    ]


def run_recipe(trial: Trial, recipe: Recipe, progress: Callback = silent) -> Outcome:
    """Damage, restore and score."""
    if recipe.task == "sense":
        trial.require_complete()
    *preparation, restoration = restoration_calls(recipe, trial.original.name)
    variables = run(preparation, **vars(trial.damaged), atoms=getattr(recipe.dictionary, "array", None))
    start = time.perf_counter()
    result = restoration.evaluate(variables, progress=progress)
    seconds = time.perf_counter() - start
    return Outcome(recipe, result, seconds, trial.scores(result.image) if recipe.is_experiment else {})


def describe(who: str, outcome: Outcome, trial: Trial) -> str:
    """What a method achieved, in a sentence."""
    recipe, scores, took = outcome.recipe, outcome.scores, f"in {outcome.seconds:.1f} s"
    if recipe.task == "sense":
        return (
            f"{who} recovered the image from {recipe.per_block} measurements per 64 pixels with a relative "
            f"error of {scores['error']:.3f} ({scores['psnr']:.1f} dB), {took}."
        )
    if recipe.task == "inpaint":
        reached = f" and reached {scores['psnr']:.2f} dB" if scores else ""
        return f"{who} filled in the missing {trial.missing}{reached}, {took}."
    if not trial.is_complete:
        took = f"and filled in the missing {trial.missing}, {took}"
    if scores:
        before = 20 * np.log10(trial.peak / trial.damage.noise)
        return f"{who} took the image from {before:.1f} dB to {scores['psnr']:.2f} dB, {took}."
    sigma = outcome.restoration.sigma
    return f"{who} removed noise of σ = {sigma:.3g}, {took}. With no clean original there is no score."

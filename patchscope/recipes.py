"""A restoration described as a value, which the pages and the command line both build and run."""

import hashlib
import time
from dataclasses import dataclass, field, replace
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
from patchscope.files import Picture
from patchscope.samples import sample_dictionary

Task = Literal["denoise", "inpaint", "sense"]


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
        height, width = picture.pixels.shape[:2]
        box = damage.crop or Box(0, 0, width, height)
        if box != box.grown(0, (height, width)) or min(box.shape) < 1:
            raise InputError(f"The crop {tuple(box)} is not inside the {width}×{height} image. Choose another.")
        original = cropped(picture, box)
        known = original.observed
        if damage.mask_file is not None or damage.holes:
            known = np.ones(original.pixels.shape, bool) if known is None else known.copy()
            if damage.mask_file is not None:
                np.atleast_3d(known)[...] &= np.atleast_3d(damage.mask_file.array[box.slices]) != damage.invert_mask
            for hole in damage.holes:
                known[hole.relative_to(box).grown(0, box.shape).slices] = False
        # The job gets this crop alone, and not the whole mask a second time.
        return cls(original, box, replace(damage, mask_file=None), peak, known)

    @lazy
    def pixels(self) -> np.ndarray:
        clean = self.original.pixels
        return patchcore.add_noise(clean, self.damage.noise, self.damage.seed) if self.damage.noise else clean

    @lazy
    def observed(self) -> np.ndarray | None:
        damage = self.damage
        if damage.mask is None:
            return self.known
        drawn = patchcore.make_mask(self.original.pixels.shape, damage.mask, damage.observed_share, damage.seed)
        return drawn if self.known is None else drawn & self.known

    @property
    def is_complete(self) -> bool:
        return self.observed is None or bool(self.observed.all())

    @lazy
    def missing(self) -> str:
        """The share of the values, in words."""
        return f"{0 if self.observed is None else 100 - 100 * self.observed.mean():.3g}%"

    @property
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


def cropped(picture: Picture, box: Box) -> Picture:
    observed = None if picture.observed is None else picture.observed[box.slices]
    return replace(picture, pixels=picture.pixels[box.slices], observed=observed)


def white_level(picture: Picture) -> float:
    """What PSNR and noise levels refer to: 255 in an 8-bit file, as in the literature; else the image's range."""
    return 255.0 if picture.peak == 255 else Scale.of(picture.pixels, picture.observed).span


def cook(trial: Trial, recipe: Recipe, progress: Callback = silent) -> Outcome:
    """Damage, restore and score. `exports/python.py` prints the same steps."""
    method, seed, effort = recipe.method, recipe.damage.seed, recipe.effort
    if recipe.task == "sense":
        measurements, atoms = patchcore.measure(trial.truth, recipe.per_block, seed), _atoms(trial, recipe)
        start = time.perf_counter()
        result = patchcore.recover(measurements, method, seed, dictionary=atoms, effort=effort, progress=progress)
    else:
        restore = patchcore.denoise if recipe.task == "denoise" else patchcore.inpaint
        pixels, observed = trial.pixels, trial.observed
        start = time.perf_counter()
        result = restore(
            pixels, observed=observed, method=method, sigma=recipe.sigma, seed=seed, effort=effort, progress=progress
        )
    seconds = time.perf_counter() - start
    return Outcome(recipe, result, seconds, trial.scores(result.image) if recipe.is_experiment else {})


def _atoms(trial: Trial, recipe: Recipe) -> np.ndarray | Literal["dct"] | None:
    if isinstance(recipe.dictionary, Attachment):
        return recipe.dictionary.array
    return sample_dictionary(without=trial.original.name) if recipe.dictionary == "samples" else recipe.dictionary

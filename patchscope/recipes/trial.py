"""The input of a restoration, and how its result is judged."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

import patchcore
from patchcore import InputError
from patchcore.box import Box
from patchcore.image import COLOUR_BANDS, Scale
from patchcore.lazy import lazy
from patchcore.restore.preparation.atoms import given_atoms
from patchcore.restore.preparation.bands import Bands
from patchcore.restore.quality import SSIM_WINDOW
from patchscope.files import Picture, as_saved, encode_result, read_upload, result_formats
from patchscope.marking import crop
from patchscope.recipes import steps
from patchscope.recipes.calls import run
from patchscope.recipes.recipe import Attachment, Damage, Recipe


@dataclass(frozen=True)
class Scoring:
    """A result is scored as it is saved. These settings change its score, and do not need another run."""

    reference: Attachment | None = None
    """The user's own clean image, of the picture's shape. NaN where it has no value."""
    dtype: str = "auto"
    format: str | None = None
    """None is the best for the result."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A part of a picture, what the methods get to see of it, and the truth if there is one."""

    original: Picture
    box: Box
    damage: Damage
    peak: float
    """White, in the file's units: see `white_level`."""
    known: np.ndarray | None
    """What the file and the user say is observed."""
    is_experiment: bool
    scoring: Scoring

    @classmethod
    def of(cls, picture: Picture, recipe: Recipe, peak: float, scoring: Scoring) -> "Trial":
        """It holds the crop alone of the picture, the mask and the reference, so that a job gets no more."""
        damage, reference = recipe.damage, scoring.reference
        box = damage.crop or Box(0, 0, *picture.pixels.shape[1::-1])
        selected = run(steps.selection(damage), picture=picture, mask=damage.mask_file and damage.mask_file.content)
        if reference:
            scoring = replace(scoring, reference=replace(reference, content=reference.content[box.slices]))
        known, damage = selected.picture.observed, replace(damage, mask_file=None)
        return cls(crop(picture, box), box, damage, peak, known, recipe.is_experiment, scoring)

    @lazy
    def damaged(self) -> SimpleNamespace:
        picture = replace(self.original, observed=self.known)
        return run(steps.degradation(self.damage, picture), picture=picture, noisy=picture.pixels)

    @property
    def pixels(self) -> np.ndarray:
        return self.damaged.noisy

    @property
    def observed(self) -> np.ndarray | None:
        return self.damaged.picture.observed

    @lazy
    def missing_share(self) -> float:
        """Bad bands do not count: they are saved as they were read."""
        if self.observed is None:
            return 0.0
        bad = self.original.metadata.bad_bands
        return 1 - float((np.delete(self.observed, bad, axis=-1) if bad else self.observed).mean())

    @property
    def missing(self) -> str:
        return f"{100 * self.missing_share:.3g}%"

    @property
    def is_cube(self) -> bool:
        return self.original.sizes.get("C", 1) > COLOUR_BANDS

    def require_complete(self) -> None:
        if self.missing_share:
            raise InputError("An image with missing values cannot be measured. Inpaint it first, or crop it.")

    @lazy
    def truth(self) -> np.ndarray | None:
        """NaN where it is not known."""
        if self.scoring.reference:
            return self.scoring.reference.content
        if not self.is_experiment:
            return None
        return self.original.pixels if self.known is None else np.where(self.known, self.original.pixels, np.nan)

    def estimate_noise(self) -> patchcore.NoiseModel:
        return patchcore.estimate_noise(self.pixels, self.observed, axes=steps.axes_of(self.original))

    def format_for(self, image: np.ndarray) -> str:
        return self.scoring.format or result_formats(self.original, self.scoring.dtype, image)[0]

    def saving(self, image: np.ndarray) -> dict[str, Any]:
        """The options of `as_saved`. The format matters only if it holds no floats."""
        holds_floats = (format := self.format_for(image)) in result_formats(self.original, "float32")
        return {"dtype": self.scoring.dtype, "format": None if holds_floats else format}

    def saved(self, image: np.ndarray, filled: bool) -> Picture:
        """In the type that is saved, without a JPEG's losses."""
        return as_saved(image, self.original, filled=filled, **self.saving(image))

    def score(self, image: np.ndarray, filled: bool) -> dict[str, float]:
        """Of the image as it is saved; "before" is the input's PSNR. Empty if there is no truth."""
        if (truth := self.truth) is None:
            return {}
        saved = self.saved(image, filled)
        estimate = saved.pixels
        if self.format_for(image) == "jpeg":
            estimate = read_upload(encode_result(estimate, saved, "jpeg").files).pixels
        if saved.observed is not None:
            truth = np.where(saved.observed, truth, np.nan)
        seen = truth if self.observed is None else np.where(self.observed, truth, np.nan)
        scores = {
            "before": patchcore.psnr(seen, self.pixels, self.peak),
            "psnr": patchcore.psnr(truth, estimate, self.peak),
            "error": patchcore.relative_error(truth, estimate),
        }
        if min(truth.shape[:2]) >= SSIM_WINDOW:
            scores["ssim"] = patchcore.ssim(truth, estimate, self.peak, axes=self.original.axes)
        if self.is_cube:
            scores["angle"] = patchcore.spectral_angle(truth, estimate, axes=self.original.axes)
        return scores


def white_level(picture: Picture) -> float:
    """What PSNR and noise levels refer to: 255 in an 8-bit file, as in the literature; else the image's range."""
    return 255.0 if picture.peak == 255 else Scale.of(picture.pixels, picture.observed).span


def as_reference(reference: Picture, picture: Picture) -> np.ndarray:
    """A clean image's values in the shape of `picture`. A stack may have one plane as the reference of all."""
    values = reference.pixels if reference.observed is None else np.where(reference.observed, reference.pixels, np.nan)
    shape, plane = picture.pixels.shape, picture.plane().pixels.shape
    if values.shape == plane:
        values = np.expand_dims(values, tuple(range(2, 2 + len(shape) - len(plane))))
    elif values.shape != shape:
        given, needed = (" × ".join(map(str, (one[1], one[0], *one[2:]))) for one in (values.shape, shape))
        raise InputError(f"The reference is {given} and the image is {needed}. Give a reference of the image's size.")
    if reference.peak and picture.peak and max(reference.peak, picture.peak) > 255 == min(reference.peak, picture.peak):
        types = f"The reference is {reference.pixels.dtype} and the image is {picture.pixels.dtype}"
        raise InputError(f"{types}, so their units differ. Save the reference in the image's type, or as floats.")
    return np.broadcast_to(values, shape)


def require_atoms_fit(atoms: np.ndarray, picture: Picture) -> None:
    """The core's own check of a dictionary, made before any job is started."""
    plane = picture.plane().pixels
    given_atoms(atoms, Bands.of(np.atleast_3d(plane[:1, :1]), None), plane.shape)

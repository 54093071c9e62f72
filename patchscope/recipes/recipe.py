"""The settings of a restoration. They are hashable, so a result can be kept under them."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from patchcore import InputError
from patchcore.box import Box
from patchcore.restore.degrade import MaskKind, NoiseKind
from patchcore.restore.result import Effort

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
    """A mask, a dictionary, a reference or measurements from a file. Two are equal if their contents are."""

    digest: str
    name: str = field(compare=False)
    content: Any = field(compare=False, repr=False)
    plane: tuple[int, ...] = ()
    """If `content` is one plane of the file's stack, its indices."""

    @classmethod
    def of(cls, name: str, array: np.ndarray) -> "Attachment":
        return cls(digest_of(array), name, array)


@dataclass(frozen=True)
class Damage:
    """What is wrong with the image, or is done to it for an experiment. Boxes are in the file's coordinates."""

    crop: Box | None = None
    noise: float = 0.0
    """Added for an experiment: its root mean square in the file's units."""
    noise_kind: NoiseKind = "white"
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
    sigma: float | tuple[float, ...] | None = None
    strength: float = 1.0
    effort: Effort = "normal"
    dictionary: AtomSource = None
    also_denoise: bool = False
    """Inpainting removes the observed values' noise too."""
    per_block: int = 20
    measurements: Attachment | None = None
    """The user's own. Without them, sensing measures the image."""

    @property
    def is_experiment(self) -> bool:
        """Whether the file is the truth."""
        measured = self.task == "sense" and self.measurements is None
        return measured or self.damage.noise > 0 or self.damage.mask is not None

    @property
    def fills(self) -> bool:
        """Whether the result has values where the file has none. Denoising leaves those missing."""
        return self.task != "denoise"


def usual_share(mask: MaskKind | None) -> float:
    """What an experiment keeps unless told: little of scattered values, and most where the holes are wide."""
    return 0.2 if mask in ("pixels", "values") else 0.8


def noise_levels(text: str, bands: int) -> float | tuple[float, ...]:
    """A σ as users type it: one number, or one for each band."""
    try:
        levels = tuple(map(float, text.replace(",", " ").split()))
    except ValueError:
        levels = ()
    if len(levels) not in (1, bands) or not all(0 <= level < np.inf for level in levels):
        each = f", or one for each of the {bands} bands" * (bands > 1)
        raise InputError(f"σ cannot be {text[:40]}. Give a number, 0 or more, with a decimal point if any{each}.")
    return levels[0] if len(levels) == 1 else levels

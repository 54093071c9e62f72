"""A caller's dictionary, checked and fitted to an image's bands."""

from math import isqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from patchcore.errors import InputError, as_array, require_choice
from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.restore.preparation.bands import Bands
from patchcore.restore.result import Dictionary
from patchcore.sparse.dct import N_ATOMS, overcomplete_dct
from patchcore.sparse.omp import as_atoms
from patchcore.sparse.pursuit import unit_atoms

GivenDictionary = Dictionary | ArrayLike | Literal["dct"] | None

# Beyond this a partition's tables outgrow memory.
LARGEST_PATCH = 32


def given_atoms(dictionary: GivenDictionary, bands: Bands, shape: tuple[int, ...]) -> np.ndarray | None:
    """(K, size, size, 1 or the bands that vary) unit atoms, for an image of this shape."""
    if dictionary is None:
        return None
    if isinstance(dictionary, str):
        require_choice("dictionary", dictionary, ["dct"])
        return overcomplete_dct(PATCH, N_ATOMS).reshape(-1, PATCH, PATCH, 1)
    count, sides = len(bands.offset), range(2, min(LARGEST_PATCH, *shape[:2]) + 1)
    pictures = _as_pictures(dictionary, count)
    size, width, channels = pictures.shape[1:]
    if size != width or size not in sides or channels not in (1, count):
        raise InputError(
            f"Atoms of shape {pictures.shape[1:]} do not fit an image of shape {(*shape[:2], count)}. Give square "
            f"atoms, 2 to {sides[-1]} pixels wide, that are gray or have the image's bands."
        )
    kept = bands.select(pictures) if channels > 1 and len(bands.kept) else pictures
    length = size * size * kept.shape[3]
    atoms = as_atoms(kept.reshape(len(kept), length), {length})
    atoms = atoms[atoms.any(axis=1)]
    atoms /= np.abs(atoms).max(axis=1, keepdims=True)  # so that no square overflows or vanishes
    return unit_atoms(atoms).astype(np.float32).reshape(-1, *kept.shape[1:])


def _as_pictures(dictionary: Dictionary | ArrayLike, bands: int) -> np.ndarray:
    """(K, size, size, C). Rows are read as atoms of all bands if their length allows it, but 64 values as gray."""
    if isinstance(dictionary, Dictionary):
        return dictionary.atoms.reshape(-1, *dictionary.patch_shape)
    atoms = as_array("dictionary", dictionary)
    if atoms.ndim in (3, 4):
        return atoms if atoms.ndim == 4 else atoms[..., None]
    length = atoms.shape[1] if atoms.ndim == 2 else 0
    for channels in (1,) if length == PATCH**2 else (bands, 1):
        if length and (size := isqrt(length // channels)) ** 2 * channels == length:
            return atoms.reshape(len(atoms), size, size, channels)
    if length == PATCH**2 * COLOUR_BANDS:
        raise InputError("The dictionary has colour atoms, and the image is not in colour. Give gray ones.")
    remedy = "Transpose it" if atoms.shape[:1] in [(PATCH**2,), (PATCH**2 * bands,)] else "Give (K, size·size·bands)"
    raise InputError(f"The dictionary has shape {atoms.shape}, but each row is one square atom. {remedy}.")

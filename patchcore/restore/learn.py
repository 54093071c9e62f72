"""Learning a dictionary from an image, and seeing how the image uses it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from patchcore.display import shown
from patchcore.errors import InputError, require_choice, require_whole
from patchcore.image import PATCH, as_image
from patchcore.noise.white import estimate_sigma
from patchcore.patches.grid import extract
from patchcore.progress import Callback, Progress, portion, silent
from patchcore.restore.methods import dictionary_methods
from patchcore.restore.methods.dictionaries.cubes import MaskedCube
from patchcore.restore.methods.dictionaries.denoising import noisy_scene
from patchcore.restore.methods.dictionaries.inpainting import masked_scene
from patchcore.restore.methods.dictionaries.training import Display, train
from patchcore.restore.preparation.atoms import LARGEST_PATCH
from patchcore.restore.preparation.collection import Collection
from patchcore.restore.preparation.frame import Frame, require_settings, working_sigma
from patchcore.restore.result import Dictionary, Effort
from patchcore.sparse.dct import N_ATOMS, overcomplete_dct
from patchcore.sparse.learners import MOST_ATOMS, STOP, Noise
from patchcore.sparse.pursuit import pursue
from patchcore.sparse.signals import Signals

# Photographs carry up to this much noise of their own, as a share of their range.
GRAIN = 6 / 255
# Beyond this a partition has too few patches for each atom.
MOST_N_ATOMS = 2048
# A map codes at most this many values, and its patches by their strongest atoms alone, to stay quick.
MAP_VALUES = 2**22
MAP_ATOMS = 8
# Searching the atoms for one patch takes as long as handling this many of its values.
SEARCH_COST = 128


@shown()
@dataclass(frozen=True, eq=False)
class Decomposition:
    """A patch as a sum of atoms, in the image's units. Pictures are (size, size, bands)."""

    patch: np.ndarray
    """NaN where a value is missing."""
    base: np.ndarray
    """What is not coded: the mean of each band."""
    atoms: np.ndarray
    """Rows of the dictionary, in the order in which the pursuit chose them."""
    coefficients: np.ndarray
    partial_sums: np.ndarray
    """(atoms, size, size, bands): the base and the atoms up to each one."""


def learn_dictionary(
    image: ArrayLike | Sequence[np.ndarray],
    method: str = "bpfa",
    sigma: float | None = None,
    seed: int = 0,
    *,
    observed: ArrayLike | Sequence[ArrayLike | None] | None = None,
    n_atoms: int = N_ATOMS,
    patch_size: int = PATCH,
    effort: Effort = "normal",
    progress: Callback = silent,
) -> Dictionary:
    """Learn atoms of which the patches of one or several images are sparse sums.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or a list of such arrays
        Of any real type. Several images may differ in size, but not in their bands. Each is scaled to the range
        of the first, whose units `sigma` and the result have.
    method : {"bpfa", "ksvd", "mod", "dct"}
        BPFA infers how many of the atoms it needs. The DCT is fixed: only its use is measured.
    sigma : float, optional
        Detail below it, in the image's units, is left uncoded. By default it is the estimated noise, and at least
        a photograph's grain.
    seed : int
        The same seed gives the same result.
    observed : (H, W) or (H, W, C) array_like, optional
        True where a value is known. Other values, and NaN, are never read. For a list of images, a list of masks.
    n_atoms, patch_size : int
        The number of atoms, and the side of each.
    effort : {"normal", "fast", "best"}
        How much time is spent. "fast" takes about half, and "best" several times as much.
    progress : callable, optional
        Is given a `Progress` now and then. An exception raised in it cancels the call.

    Returns
    -------
    Dictionary

    References
    ----------
    M. Zhou, H. Chen, J. Paisley, L. Ren, G. Sapiro and L. Carin, "Non-Parametric Bayesian Dictionary Learning for
    Sparse Image Representations", NIPS, 2009.

    M. Aharon, M. Elad and A. Bruckstein, "K-SVD", IEEE Transactions on Signal Processing, 2006.

    K. Engan, S. O. Aase and J. H. Husøy, "Method of Optimal Directions for Frame Design", ICASSP, 1999.

    Examples
    --------
    >>> stripes = np.tile([0.0, 0.0, 1.0, 1.0], (32, 8))
    >>> learn_dictionary(stripes, "ksvd", n_atoms=16, patch_size=4).atoms.shape
    (16, 16)
    """
    require_choice("method", method, dictionary_methods())
    require_settings(sigma, effort, seed)
    images = Collection.of(image, observed)
    frame = Frame.of(images.pixels, images.observed)
    require_whole("n_atoms", n_atoms, 1, MOST_N_ATOMS)
    require_whole("patch_size", patch_size, 2, min(LARGEST_PATCH, *images.heights, frame.pixels.shape[1]))
    if frame.units.is_constant:
        return _unused_cosines((patch_size, patch_size, frame.pixels.shape[2]), n_atoms)
    problem, report = frame.problem(effort, seed), frame.units.listener(progress)
    level = estimate_sigma(problem.values, problem.observed) if sigma is None else sigma / frame.units.scale.span
    problem = replace(problem, sigma=working_sigma(level), blind=sigma is None)
    if problem.observed is None:
        scene, display = noisy_scene(problem, patch_size)
    elif problem.is_cube:
        cube = MaskedCube.of(problem, patch_size, portion(report, 0, 0.1))
        scene, display = cube.first_scene(portion(report, 0.1, 0.1)), Display(cube.smooth.patch_shape, cube.model)
    else:
        scene = masked_scene(problem, patch_size, portion(report, 0, 0.1))
        display = Display(scene.patch_shape)
    noise = Noise(max(problem.sigma, GRAIN), inferred=True) if problem.blind else Noise(problem.sigma)
    rng = np.random.default_rng(seed)
    scene = replace(scene, tops=images.tops(patch_size))
    if problem.is_cube and method != "dct":
        scene = scene.compressed(rng)
        display = replace(display, basis=scene.basis)
    learner = train(scene, method, noise, n_atoms, effort, display, rng, portion(report, 0.1, 1))
    progress(Progress(1, "Done"))
    return frame.units.dictionary(display.dictionary(learner))


def atom_map(image: ArrayLike, dictionary: Dictionary, atom: int, observed: ArrayLike | None = None) -> np.ndarray:
    """Find where an image uses one atom.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        Of any real type.
    dictionary : Dictionary
        Learned on an image with the same bands.
    atom : int
        A row of the dictionary.
    observed : (H, W) or (H, W, C) array_like, optional
        True where a value is known. Other values, and NaN, are never read.

    Returns
    -------
    (rows, columns) ndarray
        The size of the atom's coefficient, in the image's units, on an even grid of patches.

    References
    ----------
    Y. C. Pati, R. Rezaiifar and P. S. Krishnaprasad, "Orthogonal Matching Pursuit", Asilomar Conference, 1993.
    """
    pixels, known = _fitting(image, observed, dictionary)
    require_whole("atom", atom, 0, len(dictionary.atoms) - 1)
    size, (height, width) = dictionary.patch_shape[0], pixels.shape[:2]
    cost = (dictionary.atoms.shape[1] + SEARCH_COST) * (1 if known is None else 2)
    step = max(1.0, np.sqrt(height * width * cost / MAP_VALUES))
    rows, columns = (
        _corners(np.arange(min(step, length) / 2, length, step), size, length) for length in (height, width)
    )
    codes = _code(pixels, known, dictionary, rows[:, None], columns, MAP_ATOMS)[2]
    return np.abs(codes[:, [atom]].toarray()).reshape(len(rows), len(columns))


def decompose(
    image: ArrayLike, dictionary: Dictionary, at: tuple[int, int], observed: ArrayLike | None = None
) -> Decomposition:
    """Write one patch as a sum of atoms.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like
        Of any real type.
    dictionary : Dictionary
        Learned on an image with the same bands.
    at : (int, int)
        The patch's centre, as (x, y). At a border the patch moves inwards.
    observed : (H, W) or (H, W, C) array_like, optional
        True where a value is known. Other values, and NaN, are never read.

    Returns
    -------
    Decomposition
        The `patch`, its `atoms` and `coefficients`, and their `partial_sums`.

    References
    ----------
    Y. C. Pati, R. Rezaiifar and P. S. Krishnaprasad, "Orthogonal Matching Pursuit", Asilomar Conference, 1993.
    """
    pixels, known = _fitting(image, observed, dictionary)
    if np.shape(at) != (2,):
        raise InputError(f"at cannot be {at!r}. Give a point as (x, y).")
    (height, width, _), shape = pixels.shape, dictionary.patch_shape
    require_whole("x", at[0], 0, width - 1)
    require_whole("y", at[1], 0, height - 1)
    row, column = _corners(np.array([at[1]]), shape[0], height), _corners(np.array([at[0]]), shape[0], width)
    patch, base, code = _code(pixels, known, dictionary, row, column, MOST_ATOMS)
    sums = base + np.cumsum(code.data[:, None] * dictionary.atoms[code.indices], axis=0)
    return Decomposition(patch.reshape(shape), base.reshape(shape), code.indices, code.data, sums.reshape(-1, *shape))


def _unused_cosines(patch_shape: tuple[int, int, int], n_atoms: int) -> Dictionary:
    """The dictionary of a constant image, whose patches need no atoms."""
    atoms = overcomplete_dct(patch_shape[0], n_atoms, patch_shape[2])
    return Dictionary(atoms, patch_shape, np.zeros(n_atoms), np.ones(1), np.zeros(1), np.zeros(1, int))


def _fitting(
    image: ArrayLike, observed: ArrayLike | None, dictionary: Dictionary
) -> tuple[np.ndarray, np.ndarray | None]:
    if not isinstance(dictionary, Dictionary):
        raise InputError("This is not a learned dictionary. Give what learn_dictionary(image) returns.")
    pixels, known = as_image(image, observed)
    size, _, bands = dictionary.patch_shape
    if bands != pixels.shape[2] or size > min(pixels.shape[:2]):
        raise InputError(
            f"Atoms of shape {dictionary.patch_shape} do not fit an image of shape {pixels.shape}. "
            "Learn the dictionary on this image."
        )
    return pixels, known


def _corners(centres: np.ndarray, size: int, length: int) -> np.ndarray:
    return np.clip(centres.astype(int) - size // 2, 0, length - size)


def _code(
    pixels: np.ndarray,
    known: np.ndarray | None,
    dictionary: Dictionary,
    rows: np.ndarray,
    columns: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """Patches, their band means and their codes, down to the dictionary's noise, in the image's units."""
    size, _, bands = dictionary.patch_shape
    patches = extract(pixels, size, rows, columns).astype(np.float64)
    seen = np.ones(patches.shape, bool) if known is None else extract(known, size, rows, columns)
    patches[~seen] = np.nan
    sums, counts = (part.reshape(len(part), -1, bands).sum(axis=1) for part in (np.where(seen, patches, 0), seen))
    # A band with nothing observed takes the mean of the whole patch.
    overall = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    base = np.tile(np.where(counts > 0, sums / np.maximum(counts, 1), overall), size * size)
    detail = np.where(seen, patches - base, 0)
    unit = np.abs(detail).max() or 1.0
    values = (detail / unit).astype(np.float32)
    signals = Signals.complete(values) if known is None else Signals.masked(values, seen)
    tolerance = signals.count * (STOP * dictionary.sigma_trace[-1] / unit) ** 2
    atoms = dictionary.atoms.astype(np.float32)
    codes = pursue(signals, atoms, most, tolerance)
    return patches, base, csr_array((codes.data * np.float64(unit), codes.indices, codes.indptr), codes.shape)

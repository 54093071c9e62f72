"""Sparse codes of plain arrays: the checked entry to the pursuit."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack

from patchcore.errors import InputError, as_array, as_mask, require_whole
from patchcore.numerics.threads import ordered_map
from patchcore.sparse.pursuit import pursue
from patchcore.sparse.signals import Signals

# One thread's piece of work: enough signals to pay for the atoms' Gram matrix.
SIGNALS_PER_TASK = 8192


def omp(
    signals: ArrayLike,
    dictionary: ArrayLike,
    n_nonzero: int | None = None,
    *,
    tolerance: float | None = None,
    observed: ArrayLike | None = None,
) -> csr_array:
    """Write each signal as a sum of a few atoms, by orthogonal matching pursuit.

    Parameters
    ----------
    signals : (n, d) array_like
        One signal in each row.
    dictionary : (K, d) array_like
        One atom in each row, of any length.
    n_nonzero : int, optional
        The most atoms for a signal, capped at K and d.
    tolerance : float, optional
        A signal stops once the sum of squares of its residual is at most this. Give this, `n_nonzero` or both.
    observed : (n, d) or (d,) array_like, optional
        True where a value is known. Other values are not read.

    Returns
    -------
    (n, K) scipy.sparse.csr_array
        The codes, so that `codes @ dictionary` approximates the signals; float32 if the signals are, else float64.

    References
    ----------
    Y. C. Pati, R. Rezaiifar and P. S. Krishnaprasad, "Orthogonal Matching Pursuit", Asilomar Conference, 1993.

    R. Rubinstein, M. Zibulevsky and M. Elad, "Efficient Implementation of the K-SVD Algorithm using Batch
    Orthogonal Matching Pursuit", Technion report CS-2008-08, 2008.

    Examples
    --------
    >>> omp([[3.0, 0.0, 1.0]], np.eye(3), n_nonzero=1).toarray()
    array([[3., 0., 0.]])
    """
    values = _as_matrix("signals", signals)
    atoms = as_atoms(dictionary, {values.shape[1]})
    shapes = values.shape, values.shape[1:]
    known = None if observed is None else np.broadcast_to(as_mask(observed, shapes), values.shape)
    _check_stop(n_nonzero, tolerance)
    dtype: type = np.float32 if values.dtype == np.float32 else np.float64
    atom_unit = np.abs(atoms).max()
    atoms = (atoms / atom_unit).astype(dtype)

    def code(start: int) -> csr_array:
        rows = slice(start, start + SIGNALS_PER_TASK)
        part = values[rows] if known is None else np.where(known[rows], values[rows], 0)
        # On a unit range, no square overflows or vanishes in single precision.
        unit = float(np.maximum(float(part.max(initial=0)), -float(part.min(initial=0)))) or 1.0
        if not np.isfinite(unit):
            raise InputError("The signals hold NaN or infinity. Mark such values as missing with `observed`.")
        part = np.divide(part, unit, dtype=dtype)
        chunk = Signals.complete(part) if known is None else Signals.masked(part, known[rows])
        stop = min((tolerance or 0) / unit / unit, values.shape[1])
        codes = pursue(chunk, atoms, n_nonzero or len(atoms), stop)
        codes.data *= unit / atom_unit
        return codes

    codes = vstack(list(ordered_map(code, range(0, max(len(values), 1), SIGNALS_PER_TASK))), format="csr")
    codes.sort_indices()
    return codes


def as_atoms(dictionary: ArrayLike, lengths: set[int]) -> np.ndarray:
    """A dictionary as float64 rows of one of these lengths, or the reason why it is none."""
    atoms = _as_matrix("dictionary", dictionary).astype(np.float64)
    if atoms.shape[1] not in lengths:
        shapes = " or ".join(f"(K, {length})" for length in sorted(lengths))
        remedy = "Transpose it" if len(atoms) in lengths else f"Give {shapes}"
        raise InputError(f"The dictionary has shape {atoms.shape}, but each atom is a row. {remedy}.")
    if not np.isfinite(atoms).all() or not atoms.any():
        raise InputError("The dictionary is empty, all zero or not finite. Give at least one real atom.")
    return atoms


def _as_matrix(name: str, array: ArrayLike) -> np.ndarray:
    matrix = as_array(name, array)
    if matrix.ndim != 2 or matrix.dtype.kind not in "buif":
        raise InputError(
            f"The {name} cannot have shape {matrix.shape} and type {matrix.dtype}. "
            "Give a two-dimensional array of real numbers, with one vector in each row."
        )
    return matrix


def _check_stop(n_nonzero: int | None, tolerance: float | None) -> None:
    if n_nonzero is None and tolerance is None:
        raise InputError("The pursuit has no rule for stopping. Give n_nonzero, tolerance or both.")
    if n_nonzero is not None:
        require_whole("n_nonzero", n_nonzero, 1)
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
        raise InputError(f"tolerance cannot be {tolerance!r}. Give a sum of squares, zero or more.")

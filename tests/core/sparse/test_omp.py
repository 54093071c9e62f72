import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp

from patchcore.errors import InputError
from patchcore.sparse.omp import omp
from patchcore.sparse.pursuit import pursue, unit_atoms

RNG = np.random.default_rng(0)
ATOMS = unit_atoms(RNG.normal(size=(60, 24)))
SIGNALS = RNG.normal(size=(200, 24)) * RNG.uniform(0.3, 2, (200, 1))


def oracle(signal, atoms, **stop):
    """scikit-learn's code for atoms of any length."""
    lengths = np.linalg.norm(atoms, axis=1)
    return orthogonal_mp((atoms / lengths[:, None]).T, signal, **stop) / lengths


@pytest.mark.parametrize("n_nonzero", [1, 5, 10])
@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_codes_are_scikit_learns(n_nonzero, dtype, error):
    codes = omp(SIGNALS.astype(dtype), ATOMS, n_nonzero)
    assert codes.dtype == dtype
    assert codes.has_canonical_format
    expected = orthogonal_mp(ATOMS.T, SIGNALS.T, n_nonzero_coefs=n_nonzero).T
    np.testing.assert_allclose(codes.toarray(), expected, atol=error)


def test_stopping_by_error_is_scikit_learns_but_leaves_small_signals_empty():
    codes = omp(SIGNALS, ATOMS, tolerance=4.0).toarray()
    small = np.sum(SIGNALS**2, axis=1) <= 4
    assert small.any()
    assert not codes[small].any()
    np.testing.assert_allclose(codes[~small], orthogonal_mp(ATOMS.T, SIGNALS[~small].T, tol=4.0).T, atol=1e-10)


def test_the_first_rule_to_hold_stops_a_signal():
    by_error = np.diff(omp(SIGNALS, ATOMS, tolerance=4.0).indptr)
    assert np.array_equal(np.diff(omp(SIGNALS, ATOMS, 3, tolerance=4.0).indptr), np.minimum(by_error, 3))


def test_masked_codes_use_only_the_observed_values():
    observed = np.random.default_rng(1).random(SIGNALS.shape) < 0.7
    codes = omp(np.where(observed, SIGNALS, np.nan), ATOMS, 4, observed=observed).toarray()
    for code, signal, known in zip(codes, SIGNALS, observed, strict=True):
        np.testing.assert_allclose(code, oracle(signal[known], ATOMS[:, known], n_nonzero_coefs=4), atol=1e-9)


def test_every_form_of_measurement_gives_the_codes_of_the_projected_dictionary(observe):
    signals, projections, measured = observe(SIGNALS[:50], 0.1, np.random.default_rng(2))
    codes = pursue(signals, ATOMS.astype(np.float32), 4).toarray()
    for code, matrix, values in zip(codes, projections, measured, strict=True):
        np.testing.assert_allclose(code, oracle(values, ATOMS @ matrix.T, n_nonzero_coefs=4), atol=1e-3)


def test_many_signals_cross_chunks_unchanged():
    codes = omp(np.tile(SIGNALS, (50, 1)), ATOMS, tolerance=6.0).toarray()
    np.testing.assert_allclose(codes, np.tile(omp(SIGNALS, ATOMS, tolerance=6.0).toarray(), (50, 1)), atol=1e-10)


@pytest.mark.parametrize("factor", [1e-60, 1e60])
def test_codes_scale_with_signals_and_atoms(factor):
    lengths = np.linspace(0.1, 5, len(ATOMS))
    codes = omp(SIGNALS * factor, ATOMS * lengths[:, None], 5).toarray()
    np.testing.assert_allclose(codes * lengths / factor, omp(SIGNALS, ATOMS, 5).toarray(), atol=1e-9)


def test_sparsity_above_the_number_of_atoms_is_capped():
    expected = np.linalg.lstsq(ATOMS[:3].T, SIGNALS.T)[0].T
    np.testing.assert_allclose(omp(SIGNALS, ATOMS[:3], 50).toarray(), expected, atol=1e-10)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_exact_signal_stops_despite_repeated_and_zero_atoms(dtype):
    atoms = np.vstack([np.zeros(24), ATOMS, ATOMS])
    signals = np.vstack([2 * ATOMS[3] - ATOMS[7], np.zeros(24)]).astype(dtype)
    codes = omp(signals, atoms, 10)
    assert np.diff(codes.indptr).tolist() == [2, 0]
    np.testing.assert_allclose(codes @ atoms, signals, atol=1e-6)


def test_nothing_to_code_gives_empty_codes():
    assert omp(SIGNALS[:0], ATOMS, 3).shape == (0, 60)
    assert omp(SIGNALS, ATOMS, 3, observed=np.zeros(24, bool)).nnz == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dictionary": ATOMS.T}, "Transpose"),
        ({"dictionary": ATOMS[:, :5]}, r"\(K, 24\)"),
        ({"dictionary": 0 * ATOMS}, "all zero"),
        ({"signals": SIGNALS[0]}, "two-dimensional"),
        ({"signals": SIGNALS * np.nan}, "observed"),
        ({"observed": np.ones(5, bool)}, "mask"),
        ({"n_nonzero": 0}, "n_nonzero"),
        ({"n_nonzero": None}, "stopping"),
        ({"tolerance": -1.0}, "tolerance"),
    ],
)
def test_bad_input_names_its_remedy(change, message):
    with pytest.raises(InputError, match=message):
        omp(**{"signals": SIGNALS, "dictionary": ATOMS, "n_nonzero": 3} | change)

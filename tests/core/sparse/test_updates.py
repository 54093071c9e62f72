import numpy as np
import pytest
from scipy.fft import dct
from scipy.sparse import csr_array

from patchcore.numerics.bands import opponent_basis
from patchcore.sparse.dct import in_colour, overcomplete_dct
from patchcore.sparse.pursuit import pursue, unit_atoms
from patchcore.sparse.signals import Signals
from patchcore.sparse.updates import ksvd, mod


def test_the_complete_dct_is_scipys():
    basis = dct(np.eye(4), axis=0, norm="ortho")
    np.testing.assert_allclose((overcomplete_dct(4, 16) @ np.kron(basis, basis).T).max(axis=0), 1, atol=1e-6)


@pytest.mark.parametrize(("size", "n_atoms", "bands"), [(8, 256, 1), (2, 1, 1), (5, 200, 3), (3, 128, 8)])
def test_cosines_have_unit_length_and_span_the_patches(size, n_atoms, bands):
    atoms = overcomplete_dct(size, n_atoms, bands)
    assert atoms.shape == (n_atoms, size * size * bands)
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, atol=1e-6)
    assert np.linalg.matrix_rank(atoms) == min(atoms.shape)


def test_a_gray_basis_becomes_a_colour_basis():
    atoms = in_colour(overcomplete_dct(4, 16), 4, opponent_basis(3))
    np.testing.assert_allclose(atoms @ atoms.T, np.eye(48), atol=1e-6)


def test_mod_is_least_squares():
    rng = np.random.default_rng(0)
    values, atoms = rng.normal(size=(300, 8)), unit_atoms(rng.normal(size=(12, 8)))
    codes = pursue(Signals.complete(values), atoms, 3)
    expected = unit_atoms(np.linalg.lstsq(codes.toarray(), values)[0])
    np.testing.assert_allclose(mod(Signals.complete(values), codes, atoms), expected, atol=1e-4)


def test_ksvd_converges_to_the_first_singular_vector():
    values = np.random.default_rng(0).normal(size=(200, 5)) * [3, 1, 1, 1, 1]
    atoms = unit_atoms(np.ones((1, 5)))
    for _ in range(10):
        atoms = ksvd(Signals.complete(values), csr_array(values @ atoms.T), atoms)
    assert abs(atoms[0] @ np.linalg.svd(values)[2][0]) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("update", [mod, ksvd])
def test_planted_atoms_are_learned_from_every_form_of_measurement(update, observe, recovered):
    rng = np.random.default_rng(1)
    planted = unit_atoms(rng.normal(size=(12, 16)))
    values = np.vecmat(rng.normal(size=(1000, 2)), planted[rng.integers(12, size=(1000, 2))])
    signals, atoms = observe(values, 0.01, rng)[0], overcomplete_dct(4, 16)
    assert recovered(planted, atoms) == 0
    for _ in range(30):
        atoms = update(signals, pursue(signals, atoms, 2), atoms)
    assert recovered(planted, atoms) >= 0.9


@pytest.mark.parametrize("update", [mod, ksvd])
@pytest.mark.parametrize("first", [0.0, 1.0])
def test_unused_atoms_stay(update, first):
    signals, atoms = Signals.complete(np.array([[first, 0.1 * first, 0]])), np.eye(3)
    np.testing.assert_allclose(update(signals, pursue(signals, atoms, 1), atoms)[1:], atoms[1:])

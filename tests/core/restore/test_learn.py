import numpy as np
import pytest

from patchcore.errors import InputError
from patchcore.restore.learn import atom_map, decompose, learn_dictionary
from patchcore.restore.preparation.collection import Collection

RNG = np.random.default_rng(0)
ROWS, COLUMNS = np.indices((48, 64))
# Slanted stripes on the left, which no separable cosine matches, and nothing on the right.
STRIPES = 100 + 50 * np.cos(0.9 * COLUMNS + 0.6 * ROWS) * (COLUMNS < 32)
NOISY = STRIPES + RNG.normal(0, 4, STRIPES.shape)
OBSERVED = RNG.random(STRIPES.shape) < 0.7
CUBE = NOISY[:24, :40, None] * np.linspace(1, 2, 10) + RNG.normal(0, 4, (24, 40, 10))


@pytest.fixture(scope="module")
def dictionary():
    return learn_dictionary(NOISY, n_atoms=32, patch_size=6)


def mean_length(dictionary):
    return dictionary.atoms_per_patch @ np.arange(len(dictionary.atoms_per_patch))


def share_in_stripes(atom):
    """How much of a 6×6 atom lies in the plane of the stripes' two phases."""
    waves = np.exp(1j * (0.9 * COLUMNS + 0.6 * ROWS)[:6, :6]).ravel()
    return np.sum((atom @ np.linalg.qr(np.column_stack([waves.real, waves.imag]))[0]) ** 2)


@pytest.mark.parametrize("observed", [None, OBSERVED], ids=["complete", "masked"])
@pytest.mark.parametrize("method", ["bpfa", "ksvd", "mod"])
def test_learned_atoms_give_shorter_codes_than_the_dct(method, observed):
    image = NOISY if observed is None else np.where(observed, NOISY, np.nan)
    learned = learn_dictionary(image, method, n_atoms=32, patch_size=6)
    cosines = learn_dictionary(image, "dct", n_atoms=32, patch_size=6)
    assert mean_length(learned) < 0.7 * mean_length(cosines)
    assert np.all(np.diff(learned.usage) <= 0)
    assert learned.atoms_per_patch.sum() == pytest.approx(1)
    assert len(learned.sigma_trace) == len(learned.in_use_trace)


def test_bpfa_infers_the_noise_and_leaves_atoms_unused():
    learned = learn_dictionary(NOISY, n_atoms=128, patch_size=6)
    assert learned.sigma_trace[-1] == pytest.approx(4, rel=0.05)
    assert learned.in_use_trace[-1] < 64
    assert share_in_stripes(learned.atoms[0]) > 0.9


@pytest.mark.parametrize("observed", [None, RNG.random(CUBE.shape) < 0.4], ids=["complete", "masked"])
def test_a_cubes_atoms_are_in_its_own_bands(observed):
    reports = []
    learned = learn_dictionary(
        CUBE, observed=observed, n_atoms=16, patch_size=3, effort="fast", progress=reports.append
    )
    assert learned.patch_shape == (3, 3, 10)
    assert {report.atoms.shape for report in reports if report.atoms is not None} == {(16, 3, 3, 10)}
    spectrum = np.linalg.svd(learned.atoms[0].reshape(9, 10))[2][0]
    assert abs(np.corrcoef(spectrum, np.arange(10))[0, 1]) > 0.9
    parts = decompose(CUBE, learned, (10, 10), observed)
    assert np.std(parts.partial_sums[-1] - CUBE[9:12, 9:12]) < 0.5 * np.std(parts.base - CUBE[9:12, 9:12])


def test_a_cubes_long_atoms_are_learned_in_components_and_explain_it_down_to_the_noise():
    parts = decompose(CUBE, learn_dictionary(CUBE, n_atoms=16, effort="fast"), (10, 10))
    assert len(parts.atoms) < 12
    assert np.std(parts.partial_sums[-1] - CUBE[6:14, 6:14]) < 8.5  # its two noises make 7.3


def test_no_patch_spans_two_images():
    collection = Collection.of([NOISY[:9, :20], NOISY[:8, :30]], [None, OBSERVED[:8, :30]])
    assert collection.tops(8).tolist() == [0, 1, 9, 17]
    np.testing.assert_array_equal(collection.observed[17:, :, 0], OBSERVED[:8, 10:30])


def test_several_images_of_any_size_and_units_each_give_atoms():
    upright = 0.5 + 0.01 * np.cos(1.3 * COLUMNS[:20, :25])
    learned = learn_dictionary([STRIPES[:, :32], upright], "ksvd", sigma=15, n_atoms=32, patch_size=6)
    used = learned.atoms[learned.usage > 0.02].reshape(-1, 6, 6)
    assert max(map(share_in_stripes, used.reshape(-1, 36))) > 0.95
    assert used.std(axis=1).max(axis=1).min() < 0.01


def test_a_constant_image_uses_no_atoms():
    flat = np.full((16, 16), 7.0)
    learned = learn_dictionary(flat, n_atoms=16)
    assert not learned.usage.any()
    assert not atom_map(flat, learned, 0).any()
    assert decompose(flat, learned, (3, 3)).partial_sums.shape == (0, 8, 8, 1)


@pytest.mark.parametrize("observed", [None, OBSERVED], ids=["complete", "masked"])
def test_the_map_shows_where_an_atom_is_used(dictionary, observed):
    strength = atom_map(NOISY, dictionary, 0, observed)
    assert strength.shape == NOISY.shape
    assert strength[:, :28].mean() > 20 * strength[:, 36:].mean()


def test_a_large_images_map_is_coarser_and_keeps_its_proportions(dictionary):
    height, width = atom_map(np.tile(NOISY, (20, 30)), dictionary, 0).shape
    assert height < 200
    assert width / height == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("offset", [0, 60_000])
def test_a_patch_is_the_sum_of_its_atoms_down_to_the_noise(dictionary, offset):
    parts = decompose(NOISY + offset, dictionary, at=(10, 20))
    assert np.array_equal(parts.patch[..., 0], NOISY[17:23, 7:13] + offset)
    total = parts.base.ravel() + parts.coefficients @ dictionary.atoms[parts.atoms]
    np.testing.assert_allclose(parts.partial_sums[-1].ravel(), total)
    assert np.std(parts.patch.ravel() - total) < 5


def test_a_patch_at_a_corner_moves_inwards_and_shows_what_is_missing(dictionary):
    parts = decompose(NOISY, dictionary, (63, 0), OBSERVED)
    assert np.array_equal(np.isnan(parts.patch[..., 0]), ~OBSERVED[:6, -6:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: learn_dictionary(NOISY, "groups"), "method"),
        (lambda _: learn_dictionary([NOISY, CUBE]), "1 bands and some 10"),
        (lambda _: learn_dictionary([NOISY, NOISY], observed=OBSERVED), "list of as many masks"),
        (lambda _: learn_dictionary([NOISY, NOISY[:5]]), "patch_size"),
        (lambda _: learn_dictionary(NOISY, n_atoms=0), "n_atoms"),
        (lambda _: learn_dictionary(NOISY[:10], patch_size=12), "patch_size"),
        (lambda learned: atom_map(NOISY, learned, 32), "atom"),
        (lambda learned: atom_map(NOISY, learned.atoms, 0), "not a learned dictionary"),
        (lambda learned: atom_map(CUBE, learned, 0), "do not fit"),
        (lambda learned: decompose(NOISY, learned, (64, 0)), "x cannot"),
    ],
)
def test_bad_input_names_its_cause(dictionary, call, message):
    with pytest.raises(InputError, match=message):
        call(dictionary)

"""Measurements that were made elsewhere: any projections, with noise, and of cubes."""

import numpy as np
import pytest
from scipy.linalg import hadamard
from skimage import data
from skimage.util import view_as_blocks

from patchcore import InputError, Measurements, measure, recover, relative_error
from patchcore.progress import silent
from patchcore.restore.sensing import equations
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.noise_level import estimate_measurement_noise

GRAY = data.camera()[100:164, 200:264].astype(float)
COLOUR = data.astronaut()[90:114, 190:222].astype(float)
RNG = np.random.default_rng(0)
SIGNS = RNG.choice([-1, 1], (20, 64))
PROJECTIONS = {
    "signs": SIGNS,
    "signs for each block": RNG.choice([-1, 1], (8, 8, 20, 64)).astype(np.int8),
    "open or shut": SIGNS > 0,
    "complementary pairs": np.vstack([SIGNS > 0, SIGNS < 0]),
    "repeated, empty and tiny": 1e-9 * np.vstack([SIGNS, SIGNS[:3], np.zeros(64)]),
}


def measured(image, projections, sigma=0.0):
    blocks = view_as_blocks(image, (8, 8)).reshape(len(image) // 8, -1, 64)
    values = np.einsum("...mp,...p->...m", projections, blocks)
    return Measurements.of(np.random.default_rng(1).normal(values, sigma), projections, image.shape)


def error(measurements, truth=GRAY, **options):
    return relative_error(truth, recover(measurements, effort="fast", **options).image)


@pytest.fixture(scope="module")
def our_error():
    return error(measure(GRAY, 20))


@pytest.mark.parametrize("kind", PROJECTIONS)
def test_a_users_projections_do_about_as_well_as_ours(kind, our_error):
    assert error(measured(GRAY, PROJECTIONS[kind])) < 1.1 * our_error


@pytest.mark.parametrize("method", ["groups", "mod"])
def test_without_noise_the_result_gives_the_measurements(method):
    given = measured(GRAY[:24, :24], PROJECTIONS["complementary pairs"])
    result = recover(given, method, sigma=0, effort="fast")
    np.testing.assert_allclose(measured(result.image, given.given).values, given.values, atol=0.05)


@pytest.mark.parametrize("method", ["groups", "mod"])
def test_noise_is_found_and_not_fitted(method):
    noisy = measured(GRAY, SIGNS > 0, sigma=80)
    blind = recover(noisy, method, effort="fast")
    assert blind.sigma == pytest.approx(80, rel=0.25)  # from only 64 blocks, and low where in doubt
    assert relative_error(GRAY, blind.image) < 0.9 * error(noisy, method=method, sigma=0)


def test_repeated_projections_show_the_noise_exactly():
    twice = np.vstack([SIGNS, SIGNS])
    found = [estimate_measurement_noise(Equations.of(measured(GRAY, twice, sigma), silent)) for sigma in (0, 10)]
    assert found == pytest.approx([0, 10], rel=0.12)


def test_measure_adds_noise_and_remembers_it():
    noisy = measure(GRAY, 20, sigma=30)
    assert (noisy.values - measure(GRAY, 20).values).std() == pytest.approx(30, rel=0.1)
    assert recover(noisy, "dct", effort="fast").sigma == 30


@pytest.mark.parametrize("grid", [(), (3, 4), (3, 4, 3)])
def test_a_complete_basis_gives_back_a_colour_image_whose_last_blocks_reach_past_it(grid):
    basis = hadamard(64) * RNG.choice([-1, 1], (*grid, 1, 64))
    blocks = view_as_blocks(COLOUR, (8, 8, 1)).reshape(3, 4, 3, 64)
    values = np.matvec(basis[:, :, None] if len(grid) == 2 else basis, blocks)
    result = recover(Measurements.of(values, basis, (21, 30, 3)), sigma=0, effort="fast")
    np.testing.assert_allclose(result.image, COLOUR[:21, :30], atol=0.01)


@pytest.mark.parametrize(("bands", "share"), [(6, 0.9), (60, 0.6)])
def test_a_cubes_bands_help_each_other(bands, share, monkeypatch):
    cube = COLOUR @ RNG.dirichlet(np.ones(3), bands).T
    measurements = measure(cube, 16)
    result = recover(measurements, effort="fast").image
    assert relative_error(cube, result) < share * error(measure(cube[..., :3], 16), cube[..., :3])
    np.testing.assert_allclose(measure(result, 16).values, measurements.values, atol=0.05)
    monkeypatch.setattr(equations, "REMEMBERED", 0)
    np.testing.assert_array_equal(recover(measurements, effort="fast").image, result)


@pytest.mark.parametrize(
    ("values", "projections", "shape", "message"),
    [
        (np.ones((2, 3, 20)), SIGNS, (24, 16), "3 rows and 2 columns"),
        (np.ones((2, 3, 20)), SIGNS, (16, 24, 3), r"Give \(2, 3, 3, m\)"),
        (np.ones((2, 3, 20)), SIGNS.T, (16, 24), "Transpose"),
        (np.ones((2, 3, 19)), SIGNS, (16, 24), "has 19 measurements"),
        (np.ones((2, 3, 20)), 0 * SIGNS, (16, 24), "all zero"),
        (np.ones((2, 3, 20)), 1j * SIGNS, (16, 24), "real numbers"),
        (np.full((2, 3, 20), np.nan), SIGNS, (16, 24), "NaN"),
        (np.ones((2, 3, 20)), SIGNS, 16, "not the shape"),
        (np.ones((2, 3, 20)), hadamard(64)[1:21], (16, 24), "brightness of the blocks was not measured"),
    ],
)
def test_bad_measurements_name_their_cause(values, projections, shape, message):
    with pytest.raises(InputError, match=message):
        recover(Measurements.of(values, projections, shape))

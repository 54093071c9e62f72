"""The dictionary methods through the public calls, on the shipped photographs and on made cubes."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.metrics import peak_signal_noise_ratio
from skimage.restoration import denoise_tv_chambolle, inpaint_biharmonic

import patchscope
from patchcore.errors import InputError
from patchcore.progress import silent
from patchcore.restore.api import denoise, inpaint, recover
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import linear_estimate
from patchcore.restore.sensing.measurements import measure
from patchcore.sparse.dct import overcomplete_dct

METHODS = ["bpfa", "ksvd", "mod", "dct"]


def sample(name, top, left, side):
    pixels = np.asarray(Image.open(Path(patchscope.__file__).parent / "samples" / f"{name}.png"), float)
    return pixels[top : top + side, left : left + side]


def made_cube(rng):
    """Four materials in regions with sharp borders, in 30 bands."""
    regions = gaussian_filter(rng.normal(size=(4, 40, 40)), (0, 3, 3)).argmax(axis=0)
    return (128 + 150 * gaussian_filter(rng.normal(size=(4, 30)), (0, 2)))[regions]


BRICK, COLOUR = sample("brick", 100, 100, 80), sample("coffee", 200, 300, 48)
CUBE = made_cube(np.random.default_rng(0))


def psnr(truth, estimate):
    return peak_signal_noise_ratio(truth, estimate, data_range=255)


def noisy(image, sigma):
    return image + np.random.default_rng(1).normal(0, sigma, image.shape)


def mask(shape, share):
    return np.random.default_rng(2).random(shape) < share


def assert_shows_its_dictionary(result, bands):
    dictionary = result.dictionary
    assert dictionary.patch_shape[2] == bands
    assert dictionary.atoms.shape == (len(dictionary.usage), np.prod(dictionary.patch_shape))
    np.testing.assert_allclose(np.linalg.norm(dictionary.atoms, axis=1), 1, atol=1e-5)
    assert (result.spread is not None) == (result.method == "bpfa")


@pytest.mark.parametrize("method", METHODS)
def test_blind_denoising_beats_total_variation_at_its_best(method):
    image = noisy(BRICK, 20)
    result = denoise(image, method, effort="fast")
    peer = max(psnr(BRICK, denoise_tv_chambolle(image, weight)) for weight in (10, 15, 20, 30, 40))
    assert psnr(BRICK, result.image) > peer
    assert result.sigma == pytest.approx(20, rel=0.05)
    assert_shows_its_dictionary(result, 1)


@pytest.mark.parametrize(("image", "method"), [(COLOUR, "ksvd"), (CUBE, "bpfa")], ids=["colour", "cube"])
def test_bands_are_denoised_better_together(image, method):
    damaged = noisy(image, 25)
    together = denoise(damaged, method, 25, effort="fast")
    alone = denoise(damaged[..., 1], method, 25, effort="fast")
    assert psnr(image[..., 1], together.image[..., 1]) > psnr(image[..., 1], alone.image) + 1
    assert_shows_its_dictionary(together, image.shape[2])


def test_ksvd_collapses_when_told_too_little_noise():
    image = noisy(BRICK[:48, :48], 50)
    right, wrong = (psnr(BRICK[:48, :48], denoise(image, "ksvd", told, effort="fast").image) for told in (50, 30))
    assert wrong < right - 5


def test_the_spread_is_of_the_errors_size_and_larger_where_they_are():
    truth = sample("camera", 80, 200, 80)
    result = denoise(noisy(truth, 20), "bpfa", effort="fast")
    errors, unsure = (result.image - truth) ** 2, result.spread > np.median(result.spread)
    assert errors[unsure].mean() > 2 * errors[~unsure].mean()
    assert 0.5 < np.mean(result.spread**2) / errors.mean() < 2


@pytest.mark.parametrize("method", METHODS)
def test_inpainting_beats_biharmonic_and_keeps_what_was_observed(method):
    observed = mask(BRICK.shape, 0.4)
    result = inpaint(np.where(observed, BRICK, np.nan), method=method, effort="fast")
    assert psnr(BRICK, result.image) > psnr(BRICK, inpaint_biharmonic(BRICK * observed, ~observed))
    assert np.array_equal(result.image[observed], BRICK[observed])
    assert_shows_its_dictionary(result, 1)


def test_inpainting_with_little_noise_keeps_the_observed_values_within_it():
    observed, grass = mask((32, 32), 0.7), sample("grass", 0, 0, 32)
    result = inpaint(grass, observed, "ksvd", sigma=0.5, effort="fast")
    assert np.std((result.image - grass)[observed]) < 0.5


def test_inpainting_removes_noise_on_top():
    observed, image = mask(BRICK.shape, 0.6), noisy(BRICK, 15)
    result = inpaint(image, observed, "bpfa", sigma=15, effort="fast")
    assert psnr(BRICK[observed], result.image[observed]) > psnr(BRICK, image) + 5


@pytest.mark.parametrize(("image", "share"), [(COLOUR, 0.3), (CUBE, 0.15)], ids=["colour", "cube"])
@pytest.mark.parametrize("method", ["bpfa", "ksvd"])
def test_bands_are_inpainted_better_together(image, share, method):
    observed = mask(image.shape, share)
    result = inpaint(image, observed, method, sigma=0, effort="fast")
    alone = inpaint_biharmonic(image[..., 1] * observed[..., 1], ~observed[..., 1])
    assert psnr(image[..., 1], result.image[..., 1]) > psnr(image[..., 1], alone) + 2
    assert_shows_its_dictionary(result, image.shape[2])


@pytest.mark.parametrize("method", ["bpfa", "mod"])
def test_tiles_far_from_any_hole_have_nothing_to_code(method):
    ramp = np.add.outer(np.arange(60.0), np.arange(400.0)) + 100
    observed = np.ones(ramp.shape, bool)
    observed[15:45, 20:50] = False
    result = inpaint(ramp * observed, observed, method, effort="fast")
    assert np.abs(result.image - ramp).max() < 10


@pytest.mark.parametrize(
    ("image", "method", "dictionary"),
    [
        (BRICK, "bpfa", None),
        (BRICK, "bpfa", "dct"),
        (BRICK, "ksvd", None),
        (BRICK, "dct", None),
        (COLOUR, "mod", None),
        (COLOUR, "ksvd", overcomplete_dct(8, 256)),
        (COLOUR, "ksvd", overcomplete_dct(8, 256, 3)),
    ],
)
def test_recovery_improves_on_its_start_and_gives_the_measurements(image, method, dictionary):
    measurements = measure(image, 24)
    result = recover(measurements, method, dictionary=dictionary, effort="fast")
    start = linear_estimate(Equations.of(measurements, silent), 0, silent).reshape(image.shape)
    assert psnr(image, result.image) > psnr(image, start)
    np.testing.assert_allclose(measure(result.image, 24).values, measurements.values, atol=0.05)
    assert_shows_its_dictionary(result, np.atleast_3d(image).shape[2])


def test_a_given_dictionary_is_kept_and_a_learned_one_beats_the_dct():
    measurements, cosines = measure(BRICK, 16), overcomplete_dct(8, 256)
    fixed = recover(measurements, "bpfa", dictionary=cosines)
    np.testing.assert_allclose((fixed.dictionary.atoms @ cosines.T).max(axis=1), 1, atol=1e-5)
    assert psnr(BRICK, recover(measurements, "bpfa").image) > psnr(BRICK, fixed.image)


def test_a_measured_cube_is_refused_with_a_remedy():
    with pytest.raises(InputError, match="groups"):
        recover(measure(CUBE[:8, :8]), "bpfa")

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data

from patchcore.noise.clipping import Clipping
from patchcore.noise.white import estimate_sigma
from patchcore.restore.degrade import add_noise, make_mask


def picture(name):
    return np.atleast_3d(getattr(data, name)()[:192, :192] / 255)


@pytest.mark.parametrize("name", ["camera", "brick", "chelsea", "coins"])
@pytest.mark.parametrize("sigma", [0.05, 0.2])
def test_sigma_is_found(name, sigma):
    noisy = add_noise(picture(name), sigma)
    assert estimate_sigma(noisy) == pytest.approx(sigma, rel=0.05)
    observed = make_mask(noisy.shape, "values", 0.4)
    assert estimate_sigma(noisy * observed, observed) == pytest.approx(sigma, rel=0.12)


def test_borders_and_clipping_do_not_hide_the_noise():
    noisy = add_noise(picture("coins"), 0.1)
    assert estimate_sigma(noisy.clip(0.2, 1)) == pytest.approx(0.1, rel=0.1)
    noisy[:120] = 0.5
    assert estimate_sigma(noisy) == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize("blur", [0, 0.4], ids=["binary", "antialiased"])
def test_text_is_not_noise_and_clipped_noise_on_it_is_found(blur):
    page = gaussian_filter((data.page()[20:116, 20:148, None] > 110).astype(float), blur)
    page = (255 * page).round() / 255
    assert estimate_sigma(page) == 0
    assert estimate_sigma(add_noise(page, 0.03).clip(0, 1)) == pytest.approx(0.03, rel=0.25)


def test_noise_on_a_black_ground_is_found_though_half_of_it_is_clipped():
    assert estimate_sigma(add_noise(np.zeros((64, 64, 1)), 0.1).clip(0)) == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("rate", [0.1, 1])
def test_rare_photons_are_noise_and_are_not_clipped(rate):
    counts = np.random.default_rng(0).poisson(rate, (64, 64, 1)).astype(float)
    assert estimate_sigma(counts) == pytest.approx(np.sqrt(rate), rel=0.1)


@pytest.mark.parametrize("bands", [1, 3, 5, 40])
def test_sigma_is_found_in_a_small_crop_without_a_flat_place(bands):
    rng = np.random.default_rng(0)
    clean = gaussian_filter(rng.normal(size=(20, 20, 2)), (1.5, 1.5, 0)) @ rng.random((2, bands))
    assert estimate_sigma(add_noise(clean, 0.02)) == pytest.approx(0.02, rel=0.2)


def test_unclipping_inverts_the_mean_of_clipped_noise():
    truths = np.linspace(0, 1, 21)
    clipped = (
        np.random.default_rng(0).normal(truths.repeat(8), 0.1, (4000, 168)).clip(0, 1)[..., None].astype(np.float32)
    )
    means = clipped.reshape(4000, 21, 8).mean(axis=(0, 2))[None, :, None]
    assert np.abs(means.ravel() - truths).max() > 0.035
    Clipping.of(clipped, None).undo(means, np.array([0.1]))
    np.testing.assert_allclose(means.ravel(), truths, atol=0.004)


def test_photon_counts_are_not_taken_for_clipped_noise():
    estimate = np.full((1, 1, 1), 0.5)
    Clipping.of(np.random.default_rng(0).poisson(0.5, (40, 25, 1)).astype(float), None).undo(estimate, np.array([0.7]))
    assert estimate == 0.5

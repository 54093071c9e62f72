import numpy as np
import pytest
from skimage import data

from patchcore.restore.clipping import unclip
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.noise import estimate_sigma, is_noisy


def picture(name):
    return np.atleast_3d(getattr(data, name)()[:192, :192] / 255)


@pytest.mark.parametrize("name", ["camera", "brick", "chelsea", "coins"])
@pytest.mark.parametrize("sigma", [0.05, 0.2])
def test_sigma_is_found(name, sigma):
    noisy = add_noise(picture(name), sigma)
    assert estimate_sigma(noisy) == pytest.approx(sigma, rel=0.05)
    observed = make_mask(noisy.shape, "values", 0.4)
    assert estimate_sigma(noisy * observed, observed) == pytest.approx(sigma, rel=0.12)
    assert is_noisy(noisy * observed, observed)


def test_borders_and_clipping_do_not_hide_the_noise():
    noisy = add_noise(picture("coins"), 0.1)
    assert estimate_sigma(noisy.clip(0.2, 1)) == pytest.approx(0.1, rel=0.1)
    noisy[:120] = 0.5
    assert estimate_sigma(noisy) == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize("name", ["grass", "gravel", "moon", "text", "checkerboard", "coffee"])
@pytest.mark.parametrize("share", [0.05, 0.5, 0.99])
def test_texture_and_grain_are_not_noise(name, share):
    clean = picture(name)
    clean /= np.ptp(clean)
    observed = make_mask(clean.shape, "pixels", share)
    assert not is_noisy(clean * observed, observed)


def test_unclipping_inverts_the_mean_of_clipped_noise():
    truths = np.linspace(0, 1, 21)
    clipped = np.random.default_rng(0).normal(truths, 0.1, (20_000, 21)).clip(0, 1)
    means = clipped.mean(axis=0)
    assert np.abs(means - truths).max() > 0.035
    unclip(means, clipped, None, 0.1)
    np.testing.assert_allclose(means, truths, atol=0.003)


def test_photon_counts_are_not_taken_for_clipped_noise():
    estimate = np.array([0.5])
    unclip(estimate, np.random.default_rng(0).poisson(0.5, 1000).astype(float), None, 0.7)
    assert estimate == 0.5

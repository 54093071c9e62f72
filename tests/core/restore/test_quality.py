import numpy as np
import pytest
from skimage import data
from skimage.metrics import normalized_root_mse, peak_signal_noise_ratio, structural_similarity

from patchcore import InputError
from patchcore.restore.degrade import add_noise
from patchcore.restore.quality import band_psnr, psnr, relative_error, spectral_angle, ssim

TRUTH = data.chelsea()
NOISY = add_noise(TRUTH, 20).clip(0, 255).astype(np.uint8)


def test_the_measures_are_scikit_images():
    assert psnr(TRUTH, NOISY, 255) == pytest.approx(peak_signal_noise_ratio(TRUTH, NOISY))
    assert ssim(TRUTH, NOISY, 255) == pytest.approx(structural_similarity(TRUTH, NOISY, channel_axis=2))
    assert relative_error(TRUTH, NOISY) == pytest.approx(normalized_root_mse(TRUTH, NOISY))
    assert band_psnr(TRUTH, NOISY, 255)[1] == pytest.approx(peak_signal_noise_ratio(TRUTH[..., 1], NOISY[..., 1]))


def test_the_spectral_angle_is_the_mean_over_pixels_that_have_one():
    assert spectral_angle([[[1, 0], [1, 0], [0, 0]]], [[[0, 2], [3, 0], [1, 1]]]) == pytest.approx(45)


def test_equal_images_are_perfect():
    black = np.zeros((8, 8))
    assert (psnr(black, black, 1), ssim(black, black, 1), relative_error(black, black)) == (np.inf, 1, 0)


def test_places_without_a_truth_do_not_count():
    holed = TRUTH.astype(float)
    holed[40:] = np.nan
    for score in (psnr, ssim):
        assert score(holed, NOISY, 255) == pytest.approx(score(TRUTH[:40], NOISY[:40], 255))


def test_images_of_different_sizes_are_refused():
    with pytest.raises(InputError, match="one size"):
        psnr(TRUTH, NOISY[1:], 255)

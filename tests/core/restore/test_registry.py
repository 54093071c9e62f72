import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data

from patchcore import InputError, add_noise, denoise, inpaint, make_mask, measure, psnr, recover
from patchcore.restore.methods import METHODS, Method

IMAGE = gaussian_filter(data.astronaut()[60:124, 170:234].astype(float), (1.5, 1.5, 0))


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    def blur(noisy, sigma, progress):
        return gaussian_filter(noisy, 0.5 + 6 * sigma, axes=(0, 1))

    monkeypatch.setitem(METHODS, "toy", Method.from_denoiser("Blur", blur))


@pytest.mark.parametrize("image", [IMAGE, IMAGE[..., 0]], ids=["colour", "gray"])
def test_a_registered_denoiser_denoises_inpaints_and_recovers(image):
    noisy, observed = add_noise(image, 20), make_mask(image.shape, "pixels", 0.3)
    assert psnr(image, denoise(noisy, "toy").image, 255) > psnr(image, noisy, 255) + 9
    assert psnr(image, inpaint(np.where(observed, image, 0), observed, "toy").image, 255) > 35
    recovered = recover(measure(image, 20), "toy")
    assert recovered.method == "toy"
    assert psnr(image, recovered.image, 255) > 38


def test_it_is_offered_and_takes_no_dictionary():
    with pytest.raises(InputError, match="toy"):
        denoise(IMAGE, "unknown")
    with pytest.raises(InputError, match="uses no dictionary"):
        recover(measure(IMAGE), "toy", dictionary="dct")

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data
from skimage.restoration import inpaint_biharmonic

from patchcore.numerics.tiles import tiles
from patchcore.progress import silent
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.preparation import spectral
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.preparation.spectral import fit_masked_cube, principal_components
from patchcore.restore.quality import psnr

RNG = np.random.default_rng(0)
CUBE = (0.5 + gaussian_filter(RNG.normal(size=(48, 40, 3)), (2, 2, 0)) @ RNG.random((3, 40))).astype(np.float32)


def test_the_smooth_fill_is_as_good_as_biharmonic_inpainting():
    image = data.camera()[100:197, 200:301, None] / 255
    observed = make_mask(image.shape, "pixels", 0.3)
    peer = inpaint_biharmonic(image[..., 0], ~observed[..., 0])
    assert psnr(image, smooth_fill(image * observed, observed), 1) > psnr(image, peer, 1) - 0.2


def test_one_observed_pixel_fills_the_image():
    values = np.zeros((33, 70, 1))
    values[3, 60] = 0.7
    np.testing.assert_allclose(smooth_fill(values, values > 0), 0.7, atol=1e-5)


@pytest.mark.parametrize("sample_entries", [2**23, 2**16], ids=["whole", "sampled"])
def test_a_low_rank_cube_is_found_from_a_tenth_of_its_values(sample_entries, monkeypatch):
    monkeypatch.setattr(spectral, "SAMPLE_ENTRIES", sample_entries)
    observed = make_mask(CUBE.shape, "values", 0.1, axes="YXC")
    model = fit_masked_cube(CUBE * observed, observed, 0.0, silent)
    assert (model.cube(model.maps) - CUBE).std() < 0.15 * CUBE.std()
    np.testing.assert_allclose(model.spectra @ model.spectra.T, np.eye(len(model.spectra)), atol=1e-5)


def test_a_complete_cube_keeps_its_signal_and_loses_most_noise():
    model = principal_components(add_noise(CUBE, 0.1).astype(np.float32), 0.1)
    assert (model.cube(model.maps) - CUBE).std() < 0.055


def test_tiles_cover_an_image_once():
    image, counts = RNG.random((37, 50)), np.zeros((37, 50))
    for tile in tiles(image.shape, 16, margin=3):
        counts[tile.core] += 1
        assert max(image[tile.core].shape) <= 16
        np.testing.assert_array_equal(image[tile.padded][tile.inner], image[tile.core])
    assert (counts == 1).all()

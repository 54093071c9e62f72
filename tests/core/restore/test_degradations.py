import pickle

import numpy as np
import pytest
from scipy.ndimage import label

from patchcore import InputError, measure, recover
from patchcore.progress import silent
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import linear_estimate

IMAGE = np.random.default_rng(0).integers(0, 256, (19, 150, 3), np.uint8)


def test_noise_is_seeded_unclipped_and_in_the_images_units():
    noisy = add_noise(IMAGE, 30, seed=1)
    assert (noisy - IMAGE).std() == pytest.approx(30, rel=0.03)
    assert noisy.min() < 0
    assert np.array_equal(noisy, add_noise(IMAGE, 30, seed=1))
    assert not np.array_equal(noisy, add_noise(IMAGE, 30, seed=2))


@pytest.mark.parametrize("kind", ["pixels", "values", "lines", "text", "blocks"])
@pytest.mark.parametrize("share", [0.2, 0.8, 1])
def test_masks_have_the_asked_share(kind, share):
    mask = make_mask((200, 240, 3), kind, share)
    assert mask.shape == (200, 240, 3)
    assert mask.mean() == pytest.approx(share, abs=0.06 if kind == "text" else 0.01)
    assert (mask == mask[..., :1]).all() == (kind != "values" or share == 1)
    assert make_mask((3, 5), kind, share).any()


def test_text_is_lines_of_separate_letters():
    ink = ~make_mask((128, 120), "text", 0.9)
    lines = label(ink.any(axis=1))[1]
    assert 3 <= lines <= 8
    assert 15 * lines <= label(ink, np.ones((3, 3)))[1] <= 20 * lines


@pytest.mark.parametrize(
    "call",
    [
        lambda: make_mask((8, 8), "stars", 0.5),
        lambda: make_mask((8, 8), "pixels", 0),
        lambda: make_mask((8,), "pixels", 0.5),
        lambda: add_noise(IMAGE, -1),
        lambda: measure(IMAGE, 65),
        lambda: measure(IMAGE, 0),
        lambda: measure([[1, np.nan]]),
    ],
)
def test_bad_input_is_refused_with_a_remedy(call):
    with pytest.raises(InputError, match=r"\. (Give|Choose|Inpaint) "):
        call()


def test_measurements_are_gaussian_projections_that_differ_for_each_block():
    measurements = pickle.loads(pickle.dumps(measure(IMAGE, 5)))
    projections = measurements.projections(np.s_[:, :])
    assert len(np.unique(projections.reshape(-1, 64), axis=0)) == 3 * 19 * 3 * 5
    assert (projections.mean(), projections.std()) == pytest.approx((0, 1), abs=0.02)
    block = IMAGE[8:16, 136:144, 2].ravel().astype(float)
    np.testing.assert_allclose(measurements.values[1, 17, 2], projections[1, 17, 2] @ block)
    np.testing.assert_array_equal(measurements.projections(np.s_[1:3, 14:18]), projections[1:3, 14:18])


def test_the_linear_estimate_agrees_with_the_measurements():
    measurements = measure(IMAGE[:16, :16], 10)
    again = measure(linear_estimate(Equations.of(measurements, silent), 0, silent), 10)
    np.testing.assert_allclose(again.values, measurements.values, atol=0.01)


@pytest.mark.parametrize("shape", [(2, 3), (11, 13, 3), (8, 9, 4)])
def test_all_64_measurements_give_back_an_image_of_any_size(shape):
    image = np.random.default_rng(0).random(shape)
    np.testing.assert_allclose(recover(measure(image, 64), effort="fast").image, image, atol=1e-4)

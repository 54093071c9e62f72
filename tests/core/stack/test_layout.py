from itertools import permutations

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data
from skimage.metrics import structural_similarity

from patchcore import InputError, add_noise, denoise, estimate_noise, inpaint, make_mask, psnr, ssim
from patchcore.stack import Layout, as_tall

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("axes", ["".join(order) for order in permutations("TZYXC")][::7])
def test_planes_lie_one_below_the_other_and_come_back(axes):
    ordered = np.arange(2 * 3 * 4 * 5 * 6).reshape(3, 4, 5, 6, 2)
    stack = ordered.transpose(["TZYXC".index(axis) for axis in axes])
    layout, tall, _ = as_tall(stack, None, axes)
    assert layout.planes == (3, 4)
    np.testing.assert_array_equal(tall[5 * 6 : 5 * 7], ordered[1, 2])
    np.testing.assert_array_equal(layout.from_tall(tall), stack)


def test_patches_span_time_where_there_are_few_slices():
    assert Layout.of((20, 2, 8, 8), "TZYX").planes == (2, 20)


@pytest.mark.parametrize("shape", [(9, 3, 8, 2), (9, 3, 8), (9, 8), (9, 3, 8, 1)])
def test_a_mask_may_leave_out_the_channels_or_the_planes(shape):
    mask = RNG.random(shape) > 0.5
    layout, tall, observed = as_tall(np.zeros((9, 3, 8, 2)), mask, "YTXC")
    whole = np.broadcast_to(mask[:, None, :, None] if len(shape) == 2 else mask.reshape(9, 3, 8, -1), layout.shape)
    np.testing.assert_array_equal(layout.from_tall(np.broadcast_to(observed, tall.shape)), whole)


@pytest.mark.parametrize("axes", ["TY", "TTYX", "TYXQ", "YX", "TZYX", 3, ""])
def test_axes_that_do_not_fit_are_refused(axes):
    with pytest.raises(InputError, match="axes"):
        denoise(np.zeros((4, 16, 16)), axes=axes)


@pytest.mark.parametrize("call", [denoise, inpaint, estimate_noise])
@pytest.mark.parametrize("shape", [(10, 64, 64), (100, 32, 32), (5, 48, 64), (3, 4, 16, 16)])
def test_a_stack_without_axes_gets_a_message(call, shape):
    with pytest.raises(InputError, match='axes="T'):
        call(np.zeros(shape))


@pytest.mark.parametrize(("shape", "axes"), [((32, 32, 32), None), ((20, 64, 200), None), ((10, 64, 64), "YXC")])
def test_a_cube_is_not_taken_for_a_stack(shape, axes):
    assert denoise(np.zeros(shape), axes=axes).image.shape == shape


def test_planes_smaller_than_a_patch_are_refused():
    with pytest.raises(InputError, match="30×4 pixels"):
        denoise(np.zeros((20, 4, 30)), axes="TYX")


@pytest.mark.parametrize("sigma", [0, 20])
def test_unnamed_pages_are_bands_only_if_their_detail_stays_in_place(sigma):
    maps = np.dstack([data.camera()[100:148, 200:248], data.brick()[:48, :48], data.grass()[:48, :48]])
    cube = maps @ gaussian_filter(RNG.normal(size=(3, 20)), (0, 2))
    movie = np.dstack([data.camera()[100:148, 200 + shift : 248 + shift] for shift in range(20)])
    assert [as_tall(add_noise(pages, sigma), None, "YX?")[0].axes for pages in (cube, movie)] == ["YXC", "YXT"]


@pytest.mark.parametrize("count", [2, 6, 12])
def test_unnamed_pages_with_unlike_noise_are_channels_and_a_fading_movie_is_not(count):
    scenes = np.dstack([data.camera()[100:148, 200 + 9 * shift : 248 + 9 * shift] for shift in range(count)])
    channels = RNG.poisson(scenes) * np.resize([40, 1, 10], count)
    movie = RNG.poisson(scenes * 0.97 ** np.arange(count))
    assert [as_tall(pages, None, "YX?")[0].axes for pages in (channels, movie)] == ["YXC", "YXT"]


def test_experiments_treat_each_plane_as_an_image():
    truth = np.dstack([data.camera()[shift : 32 + shift, 200:240] for shift in (100, 150, 200)]).astype(float)
    noisy, mask = add_noise(truth, 10, axes="YXT"), make_mask(truth.shape, "lines", 0.5, axes="YXT")
    assert np.all(mask == mask[:, :1])
    assert mask.mean(axis=(0, 1)).tolist() == [0.5] * 3
    assert not np.array_equal(mask[..., 0], mask[..., 1])
    assert psnr(truth[None], noisy[None], 255) == pytest.approx(10 * np.log10(255**2 / np.mean((noisy - truth) ** 2)))
    expected = structural_similarity(truth, noisy, data_range=255, channel_axis=2)
    assert ssim(truth.T, noisy.T, 255, axes="TXY") == pytest.approx(expected)

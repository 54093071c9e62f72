import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from skimage import data

from patchcore import add_noise, denoise, estimate_noise, inpaint, make_mask, psnr
from patchcore.progress import silent
from patchcore.restore.methods.groups.estimator import estimate_image
from patchcore.restore.methods.groups.matching import BRIGHTNESS_IGNORED, find_groups
from patchcore.restore.methods.groups.settings import Grouping, Shrinkage

MOVIE = np.array([data.camera()[100 + shift : 140 + shift, 200 + shift : 248 + shift] for shift in range(8)], float)
NOISY = add_noise(MOVIE, 25, axes="TYX")


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def test_groups_are_the_nearest_deep_patches_by_brute_force():
    guide = random(4, 8, 9)
    grouping = Grouping(4, 6, 4, reach=9, nearness=0, planes=(1, 4), depth=2, plane_stride=2, plane_reach=4)
    (groups,) = find_groups(guide.reshape(-1, 9), grouping, 1.0, 0, None, silent)
    places = np.array(list(np.ndindex(3, 5, 6)))
    patches = np.array([guide[t : t + 2, y : y + 4, x : x + 4].ravel() for t, y, x in places])
    patches -= BRIGHTNESS_IGNORED * patches.mean(axis=1, keepdims=True)
    seeds = (places[:, 0] != 1) & np.isin(places[:, 1], [0, 4]) & np.isin(places[:, 2], [0, 4, 5])
    nearest = (places @ [72, 9, 1])[np.argsort(cdist(patches[seeds], patches))[:, :6]]
    assert np.sort(groups.corners[..., 0]).tolist() == np.sort(nearest).tolist()
    assert np.all(np.diff(groups.corners) == 72)


@pytest.mark.parametrize("turn", range(3))
def test_patches_stay_inside_their_planes_and_cover_them(turn):
    tall, grouping = random(2 * 11 * 13, 70, 1), Grouping(5, 4, 5, 3, 0.1, 3, (2, 11), 3, 3, 1)
    found, covered = find_groups(tall[..., 0], grouping, 1.0, turn, None, silent), np.zeros((2 * 11 * 13, 70), bool)
    for groups in found:
        lines, columns = groups.window
        rows, lefts = np.divmod(groups.corners.astype(int), columns.stop - columns.start)
        planes, tops = np.divmod(lines[rows], 13)
        assert tops.max() <= 13 - 5
        assert np.all(planes[..., 0] // 11 == planes[..., -1] // 11)
        for down, across in np.ndindex(5, 5):
            covered[lines[rows] + down, columns.start + lefts + across] = True
    assert covered.all()
    np.testing.assert_allclose(estimate_image(tall, None, found, 5, 1e-4, Shrinkage(), silent), tall, atol=0.01)


def test_a_movie_is_denoised_far_better_than_its_frames_and_best_with_most_effort():
    frames = psnr(MOVIE, [denoise(frame).image for frame in NOISY], 255)
    fast, normal, best = (
        psnr(MOVIE, denoise(NOISY, axes="TYX", effort=e).image, 255) for e in ("fast", "normal", "best")
    )
    assert frames + 1.5 < min(fast, normal)
    assert max(fast, normal) < best


def test_the_order_of_the_axes_changes_nothing():
    reports = []
    turned = denoise(NOISY[:4].transpose(2, 0, 1), axes="XZY", progress=reports.append).image
    np.testing.assert_array_equal(turned.transpose(1, 2, 0), denoise(NOISY[:4], axes="TYX").image)
    assert {report.preview.shape for report in reports if report.preview is not None} == {(40, 48, 1)}


def test_one_plane_is_an_image():
    np.testing.assert_array_equal(denoise(NOISY[:1], axes="TYX").image[0], denoise(NOISY[0]).image)


def test_unrelated_planes_lose_little_beside_frame_by_frame():
    planes = np.array([data.camera()[top : top + 48, 230:278] for top in (90, 160, 300, 420)], float)
    noisy = add_noise(planes, 15, axes="TYX")
    frames = psnr(planes, [denoise(plane, sigma=15).image for plane in noisy], 255)
    assert psnr(planes, denoise(noisy, sigma=15, axes="TYX").image, 255) > frames - 0.3


@pytest.mark.parametrize("axes", ["TYX", "?YX"])
def test_a_moving_spot_keeps_its_peak(axes):
    frames, (rows, columns) = np.arange(24), np.indices((32, 36))
    movie = 20 + 95 * np.exp(-((rows - 16) ** 2 + (columns - 6 - frames[:, None, None]) ** 2) / 4.5)
    result = denoise(add_noise(movie, 10), axes=axes).image
    assert result[frames, 16, 6 + frames].mean() - 20 > 88


def test_a_repeated_frame_is_denoised_as_well_as_the_others():
    result = denoise(NOISY[[0, 0, 0, 1, 2, 2]], sigma=25, axes="TYX").image
    np.testing.assert_allclose(result, denoise(NOISY[:3], sigma=25, axes="TYX").image[[0, 0, 0, 1, 2, 2]], atol=4)


def test_texture_that_slices_share_is_not_taken_for_noise():
    field = gaussian_filter(random(12, 96, 96), 3, mode="wrap")
    noise = estimate_noise(add_noise(200 * np.exp(-((field / 0.3 / field.std()) ** 2)), 25), axes="ZYX")
    assert noise.is_white
    assert noise.sigma == pytest.approx(25, rel=0.05)


def test_a_hyperstack_of_counts_is_denoised_with_its_noise_model():
    truth = np.stack([MOVIE, MOVIE[::-1, ::-1]], axis=1).reshape(2, 4, 2, 40, 48) / 8
    counts = np.random.default_rng(0).poisson(truth)
    result = denoise(counts, axes="TZCYX", effort="fast")
    assert result.noise.depends_on_brightness
    assert psnr(truth, result.image, 32) > psnr(truth, counts, 32) + 7
    assert result.image.mean() == pytest.approx(counts.mean(), rel=0.01)


@pytest.mark.parametrize("kind", ["pixels", "blocks"])
def test_holes_are_filled_from_the_other_frames(kind):
    movie, observed = MOVIE[:5], make_mask((5, 40, 48), kind, 0.6, axes="TYX")
    result = inpaint(movie, observed, axes="TYX", effort="fast").image
    frames = [inpaint(*pair, effort="fast").image for pair in zip(movie, observed, strict=True)]
    assert psnr(movie, result, 255) > psnr(movie, frames, 255) + 3
    np.testing.assert_array_equal(result[observed], movie[observed])


@pytest.mark.parametrize("method", ["groups", "dct"])
def test_a_lost_frame_is_filled_from_its_neighbours(method):
    truth = MOVIE[0, :24, :24] + 10 * np.arange(5)[:, None, None]
    damaged = np.where(np.arange(5)[:, None, None] == 2, np.nan, truth)
    assert np.abs(inpaint(damaged, method=method, axes="TYX", effort="fast").image - truth).mean() < 1


def test_other_methods_take_one_plane_at_a_time():
    noisy = np.concatenate([NOISY[:2], np.full((1, 40, 48), 50.0)])
    result = denoise(noisy, "bpfa", sigma=25, axes="TYX", effort="fast")
    alone = denoise(NOISY[1], "bpfa", sigma=25, effort="fast").image
    assert psnr(MOVIE[1], result.image[1], 255) == pytest.approx(psnr(MOVIE[1], alone, 255), abs=0.3)
    np.testing.assert_allclose(result.image[2], 50, atol=0.5)
    assert result.spread.shape == noisy.shape
    assert result.dictionary is not None


def test_real_frames_gain_from_each_other(data_folder):
    scene = str(data_folder / "real/fluorescence/WideField_BPAE_B_")
    frames = tifffile.imread(scene + "four_frames.tif")[:, :128, 192:320]
    truth = np.broadcast_to(np.asarray(Image.open(scene + "mean.png"))[:128, 192:320], frames.shape)
    together = denoise(frames, axes="TYX")
    apart = [denoise(frame, noise=together.noise).image for frame in frames]
    assert psnr(truth, together.image, 255) > psnr(truth, apart, 255) + 1


def test_a_stack_keeps_its_total_and_a_flash_but_does_not_flicker():
    noisy = add_noise(100 + 6.0 * (np.arange(16) == 5)[:, None, None] * np.ones((24, 24)), 20)
    result = denoise(noisy, sigma=20, axes="TYX").image
    means = result.mean(axis=(1, 2))
    assert result.mean() == pytest.approx(noisy.mean(), abs=1e-3)
    assert means[5] > 103
    assert np.delete(means, 5).std() < 0.8 * np.delete(noisy.mean(axis=(1, 2)), 5).std()

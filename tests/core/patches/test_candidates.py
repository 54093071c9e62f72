from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from patchcore import InputError, Specimen, explore
from patchcore.image import Scale
from patchcore.options import Extraction
from patchcore.patches.gradients import directions, gradient, smoothed
from patchcore.patches.normalize import normalize

IMAGE = np.random.default_rng(0).uniform(0, 255, (70, 80, 3))
ORDER = {"nearest": 0, "bilinear": 1, "cubic": 3}


def scipy_patch(image, center, direction, size, interpolation):
    rows, columns = np.indices((size, size)) - (size - 1) / 2
    (vx, vy), (x, y) = direction, center
    points = np.array([y + rows * vy - columns * vx, x + rows * vx + columns * vy])
    if interpolation == "nearest":
        points = np.floor(points + 0.5 + 1e-4)
    planes = [
        ndimage.map_coordinates(image[..., c], points, order=ORDER[interpolation], mode="mirror")
        for c in range(image.shape[2])
    ]
    return np.stack(planes, axis=2).ravel()


@pytest.mark.parametrize(
    ("interpolation", "size", "method", "turned"),
    list(product(ORDER, [2, 7, 16], ["sobel", "scharr", "bilinear"], [True, False])),
)
def test_patches_are_scipys_samples_of_the_whole_image(interpolation, size, method, turned):
    color, smooth = size != 2, size == 7
    at, centers = ((2, 66), "all") if turned and size == 7 else ((40, 35), "canny")
    group = explore(
        IMAGE,
        at,
        neighbors=7,
        window=20,
        patch_size=size,
        interpolation=interpolation,
        gradient=method,
        normalize_orientation=turned,
        color=color,
        smooth_gradient=smooth,
        centers=centers,
    ).group
    intensity = IMAGE.mean(axis=2)
    field = smoothed(gradient(intensity, method), intensity) if smooth else gradient(intensity, method)
    assert (group.centers % 1 == (0.5 if method == "bilinear" else 0)).all()
    for center, patch in zip(group.centers, group.patches, strict=True):
        x, y = center.astype(int)
        direction = directions(field[None, :, y, x])[0] if turned else (0, 1)
        expected = scipy_patch(IMAGE if color else intensity[..., None], center, direction, size, interpolation)
        np.testing.assert_allclose(patch, expected, atol=2e-3)


def test_a_turned_patch_brightens_downwards():
    ramp = np.add.outer(np.arange(40.0), 3 * np.arange(40.0))
    patch = explore(ramp, (20, 20), centers="all", patch_size=5).group.patches[0].reshape(5, 5)
    np.testing.assert_allclose(np.diff(patch, axis=0), np.sqrt(10), atol=1e-3)
    np.testing.assert_allclose(np.diff(patch, axis=1), 0, atol=1e-3)


def test_all_centres_are_the_windows_pixels_whose_patch_fits():
    options = {"centers": "all", "patch_size": 5, "normalize_orientation": False, "window": 20}
    assert len(explore(IMAGE, (40, 35), **options).group.ranking) == 20 * 20
    corner = explore(IMAGE, (0, 0), **options).group
    assert len(corner.ranking) == 8 * 8
    assert corner.centers[0].tolist() == [2, 2]


@pytest.mark.parametrize("variance", [False, True])
def test_normalisation_is_by_intensity_and_keeps_the_colour_ratios(variance):
    patches = np.random.default_rng(1).uniform(0.1, 1, (5, 4, 4, 3)).astype(np.float32)
    patches[0, 0, 0] = 0
    result = normalize(patches, Extraction(normalize_mean=True, normalize_variance=variance))
    for patch, found in zip(patches.astype(float), result, strict=True):
        intensity = patch.mean(axis=2, keepdims=True)
        target = (intensity - intensity.mean()) / (intensity.std() if variance else 1)
        ratios = np.where(intensity > 0, patch / np.maximum(intensity, 1e-9), 1)
        np.testing.assert_allclose(found, ratios * target, atol=1e-5)


def test_normalised_patches_are_shown_with_mean_128_and_deviation_40():
    group = explore(IMAGE, (40, 35), normalize_variance=True).group
    intensity = 255 * group.pictures(group.patches).mean(axis=3)
    np.testing.assert_allclose(intensity.mean(axis=(1, 2)), 128, atol=1e-3)
    np.testing.assert_allclose(intensity.std(axis=(1, 2)), 40, atol=1e-3)
    group = explore(IMAGE, (40, 35), normalize_mean=True).group
    np.testing.assert_allclose(255 * group.pictures(group.patches).mean(axis=(1, 2, 3)), 128, atol=1e-3)


def test_a_normalised_patch_is_shown_in_its_own_hue():
    tinted = np.maximum(IMAGE[..., :1] - 20, 0) * [1, 0.6, 0.2]
    group = explore(tinted, (40, 35), normalize_mean=True).group
    shown = group.pictures(group.patches)
    np.testing.assert_allclose(np.median(shown / shown[..., :1], axis=(0, 1, 2)), [1, 0.6, 0.2], atol=0.01)


@pytest.mark.parametrize("interpolation", ORDER)
def test_missing_pixels_are_never_read(interpolation):
    observed = np.ones(IMAGE.shape[:2], bool)
    observed[30:38, 36:44] = False
    options = {"at": (40, 35), "centers": "all", "window": 40, "interpolation": interpolation}
    masked = explore(np.where(observed[..., None], IMAGE, 1e9), observed=observed, **options).group
    np.testing.assert_array_equal(
        masked.patches, explore(np.where(observed[..., None], IMAGE, np.nan), **options).group.patches
    )
    x, y = masked.candidates.centers.astype(int).T
    assert ndimage.distance_transform_edt(observed)[y, x].min() > 3.5


def test_a_hot_pixel_does_not_move_the_scale():
    hot = IMAGE.copy()
    hot[3, 3] = 1e6
    assert Scale.of(hot).span == pytest.approx(Scale.of(IMAGE).span, rel=1e-3)
    sparse = np.full((100, 100), 1e-3)
    sparse[5, 5] = 1
    assert Scale.of(sparse) == Scale(1e-3, 1 - 1e-3)


def test_a_cube_of_rank_three_keeps_its_distances_per_band():
    rng = np.random.default_rng(2)
    cube = rng.integers(0, 4, (40, 40, 3)) @ rng.random((3, 30)) + 500
    specimen = Specimen.of(cube)
    assert specimen.spectral_share == pytest.approx(1)
    expected = np.sqrt((np.diff(cube, axis=0) ** 2).mean(axis=2))
    np.testing.assert_allclose(np.sqrt((np.diff(specimen.pixels, axis=0) ** 2).mean(axis=2)), expected, atol=1e-6)
    chosen = explore(cube, (20, 20), bands=[7]).group
    np.testing.assert_array_equal(chosen.patches, explore(cube[..., 7], (20, 20)).group.patches)
    with pytest.raises(InputError, match="from 0 to 29"):
        Specimen.of(cube, bands=[30])


def test_a_band_with_nothing_observed_is_left_out():
    cube = np.dstack([IMAGE, np.full(IMAGE.shape[:2], np.nan)])
    np.testing.assert_array_equal(explore(cube, (40, 35)).group.patches, explore(IMAGE, (40, 35)).group.patches)

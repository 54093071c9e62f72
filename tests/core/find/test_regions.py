import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

from patchcore import InputError, find_regions
from patchcore.find.regions.textures import DEGREES, RIDGE, Textures

Y, X = np.indices((160, 192))
TRUTH = np.where(np.hypot(X - 140, Y - 80) < 38, 2, X > 70 + Y / 8)


def texture(blur, seed=0, shape=TRUTH.shape):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), blur)
    return field / field.std()


MOSAIC = np.choose(TRUTH, [texture(blur) for blur in ((0.4, 1.5), (1.5, 0.4), 0.6)])


def accuracy(labels, truth):
    return sum(np.bincount(truth[labels == label]).max() for label in np.unique(labels)) / truth.size


def test_a_texture_is_students_t():
    points = np.insert(np.random.default_rng(0).normal(size=(2, 50, 3)) * [[[1]], [[3]]], 0, 1, axis=2)
    textures = Textures.of(points.mT @ points)
    ours = textures.log_densities(textures.squared_distances(points[0].astype(np.float32)))
    scipys = [
        stats.multivariate_t(own.mean(axis=0), np.cov(own.T, ddof=0) + RIDGE * np.eye(3), DEGREES).logpdf(
            points[0, :, 1:]
        )
        for own in points[..., 1:]
    ]
    assert np.ptp(ours - scipys) < 1e-4


@pytest.mark.parametrize("n_regions", [3, None])
def test_three_textures_come_apart(n_regions):
    reports = []
    regions = find_regions(MOSAIC, n_regions, progress=reports.append)
    assert regions.n_regions == 3
    assert accuracy(regions.labels, TRUTH) > 0.94
    assert regions.areas.tolist() == sorted(np.bincount(regions.labels.ravel()), reverse=True)
    for label, places in enumerate(regions.typical):
        assert (regions.labels[places[:, 1], places[:, 0]] == label).all()
    assert [report.fraction for report in reports] == sorted(report.fraction for report in reports)


@pytest.mark.parametrize("blur", [0, 1.5, (1, 5)])
def test_one_gaussian_texture_is_one_region(blur):
    assert find_regions(texture(blur, 3, (128, 128))).n_regions == 1


def test_the_number_that_is_asked_for_is_given():
    assert find_regions(texture(1, shape=(96, 96)), 4).n_regions == 4


def test_spectra_divide_a_cube_and_a_hole_is_no_region():
    truth = (X > 90)[:96, 40:136].astype(int)
    cube = np.stack([np.linspace(0, 1, 9), np.linspace(1, 0, 9)])[truth] + texture(0, shape=(96, 96, 9)) / 2
    cube[20:50, 10:40] = np.nan
    regions = find_regions(1e6 + cube)
    assert regions.n_regions == 2
    assert accuracy(regions.labels, truth) > 0.96
    assert regions.areas.sum() == 96**2 - 900


def test_a_constant_image_is_one_region_and_a_tiny_one_is_refused():
    assert find_regions(np.full((40, 30), 7), 3).n_regions == 1
    with pytest.raises(InputError, match="needs 18 pixels"):
        find_regions(np.eye(12))


def test_a_real_film_comes_apart_from_its_substrate(data_folder):
    labels = find_regions(np.asarray(Image.open(data_folder / "real/electron/STO-Ge.png"))).labels
    film, substrate = labels[:800], np.bincount(labels[900:].ravel())
    assert substrate.max() > 0.95 * substrate.sum()
    assert np.mean(film == substrate.argmax()) < 0.02

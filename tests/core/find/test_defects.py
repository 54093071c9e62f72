import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from patchcore import InputError, find_defects
from patchcore.find.simulation import Crystal, bicrystal
from patchscope import read_sample


@pytest.mark.parametrize("crystal", [Crystal(13.3, 17, 1.9), Crystal(12, 0, 1.8), Crystal(24, 50, 3.5, hexagonal=True)])
def test_vacancies_are_flagged_and_a_perfect_lattice_is_not(lattice, near, crystal):
    image, _, _, vacancies = lattice(crystal, vacancies=6)
    defects = find_defects(image)
    assert near(vacancies, defects.centers, 3) == near(defects.centers, vacancies, 3) == 1
    x, y = np.rint(defects.centers).astype(int).T
    assert (defects.expected[y, x, 0] > 14).all()
    assert (defects.score[y, x] > defects.threshold).all()
    perfect = find_defects(lattice(crystal)[0])
    assert perfect.threshold is not None
    assert perfect.centers.shape == (0, 2)
    assert len(perfect.ranked) == 20


def test_equal_defects_do_not_explain_each_other_even_without_noise(lattice, near):
    noisy, clean, _, vacancies = lattice(Crystal(12, 0, 1.8), vacancies=16)
    for image in (noisy, clean):
        centers = find_defects(image).centers
        assert near(vacancies, centers, 3) >= 0.9
        assert near(centers, vacancies, 3) >= 0.9


def test_the_stated_rate_holds_on_gaussian_fields():
    rng = np.random.default_rng(0)
    fields = [ndimage.gaussian_filter(rng.standard_normal((96, 96)), blur) for blur in np.linspace(0, 3, 10)]
    found = [find_defects(field, false_alarms=10) for field in fields]
    assert 10 <= sum(defects.n_flagged for defects in found) <= 100
    assert [find_defects(field).n_flagged for field in fields[::3]] == [0] * 4


def test_a_photograph_is_only_ranked():
    defects = find_defects(data.camera()[::2, ::2])
    assert (defects.threshold, defects.n_flagged, len(defects.ranked)) == (None, 0, 20)


def test_missing_pixels_are_no_defects(lattice, near):
    image, _, _, vacancies = lattice(vacancies=5, seed=2)
    observed = np.random.default_rng(0).random(image.shape) > 0.05
    observed[80:120, 30:70] = observed[150] = False
    defects = find_defects(np.where(observed, image, 0), observed=observed)
    assert near(defects.centers, vacancies, 3) == 1
    assert defects.n_flagged >= 4
    assert not defects.score[~observed].any()


@pytest.mark.parametrize("bands", [3, 10])
def test_a_defect_of_colour_alone_is_found(lattice, bands):
    cube = lattice(side=96)[1][..., None] + np.full(bands, 20.0)
    cube[38:43, 58:63] += np.linspace(-15, 15, bands)
    centers = find_defects(np.random.default_rng(0).poisson(cube)).centers
    np.testing.assert_allclose(centers, [[60, 40]], atol=1.5)


def test_a_gray_image_in_three_channels_is_as_gray(lattice):
    image = lattice(side=128, vacancies=3)[0]
    gray, tripled = find_defects(image), find_defects(np.dstack([image] * 3))
    assert tripled.threshold == pytest.approx(gray.threshold, rel=0.05)
    assert tripled.n_flagged == gray.n_flagged == 3


def test_the_bundled_lattice_is_its_simulation_and_shows_its_vacancies(near):
    counts, vacancies = bicrystal()
    np.testing.assert_array_equal(read_sample("Simulated lattice").pixels, counts)
    assert near(vacancies, find_defects(counts).centers) == 1


def test_degenerate_and_bad_input():
    assert len(find_defects(np.full((32, 50), 3.0)).ranked) == 0
    with pytest.raises(InputError, match="needs 32 pixels"):
        find_defects(np.eye(20))
    with pytest.raises(InputError, match="false_alarms cannot be 0"):
        find_defects(np.eye(40), 0)

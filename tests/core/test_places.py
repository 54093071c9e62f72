import numpy as np
import pytest
from skimage import data

from patchcore import InputError, explore, explore_places

IMAGE = data.coffee()[60:260, 140:340]
GRID = 8 + 16 * np.indices((12, 12)).reshape(2, -1).T


def test_the_places_of_a_click_give_its_group_again():
    group = explore(IMAGE, (60, 70), mirror=True, neighbors=40).group
    directions = group.candidates.directions[group.members]
    again = explore_places(IMAGE, group.centers, 8, directions=directions, mirrored=group.mirrored).group
    np.testing.assert_array_equal(again.centers, group.centers)
    np.testing.assert_array_equal(again.mirrored, group.mirrored)
    np.testing.assert_allclose(again.patches, group.patches, atol=1e-4)


def test_patches_are_upright_and_those_that_are_not_whole_are_left_out():
    observed = np.ones(IMAGE.shape[:2], bool)
    observed[101, 102] = False
    group = explore_places(IMAGE, [(30, 50), (1, 1), (100, 100), (900, 20), (80, 20)], 5, observed=observed).group
    assert group.centers.tolist() == [[30, 50], [80, 20]]
    np.testing.assert_allclose(group.patches[0], IMAGE[48:53, 28:33].ravel(), atol=1e-4)


def test_a_wide_patch_takes_a_coarser_scale():
    e = explore_places(IMAGE, [(51, 50), (121, 99)], 45)
    assert (e.options.scale, e.options.patch_size) == (4, 11)
    assert e.group.centers.tolist() == [[51, 50], [121, 99]]


def test_two_kinds_of_place_are_not_one_gaussian_and_one_kind_is():
    image = np.random.default_rng(0).normal(size=(192, 192))
    one = explore_places(image, GRID, 5).verdict
    image[:96] += 3
    two = explore_places(image, GRID, 5).verdict
    assert (one.n_components, two.n_components) == (1, 2)
    assert two.p_value == 0.01 < 0.05 < one.p_value
    assert one.coherence.startswith("Not tested")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"centers": [(9, 9)]}, "two or more"),
        ({"centers": [(0, 0), (500, 500)]}, "Fewer than two"),
        ({"centers": [(-90, -90), (-50, -50)]}, "Fewer than two"),
        ({"size": 129}, "from 2 to 128"),
        ({"directions": [(0, 1)]}, "one direction"),
    ],
)
def test_bad_places_name_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        explore_places(IMAGE, **{"centers": GRID} | change)

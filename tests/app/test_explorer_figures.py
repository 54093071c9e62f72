import numpy as np
import pytest
from PIL import ImageColor
from skimage import data

from patchcore import explore, explore_places, map_dimensions
from patchscope.figures import group, normality, pca
from patchscope.figures.figure import BLUE
from patchscope.figures.questions import Questions

CAMERA = data.camera()


def test_a_far_seed_is_announced_and_its_few_patches_are_not_in_the_atlas():
    e = explore(CAMERA, (376, 72))
    assert e.headline.startswith("The nearest edge patch is 66 pixels from the click.")
    assert "nearest" not in explore(CAMERA, (290, 390)).headline
    atlas = map_dimensions(CAMERA[:160, 256:448])
    assert (len(e.group), atlas.place((376 - 256, 72))) == (5, (376 - 256, 72))
    assert np.isnan(atlas.dimensions[atlas.cell((376 - 256, 72))])


@pytest.mark.parametrize("scale", [1, 4])
def test_the_seed_is_marked_where_it_lies_in_the_window(scale):
    e = explore(CAMERA, (60, 200), scale=scale, window=50)
    pixels, extent = group.window(e.group).pixels, e.group.candidates.area.extent
    y, x = np.mean(np.nonzero((pixels == ImageColor.getrgb(BLUE)).all(axis=2)), axis=1)
    found = np.multiply([x, y], extent.shape[0] / len(pixels)) + extent[:2]
    np.testing.assert_allclose(found, e.group.centers[0] + 0.5, atol=0.3)


def test_the_seed_is_drawn_over_its_neighbours():
    assert pca.projection(explore(CAMERA, (290, 390)), 1, 2).spec["datasets"]["rows"][-1]["rank"] == 0


def test_one_component_is_drawn_as_wide_as_three():
    e = explore(CAMERA, (290, 390))
    specs = [normality.histograms(e.normality, components).spec for components in ([1], [1, 2], [1, 2, 3, 4])]
    assert len({spec["columns"] * (spec["spec"]["width"] + spec["spacing"]) for spec in specs}) == 1


def test_places_all_over_a_large_image_have_figures_of_the_usual_size():
    places = np.random.default_rng(0).uniform(0, 1500, (40, 2))
    e = explore_places(np.tile(CAMERA, (3, 3)), [(700, 700), *places, (0, 0)], 9)
    assert e.headline.endswith(f"Another {42 - len(e.group)} are cut off by the border or by missing pixels.")
    plates = [one for section in Questions(e).sections() for one in section.figures if hasattr(one, "pixels")]
    assert max(max(plate.pixels.shape) for plate in plates) < 1200

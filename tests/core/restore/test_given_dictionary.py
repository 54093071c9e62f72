import numpy as np
import pytest
from skimage import data

from patchcore import InputError, add_noise, denoise, inpaint, learn_dictionary, make_mask, measure, psnr, recover

BRICK, OTHER_BRICK = data.brick()[:40, :40].astype(float), data.brick()[200:264, 300:364]
COLOUR = data.astronaut()[90:114, 190:214].astype(float)
CUBE = COLOUR @ np.random.default_rng(0).dirichlet(np.ones(3), 10).T
TASKS = {
    "denoise": lambda image, **options: denoise(add_noise(image, 20), sigma=20, **options),
    "inpaint": lambda image, **options: inpaint(image, make_mask(image.shape, "values", 0.4), **options),
    "recover": lambda image, **options: recover(measure(image, 24), **options),
}


@pytest.fixture(scope="module")
def learned():
    return learn_dictionary(OTHER_BRICK, "mod", n_atoms=48, patch_size=6, effort="fast")


@pytest.mark.parametrize("task", TASKS)
def test_another_images_atoms_are_kept_and_beat_random_ones(task, learned):
    result = TASKS[task](BRICK, dictionary=learned, effort="fast")
    assert result.method == "bpfa"
    np.testing.assert_allclose((result.dictionary.atoms @ learned.atoms.T).max(axis=1), 1, atol=1e-5)
    random = TASKS[task](BRICK, dictionary=np.random.default_rng(0).normal(size=(48, 6, 6)), effort="fast")
    assert psnr(BRICK, result.image, 255) > psnr(BRICK, random.image, 255) + 1


@pytest.mark.parametrize("image", [COLOUR, CUBE], ids=["colour", "cube"])
@pytest.mark.parametrize("task", ["denoise", "inpaint"])
def test_gray_atoms_and_atoms_of_all_bands_serve_any_image(task, image, learned):
    own = learn_dictionary(image, "mod", n_atoms=48, patch_size=3, effort="fast")
    for atoms, size in ((learned.atoms, 6), (own.atoms, 3)):
        result = TASKS[task](image, method="mod", dictionary=atoms, effort="fast")
        assert result.dictionary.patch_shape == (size, size, image.shape[2])
        assert (result.image - image).std() < 12


@pytest.mark.parametrize(
    ("dictionary", "message"),
    [
        (np.ones((64, 200)), "Transpose it"),
        (np.ones((5, 4, 4, 3)), "do not fit"),
        (np.ones((5, 48 * 48)), "2 to 32 pixels wide"),
        (np.ones((0, 64)), "empty"),
        (np.full((5, 64), np.nan), "not finite"),
        (np.full((5, 64), "a"), "real numbers"),
        (3, "one square atom"),
    ],
)
def test_a_dictionary_that_does_not_fit_is_refused(dictionary, message):
    with pytest.raises(InputError, match=message):
        denoise(BRICK, dictionary=dictionary)

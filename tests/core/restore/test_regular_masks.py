import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import convolve
from skimage import data

from patchcore import inpaint, make_mask
from patchcore.restore.preparation.lattices import is_periodic, soften_aliases

ROWS, COLUMNS = np.indices((65, 65))
# Rings that grow finer outwards, past what every other column can hold.
RINGS = 128 + 60 * np.cos(np.hypot(ROWS + 20, COLUMNS + 40) ** 2 / 75)
MASKS = {
    "columns": COLUMNS % 2 == 0,
    "rows": ROWS % 2 == 0,
    "lattice": (ROWS % 2 == 0) & (COLUMNS % 2 == 0),
    "bayer": np.dstack([(ROWS | COLUMNS) % 2 == 0, (ROWS + COLUMNS) % 2 == 1, (ROWS & COLUMNS) % 2 == 1]),
}


def gain_over_linear(image, observed, **options):
    """The error of linear interpolation over ours."""
    tent = np.outer([1, 2, 1], [1, 2, 1]) if observed.mean() < 0.4 else np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]])
    sums, weights = (convolve(part, tent, mode="constant", axes=(0, 1)) for part in (image * observed, 1.0 * observed))
    ours = inpaint(image * observed, observed, **options).image
    return np.linalg.norm((sums / weights - image)[~observed]) / np.linalg.norm(ours - image)


@pytest.mark.parametrize("kind", MASKS)
def test_regular_masks_beat_linear_interpolation_on_edges_and_about_match_it_on_aliased_stripes(kind):
    photo = data.astronaut()[60:125, 170:235].astype(float)
    rings = RINGS[..., None] * [1, 0.9, 0.7]
    bands = np.s_[...] if kind == "bayer" else np.s_[..., 0]
    assert gain_over_linear(photo[bands], MASKS[kind]) > 1.05
    assert gain_over_linear(rings[bands], MASKS[kind]) > 0.95


@pytest.mark.parametrize("method", ["groups", "mod"])
def test_barbaras_scarf_with_every_other_column(method, data_folder):
    scarf = np.asarray(Image.open(data_folder / "images/barbara256.png"))[150:215, 120:185].astype(float)
    assert gain_over_linear(scarf, MASKS["columns"], method=method, effort="fast") > 1


def test_aliased_stripes_are_softened_if_one_more_column_is_kept():
    columns = np.indices((32, 64, 1))[1]
    image = np.cos(2 * np.pi * columns / 3.5)
    regular, with_last = image.copy(), image.copy()
    soften_aliases(regular, columns % 2 == 0)
    soften_aliases(with_last, (columns % 2 == 0) | (columns == 63))
    assert not np.allclose(regular, image)
    np.testing.assert_array_equal(with_last[:, :-1], regular[:, :-1])


def test_only_masks_that_repeat_are_periodic():
    assert all(is_periodic(np.atleast_3d(mask)) for mask in MASKS.values())
    assert not any(is_periodic(make_mask((65, 65, 1), kind, 0.5)) for kind in ("pixels", "lines", "text", "blocks"))

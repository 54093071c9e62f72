import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from patchcore import InputError, find_matches
from patchcore.find.matches.correlation import BLUR, BLUR_REACH, Template, scan
from patchcore.find.matches.instances import choose_threshold
from patchcore.find.simulation import Crystal, draw_atoms
from patchcore.progress import silent


def central(atoms, height=1):
    kind = atoms[atoms[:, 2] == height, :2]
    return kind, np.rint(kind[np.hypot(*(kind - 96).T).argmin()]).astype(int)


def whole(points, side=192):
    return points[((points > 8) & (points < side - 9)).all(axis=1)]


def hooks(poses, zoom=1):
    """An asymmetric motif, drawn anew at each (x, y, degrees, mirrored)."""
    spots = np.array([[0, 0, 1], [0, -4, 0.8], [4, 0, 0.5], [-2, 4, 0.9]])
    atoms = []
    for x, y, degrees, mirrored in poses:
        turned = ((-1) ** mirrored * spots[:, 0] + 1j * spots[:, 1]) * np.exp(-1j * np.radians(degrees))
        atoms.append(np.column_stack([zoom * (x + turned.real), zoom * (y + turned.imag), spots[:, 2]]))
    image = draw_atoms(np.vstack(atoms), 1.3 * zoom, 128 * zoom)
    return image + np.random.default_rng(0).normal(0, 0.03, image.shape)


POSES = np.array(
    [[20, 20, 0, 0], [60.4, 22, 37, 0], [100, 30.5, -104, 0], [25, 70, 180, 0], [70, 100, 0, 0], [105, 90, 65, 1]]
)


def test_the_map_is_the_plain_distance_at_every_pixel_across_tiles():
    image = np.random.default_rng(0).random((40, 300, 2), np.float32)
    template = Template.of(image[10 : 19 + 2 * BLUR_REACH, 10 : 19 + 2 * BLUR_REACH], 9)
    squared = scan(image, template, rotate=False, mirror=False, progress=silent)[1]
    blurred = ndimage.gaussian_filter(image, BLUR, axes=(0, 1))
    for x in range(10, 290, 7):
        patch = blurred[16:25, x - 4 : x + 5]
        patch = patch - np.average(patch.mean(axis=2), weights=template.window[..., 0])
        plain = (template.window * (patch - template.values) ** 2).sum() / template.energy
        assert squared[20, x] == pytest.approx(plain, rel=0.03)


@pytest.mark.parametrize(
    ("crystal", "height"),
    [(Crystal(13.3, 17, 1.9), 1), (Crystal(10.1, 0, 1.5, 0.6), 0.6), (Crystal(18, 40, 2.4, hexagonal=True), 1)],
)
def test_one_kind_of_atom_is_found_and_averaged(lattice, near, crystal, height):
    image, clean, atoms, _ = lattice(crystal, counts=30)
    kind, (x, y) = central(atoms, height)
    matches = find_matches(image, (x, y))
    assert near(whole(kind), matches.centers) >= 0.98
    assert near(matches.centers, kind) >= 0.98
    assert matches.centers[0].tolist() == [x, y]
    truth = clean[y - 7 : y + 8, x - 7 : x + 8]
    assert np.std(matches.average - truth) < 0.25 * np.sqrt(truth.mean())
    assert np.mean(matches.variation**2) == pytest.approx(truth.mean(), rel=0.35)


@pytest.mark.parametrize("height", [1, 0.5])
def test_a_click_beside_an_atom_finds_each_atom_once(lattice, height):
    image, _, atoms, _ = lattice()
    kind, at = central(atoms, height)
    atoms_found = KDTree(kind).query(find_matches(image, at + np.array([3, 1])).centers)[1]
    assert len(set(atoms_found)) == len(atoms_found) >= 0.97 * len(whole(kind))


@pytest.mark.parametrize("zoom", [1, 3])
def test_turned_and_mirrored_copies_come_with_their_poses(zoom):
    image = hooks(POSES, zoom)
    matches = find_matches(image, (20 * zoom, 20 * zoom), 15 * zoom, mirror=True)
    order = [np.hypot(*(matches.centers - zoom * pose[:2]).T).argmin() for pose in POSES]
    assert len(matches.centers) == len(POSES)
    np.testing.assert_allclose(matches.centers[order], zoom * POSES[:, :2], atol=0.4 * zoom)
    np.testing.assert_allclose((matches.angles[order] - POSES[:, 2] + 180) % 360, 180, atol=4)
    assert matches.mirrored[order].tolist() == POSES[:, 3].tolist()
    seed = np.s_[13 * zoom - zoom // 2 :, 13 * zoom - zoom // 2 :]
    assert np.std(matches.average - image[seed][: 15 * zoom, : 15 * zoom]) < 0.045


def test_poses_are_found_only_if_allowed():
    image = hooks(POSES)
    assert len(find_matches(image, (20, 20)).centers) == 5
    assert find_matches(image, (20, 20), rotate=False).centers.round().tolist() == [[20, 20], [70, 100]]


def test_units_do_not_matter_and_bands_are_all_averaged(lattice):
    image, _, atoms, _ = lattice(side=128)
    at = central(atoms)[1]
    plain = find_matches(image, at)
    shifted = find_matches(image / 7 + 1e6, at)
    assert len(shifted.centers) == len(plain.centers)
    np.testing.assert_allclose((shifted.average - 1e6) * 7, plain.average, atol=0.1)
    for bands in (3, 12):
        gains = np.linspace(1, 2, bands)
        cube = find_matches(np.random.default_rng(1).poisson(lattice(side=128)[1][..., None] * gains), at)
        assert len(cube.centers) == pytest.approx(len(plain.centers), abs=2)
        np.testing.assert_allclose(cube.average.mean(axis=(0, 1)), plain.average.mean() * gains, rtol=0.03)


def test_missing_pixels_are_skipped(lattice, near):
    image, _, atoms, _ = lattice()
    kind, at = central(atoms)
    observed = np.random.default_rng(0).random(image.shape) > 0.1
    observed[:, :60] = False
    matches = find_matches(np.where(observed, image, 1e9), at, observed=observed)
    assert matches.centers[:, 0].min() > 57
    assert near(whole(kind[kind[:, 0] > 68]), matches.centers) >= 0.97
    assert np.abs(matches.average - find_matches(image, at).average).max() < 2.5


def test_a_click_on_noise_is_called_faint():
    image = hooks(POSES)
    assert [find_matches(image, at).faint for at in ((20, 20), (64, 64))] == [False, True]


def test_a_slope_is_no_gap():
    assert choose_threshold(np.random.default_rng(0).triangular(0.2, 0.3, 1.2, 20_000), 0.1) == 0.5


def test_the_threshold_moves_without_a_new_search(lattice):
    image, _, atoms, _ = lattice(side=128)
    matches = find_matches(image, central(atoms)[1])
    assert len(matches.with_threshold(0.1).centers) > 1.7 * len(matches.centers)
    assert len(matches.with_threshold(1).centers) == 1
    assert matches.with_threshold(0.1).with_threshold(None).threshold == matches.threshold
    assert len(matches.explore(image).group) == pytest.approx(len(matches.centers), abs=8)


@pytest.mark.parametrize(("counts", "spread"), [((500, 500), 0.03), ((6, 3000), 0.03), ((400, 80), 0.04)])
def test_the_threshold_falls_in_the_first_gap(counts, spread):
    rng = np.random.default_rng(0)
    modes = [rng.normal(middle, spread, count) for middle, count in zip((0.15, 0.55), counts, strict=True)]
    assert modes[0].max() < choose_threshold(np.concatenate(modes), 0.1) < modes[1].min()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": (200, 3)}, "not in the image"),
        ({"size": 4}, "size cannot be 4"),
        ({"size": 65}, "does not fit"),
        ({"threshold": 2}, "from 0 to 1"),
        ({"at": (50, 50)}, "flat"),
        ({"observed": np.indices((64, 64))[1] > 25}, "missing"),
    ],
)
def test_bad_input_is_named(options, message):
    image = np.zeros((64, 64))
    image[8:12, 8:12] = 1
    with pytest.raises(InputError, match=message):
        find_matches(image, **{"at": (10, 10)} | options)

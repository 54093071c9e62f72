import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from patchcore import explore
from patchcore.models.coherence import overlap_curve

IMAGE = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 66, 3)), (1, 1, 0))


def distances(group):
    patches = group.candidates.patches.astype(float)
    flat = patches.reshape(len(patches), -1)
    plain = cdist(flat, flat)
    return np.minimum(plain, cdist(flat, patches[:, :, ::-1].reshape(flat.shape))) if group.mirror else plain


@pytest.mark.parametrize("centers", ["all", "canny", "harris"])
@pytest.mark.parametrize("normalization", [{}, {"normalize_mean": True}, {"normalize_variance": True}])
def test_lists_are_scikit_learns(centers, normalization):
    e = explore(IMAGE, (30, 30), neighbors=25, window=40, centers=centers, **normalization)
    patches = e.group.candidates.patches.reshape(len(e.group.ranking), -1).astype(float)
    expected = NearestNeighbors(n_neighbors=26).fit(patches).kneighbors(patches[e.group.members])[1]
    np.testing.assert_array_equal(e.group.members, expected[0])
    np.testing.assert_array_equal(e.coherence.lists, np.sort(expected[:, 1:]))
    np.testing.assert_allclose(e.group.distances, cdist(e.group.patches[:1], e.group.patches)[0], rtol=1e-5)


def test_mirror_matching_takes_the_better_side():
    e = explore(IMAGE, (30, 30), neighbors=25, window=30, mirror=True)
    expected = np.argsort(distances(e.group)[e.group.members])[:, :26]
    np.testing.assert_array_equal(e.group.members, expected[0])
    np.testing.assert_array_equal(e.coherence.lists, np.sort(expected[:, 1:]))
    np.testing.assert_allclose(e.group.distances, cdist(e.group.patches[:1], e.group.patches)[0], rtol=1e-5)


def test_mirror_matching_finds_a_reflected_copy():
    image = np.hstack([IMAGE[:, :20], IMAGE[:, 19::-1]])
    group = explore(image, (10, 30), centers="all", mirror=True).group
    assert group.centers[1].tolist() == [29, 30]
    assert group.mirrored[1]
    assert group.distances[1] < 1e-5 < explore(image, (10, 30), centers="all").group.distances[1]


def test_equal_patches_on_a_large_offset_are_at_exactly_zero_and_the_seed_stays_first():
    tile = np.random.default_rng(1).integers(0, 50, (20, 20))
    group = explore((np.tile(tile, (3, 3)) + 60_000).astype(np.uint16), (50, 50), centers="all", window=120).group
    assert group.centers[0].tolist() == [50, 50]
    assert group.distances[:9].tolist() == [0] * 9
    assert group.distances[9] > 0


@pytest.mark.parametrize("interpolation", ["bilinear", "cubic"])
@pytest.mark.parametrize("centers", ["all", "canny", "harris"])
@pytest.mark.parametrize("smooth", [False, True])
def test_turning_the_image_gives_the_same_group(interpolation, centers, smooth):
    options = {
        "window": 41,
        "neighbors": 30,
        "interpolation": interpolation,
        "centers": centers,
        "smooth_gradient": smooth,
    }
    x, y = explore(IMAGE, (30, 28), **options).group.centers[0].astype(int)
    upright = explore(IMAGE, (x, y), **options).group
    turned = explore(np.rot90(IMAGE), (y, 65 - x), **options).group
    np.testing.assert_array_equal(turned.centers, np.column_stack([upright.centers[:, 1], 65 - upright.centers[:, 0]]))
    np.testing.assert_allclose(turned.patches, upright.patches, atol=1e-5)


def test_histograms_and_overlaps_count_every_list():
    e = explore(IMAGE, (30, 30), neighbors=12, window=24)
    candidates, coherence = e.group.candidates, e.coherence
    positions, normalized = np.zeros_like(coherence.positions), np.zeros_like(coherence.normalized_positions)
    reach = len(normalized) // 2
    for rank, member in enumerate(e.group.members):
        vx, vy = candidates.directions[member]
        assert coherence.overlaps[rank] == len(set(coherence.lists[rank]) & set(e.group.members)) / 12
        for center in coherence.centers_of(rank):
            positions[int(center[1]) - 18, int(center[0]) - 18] += 1
            offset = center - candidates.centers[member]
            normalized[reach + round(offset @ (vx, vy)), reach + round(offset @ (vy, -vx))] += 1
    assert positions.sum() == 12 * 13
    np.testing.assert_array_equal(coherence.positions, positions)
    np.testing.assert_array_equal(coherence.normalized_positions, normalized)


def test_overlap_curve_is_the_last_lists_overlap_at_every_size():
    group = explore(IMAGE, (30, 30), neighbors=12, window=24).group
    order = np.argsort(distances(group))
    expected = [len(set(order[group.ranking[n], 1 : n + 1]) & set(group.ranking[:n])) / n for n in range(1, len(order))]
    np.testing.assert_allclose(overlap_curve(group).overlaps, expected)

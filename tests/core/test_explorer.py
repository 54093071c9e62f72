import ast
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import patchcore
from patchcore import InputError, explore, map_dimensions

COFFEE = data.coffee()[60:200, 140:300]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"centers": "harris"},
        {"smooth_gradient": True, "normalize_variance": True},
        {"normalize_orientation": False, "patch_size": 5, "color": False},
    ],
)
def test_units_do_not_matter(options):
    reference = explore(COFFEE, (60, 70), **options)
    for copy in (COFFEE.astype(np.uint16) * 16, (COFFEE / 255).astype(np.float32), COFFEE.astype(np.uint16) + 60_000):
        e = explore(copy, (60, 70), **options)
        np.testing.assert_array_equal(e.group.centers, reference.group.centers)
        np.testing.assert_array_equal(e.mixture.labels, reference.mixture.labels)
        if not options:
            assert e.verdict.sentences == reference.verdict.sentences


def test_results_are_in_the_files_units_and_the_input_is_left_alone():
    image = COFFEE * 16.0 + 1000
    image.flags.writeable = False
    e, reference = explore(image, (60, 70)), explore(COFFEE, (60, 70))
    np.testing.assert_allclose(e.group.patches, reference.group.patches * 16 + 1000)
    assert e.pca.std == pytest.approx(16 * reference.pca.std)


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "cubic"])
def test_a_flat_region_gives_a_finite_result(interpolation):
    image = np.zeros((60, 200, 3))
    image[:, 50:], image[:, :10] = 0.37, 1
    e = explore(image, (150, 30), centers="all", interpolation=interpolation)
    assert (e.pca.dimension, e.pca.std, len(e.normality.p_values)) == (0, 0, 0)
    assert e.mixture.labels.tolist() == [0] * 200
    assert e.coherence.positions.sum() == 199 * 200


@pytest.mark.parametrize("options", [{}, {"gradient": "bilinear"}, {"scale": 2, "window": 30}])
def test_a_corner_of_the_group_becomes_the_seed_when_clicked(options):
    specimen, options = patchcore.Specimen.of(COFFEE), {"centers": "harris", "window": 50} | options
    for center in explore(specimen, (20, 110), **options).group.centers[:40]:
        assert explore(specimen, center.astype(int), **options).group.centers[0].tolist() == center.tolist()


def test_too_few_candidates_are_all_used():
    e = explore(COFFEE[:12, :12], (0, 0), centers="all", normalize_orientation=False)
    assert len(e.group) == 16
    assert len(e.pca.variances) == len(e.normality.p_values) == 15


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.ones((50, 50)), {}, "no edge point"),
        (np.ones((50, 50)), {"centers": "harris"}, "no corner"),
        (COFFEE[:5, :5], {}, "smaller than one 8×8 patch"),
        (COFFEE[:8, :8], {"centers": "all"}, "No whole patch fits"),
        (COFFEE[:9, :9], {"centers": "all", "normalize_orientation": False, "patch_size": 9}, "Only one patch"),
        (COFFEE, {"at": (160, 0)}, "x from 0 to 159"),
        (COFFEE, {"at": (np.nan, 0)}, "not in the image"),
        (COFFEE, {"centers": "sift"}, "Choose one of"),
        (COFFEE, {"neighbours": 5}, "Choose one of"),
        (COFFEE, {"color": "no"}, "True or False"),
        (COFFEE, {"bands": 1}, "Give a list"),
        (patchcore.Specimen.of(COFFEE), {"bands": [1]}, "already has"),
        (COFFEE, {"scale": 3}, "1, 2, 4, 8"),
        (COFFEE[:50], {"scale": 8}, "64×64 patch. Choose a smaller scale"),
        (COFFEE, {"patch_size": 17}, "from 2 to 16"),
        (COFFEE, {"observed": np.ones((3, 3))}, "mask has shape"),
        (COFFEE, {"observed": np.indices((140, 160)).sum(axis=0) % 2}, "missing pixels"),
        (np.full((20, 20), np.nan), {}, "No pixel is observed"),
        (np.zeros(9), {}, "no image"),
        (np.zeros((9, 9), complex), {}, "real numbers"),
    ],
)
def test_bad_input_names_its_cause(image, options, message):
    with pytest.raises(InputError, match=message):
        explore(image, **{"at": (4, 4)} | options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"centers": "harris", "neighbors": 20},
        {"centers": "all", "mirror": True, "window": 24, "gradient": "bilinear"},
        {"scale": 2, "window": 20},
    ],
)
def test_the_atlas_is_what_each_click_would_find(options):
    image, options = patchcore.add_noise(COFFEE[:100, :115], 5), {"window": 40, "neighbors": 50} | options
    image[:45, :45] = 9
    specimen, filled = patchcore.Specimen.of(image), []
    atlas = map_dimensions(image, 16, progress=lambda now: filled.append(np.isfinite(now.preview).sum()), **options)
    assert filled[0] < filled[-1]
    for (row, column), found in np.ndenumerate(atlas.dimensions):
        at = atlas.place((column * atlas.step, row * atlas.step))
        if np.isnan(found):
            with suppress(InputError):
                assert len(explore(specimen, at, **options).group) < 20
        else:
            e = explore(specimen, at, **options)
            assert found == e.pca.dimension
            assert atlas.signal_dimensions[row, column] == e.verdict.noise_floor.signal_dimension


def test_the_core_imports_only_numpy_scipy_and_the_standard_library():
    imported = set()
    for path in Path(patchcore.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    assert imported - sys.stdlib_module_names == {"numpy", "scipy", "patchcore"}

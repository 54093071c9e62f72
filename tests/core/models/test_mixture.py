import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from patchcore import InputError, fit_mixture
from patchcore.models.em import expectation_maximization, normalized
from patchcore.models.selection import adjusted_rand_index, select_components


def planted(seed, clusters=2, n=200, d=192, distance=14):
    rng = np.random.default_rng(seed)
    labels = rng.integers(clusters, size=n)
    means = np.linalg.qr(rng.normal(size=(d, clusters)))[0].T * distance / np.sqrt(2)
    return means[labels] + rng.normal(size=(n, d)), labels


@pytest.mark.parametrize(("count", "ridge"), [(2, 1e-8), (3, 0.01)])
def test_em_ends_where_scikit_learn_does_from_the_same_starts(count, ridge):
    points, truth = planted(0, count, n=300, d=4, distance=4)
    points -= points.mean(axis=0)
    rng = np.random.default_rng(1)
    starts = np.where(rng.random((3, 300)) < 0.7, truth, rng.integers(count, size=(3, 300)))
    fits = expectation_maximization(points, starts, ridge=ridge, tolerance=1e-12, least_members=1)
    for start, log_joint, likelihood in zip(starts, fits.log_joint, fits.log_likelihood, strict=True):
        parts = [points[start == k] for k in range(count)]
        oracle = GaussianMixture(
            count, reg_covar=ridge, tol=1e-12, max_iter=500,
            weights_init=[len(part) / 300 for part in parts],
            means_init=[part.mean(axis=0) for part in parts],
            precisions_init=[np.linalg.inv(np.cov(part.T, bias=True) + ridge * np.eye(4)) for part in parts],
        ).fit(points)  # fmt: skip
        assert likelihood / 300 == pytest.approx(oracle.score(points), abs=1e-4)
        np.testing.assert_allclose(normalized(log_joint)[0].T, oracle.predict_proba(points), atol=0.03)


def test_the_default_recovers_planted_clusters_and_the_papers_version_does_not():
    def mean_index(fit):
        cases = [planted(seed) for seed in range(20)]
        return np.mean(
            [adjusted_rand_score(truth, fit_mixture(x, seed=i, fit=fit).labels) for i, (x, truth) in enumerate(cases)]
        )

    assert mean_index("subspace") >= 0.95
    assert mean_index("paper") < 0.8


def test_the_papers_version_never_leaves_its_initial_split():
    patches = np.random.default_rng(0).normal(size=(60, 192))
    labels, apart = fit_mixture(patches, fit="paper").labels, cdist(patches, patches)
    pairs = [(i, j) for i in np.flatnonzero(labels == 0) for j in np.flatnonzero(labels == 1)]
    assert any(np.array_equal(apart[j] < apart[i], labels == 1) for i, j in pairs)


def test_components_are_described_in_the_full_space_the_heaviest_first():
    patches, _ = planted(3)
    mixture = fit_mixture(patches)
    assert mixture.weights[0] >= mixture.weights[1]
    for label, component in enumerate(mixture.components):
        own = patches[mixture.labels == label]
        np.testing.assert_allclose(component.mean, own.mean(axis=0), atol=1e-6)
        assert component.std == pytest.approx(np.sqrt(own.var(axis=0).mean()))
        assert mixture.labels[mixture.most_probable(label, 10)].tolist() == [label] * 10


@pytest.mark.parametrize("seed", range(5))
def test_few_patches_and_many_components_keep_positive_variances(seed):
    mixture = fit_mixture(np.tile(np.random.default_rng(seed).normal(size=(20, 64)), 3), 5, seed)
    assert len(mixture.weights) > 1
    assert np.bincount(mixture.labels).min() >= 2
    np.testing.assert_allclose(mixture.weights, np.bincount(mixture.labels) / 20, atol=0.05)
    assert all(component.std > 0 for component in mixture.components)


@pytest.mark.parametrize("fit", ["subspace", "paper"])
def test_identical_patches_end(fit):
    assert fit_mixture(np.ones((30, 4)), 3, fit=fit).weights.tolist() == [1]
    assert fit_mixture(np.repeat(np.eye(2), [20, 10], axis=0), 5, fit=fit).labels.tolist() == [0] * 20 + [1] * 10


def test_bad_patches_are_refused():
    with pytest.raises(InputError, match="finite"):
        fit_mixture([[1.0, np.nan]])
    with pytest.raises(InputError, match="from 1 to 10"):
        fit_mixture(np.eye(3), 11)


@pytest.mark.parametrize("clusters", [1, 2, 3])
def test_selection_finds_the_planted_number_and_calls_only_a_real_split_stable(clusters):
    points, _ = planted(1, clusters, n=400, d=8, distance=25)
    selection = select_components(points - points.mean(axis=0), 10 * np.indices((20, 20)).reshape(2, -1).T)
    assert selection.kept[selection.best] == clusters
    assert (selection.agreeing[max(clusters, 2) - 1] > 4) == (clusters > 1)


def test_adjusted_rand_index_is_scikit_learns():
    first, noise = np.random.default_rng(0).integers(4, size=(2, 90))
    for second in (first, noise, np.maximum(first, noise), 0 * first):
        assert adjusted_rand_index(first, second) == pytest.approx(adjusted_rand_score(first, second))

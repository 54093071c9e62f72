import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from statsmodels.stats.diagnostic import normal_ad

from patchcore.models.normality import assess_normality
from patchcore.models.pca import fit_pca, leading_scores, principal_variances


def cloud(n, d):
    rng = np.random.default_rng(n)
    return rng.normal(size=(n, d)) * 0.9 ** np.arange(d) @ stats.ortho_group.rvs(d, random_state=0) + 60_000


@pytest.mark.parametrize(("n", "d"), [(200, 30), (20, 48), (30, 30)])
def test_pca_is_scikit_learns_without_the_null_directions(n, d):
    patches = cloud(n, d)
    pca, oracle, rank = fit_pca(patches), PCA(svd_solver="full").fit(patches), min(n - 1, d)
    np.testing.assert_allclose(pca.variances, oracle.explained_variance_[:rank] * (n - 1) / n, rtol=1e-6)
    np.testing.assert_allclose(np.abs(np.vecdot(pca.components, oracle.components_[:rank])), 1, atol=1e-6)
    assert pca.std == pytest.approx(np.sqrt(patches.var(axis=0).mean()))
    assert pca.dimension == PCA(0.95, svd_solver="full").fit(patches).n_components_
    np.testing.assert_allclose(principal_variances(patches), pca.variances, rtol=1e-6)
    agreement = stats.pearsonr(leading_scores(patches, 9), oracle.transform(patches)[:, :9]).statistic
    np.testing.assert_allclose(np.abs(agreement), 1, atol=1e-6)
    np.testing.assert_allclose(pca.rebuild(patches[0], rank), patches[0], rtol=1e-10)
    np.testing.assert_allclose(pca.rebuild(patches[0], 0), patches.mean(axis=0))


def test_weights_count_patches():
    patches, counts = cloud(30, 5), np.random.default_rng(0).integers(0, 4, 30)
    np.testing.assert_allclose(fit_pca(patches, counts).variances, fit_pca(patches.repeat(counts, axis=0)).variances)


def test_samples_have_the_groups_mean_and_covariance():
    patches = cloud(100, 4)
    samples = fit_pca(patches).sample(100_000)
    np.testing.assert_allclose(samples.mean(axis=0), patches.mean(axis=0), atol=0.02, rtol=0)
    np.testing.assert_allclose(np.cov(samples.T), np.cov(patches.T, bias=True), atol=0.02)


def test_equal_patches_have_no_component():
    pca = fit_pca(np.full((7, 4), 0.1))
    assert (len(pca.variances), pca.dimension, pca.std) == (0, 0, 0)
    assert (pca.sample(2) == 0.1).all()


@pytest.mark.parametrize("n", [8, 50, 400])
def test_anderson_darling_is_statsmodels(n):
    scores = stats.t.rvs(np.geomspace(4, 200, 150), size=(n, 150), random_state=0)
    normality = assess_normality(scores)
    statistics, p_values = np.transpose([normal_ad(column) for column in scores.T])
    finite = np.isfinite(statistics)
    np.testing.assert_allclose(normality.statistics[finite], statistics[finite], rtol=1e-3)
    np.testing.assert_allclose(normality.p_values, p_values, atol=1e-9)


def test_chi_squared_is_scipys_on_bins_of_equal_probability():
    scores = np.random.default_rng(0).laplace(size=(200, 5))
    normality = assess_normality(scores)
    for index, column in enumerate(scores.T):
        counts = np.histogram(stats.norm.cdf(stats.zscore(column, ddof=1)), 17, (0, 1))[0]
        np.testing.assert_allclose(
            [normality.chi2_statistics[index], normality.chi2_p_values[index]], stats.chisquare(counts, ddof=2)
        )


def test_an_outlier_stays_finite_and_rejects():
    scores = np.append(np.random.default_rng(0).normal(size=3000), 1e9)[:, None]
    normality = assess_normality(scores)
    assert np.isfinite(normality.statistics[0])
    assert normality.p_values[0] < 1e-20

"""The microscope's analysis from SciPy, scikit-learn and statsmodels: one call for each step, on the window alone."""

import numpy as np
from scipy import fft, ndimage, stats
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from statsmodels.stats.diagnostic import normal_ad

WINDOW, SIZE, PATCHES = 100, 8, 400
Y, X = np.mgrid[SIZE : SIZE + WINDOW, SIZE : SIZE + WINDOW].reshape(2, -1)
# The window's middle, and the four more clicks that Patchscope also takes from each surrogate.
CLICKS = [WINDOW * y + x for x, y in [(50, 50), (30, 30), (70, 70), (30, 70), (70, 30)]]


class Analysis:
    """Making one runs the paper's stages."""

    def __init__(self, image: np.ndarray, at: tuple[int, int]) -> None:
        margin = WINDOW // 2 + SIZE
        self.crop = image[at[1] - margin : at[1] + margin, at[0] - margin : at[0] + margin].astype(np.float32)
        self.patches, vx, vy = turned_patches(self.crop)
        self.search = NearestNeighbors(n_neighbors=PATCHES, algorithm="brute").fit(self.patches)
        members = self.search.kneighbors(self.patches[CLICKS[:1]], return_distance=False)[0]
        self.centers = np.column_stack([X[members], Y[members]]) + at - margin

        lists = self.search.kneighbors(self.patches[members], return_distance=False)[:, 1:]
        dx, dy, vx, vy = X[lists] - X[members, None], Y[lists] - Y[members, None], vx[members], vy[members]
        np.bincount(lists.ravel())
        np.histogram2d((dx * vy - dy * vx).ravel(), (dx * vx + dy * vy).ravel(), 283)

        group = self.patches[members].astype(np.float64)
        scores = PCA().fit_transform(group)
        self.leading = scores[:, :8] / scores[:, :8].std(axis=0)
        for weights in self.mixture(2).predict_proba(self.leading).T:
            np.linalg.eigh(np.cov(group.T, aweights=weights, bias=True))
        for column in scores.T:
            normal_ad(column)
        bins = (22 * stats.norm.cdf(stats.zscore(scores, ddof=1))).astype(int).clip(max=21)
        stats.chisquare([np.bincount(column, minlength=22) for column in bins.T], ddof=2, axis=1)

    def mixture(self, count: int) -> GaussianMixture:
        unfitted = GaussianMixture(count, n_init=8, init_params="k-means++", reg_covar=0.01, random_state=0)
        return unfitted.fit(self.leading)

    def verdicts(self, surrogates: int) -> None:
        """The overlap curve, BIC for 1 to 10 Gaussians, and so many surrogate groups. It estimates no noise."""
        ranking = self.search.kneighbors(self.patches[CLICKS[:1]], 1001, return_distance=False)[0]
        for size, own in enumerate(self.search.kneighbors(self.patches[ranking[1:]], 1001, return_distance=False), 1):
            np.isin(own[1 : size + 1], ranking[:size]).mean()
        for count in range(1, 11):
            self.mixture(count).bic(self.leading)
        spectrum, shape, rng = fft.rfft2(self.crop, axes=(0, 1)), self.crop.shape[:2], np.random.default_rng(0)
        for done in range(0, surrogates, len(CLICKS)):
            phases = np.exp(1j * np.angle(fft.rfft2(rng.standard_normal(shape, np.float32))))
            patches = turned_patches(fft.irfft2(spectrum * phases[..., None], shape, axes=(0, 1)))[0]
            search = NearestNeighbors(n_neighbors=PATCHES, algorithm="brute").fit(patches)
            for members in search.kneighbors(patches[CLICKS[: surrogates - done]], return_distance=False):
                normal_ad(PCA(9, svd_solver="covariance_eigh").fit_transform(patches[members]).astype(np.float64))


def turned_patches(crop: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The patches of all centres, and the two components of their unit gradients."""
    gx, gy = (ndimage.sobel(crop.mean(axis=2), axis)[Y, X] for axis in (1, 0))
    length = np.hypot(gx, gy)
    vx, vy = (np.where(length > 1e-3, g / np.maximum(length, 1e-3), up)[:, None] for g, up in ((gx, 0), (gy, 1)))
    rows, columns = np.indices((SIZE, SIZE)).reshape(2, -1) - (SIZE - 1) / 2
    points = np.array([Y[:, None] + rows * vy - columns * vx, X[:, None] + rows * vx + columns * vy])
    return np.hstack([ndimage.map_coordinates(crop[..., channel], points, order=1) for channel in range(3)]), vx, vy

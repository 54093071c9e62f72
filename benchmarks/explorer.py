"""The microscope against the same analysis put together from SciPy, scikit-learn and statsmodels."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage, stats
from skimage import data
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from statsmodels.stats.diagnostic import normal_ad

import patchcore
from benchmarks.harness import benchmark_image, on_all_cores, on_one_thread, print_table

WINDOW, SIZE, PATCHES = 100, 8, 400
ZONES = {"Edge": ((366, 209), 199), "Bellows": ((505, 228), 399)} | {
    f"Foliage {index}": (at, 399) for index, at in enumerate([(141, 70), (270, 104), (401, 138)], 1)
}


def ours(image: np.ndarray, at: tuple[int, int]) -> np.ndarray:
    e = patchcore.explore(image, at, neighbors=PATCHES - 1, centers="all")
    _ = e.coherence.positions, e.coherence.normalized_positions, e.pca.sample(10), e.mixture.components, e.normality
    return e.group.centers


def baseline(image: np.ndarray, at: tuple[int, int]) -> np.ndarray:
    """Every stage by one call to the usual library, on the window alone and with no loop that it can spare."""
    margin = WINDOW // 2 + SIZE
    crop = image[at[1] - margin : at[1] + margin, at[0] - margin : at[0] + margin].astype(np.float32)
    y, x = np.mgrid[SIZE : SIZE + WINDOW, SIZE : SIZE + WINDOW].reshape(2, -1)
    gx, gy = (ndimage.sobel(crop.mean(axis=2), axis)[y, x] for axis in (1, 0))
    length = np.hypot(gx, gy)
    vx, vy = (np.where(length > 1e-3, g / np.maximum(length, 1e-3), up)[:, None] for g, up in ((gx, 0), (gy, 1)))
    rows, columns = np.indices((SIZE, SIZE)).reshape(2, -1) - (SIZE - 1) / 2
    points = np.array([y[:, None] + rows * vy - columns * vx, x[:, None] + rows * vx + columns * vy])
    patches = np.hstack([ndimage.map_coordinates(crop[..., channel], points, order=1) for channel in range(3)])

    search = NearestNeighbors(n_neighbors=PATCHES, algorithm="brute").fit(patches)
    members = search.kneighbors(patches[[WINDOW // 2 * (WINDOW + 1)]], return_distance=False)[0]
    lists = search.kneighbors(patches[members], return_distance=False)[:, 1:]
    dx, dy = x[lists] - x[members, None], y[lists] - y[members, None]
    np.bincount(lists.ravel())
    np.histogram2d((dx * vy[members] - dy * vx[members]).ravel(), (dx * vx[members] + dy * vy[members]).ravel(), 283)

    group = patches[members].astype(np.float64)
    scores = PCA().fit_transform(group)
    leading = scores[:, :8] / scores[:, :8].std(axis=0)
    mixture = GaussianMixture(2, n_init=8, init_params="k-means++", reg_covar=0.01, random_state=0).fit(leading)
    for weights in mixture.predict_proba(leading).T:
        np.linalg.eigh(np.cov(group.T, aweights=weights, bias=True))
    for column in scores.T:
        normal_ad(column)
    bins = (22 * stats.norm.cdf(stats.zscore(scores, ddof=1))).astype(int).clip(max=21)
    stats.chisquare([np.bincount(column, minlength=22) for column in bins.T], ddof=2, axis=1)
    return np.column_stack([x[members], y[members]]) + at - margin


def analyses(traffic: np.ndarray) -> Iterator[list[object]]:
    for name, image, at in [
        ("traffic", traffic, (141, 70)),
        ("astronaut", data.astronaut(), (230, 120)),
        ("rocket", data.rocket(), (320, 300)),
    ]:
        (theirs, slow), (found, fast) = (on_one_thread(lambda: run(image, at), 9) for run in (baseline, ours))  # noqa: B023
        shared = len(set(map(tuple, found)) & set(map(tuple, theirs)))
        wall = on_all_cores(lambda: ours(image, at), 9)[1]  # noqa: B023
        yield [
            name,
            f"{1e3 * slow:.0f}",
            f"{1e3 * fast:.0f}",
            f"{slow / fast:.1f}×",
            f"{1e3 * wall:.0f}",
            f"{shared} of {PATCHES}",
        ]


def study(traffic: np.ndarray) -> Iterator[list[object]]:
    for name, (at, neighbors) in ZONES.items():
        e = patchcore.explore(traffic, at, neighbors=neighbors)
        rejected = (e.normality.p_values[:9] < 0.05).sum()
        yield [
            f"{name} {at}",
            len(e.group),
            f"{e.pca.std:.1f}",
            e.pca.dimension,
            f"{rejected} of 9",
            f"{e.verdict.p_value:.2f}",
            e.verdict.n_components,
        ]


def slow_parts(traffic: np.ndarray) -> Iterator[list[object]]:
    unit = on_one_thread(lambda: baseline(traffic, (141, 70)), 9)[1]
    for name, work in {
        "Calibrated p-value, all 99 surrogates": lambda: patchcore.explore(traffic, (366, 209)).verdict.p_value,
        "Atlas of traffic, 16 px": lambda: patchcore.map_dimensions(traffic),
    }.items():
        seconds = on_one_thread(work, 3)[1]
        yield [name, f"{seconds:.2f}", f"{seconds / unit:.1f}", f"{on_all_cores(work, 3)[1]:.2f}"]


def main() -> None:
    traffic = benchmark_image("traffic.png")
    header = ["Zone", "Patches", "Std", "Dimension", "Textbook test rejects", "Calibrated p", "Gaussians"]
    print_table("The paper's study, on its own image", header, study(traffic))
    header = ["Image", "Libraries (ms)", "Patchscope (ms)", "Faster by", "All cores (ms)", "Same neighbours"]
    print_table("Every stage, for all centres of a 100² window, 8×8 RGB, 400 patches", header, analyses(traffic))
    print_table(
        "The two slow parts",
        ["Part", "Seconds", "In runs of the libraries' analysis", "All cores (s)"],
        slow_parts(traffic),
    )

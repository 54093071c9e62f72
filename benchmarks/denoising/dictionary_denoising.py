"""Denoising by BPFA and K-SVD, beside the published figures, scikit-learn and SPAMS."""

from functools import partial

import numpy as np
import spams
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.feature_extraction.image import extract_patches_2d, reconstruct_from_patches_2d
from sklearn.linear_model import orthogonal_mp_gram

from benchmarks.harness import Rows, benchmark_image, on_all_cores, on_one_thread, print_table, score
from benchmarks.inputs.image_sets import gray_sets
from patchcore.restore.api import denoise
from patchcore.restore.degrade import add_noise

SEEDS = range(3)
# Zhou et al.: BPFA's PSNR by σ, and K-SVD's on house when told the true σ and when told 30.
PUBLISHED = {
    "house256": {15: 34.52, 25: 32.24, 50: 28.49},
    "cameraman256": {15: 31.34, 25: 28.99, 50: 25.67},
    "barbara256": {15: 32.14, 25: 29.20},
    "castle": {15: 34.04, 25: 31.24},
}
PUBLISHED_KSVD = {15: (34.32, 30.67), 25: (32.15, 31.52), 50: (27.95, 19.60)}
# Both peers: 256 atoms by an ℓ1 penalty on patches divided by σ, then OMP down to 1.15σ a pixel.
PENALTY = 3.0
TOLERANCE = 64 * 1.15**2


def main() -> None:
    header = ["Image", "σ", "BPFA", "Published", "Difference", "Warm start (MOD)", "Gain", "Inferred σ", "Seconds"]
    print_table("Blind BPFA: PSNR, the mean of three noise seeds", header, _published_rows())
    header = ["σ", "Told the true σ", "Published", "Told 30", "Published"]
    print_table("K-SVD on house: PSNR, the mean of three noise seeds", header, _ksvd_rows())
    header = ["Denoiser", "PSNR", "Seconds", "Of scikit-learn's", "Of SPAMS's", "Seconds on all cores"]
    print_table("Time on house at σ = 25", header, _time_rows())
    header = ["Images", "BPFA", "K-SVD", "MOD", "DCT", "SPAMS, told σ"]
    print_table("Blind, on images that nothing was tuned on: mean PSNR at σ = 25", header, _held_out_rows())
    header = ["Method", "As a cube", "Band by band", "Gain"]
    print_table("Urban with noise of 10% of its peak: blind PSNR", header, _cube_rows())


def _trials(image: np.ndarray, sigma: float, method: str, told: float | None = None) -> np.ndarray:
    """Mean PSNR, σ and seconds."""
    runs = [on_one_thread(partial(denoise, add_noise(image, sigma, seed), method, told)) for seed in SEEDS]
    return np.mean([(score(image, result.image), result.sigma, seconds) for result, seconds in runs], axis=0)


def _published_rows() -> Rows:
    differences, gains = [], []
    for name, cells in PUBLISHED.items():
        image = benchmark_image(f"{name}.png")
        for sigma, published in cells.items():
            (quality, inferred, seconds), warm = _trials(image, sigma, "bpfa"), _trials(image, sigma, "mod")[0]
            differences.append(quality - published)
            gains.append(quality - warm)
            figures = f"{quality:.2f} {published:.2f} {differences[-1]:+.2f} {warm:.2f} {gains[-1]:+.2f}"
            yield name, sigma, *figures.split(), f"{inferred:.2f}", f"{seconds:.1f}"
    yield "Mean", "", "", "", f"{np.mean(differences):+.2f}", "", f"{np.mean(gains):+.2f}", "", ""


def _ksvd_rows() -> Rows:
    house = benchmark_image("house256.png")
    for sigma, (matched, mismatched) in PUBLISHED_KSVD.items():
        right, wrong = (_trials(house, sigma, "ksvd", told)[0] for told in (sigma, 30))
        yield sigma, *(f"{figure:.2f}" for figure in (right, matched, wrong, mismatched))


def _time_rows() -> Rows:
    house = benchmark_image("house256.png")
    noisy = add_noise(house, 25)
    denoisers = {
        "scikit-learn": lambda: _by_peer(noisy, 25, "scikit-learn"),
        "SPAMS": lambda: _by_peer(noisy, 25, "SPAMS"),
        "K-SVD": lambda: denoise(noisy, "ksvd", 25).image,
        "BPFA, blind": lambda: denoise(noisy, "bpfa").image,
    }
    runs = {name: on_one_thread(work, 3) for name, work in denoisers.items()}
    for index, (name, (image, seconds)) in enumerate(runs.items()):
        ratios = (f"{seconds / runs[peer][1]:.2f}×" for peer in ("scikit-learn", "SPAMS"))
        wall = f"{on_all_cores(denoisers[name])[1]:.2f}" if index > 1 else ""
        yield name, f"{score(house, image):.2f}", f"{seconds:.2f}", *ratios, wall


def _held_out_rows() -> Rows:
    label, images = list(gray_sets().items())[-1]
    methods = ["bpfa", "ksvd", "mod", "dct"]
    scores = []
    for image in images.values():
        noisy = add_noise(image, 25)
        results = [*(denoise(noisy, method).image for method in methods), _by_peer(noisy, 25, "SPAMS")]
        scores.append([score(image, result) for result in results])
    yield label, *(f"{figure:.2f}" for figure in np.mean(scores, axis=0))


def _cube_rows() -> Rows:
    cube = benchmark_image("urban.npy")
    peak = float(cube.max())
    noisy = add_noise(cube, 0.1 * peak)
    methods = ["bpfa", "ksvd"]
    for method in methods:
        together = score(cube, denoise(noisy, method).image, peak)
        apart = score(cube, np.dstack([denoise(band, method).image for band in np.moveaxis(noisy, 2, 0)]), peak)
        yield method, f"{together:.2f}", f"{apart:.2f}", f"{together - apart:+.2f}"


def _by_peer(noisy: np.ndarray, sigma: float, peer: str) -> np.ndarray:
    patches = extract_patches_2d(noisy / sigma, (8, 8)).reshape(-1, 64)
    means = patches.mean(axis=1, keepdims=True)
    coded = (_by_spams if peer == "SPAMS" else _by_scikit_learn)(patches - means)
    return sigma * reconstruct_from_patches_2d((coded + means).reshape(-1, 8, 8), noisy.shape)


def _by_scikit_learn(patches: np.ndarray) -> np.ndarray:
    learner = MiniBatchDictionaryLearning(256, alpha=PENALTY, batch_size=256, max_iter=1, random_state=0)
    atoms = learner.fit(np.random.default_rng(0).permutation(patches)[:25_600]).components_
    energies, coded = np.vecdot(patches, patches), np.zeros_like(patches)
    above = energies > TOLERANCE
    codes = orthogonal_mp_gram(atoms @ atoms.T, atoms @ patches[above].T, tol=TOLERANCE, norms_squared=energies[above])
    coded[above] = codes.T @ atoms
    return coded


def _by_spams(patches: np.ndarray) -> np.ndarray:
    atoms = spams.trainDL(patches.T, K=256, lambda1=PENALTY, iter=200, batchsize=512, numThreads=1, verbose=False)
    return (atoms @ spams.omp(patches.T, atoms, eps=TOLERANCE, numThreads=1)).T

"""Denoising by Gaussian groups, beside BM3D."""

from collections.abc import Callable
from functools import partial

import bm3d
import bm4d
import numpy as np

from benchmarks.harness import Rows, benchmark_image, on_one_thread, print_table, score
from benchmarks.inputs.image_sets import colour_sets, gray_sets, middle
from patchcore import denoise
from patchcore.restore.degrade import add_noise

SIGMAS = (15, 25, 50)
Denoiser = Callable[[np.ndarray, float], np.ndarray]


def peer(noisy: np.ndarray, sigma: float) -> np.ndarray:
    profile = bm3d.BM3DProfile()
    profile.num_threads = 1
    return 255 * (bm3d.bm3d if noisy.ndim == 2 else bm3d.bm3d_rgb)(noisy / 255, sigma / 255, profile)


DENOISERS: dict[str, Denoiser] = {
    "bm3d": peer,
    "fast": lambda noisy, sigma: denoise(noisy, sigma=sigma, effort="fast").image,
    "normal": lambda noisy, sigma: denoise(noisy, sigma=sigma).image,
    "normal, blind": lambda noisy, _: denoise(noisy).image,
    "best": lambda noisy, sigma: denoise(noisy, sigma=sigma, effort="best").image,
}


def measured(image: np.ndarray, sigma: float, denoiser: Denoiser) -> tuple[float, float]:
    restored, seconds = on_one_thread(partial(denoiser, add_noise(image, sigma), sigma))
    return score(image, restored), seconds


def rows(sets: dict[str, dict[str, np.ndarray]]) -> Rows:
    for title, images in sets.items():
        # The methods take turns on each image, so that a change in the machine's speed meets them all.
        figures = [
            [[measured(image, sigma, denoiser) for denoiser in DENOISERS.values()] for image in images.values()]
            for sigma in SIGMAS
        ]
        decibels, seconds = np.mean(figures, axis=1).T
        for name, quality, time in zip(DENOISERS, decibels, seconds.mean(axis=1), strict=True):
            gain, speed = (quality - decibels[0]).mean(), seconds[0].mean() / time
            by_sigma = " / ".join(f"{value:.2f}" for value in quality)
            yield f"{len(images)} {title}", name, by_sigma, f"{gain:+.2f}", f"{time:.2f}", f"{speed:.1f}×"


def cube_rows() -> Rows:
    for name in ("urban", "indian_pines"):
        cube = middle(benchmark_image(f"{name}.npy"), 40)
        peak = float(cube.max())
        noisy, profile = add_noise(cube, 0.1 * peak), bm4d.BM4DProfile()
        profile.num_threads = 1
        theirs, their_time = on_one_thread(partial(bm4d.bm4d, noisy / peak, 0.1, profile))
        ours, our_time = on_one_thread(partial(denoise, noisy))
        scores = (f"{score(cube, image, peak):.2f}" for image in (peak * theirs, ours.image))
        yield name, *scores, f"{ours.sigma / (0.1 * peak):.3f}", f"{their_time / our_time:.0f}×"


def main() -> None:
    header = ["Images", "Method", "PSNR at σ = 15 / 25 / 50", "Against bm3d", "CPU s", "Speed"]
    print_table("Gaussian groups: denoising gray images of 256²", header, rows(gray_sets()))
    print_table("Gaussian groups: denoising colour images of 256²", header, rows(colour_sets()))
    header = ["Cube, 40² pixels", "bm4d, told σ", "Patchscope", "Found / true σ", "Speed"]
    print_table("Gaussian groups: blind denoising of cubes, σ = 10% of the peak", header, cube_rows())

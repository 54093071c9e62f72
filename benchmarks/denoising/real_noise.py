"""Denoising real photographs and micrographs, told nothing, beside BM3D with its σ chosen against the truth."""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
from skimage import data

from benchmarks.denoising.groups_denoising import peer
from benchmarks.harness import Rows, on_all_cores, on_one_thread, print_table, real_pairs, score
from benchmarks.inputs.image_sets import middle
from patchcore import denoise, estimate_noise

# BM3D's σ for a set is the best of these on small crops. Under Anscombe's transform the noise's own σ is 1.
CANDIDATES = {
    "cc": (10, 14, 20),
    "polyu": (7, 10, 14, 20),
    "sidd": (40, 55, 75, 100),
    "fluorescence": (18, 26, 36),
    "fluorescence, Anscombe": (1.0, 1.3, 1.7, 2.2),
}
SEARCH_SIDE = 96
CLEAN = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "moon", "rocket", "text")


def with_anscombe(noisy: np.ndarray, truth: np.ndarray, sigma: float) -> np.ndarray:
    """BM3D inside the generalised Anscombe transform, whose line is fitted to the true errors."""
    gain, offset = np.polyfit(truth.ravel(), np.square(noisy - 1.0 * truth).ravel(), 1, w=1 / (truth.ravel() + 5.0))
    gain = max(gain, 0.01)
    stabilized = 2 / gain * np.sqrt(np.maximum(gain * noisy + 3 / 8 * gain**2 + offset, 0))
    low, span = stabilized.min(), np.ptp(stabilized) / 255
    estimate = low + span * peer((stabilized - low) / span, sigma / span)
    return gain * (estimate**2 / 4 - 1 / 8) - offset / gain  # the asymptotically unbiased inverse


def by_peer(name: str, noisy: np.ndarray, truth: np.ndarray, sigma: float) -> np.ndarray:
    return with_anscombe(noisy, truth, sigma) if "Anscombe" in name else peer(noisy, sigma)


def peer_rows(names: Sequence[str]) -> Rows:
    for name in (name for name in CANDIDATES if name.split(",")[0] in names):
        pairs = list(real_pairs(name.split(",")[0]).values())
        crops = [[middle(image, SEARCH_SIDE) for image in pair] for pair in pairs[:: 1 + len(pairs) // 8]]
        sigma = max(CANDIDATES[name], key=lambda s: sum(score(t, by_peer(name, n, t, s)) for n, t in crops))
        figures = []
        for noisy, truth in pairs:
            theirs, their_time = on_one_thread(partial(by_peer, name, noisy, truth, sigma))
            ours, our_time = on_one_thread(partial(denoise, noisy))
            figures.append([*(score(truth, image) for image in (noisy, theirs, ours.image)), their_time, our_time])
        before, bm3d, after, their_time, our_time = np.transpose(figures)
        yield (
            f"{name} ({len(pairs)})",
            f"{before.mean():.2f}",
            f"{bm3d.mean():.2f} (σ {sigma})",
            f"{after.mean():.2f}",
            f"{(after - before).min():+.2f}",
            f"{their_time.sum() / our_time.sum():.1f}×",
        )


def clean_rows() -> Rows:
    scores = {name: min(score(image := getattr(data, name)(), denoise(image).image), 99) for name in CLEAN}
    worst = min(scores, key=scores.__getitem__)
    yield len(scores), f"{np.median(list(scores.values())):.1f}", f"{scores[worst]:.1f} ({worst})"


def size_rows() -> Rows:
    noisy = next(iter(real_pairs("cc").values()))[0]
    for times in (1, 3):
        large = np.tile(noisy, (times, times, 1))
        megapixels = large[..., 0].size / 1e6
        seconds = [on_one_thread(partial(call, large))[1] for call in (estimate_noise, denoise)]
        wall = on_all_cores(partial(denoise, large))[1]
        yield f"{megapixels:.2f}", f"{seconds[0]:.2f}", f"{seconds[1] / megapixels:.1f}", f"{wall / megapixels:.1f}"


def main() -> None:
    header = ["Set", "Noisy", "bm3d", "Patchscope", "Least gain", "Speed"]
    print_table("Real noise", header, peer_rows(sys.argv[1:] or list(CANDIDATES)))
    print_table("Clean photographs, blind", ["Images", "Median PSNR", "Worst"], clean_rows())
    header = ["Megapixels", "Estimating, CPU s", "CPU s a megapixel", "Wall s a megapixel, all cores"]
    print_table("Real noise, by size", header, size_rows())

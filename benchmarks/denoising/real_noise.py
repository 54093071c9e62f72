"""Denoising real photographs and micrographs, told nothing, beside BM3D with its σ chosen against the truth."""

from functools import cache, partial

import numpy as np
from skimage import data

from benchmarks.denoising.groups_denoising import peer
from benchmarks.harness import Rows, on_all_cores, on_one_thread, print_table, real_pairs, score
from benchmarks.inputs.image_sets import middle
from patchcore import denoise, estimate_noise

# BM3D's σ for a set is searched on small crops, from these starts. Under Anscombe's transform the noise's σ is 1.
STARTS = {"cc": 20, "polyu": 14, "sidd": 70, "fluorescence": 28, "fluorescence, Anscombe": 1.4}
STEP = 1.25
SEARCH_SIDE = 128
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


def best_sigma(name: str, pairs: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """Climb until both neighbouring levels do worse."""
    crops = [[middle(image, SEARCH_SIDE) for image in pair] for pair in pairs[:: 1 + len(pairs) // 8]]

    @cache
    def quality(steps: int) -> float:
        return sum(score(truth, by_peer(name, noisy, truth, STARTS[name] * STEP**steps)) for noisy, truth in crops)

    steps = 0
    while (better := max((steps, steps - 1, steps + 1), key=quality)) != steps:
        steps = better
    return STARTS[name] * STEP**steps


def peer_rows() -> Rows:
    for name in STARTS:
        pairs = list(real_pairs(name.split(",")[0]).values())
        sigma = best_sigma(name, pairs)
        figures = []
        for noisy, truth in pairs:
            theirs, their_time = on_one_thread(partial(by_peer, name, noisy, truth, sigma))
            ours, our_time = on_one_thread(partial(denoise, noisy))
            figures.append([*(score(truth, image) for image in (noisy, theirs, ours.image)), their_time, our_time])
        before, bm3d, after, their_time, our_time = np.transpose(figures)
        yield (
            f"{name} ({len(pairs)})",
            f"{before.mean():.2f}",
            f"{bm3d.mean():.2f} (σ {sigma:.3g})",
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
    print_table("Real noise", header, peer_rows())
    print_table("Clean photographs, blind", ["Images", "Median PSNR", "Worst"], clean_rows())
    header = ["Megapixels", "Estimating, CPU s", "CPU s a megapixel", "Wall s a megapixel, all cores"]
    print_table("Real noise, by size", header, size_rows())

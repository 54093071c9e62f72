"""The microscope against the same analysis put together from SciPy, scikit-learn and statsmodels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from skimage import data

import patchcore
from benchmarks.exploring import explorer_peer as libraries
from benchmarks.exploring.explorer_peer import PATCHES
from benchmarks.harness import benchmark_image, on_all_cores, on_one_thread, print_table

ZONES = {"Edge": ((366, 209), 199), "Bellows": ((505, 228), 399)} | {
    f"Foliage {index}": (at, 399) for index, at in enumerate([(141, 70), (270, 104), (401, 138)], 1)
}


def ours(image: np.ndarray, at: tuple[int, int]) -> patchcore.Exploration:
    e = patchcore.explore(image, at, neighbors=PATCHES - 1, centers="all")
    _ = e.coherence.positions, e.coherence.normalized_positions, e.pca.sample(10), e.mixture.components, e.normality
    return e


def our_verdicts(image: np.ndarray, at: tuple[int, int]) -> int:
    """The stages and all four verdicts, with the estimate of the noise. Returns the number of surrogate groups."""
    verdict = ours(image, at).verdict
    _, test = verdict.sentences, verdict.simulation()
    return 0 if test is None else len(test.surrogates)


def analyses(traffic: np.ndarray) -> Iterator[list[object]]:
    images = {"traffic": (traffic, (141, 70)), "astronaut": (data.astronaut(), (230, 120))}
    unseen = {"motorcycle": data.stereo_motorcycle()[0], "immunohistochemistry": data.immunohistochemistry()}
    for name, (image, at) in (
        images | {f"{name} (held out)": (one, (250, 250)) for name, one in unseen.items()}
    ).items():
        theirs, slow = on_one_thread(partial(libraries.Analysis, image, at), 5)
        found, fast = on_one_thread(partial(ours, image, at), 9)
        shared = len(set(map(tuple, found.group.centers)) & set(map(tuple, theirs.centers)))
        surrogates, fast_whole = on_one_thread(partial(our_verdicts, image, at), 3)
        slow_whole = slow + on_one_thread(partial(theirs.verdicts, surrogates))[1]
        wall = on_all_cores(partial(our_verdicts, image, at), 3)[1]
        stages = [f"{1e3 * slow:.0f}", f"{1e3 * fast:.0f}", f"{slow / fast:.1f}×"]
        whole = [f"{slow_whole:.2f}", f"{fast_whole:.2f}", f"{slow_whole / fast_whole:.1f}×", f"{wall:.2f}"]
        yield [name, *stages, *whole, f"{shared} of {PATCHES}"]


def under_noise(traffic: np.ndarray) -> Iterator[list[object]]:
    for sigma in (0, 5, 10, 20):
        specimen = patchcore.Specimen.of(patchcore.add_noise(traffic, sigma))
        found = [patchcore.explore(specimen, at, neighbors=neighbors) for at, neighbors in ZONES.values()]
        yield [sigma, *(f"{e.verdict.signal_dimension} ({e.pca.dimension})" for e in found)]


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
    unit = on_one_thread(lambda: libraries.Analysis(traffic, (141, 70)), 5)[1]
    for name, (work, repeats) in {
        "All four verdicts, on the edge": (lambda: patchcore.explore(traffic, (366, 209)).verdict.sentences, 3),
        "Atlas of traffic, 16 px": (lambda: patchcore.map_dimensions(traffic), 1),
    }.items():
        seconds = on_one_thread(work, repeats)[1]
        yield [name, f"{seconds:.2f}", f"{seconds / unit:.1f}", f"{on_all_cores(work, repeats)[1]:.2f}"]


def main() -> None:
    traffic = benchmark_image("traffic.png")
    header = ["Zone", "Patches", "Std", "Dimension", "Textbook test rejects", "Calibrated p", "Gaussians"]
    print_table("The paper's study, on its own image", header, study(traffic))
    print_table("Signal dimension (and the paper's figure) under added noise", ["σ", *ZONES], under_noise(traffic))
    header = ["Image", "Stages: libraries (ms)", "Patchscope (ms)", "Faster by", "With verdicts: libraries (s)"]
    header += ["Patchscope (s)", "Faster by", "All cores (s)", "Same neighbours"]
    print_table("One point: all centres of a 100² window, 8×8 RGB, 400 patches", header, analyses(traffic))
    print_table(
        "The two slow parts, with the default options",
        ["Part", "Seconds", "In runs of the libraries' analysis", "All cores (s)"],
        slow_parts(traffic),
    )

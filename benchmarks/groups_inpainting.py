"""Inpainting and sensing by Gaussian groups, beside OpenCV's FSR and scikit-image's biharmonic inpainting."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import get_args

import numpy as np

from benchmarks.harness import benchmark_image, on_all_cores, on_one_thread, print_table, score
from benchmarks.image_sets import gray, gray_sets
from benchmarks.inpainting_peers import band_by_band, fsr
from patchcore import inpaint, measure, recover
from patchcore.restore.degrade import MaskKind, make_mask
from patchcore.restore.quality import relative_error
from patchcore.restore.result import Effort

Rows = Iterator[Sequence[object]]


def beside_fsr(image: np.ndarray, kind: MaskKind, share: float) -> tuple[float, float, float, float]:
    """Our PSNR and FSR's, then our seconds and FSR's."""
    observed = make_mask(image.shape, kind, share)
    ours, seconds = on_one_thread(partial(inpaint, image * observed, observed))
    theirs, their_seconds = on_one_thread(partial(fsr, image * observed, observed))
    return score(image, ours.image), score(image, theirs), seconds, their_seconds


def summary(figures: np.ndarray) -> list[str]:
    """The cells of a row for (..., cases, 4) figures."""
    ours, theirs, seconds, their_seconds = figures.reshape(-1, *figures.shape[-2:]).T
    each = [" / ".join(f"{value:.2f}" for value in part.mean(axis=1)) for part in (ours, theirs)]
    gains = [f"{(ours - theirs).mean():+.2f}", f"{(ours - theirs).min():+.2f}"]
    return [*each, *gains, f"{seconds.mean():.2f}", f"{seconds.sum() / their_seconds.sum():.2f}"]


def pixel_rows() -> Rows:
    for title, images in gray_sets().items():
        figures = []
        for name, image in images.items():
            figures.append([beside_fsr(image, "pixels", share) for share in (0.2, 0.5)])
            yield name, *summary(np.array(figures[-1]))
        yield f"**Mean, {title}**", *summary(np.array(figures))


def mask_rows() -> Rows:
    images = gray_sets()["held out"].values()
    masks: dict[MaskKind, float] = {"lines": 0.5, "text": 0.75, "blocks": 0.85}
    for kind, share in masks.items():
        yield f"{kind}, {share:.0%} observed", *summary(np.array([[beside_fsr(x, kind, share)] for x in images]))


def castle_rows() -> Rows:
    image, observed = benchmark_image("castle.png"), benchmark_image("castle_observed20.png") > 0
    for effort in get_args(Effort):
        work = partial(inpaint, image * observed, observed, effort=effort)
        result, seconds = on_one_thread(work)
        yield effort, f"{score(image, result.image):.2f}", f"{seconds:.1f}", f"{on_all_cores(work)[1]:.1f}"


def cube_rows() -> Rows:
    for name, share in (("urban", 0.02), ("urban", 0.05), ("indian_pines", 0.02)):
        cube = benchmark_image(f"{name}.npy").astype(float)
        observed, peak = make_mask(cube.shape, "values", share), cube.max()
        ours, seconds = on_one_thread(partial(inpaint, cube * observed, observed))
        theirs, their_seconds = on_one_thread(partial(band_by_band, cube * observed, observed))
        scores = (f"{score(cube, restored, peak):.2f}" for restored in (ours.image, theirs))
        yield name, f"{share:.0%}", *scores, f"{seconds:.2f}", f"{seconds / their_seconds:.2f}"


def sensing_rows() -> Rows:
    held_out = gray_sets()["held out"]
    images = {"castle, gray": gray(benchmark_image("castle.png"))}
    for name, image in (images | {name: held_out[name] for name in ("motorcycle", "fruit")}).items():
        runs = [on_one_thread(partial(recover, measure(image, count))) for count in (12, 20, 32)]
        errors = " / ".join(f"{relative_error(image, result.image):.4f}" for result, _ in runs)
        yield name, errors, f"{runs[1][1]:.1f}"


def main() -> None:
    header = ["PSNR", "FSR fast", "Mean gain", "Least gain", "CPU s", "Time / FSR's"]
    print_table("Gaussian groups: 20 / 50% of the pixels of 256² observed", ["Image", *header], pixel_rows())
    print_table("Gaussian groups: other masks on the held-out images", ["Mask", *header], mask_rows())
    header = ["Effort", "PSNR", "CPU s", "Wall s, all cores"]
    print_table("Gaussian groups: castle with the BPFA authors' mask", header, castle_rows())
    header = ["Cube", "Observed", "PSNR", "Biharmonic, band by band", "CPU s", "Time / biharmonic's"]
    print_table("Gaussian groups: inpainting cubes", header, cube_rows())
    header = ["Image", "Relative error at 12 / 20 / 32 measurements a block", "CPU s at 20"]
    print_table("Gaussian groups: compressive sensing", header, sensing_rows())

"""Inpainting by Gaussian groups, beside OpenCV's FSR, biharmonic inpainting and linear interpolation."""

from functools import partial

import numpy as np
from scipy.interpolate import make_interp_spline
from skimage.restoration import inpaint_biharmonic

from benchmarks.harness import Rows, benchmark_image, on_all_cores, on_one_thread, print_table, score
from benchmarks.inpainting.inpainting_peers import band_by_band, fsr
from benchmarks.inputs.image_sets import gray_sets
from patchcore import inpaint, make_mask
from patchcore.restore.degrade import MaskKind

MASKS: list[tuple[MaskKind, float]] = [
    ("pixels", 0.2),
    ("pixels", 0.5),
    ("lines", 0.5),
    ("text", 0.75),
    ("blocks", 0.85),
]


def main() -> None:
    header = ["Images", "Observed", "Peer", "PSNR", "Mean gain", "Least gain", "Time / peer's", "At worst"]
    print_table("Inpainting gray images of 256²", header, _fsr_rows())
    header = ["Images", "Missing", "Peer", "Mean gain", "Least gain", "Images that lose"]
    print_table("Wide holes and regular masks", header, _plain_rows())
    header = ["Image", "Observed", "PSNR", "Biharmonic, band by band", "CPU s", "Wall s, all cores"]
    print_table("Inpainting colour and cubes", header, _band_rows())


def _beside_fsr(image: np.ndarray, kind: MaskKind, share: float, *, best: bool = False) -> list[float]:
    observed = make_mask(image.shape, kind, share)
    ours, seconds = on_one_thread(partial(inpaint, image * observed, observed))
    theirs, their_seconds = on_one_thread(partial(fsr, image * observed, observed, best=best))
    return [score(image, ours.image), score(image, theirs), seconds, their_seconds]


def _summary(figures: list[list[float]]) -> list[str]:
    ours, theirs, seconds, their_seconds = np.transpose(figures)
    gains = f"{(ours - theirs).mean():+.2f}", f"{(ours - theirs).min():+.2f}"
    ratios = f"{seconds.sum() / their_seconds.sum():.2f}", f"{(seconds / their_seconds).max():.2f}"
    return [f"{ours.mean():.2f}", *gains, *ratios]


def _fsr_rows() -> Rows:
    sets = gray_sets()
    for title, masks in (("tuned on", MASKS[:1]), ("held out", MASKS)):
        for kind, share in masks:
            figures = [_beside_fsr(image, kind, share) for image in sets[title].values()]
            yield title, f"{share:.0%}, {kind}", "FSR fast", *_summary(figures)
    # FSR best takes two minutes for one image.
    figures = [_beside_fsr(sets["held out"]["motorcycle"], "pixels", 0.2, best=True)]
    yield "held out: motorcycle", "20%, pixels", "FSR best", *_summary(figures)


def _plain_rows() -> Rows:
    rows, columns = np.indices((256, 256))
    holes = {
        "Blocks of 16², 15%": make_mask((256, 256), "blocks", 0.85),
        "Nine holes of 32²": ((rows - 32) % 80 >= 32) | ((columns - 32) % 80 >= 32),
    }
    for title, images in gray_sets().items():
        for name, observed in holes.items():
            fills = [inpaint_biharmonic(1.0 * image * observed, ~observed) for image in images.values()]
            yield title, name, "Biharmonic", *_gains(images, observed, fills)
        kept = np.arange(0, 256, 2)
        lines = [make_interp_spline(kept, image[:, kept], 1, axis=1) for image in images.values()]
        fills = [line(np.arange(256).clip(0, kept[-1])) for line in lines]
        yield title, "Every other column", "Linear", *_gains(images, columns % 2 == 0, fills)


def _gains(images: dict[str, np.ndarray], observed: np.ndarray, fills: list[np.ndarray]) -> list[str]:
    pairs = zip(images.values(), fills, strict=True)
    gains = np.array([score(x, inpaint(x * observed, observed).image) - score(x, fill) for x, fill in pairs])
    return [f"{gains.mean():+.2f}", f"{gains.min():+.2f}", f"{np.sum(gains < 0)} of {len(gains)}"]


def _band_rows() -> Rows:
    urban = benchmark_image("urban.npy")
    cases = {
        ("castle", "The BPFA authors' 20%"): (
            benchmark_image("castle.png"),
            benchmark_image("castle_observed20.png") > 0,
        ),
        ("urban, 162 bands", "2%"): (urban, make_mask(urban.shape, "values", 0.02)),
    }
    for title, (image, observed) in cases.items():
        work = partial(inpaint, image * observed, observed)
        ours, seconds = on_one_thread(work)
        results = ours.image, band_by_band(1.0 * image * observed, observed)
        scores = (f"{score(image, result, max(255, image.max())):.2f}" for result in results)
        yield *title, *scores, f"{seconds:.1f}", f"{on_all_cores(work)[1]:.1f}"

"""Inpainting and sensing by BPFA, beside the published figures, its warm starts and the peers."""

from functools import partial
from importlib.resources import files

import numpy as np
from PIL import Image

from benchmarks.harness import Rows, benchmark_image, on_one_thread, print_table, score
from benchmarks.inpainting.inpainting_peers import band_by_band
from benchmarks.inputs.image_sets import gray
from patchcore.progress import silent
from patchcore.restore.api import denoise, inpaint, recover
from patchcore.restore.degrade import add_noise, make_mask
from patchcore.restore.learn import learn_dictionary
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.preparation.frame import Frame
from patchcore.restore.preparation.spectral import fit_masked_cube
from patchcore.restore.quality import relative_error
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.linear_estimate import linear_estimate
from patchcore.restore.sensing.measurements import measure

# Zhou et al.: BPFA's PSNR by the share observed.
PUBLISHED = {
    "house256": {0.2: 30.12, 0.5: 38.02},
    "cameraman256": {0.2: 24.11, 0.5: 28.90},
    "barbara256": {0.2: 26.90, 0.5: 35.41},
    "castle": {0.2: 29.12, 0.5: 36.45},
}


def main() -> None:
    header = ["Image", "Observed", "BPFA", "Published", "Difference", "Warm start", "MOD", "Seconds"]
    print_table("Inpainting: PSNR", header, _published_rows())
    header = ["Cube", "Observed", "BPFA", "Warm start", "Biharmonic", "Seconds", "Of biharmonic's"]
    print_table("Cubes: PSNR", header, _cube_rows())
    header = ["A block", "Method", "Warm start", "On the DCT", "On other images' atoms", "Learned here", "Seconds"]
    print_table("Sensing gray castle: relative error", header, _sensing_rows())


def _warm_start(damaged: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The smooth fill or the spectral model, with the observed values put back."""
    frame = Frame.of(damaged, observed)
    problem = frame.problem("normal", 0)
    if problem.is_cube:
        model = fit_masked_cube(problem.values, observed, 0.0, silent)
        start = model.cube(model.maps)
    else:
        start = smooth_fill(problem.values, np.atleast_3d(observed))
    return np.where(observed, damaged, frame.image(start, problem.observed).reshape(damaged.shape))


def _row(truth: np.ndarray, given: np.ndarray, observed: np.ndarray, published: float) -> list[str]:
    damaged = given * observed
    restore = partial(inpaint if given is truth else denoise, damaged, observed=observed)
    result, seconds = on_one_thread(partial(restore, method="bpfa"))
    quality, others = score(truth, result.image), (_warm_start(damaged, observed), restore(method="mod").image)
    cells = [f"{quality:.2f}", f"{published:.2f}", f"{quality - published:+.2f}"]
    return [*cells, *(f"{score(truth, other):.2f}" for other in others), f"{seconds:.1f}"]


def _published_rows() -> Rows:
    differences = []
    for name, cells in PUBLISHED.items():
        image = benchmark_image(f"{name}.png")
        for share, published in cells.items():
            row = _row(image, image, make_mask(image.shape, "values", share), published)
            differences.append(float(row[2]))
            yield name, f"{share:.0%}", *row
    yield "Mean", "", "", "", f"{np.mean(differences):+.2f}", "", "", ""
    castle, barbara = benchmark_image("castle.png"), benchmark_image("barbara256.png")
    yield "castle", "The authors' mask", *_row(castle, castle, benchmark_image("castle_observed20.png") > 0, 29.31)
    half = make_mask(barbara.shape, "pixels", 0.5)
    yield "barbara256", "50%, σ = 15, blind", *_row(barbara, add_noise(barbara, 15), half, 29.31)


def _cube_rows() -> Rows:
    cube = benchmark_image("urban.npy")
    for share in (0.02, 0.05):
        observed = make_mask(cube.shape, "values", share)
        damaged = cube.astype(float) * observed  # scikit-image would rescale integers
        ours, seconds = on_one_thread(partial(inpaint, damaged, observed, "bpfa"))
        theirs, their_seconds = on_one_thread(partial(band_by_band, damaged, observed))
        scores = (score(cube, image, cube.max()) for image in (ours.image, _warm_start(damaged, observed), theirs))
        times = f"{seconds:.1f}", f"{seconds / their_seconds:.2f}×"
        yield "urban", f"{share:.0%}", *(f"{figure:.2f}" for figure in scores), *times


def _sensing_rows() -> Rows:
    castle, atoms = gray(benchmark_image("castle.png"))[:480, :320], _atoms_of_the_samples()
    methods = ["bpfa", "ksvd"]
    for per_block in (12, 20, 32):
        measurements = measure(castle, per_block)
        start = linear_estimate(Equations.of(measurements, silent), 0, silent)[..., 0]
        for method in methods:
            fixed = recover(measurements, method, dictionary="dct"), recover(measurements, method, dictionary=atoms)
            learned, seconds = on_one_thread(partial(recover, measurements, method))
            images = start, *(result.image for result in (*fixed, learned))
            yield per_block, method, *(f"{relative_error(castle, image):.4f}" for image in images), f"{seconds:.1f}"


def _atoms_of_the_samples() -> np.ndarray:
    paths = (files("patchscope.samples") / f"{name}.png" for name in ("camera", "coffee", "chelsea", "brick", "grass"))
    mosaic = np.vstack([np.asarray(Image.open(str(path)).convert("L"))[:300, :450] for path in paths])
    return learn_dictionary(mosaic).atoms

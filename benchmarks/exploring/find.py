"""Matches, regions and defects: how often they are right, and how fast beside scikit-image and beside denoising."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import fft
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from skimage.feature import match_template, peak_local_max

import patchcore
from benchmarks.harness import benchmark_image, on_all_cores, on_one_thread, print_table
from patchcore.find.matches.correlation import ANGLES
from patchcore.find.simulation import Crystal, draw_atoms

# The constants were tuned on other seeds, and on mosaics 0 to 9.
SEED = 2027
MOSAICS = range(10, 20)
TRIALS = 30
SIDE = 256
Row = list[object]


def random_crystal(rng: np.random.Generator) -> Crystal:
    spacing = rng.uniform(9, 22)
    width, dim, hexagonal = spacing * rng.uniform(0.12, 0.18), rng.uniform(0.35, 0.65), rng.random() < 0.3
    return Crystal(spacing, rng.uniform(0, 90), width, dim, hexagonal, (rng.uniform(0, 22), rng.uniform(0, 22)))


def gaussian_field(rng: np.random.Generator) -> np.ndarray:
    """Blurred noise, a power law or a band of waves."""
    down, across = np.meshgrid(fft.fftfreq(SIDE), fft.fftfreq(SIDE))
    amplitudes = [
        np.exp(-2 * np.pi**2 * ((rng.uniform(0, 5) * down) ** 2 + (rng.uniform(0, 5) * across) ** 2)),
        (np.hypot(down, across) + 0.005) ** -rng.uniform(0.5, 1.5),
        np.exp(-(np.hypot(down - rng.uniform(0, 0.2), across - 0.1) ** 2) / (2 * rng.uniform(0.02, 0.05) ** 2)) + 0.02,
    ]
    return fft.ifft2(fft.fft2(rng.standard_normal((SIDE, SIDE))) * amplitudes[rng.integers(3)]).real


def mosaic(index: int) -> np.ndarray:
    return benchmark_image(f"{index:03}.png", "real/mosaics")


def near(points: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    return KDTree(others).query(points)[0] < reach


def regions(rng: np.random.Generator) -> Iterator[Row]:
    truth = np.unique(benchmark_image("gt.png", "real/mosaics"), return_inverse=True)[1].ravel()
    denoising = on_one_thread(partial(patchcore.denoise, mosaic(MOSAICS[0])))[1]
    for name, count in (("Mosaics, told there are five", 5), ("Mosaics, not told", None)):
        right, seconds = [], []
        for index in MOSAICS:
            found, time = on_one_thread(partial(patchcore.find_regions, mosaic(index), count))
            common = np.bincount(5 * found.labels.ravel() + truth, minlength=5 * found.n_regions).reshape(-1, 5)
            right.append(common[linear_sum_assignment(common, maximize=True)].sum() / truth.size)
            seconds.append(time)
        yield [name, f"{np.mean(right):.1%} of pixels", f"{min(right):.1%}", f"{np.mean(seconds) / denoising:.2f}"]
    single = sum(patchcore.find_regions(gaussian_field(rng)).n_regions == 1 for _ in range(TRIALS))
    yield ["One Gaussian texture", f"one region in {single} of {TRIALS}", "", ""]


def matches(rng: np.random.Generator) -> Iterator[Row]:
    trials = []
    for _ in range(TRIALS):
        crystal = random_crystal(rng)
        atoms = crystal.atoms(SIDE)
        clean = rng.uniform(25, 40) * (0.1 + draw_atoms(atoms, crystal.width, SIDE))
        bright = atoms[atoms[:, 2] == 1, :2]
        x, y = np.rint(bright[np.hypot(*(bright - SIDE / 2).T).argmin()]).astype(int)
        found = patchcore.find_matches(rng.poisson(clean), (x, y))
        whole, truth = (
            bright[(np.abs(bright - SIDE / 2) < SIDE / 2 - 9).all(axis=1)],
            clean[y - 7 : y + 8, x - 7 : x + 8],
        )
        distances, nearest = KDTree(bright).query(found.centers)
        precision = len(set(nearest[distances < 2])) / len(nearest)
        noise = np.sqrt(np.mean((found.average - truth) ** 2) / truth.mean())
        trials.append([near(whole, found.centers, 2).mean(), precision, noise])
    recall, precision, noise = np.transpose(trials)
    yield ["Mean", f"{recall.mean():.1%}", f"{precision.mean():.1%}", f"{noise.mean():.2f}"]
    yield ["Worst", f"{recall.min():.1%}", f"{precision.min():.1%}", f"{noise.max():.2f}"]


def speed(rng: np.random.Generator) -> Iterator[Row]:
    crystal = Crystal(14, 17, origin=(1000, 1000))
    image = rng.poisson(40 * (0.1 + draw_atoms(crystal.atoms(2048), crystal.width, 2048))).astype(np.float32)
    patch = image[993:1008, 993:1008]
    score, correlating = on_one_thread(lambda: match_template(image, patch, pad_input=True))
    picking = on_one_thread(lambda: peak_local_max(score, min_distance=5, threshold_abs=0.6))[1]
    for angles in (1, ANGLES):

        def ours(rotate: bool = angles > 1) -> np.ndarray:
            return patchcore.find_matches(image, (1000, 1000), rotate=rotate).average

        seconds, peer = on_one_thread(ours)[1], angles * correlating + picking
        yield [angles, f"{seconds:.2f}", f"{on_all_cores(ours)[1]:.2f}", f"{peer:.2f}", f"{peer / seconds:.1f}×"]


def defects(rng: np.random.Generator) -> Iterator[Row]:
    def lattice(vacancies: int) -> tuple[np.ndarray, np.ndarray]:
        crystal = random_crystal(rng)
        atoms = crystal.atoms(SIDE)
        inner = np.flatnonzero((np.abs(atoms[:, :2] - SIDE / 2) < SIDE / 2 - 8).all(axis=1))
        vacant = rng.choice(inner, vacancies, replace=False)
        return rng.poisson(40 * (0.1 + draw_atoms(np.delete(atoms, vacant, 0), crystal.width, SIDE))), atoms[vacant, :2]

    def texture(index: int, planted: str) -> tuple[np.ndarray, np.ndarray]:
        """The middle texture of a mosaic, or its bottom one, with a disc of 11 pixels changed."""
        both = [mosaic(index // 2)[part].astype(float) for part in (np.s_[180:330, 180:330], np.s_[400:, 160:350])]
        image, other = both[index % 2], both[1 - index % 2]
        at = rng.integers(20, 90, 2)
        y, x = np.nonzero(np.hypot(*(np.indices(image.shape)[::-1] - at[:, None, None])) <= 5.5)
        if planted:
            image[y, x] = other[y, x] if planted == "foreign" else image[y, x] - 2 * image.std()
        return image, at[None][: bool(planted)]

    crops = range(2 * MOSAICS[0], 2 * MOSAICS[-1] + 2)
    sets = {
        "Lattices with 6 vacancies, of either atom": (lattice(6) for _ in range(TRIALS)),
        "Perfect lattices": (lattice(0) for _ in range(TRIALS)),
        "Gaussian fields": ((gaussian_field(rng), np.zeros((0, 2))) for _ in range(TRIALS)),
        "Real textures, untouched": (texture(index, "") for index in crops),
        "Real textures, a disc 2 σ darker": (texture(index, "dark") for index in crops),
        "Real textures, a disc of another texture": (texture(index, "foreign") for index in crops),
    }
    for name, cases in sets.items():
        counts = np.zeros(6, int)
        for image, truth in cases:
            found = patchcore.find_defects(image)
            flagged, first = (near(truth, places, 6).sum() for places in (found.centers, found.ranked[: len(truth)]))
            counts += 1, len(truth), flagged, first, not near(found.centers, truth, 12).all(), found.threshold is None
        images, planted, flagged, first, alarmed, ranked = counts
        shares = [f"{count} of {planted}" if planted else "" for count in (flagged, first)]
        yield [name, *shares, f"{alarmed} of {images}", ranked]


def main() -> None:
    tables = {
        regions: ("Regions", ["Images", "Right", "Worst", "Time, in denoisings"]),
        matches: (f"Matches on {TRIALS} lattices", ["", "Recall", "Precision", "The average's error, in patch noises"]),
        speed: ("Matches on 2048² (s)", ["Angles", "Patchscope", "Wall, all cores", "scikit-image", "Ratio"]),
        defects: ("Defects", ["Images", "Flagged", "Ranked first", "Images with another alarm", "Only ranked"]),
    }
    for measure, (title, header) in tables.items():
        print_table(title, header, measure(np.random.default_rng(SEED)))

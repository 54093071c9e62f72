"""The distance from a template to the patch at every pixel, at its best angle, by Fourier transforms of tiles."""

from dataclasses import dataclass, fields

import numpy as np
from scipy import fft, ndimage

from patchcore.find.peaks import local_minima, vertex
from patchcore.numerics.products import product
from patchcore.numerics.tiles import Tile, map_tiles, tiles
from patchcore.patches.sampling import sample_patches
from patchcore.progress import Callback, Progress

# Image and template are blurred by this many samples. Most of a plain distance would be noise at finer scales.
BLUR = 1.0
BLUR_REACH = 3
ANGLES = 36
# The turned templates are replaced by as few combinations as hold all but this share of their energy.
LOST_ENERGY = 0.002
# In squared distance: a patch is no candidate if a blank one would be nearer.
FARTHEST = 1.0
# Transforms of this side stay in the processor's cache.
TILE = 256


@dataclass(frozen=True, eq=False)
class Places:
    """Patches of an image, each with the pose in which it lies nearest to a template."""

    centers: np.ndarray
    angles: np.ndarray
    """In radians, anticlockwise as the image is shown."""
    mirrored: np.ndarray
    distances: np.ndarray
    """As a share of the template's own contrast: a blank patch lies at 1."""

    def __getitem__(self, chosen: np.ndarray | slice) -> "Places":
        return Places(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.centers)

    @classmethod
    def joined(cls, parts: list["Places"]) -> "Places":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def upright(self) -> np.ndarray:
        return (self.angles == 0) & ~self.mirrored

    @property
    def directions(self) -> np.ndarray:
        """(n, 2): the direction in the image that points down each patch."""
        return np.column_stack([np.sin(self.angles), np.cos(self.angles)])

    def points(self, offset: np.ndarray) -> np.ndarray:
        """Where the template's point (x, y), counted from its centre, lies at each place."""
        across, down = np.where(self.mirrored, -offset[0], offset[0])[:, None], self.directions
        return self.centers + offset[1] * down + across * down[:, ::-1] * (1, -1)


@dataclass(frozen=True, eq=False)
class Template:
    """A round patch, blurred and less its mean brightness. Its contrast counts."""

    values: np.ndarray
    """(side, side, C), with an odd side."""
    window: np.ndarray
    """(side, side, 1): the disc, as weights."""

    @classmethod
    def of(cls, surroundings: np.ndarray, diameter: float) -> "Template":
        """From a square that is `BLUR_REACH` wider all round than the disc."""
        inner = slice(BLUR_REACH, -BLUR_REACH)
        values = ndimage.gaussian_filter(surroundings, BLUR, axes=(0, 1))[inner, inner]
        radii = np.hypot(*(np.indices(values.shape[:2]) - len(values) // 2))
        window = (diameter / 2 + 0.5 - radii).clip(0, 1).astype(np.float32)[..., None]
        return cls(values - np.average(values.mean(axis=2, keepdims=True), weights=window), window)

    @property
    def energy(self) -> float:
        return float((self.window * self.values**2).sum())

    def turned(self, mirror: bool, rotate: bool) -> np.ndarray:
        """(1 or 2, 1 or ANGLES, side, side, C): as it appears in an image, plain and mirrored, at each angle."""
        angles = np.linspace(0, 2 * np.pi, ANGLES if rotate else 1, endpoint=False)
        side = len(self.values)
        centers = np.full((len(angles), 2), 2.0 * side // 2)
        directions = np.column_stack([-np.sin(angles), np.cos(angles)])
        margins = [(side - side // 2,) * 2] * 2 + [(0, 0)]
        faces = [self.values, self.values[:, ::-1]][: 1 + mirror]
        return np.stack(
            [sample_patches(np.pad(face, margins, "edge"), centers, directions, side, "cubic") for face in faces]
        )


def scan(
    image: np.ndarray, template: Template, *, rotate: bool, mirror: bool, progress: Callback
) -> tuple[Places, np.ndarray]:
    """The local minima below 1 of the distance from a template, and the (H, W) map of its square.

    The upright template has its own minima, so a place may come twice: upright, and in its best other pose.
    """
    margin = len(template.values) // 2 + BLUR_REACH + 1
    shape = [fft.next_fast_len(min(length + 2 * margin, TILE), real=True) for length in image.shape[:2]]
    bank = _Bank(template, shape, rotate, mirror)

    def work(tile: Tile) -> tuple[Places, np.ndarray]:
        rows, columns = tile.core
        down, across = (np.arange(n) + span.start - margin for n, span in zip(shape, tile.core, strict=True))
        part = image.take(down, axis=0, mode="clip").take(across, axis=1, mode="clip")
        # One more pixel all round, so that the core's own edge can be a minimum.
        kept = tuple(slice(margin - 1, margin + span.stop - span.start + 1) for span in tile.core)
        places, squared = bank.minima(np.moveaxis(part, 2, 0), kept)
        places.centers[:] += columns.start - 1, rows.start - 1
        return places, squared[1:-1, 1:-1]

    found, squared = [], np.empty(image.shape[:2], np.float32)
    parts = tiles(image.shape, TILE - 2 * margin)
    for tile, (places, part) in map_tiles(work, parts, progress, Progress(0, "Matching")):
        found.append(places)
        squared[tile.core] = part
    return Places.joined(found), squared


class _Bank:
    """The spectra that a tile is correlated with. All poses of a template span few dimensions, so a few suffice."""

    def __init__(self, template: Template, shape: list[int], rotate: bool, mirror: bool) -> None:
        self.shape, self.energy, self.area = shape, template.energy, template.window.sum() * template.values.shape[2]
        poses = template.turned(mirror, rotate)
        self.turns, root = poses.shape[1], np.sqrt(template.window)
        poses -= (poses * template.window).sum(axis=(2, 3, 4), keepdims=True) / self.area
        upright, others = np.split((poses * root).reshape(-1, template.values.size) / self.energy**0.5, [1])
        self.mix = np.vstack([[1], others @ upright.T])
        _, strengths, basis = np.linalg.svd(others - self.mix[1:] * upright, full_matrices=False)
        basis = basis[np.cumsum(strengths[::-1] ** 2)[::-1] > LOST_ENERGY * len(others)]
        self.mix = np.hstack([self.mix, np.vstack([upright, others]) @ basis.T]).astype(np.float32)
        self.norms = np.square(self.mix).sum(axis=1, keepdims=True)
        kernels = np.vstack([upright, basis]).reshape(-1, *template.values.shape) * root * (-2 / self.energy**0.5)
        self.kernels, self.window = self._spectra(kernels), self._spectra(template.window[None])[0, 0]
        squared_frequency = fft.fftfreq(shape[0])[:, None] ** 2 + fft.rfftfreq(shape[1]) ** 2
        self.blur = np.exp(-2 * np.pi**2 * BLUR**2 * squared_frequency).astype(np.float32)

    def _spectra(self, kernels: np.ndarray) -> np.ndarray:
        """(k, side, side, C) -> (k, C, ...), such that a product is a correlation about the kernel's centre."""
        side = kernels.shape[1]
        padded = np.zeros((len(kernels), kernels.shape[3], *self.shape), np.float32)
        padded[..., :side, :side] = np.moveaxis(kernels, 3, 1)
        return fft.rfft2(np.roll(padded, -(side // 2), axis=(2, 3))).conj()

    def minima(self, planes: np.ndarray, kept: tuple[slice, ...]) -> tuple[Places, np.ndarray]:
        def back(spectrum: np.ndarray) -> np.ndarray:
            return fft.irfft2(spectrum, self.shape, overwrite_x=True)

        spectra = fft.rfft2(planes - planes.mean())
        spectra *= self.blur
        sums = back(spectra.sum(axis=0) * self.window)[kept]
        squares = back(fft.rfft2(np.square(back(spectra.copy())).sum(axis=0)) * self.window)[kept]
        own = (squares - sums**2 / self.area) / self.energy
        terms = np.stack([back((spectra * kernel).sum(axis=0))[kept] for kernel in self.kernels])
        squared = terms[0] + own + 1
        found = [self._refined(terms, own, *local_minima(squared, FARTHEST), slice(1))]
        if len(self.mix) > 1:
            turned = np.empty_like(own)
            for start in range(0, len(own), 16):
                rows = slice(start, start + 16)
                poses = product(self.mix[1:], terms[:, rows].reshape(len(terms), -1))
                poses += self.norms[1:]
                turned[rows] = poses.min(axis=0).reshape(-1, own.shape[1]) + own[rows]
            found.append(self._refined(terms, own, *local_minima(turned, FARTHEST), slice(1, None)))
            np.minimum(squared, turned, out=squared)
        return Places.joined(found), squared

    def _refined(self, terms: np.ndarray, own: np.ndarray, y: np.ndarray, x: np.ndarray, allowed: slice) -> Places:
        """The best allowed pose at each of these pixels, moved between pixels and between angles by parabolas."""

        def squared(poses: np.ndarray, down: int = 0, right: int = 0) -> np.ndarray:
            nearby = y + down, x + right
            return np.einsum("nk,kn->n", self.mix[poses], terms[:, *nearby]) + self.norms[poses, 0] + own[nearby]

        best = (product(self.mix[allowed], terms[:, y, x]) + self.norms[allowed]).argmin(axis=0) + (allowed.start or 0)
        face, turn = np.divmod(best, self.turns)
        middle = squared(best)
        right, right_gain = vertex(squared(best, right=-1), middle, squared(best, right=1))
        down, down_gain = vertex(squared(best, down=-1), middle, squared(best, down=1))
        before, after = (squared(face * self.turns + (turn + step) % self.turns) for step in (-1, 1))
        between, gain = (part * (best > 0) for part in vertex(before, middle, after))
        distances = np.sqrt((middle - gain - right_gain - down_gain).clip(min=0))
        angles = (turn + between) * (2 * np.pi / self.turns)
        return Places(np.column_stack([x + right, y + down]), angles, face > 0, distances)

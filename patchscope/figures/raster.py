"""Arrays as crisp pictures: mosaics, heat maps and marks."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image, ImageColor

from patchscope.figures.figure import BLUE

# Nine stops of viridis (van der Walt and Smith, CC0).
HEAT = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"]


def rgb(unit: np.ndarray) -> np.ndarray:
    """(..., C) on 0..1 as uint8 RGB. Two channels are magenta and green; more are shown by three of them."""
    shown = unit[..., {1: [0, 0, 0], 2: [0, 1, 0]}.get(unit.shape[-1]) or spaced_bands(unit.shape[-1])]
    return (np.nan_to_num(shown).clip(0, 1) * 255 + 0.5).astype(np.uint8)


def spaced_bands(count: int) -> list[int]:
    """The bands that stand for a picture. A cube's longest wavelength, its last, is red."""
    return list(range(count)) if count <= 3 else [count * sixths // 6 for sixths in (5, 3, 1)]


def signed(patches: np.ndarray) -> np.ndarray:
    """(n, size, size, C) directions on 0..1: zero is mid-gray, and each is stretched to its own extreme."""
    extreme = np.abs(patches).max(axis=(1, 2, 3), keepdims=True, initial=np.finfo(np.float32).tiny)
    return 0.5 + patches / (2 * extreme)


def heat(shares: np.ndarray) -> np.ndarray:
    """(H, W) on 0..1 as RGB, from dark violet to yellow."""
    stops = np.array([ImageColor.getrgb(stop) for stop in HEAT])
    table = np.column_stack([np.interp(np.arange(256), np.linspace(0, 255, len(HEAT)), part) for part in stops.T])
    return table.astype(np.uint8)[rgb(shares[..., None])[..., 0]]


def enlarged(pixels: np.ndarray, side: int) -> np.ndarray:
    """Each pixel repeated until the longer side is at least `side`."""
    zoom = -(-side // max(pixels.shape[:2]))
    return pixels.repeat(zoom, axis=1).repeat(zoom, axis=0)


def fitted(pixels: np.ndarray, side: int) -> np.ndarray:
    """Enlarged crisply, or reduced smoothly, to about `side`."""
    if max(pixels.shape[:2]) <= 1.5 * side:
        return enlarged(pixels, int(0.7 * side))
    picture = Image.fromarray(pixels)
    picture.thumbnail((side, side), Image.Resampling.BOX)
    return np.asarray(picture)


def mosaic(patches: np.ndarray, columns: int, width: int = 1000, framed: dict[int, str] | None = None) -> np.ndarray:
    """(n, size, size, C) on 0..1, row by row, as RGBA about `width` wide. Gaps are clear, to suit any theme."""
    count, size = patches.shape[:2]
    rows, zoom = max(1, -(-count // columns)), max(2, round(width / columns / (1.1 * size)))
    gap = max(1, round(zoom * size / 20))
    side = zoom * size + 2 * gap
    cells = np.zeros((rows * columns, side, side, 4), np.uint8)
    for index, colour in (framed or {}).items():
        cells[index] = ImageColor.getcolor(colour, "RGBA")
    opaque = np.concatenate([rgb(patches), np.full((count, size, size, 1), 255, np.uint8)], axis=3)
    cells[:count, gap:-gap, gap:-gap] = opaque.repeat(zoom, axis=2).repeat(zoom, axis=1)
    return cells.reshape(rows, columns, side, side, 4).swapaxes(1, 2).reshape(rows * side, columns * side, 4)


def mosaic_index(across: float, down: float, count: int, columns: int) -> int | None:
    """Which patch of a mosaic lies at these shares of its width and height; None in an empty cell."""
    index = int(down * -(-count // columns)) * columns + int(across * columns)
    return index if index < count else None


@dataclass(frozen=True, eq=False)
class Canvas:
    """A picture of a part of the image, on which points are marked by their image coordinates."""

    pixels: np.ndarray
    corner: tuple[int, int]
    zoom: float

    def dots(self, points: np.ndarray, colour: str, radius: float) -> "Canvas":
        """Discs at (n, 2) points, with a radius in the picture's own pixels."""
        reach = int(np.ceil(radius))
        dy, dx = np.nonzero(np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= radius)
        x, y = self._place(np.reshape(points, (-1, 2))).T[..., None] - reach
        height, width = self.pixels.shape[:2]
        self.pixels[(y + dy).clip(0, height - 1), (x + dx).clip(0, width - 1)] = ImageColor.getrgb(colour)
        return self

    def ringed(self, points: np.ndarray, colour: str, radius: float) -> "Canvas":
        """Discs with a white rim, which show on any ground."""
        return self.dots(points, "white", 1.1 * radius + 1.3).dots(points, colour, radius)

    def reference(self, point: np.ndarray, colour: str = BLUE) -> "Canvas":
        """The one point that matters."""
        return self.ringed(point, colour, max(self.pixels.shape[:2]) / 300 + 5)

    def outline(self, box: tuple[int, int, int, int], colour: str) -> "Canvas":
        left, top, right, bottom = self._place(np.reshape(box, (2, 2)) - 0.5).ravel()
        inside = self.pixels[top:bottom, left:right]
        inside[:3] = inside[-3:] = inside[:, :3] = inside[:, -3:] = ImageColor.getrgb(colour)
        return self

    def _place(self, points: np.ndarray) -> np.ndarray:
        return ((points - self.corner + 0.5) * self.zoom).astype(np.intp)


def png(pixels: np.ndarray) -> bytes:
    stream = BytesIO()
    Image.fromarray(pixels).save(stream, "PNG", compress_level=1)
    return stream.getvalue()


def data_uri(pixels: np.ndarray) -> str:
    return "data:image/png;base64," + b64encode(png(pixels)).decode()

"""The group in its image: the window, the patches, and where their own neighbours lie."""

import altair as alt
import numpy as np

from patchcore.models.coherence import Coherence, OverlapCurve
from patchcore.patches.group import Group
from patchscope.figures.charts import line, rule, series, template, whole
from patchscope.figures.contrast import IN_USE
from patchscope.figures.figure import BLUE, GRAY, GREEN, RED, Chart, Plate
from patchscope.figures.raster import Canvas, enlarged, fitted, heat, mosaic, rgb
from patchscope.figures.views import MISSING


def window_colours(group: Group) -> np.ndarray:
    area = group.candidates.area
    colours = rgb(IN_USE.get().apply(area.pixels[area.inside]))
    if area.missing is not None:
        colours[area.missing[area.inside]] = MISSING
    return colours


def pictures(group: Group, vectors: np.ndarray) -> np.ndarray:
    """Patches on 0..1, in the image's contrast unless normalising has given them their own."""
    options, unit = group.candidates.options, group.pictures(vectors)
    return unit if options.normalize_mean or options.normalize_variance else IN_USE.get().apply(unit)


def faded_canvas(group: Group, side: int = 500) -> Canvas:
    """The window, about `side` wide, in pale colours on which any mark stands out."""
    colours, extent = window_colours(group), group.candidates.area.extent
    pale = colours // 5 + colours[..., 1:2] // 5 * 2 + 100
    pixels = enlarged(pale, side) if max(pale.shape) <= 1.5 * side else fitted(pale, side).copy()
    return Canvas(pixels, extent[:2], len(pixels) / extent.shape[0])


def dot_radius(canvas: Canvas, group: Group) -> float:
    """About one sample, so that neighbouring centres stay apart. Given places lie further apart."""
    return max(3 if group.candidates.given else 1.5, 0.65 * canvas.zoom * group.candidates.area.step)


def window(group: Group) -> Plate:
    canvas = faded_canvas(group, 400)
    canvas.dots(group.candidates.centers, "black", 0.25 * canvas.zoom * group.candidates.area.step)
    canvas.dots(group.centers, RED, dot_radius(canvas, group)).reference(group.centers[0])
    return Plate("The window", canvas.pixels, "Blue: the seed. Red: its neighbours. Black: other eligible centres.")


def highlighted(group: Group, ranks: np.ndarray) -> Plate:
    canvas = faded_canvas(group)
    canvas.ringed(group.centers[ranks], RED, 1.3 * dot_radius(canvas, group) + 12 / (1 + len(ranks)))
    return Plate("Where they lie", canvas.reference(group.centers[0]).pixels, "Red: the selection. Blue: the seed.")


def strip(
    title: str, group: Group, vectors: np.ndarray, columns: int = 10, width: int = 600, caption: str = ""
) -> Plate:
    """Vectors in the group's units, as patches."""
    return Plate(title, mosaic(pictures(group, vectors), columns, width), caption)


def nearest(group: Group, count: int, columns: int) -> Plate:
    shown = pictures(group, group.patches[: count + 1])
    return Plate(f"The seed and its {len(shown) - 1} closest", mosaic(shown, columns, 600, {0: BLUE}))


def columns_for(count: int) -> int:
    """A mosaic about half again as wide as high, in round numbers."""
    return 5 * max(2, int(np.ceil(np.sqrt(1.5 * count) / 5)))


def all_patches(group: Group, picked: int | None = None) -> Plate:
    framed = {0: BLUE} | ({} if picked is None else {picked: RED})
    pixels = mosaic(pictures(group, group.patches), columns_for(len(group)), 900, framed)
    return Plate(f"All {len(group)} patches", pixels, "Row by row, from the seed to the least similar.")


def center_maps(coherence: Coherence) -> list[Plate]:
    """The paper's seven: the seed, the three closest and the three last."""
    group, last = coherence.group, len(coherence.group) - 1
    plates = []
    for rank in sorted({0, 1, 2, 3, last - 2, last - 1, last} & set(range(last + 1))):
        canvas = faded_canvas(group, 400)
        canvas.dots(coherence.centers_of(rank), RED, dot_radius(canvas, group)).reference(group.centers[rank])
        caption = f"{coherence.overlaps[rank]:.0%} in the group" if rank else "Blue: reference. Red: its neighbours."
        plates.append(Plate(f"Neighbour {rank}" if rank else "The seed", canvas.pixels, caption))
    return plates


def histograms(coherence: Coherence) -> list[Plate]:
    positions, turned, area = coherence.positions, coherence.normalized_positions, coherence.group.candidates.area
    left, top, right, bottom = np.multiply(area.window, area.step)
    extent = f"x {left} to {right - area.step} across, y {top} to {bottom - area.step} down."
    frame = f"±{len(turned) // 2 * area.step} px around each patch, its gradient downwards."
    return [
        Plate(title, enlarged(heat(values / values.max()), 400), f"{axes} Violet 0, yellow {most}.")
        for title, values, axes, most in [
            ("Positions of all lists", positions, extent, positions.max()),
            ("Normalised positions", turned, frame, turned.max()),
            ("Normalised positions, logarithm", np.log1p(turned), frame, turned.max()),
        ]
    ]


def closest_to_closest(coherence: Coherence) -> list[Plate]:
    """None for given places: each one's list is then simply all the others."""
    return [] if coherence.group.candidates.given else [*center_maps(coherence), *histograms(coherence)]


def distances(group: Group) -> Chart:
    rows = {"Rank": np.arange(len(group)), "Distance from the seed": group.distances}
    return Chart("Distance against rank", _distances(rows=rows))


@template
def _distances() -> alt.TopLevelMixin:
    return line(whole("Rank"), "Distance from the seed:Q", height=200)


def overlap(curve: OverlapCurve, neighbors: int) -> Chart:
    kept = np.unique(np.append(np.linspace(0, len(curve.overlaps) - 1, 250).astype(int), curve.suggested - 1))
    curves = {"Last lists": curve.smoothed, "By chance": curve.chance}
    rows = [{"Neighbours": kept + 1, "Overlap": shares[kept], "series": name} for name, shares in curves.items()]
    marks = {
        name: {"Neighbours": at, "label": f"{name}: {at}"}
        for name, at in [("suggested", curve.suggested), ("now", neighbors)]
    }
    return Chart("Overlap as the group grows", _overlap(*curves, rows=rows, **marks))


@template
def _overlap(*names: str) -> alt.TopLevelMixin:
    x, y = whole("Neighbours"), alt.Y("Overlap:Q").axis(format="%").scale(domain=[0, 1])
    # The labels stand above the plot, where neither rule can cross the other's.
    return line(x, y, series(names, [BLUE, GRAY])) + rule("suggested", x, GREEN, -24) + rule("now", x, RED, -9)

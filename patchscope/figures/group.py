"""The group in its image: the window, the patches, and where their own neighbours lie."""

import altair as alt
import numpy as np

from patchcore import Exploration
from patchcore.models.coherence import OverlapCurve
from patchcore.patches.group import Group
from patchscope.figures.charts import line, rule, series, template, whole
from patchscope.figures.contrast import IN_USE
from patchscope.figures.figure import BLUE, GRAY, GREEN, RED, Chart, Figure, Plate
from patchscope.figures.raster import Canvas, enlarged, heat, mosaic, rgb
from patchscope.figures.views import MISSING


def headline(e: Exploration) -> str:
    group = e.group
    (x, y), neighbors = group.centers[0], len(group) - 1
    kind = {"canny": "edge patches", "harris": "corner patches", "all": "patches"}[e.options.centers]
    seed = f"The seed at ({x:g}, {y:g})"
    if neighbors < e.options.neighbors:
        return f"{seed} has only {neighbors} other {kind} in its window, not {e.options.neighbors}, so all are used."
    spans = (
        f"span about {e.pca.dimension} of their {e.pca.mean.size} dimensions"
        if e.pca.dimension
        else "are all identical"
    )
    return f"{seed} and the closest {neighbors} of {len(group.ranking) - 1:,} other {kind} {spans}."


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
    """The window, enlarged, in pale colours on which any mark stands out."""
    colours = window_colours(group)
    pixels = enlarged(colours // 5 + colours[..., 1:2] // 5 * 2 + 100, side)
    return Canvas(pixels, group.candidates.area.window[:2], len(pixels) // len(colours))


def dot_radius(canvas: Canvas) -> float:
    """About a pixel of the image, so that neighbouring centres stay apart."""
    return max(1.5, 0.65 * canvas.zoom)


def window(group: Group) -> Plate:
    canvas = faded_canvas(group, 400)
    canvas.dots(group.candidates.centers, "black", 0.25 * canvas.zoom)
    canvas.dots(group.centers, RED, dot_radius(canvas)).reference(group.centers[0])
    return Plate("The window", canvas.pixels, "Blue: the seed. Red: its neighbours. Black: other eligible centres.")


def highlighted(group: Group, ranks: np.ndarray) -> Plate:
    canvas = faded_canvas(group).reference(group.centers[0])
    canvas.ringed(group.centers[ranks], RED, 1.3 * dot_radius(canvas) + 12 / (1 + len(ranks)))
    return Plate("Where they lie", canvas.pixels, "Red: the selection. Blue: the seed.")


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


def center_maps(e: Exploration) -> list[Plate]:
    """The paper's seven: the seed, the three closest and the three last."""
    last = len(e.group) - 1
    plates = []
    for rank in sorted({0, 1, 2, 3, last - 2, last - 1, last} & set(range(last + 1))):
        canvas = faded_canvas(e.group, 400)
        canvas.dots(e.coherence.centers_of(rank), RED, dot_radius(canvas)).reference(e.group.centers[rank])
        caption = f"{e.coherence.overlaps[rank]:.0%} in the group" if rank else "Blue: reference. Red: its neighbours."
        plates.append(Plate(f"Neighbour {rank}" if rank else "The seed", canvas.pixels, caption))
    return plates


def histograms(e: Exploration) -> list[Plate]:
    positions, turned = e.coherence.positions, e.coherence.normalized_positions
    box, reach = e.group.candidates.area.window, len(turned) // 2
    extent = f"x {box.left} to {box.right - 1} across, y {box.top} to {box.bottom - 1} down."
    frame = f"±{reach} px around each patch, its gradient downwards."
    return [
        Plate(title, enlarged(heat(values / values.max()), 400), f"{axes} Violet 0, yellow {most}.")
        for title, values, axes, most in [
            ("Positions of all lists", positions, extent, positions.max()),
            ("Normalised positions", turned, frame, turned.max()),
            ("Normalised positions, logarithm", np.log1p(turned), frame, turned.max()),
        ]
    ]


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
        name: {"Neighbours": at, "label": name} for name, at in [("suggested", curve.suggested), ("now", neighbors)]
    }
    return Chart("Overlap as the group grows", _overlap(*curves, rows=rows, **marks))


@template
def _overlap(*names: str) -> alt.TopLevelMixin:
    x, y = whole("Neighbours"), alt.Y("Overlap:Q").axis(format="%").scale(domain=[0, 1])
    return line(x, y, series(names, [BLUE, GRAY])) + rule("suggested", x, GREEN) + rule("now", x, RED, 26)


def figures(e: Exploration) -> list[Figure]:
    curve = [] if e.verdict.overlap is None else [overlap(e.verdict.overlap, len(e.group) - 1)]
    return [window(e.group), all_patches(e.group), distances(e.group), *curve, *center_maps(e), *histograms(e)]

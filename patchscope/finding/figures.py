"""Each result's figures, by name. The page, the report and notebooks all draw these."""

from dataclasses import dataclass

import altair as alt
import numpy as np
from PIL import ImageColor

from patchcore import Defects, Matches, Regions, Specimen
from patchcore.box import Box
from patchscope.figures.charts import ROWS, rule, series, template
from patchscope.figures.figure import GRAY, PALETTE, RED, SKY, Chart, Figure, Plate, Section, Table
from patchscope.figures.raster import heat, mosaic
from patchscope.figures.views import Look, Marks, Overview, specimen_look, with_scale_bar
from patchscope.files.metadata import PixelSize
from patchscope.finding import outputs
from patchscope.finding.answers import answer
from patchscope.finding.search import Found

REGION_COLOURS = [*PALETTE, "#44AA99", GRAY]
BINS = 50
MOST_MARKS = 50_000
PLACES_SHOWN, ROWS_SHOWN = 8, 20


@dataclass(frozen=True, eq=False)
class Figures:
    found: Found
    specimen: Specimen
    look: Look

    def section(self, pixel_size: PixelSize | None = None) -> Section:
        overview = with_scale_bar(self.overview(), self.specimen.pixels.shape[1], pixel_size)
        return Section("", answer(self.found), [overview, *self.details(), *self.more(), self.table(pixel_size)])

    def table(self, pixel_size: PixelSize | None) -> Table:
        table = outputs.table(self.found, pixel_size, ROWS_SHOWN + 1, digits=5)
        cut = any(len(column) > ROWS_SHOWN for column in table.columns.values())
        columns = {name: column[:ROWS_SHOWN] for name, column in table.columns.items()}
        return Table(table.title, columns, f"The first {ROWS_SHOWN}. The CSV file has them all." * cut)

    def details(self) -> list[Figure]:
        """What stands beside the image."""
        if isinstance(self.found, Matches):
            return [self._average(self.found), histogram(self.found)]
        return [self._typical(self.found)] if isinstance(self.found, Regions) else self._ranked(self.found)

    def more(self) -> list[Figure]:
        """What is folded away."""
        if isinstance(self.found, Regions):
            return []
        if isinstance(self.found, Matches):
            return [self._matches(self.found), _score(self.found)]
        return [_score(self.found)]

    def marks(self) -> list[Marks]:
        found = self.found
        if isinstance(found, Matches):
            return [Marks(found.centers[:MOST_MARKS], SKY, found.size / 6)]
        if isinstance(found, Regions):
            return []
        runners_up = found.ranked[found.n_flagged : PLACES_SHOWN]
        return [
            Marks(found.centers, RED, 7 * found.scale, numbered_from=1),
            Marks(runners_up, SKY, 7 * found.scale, numbered_from=found.n_flagged + 1),
        ]

    def overview(self) -> Plate:
        colours = self.look.colours(self.specimen.pixels, self.specimen.observed)
        if isinstance(self.found, Regions):
            return Plate(
                "The regions", Overview.of(by_region(colours, self.found.labels, self.specimen.observed)).pixels
            )
        canvas = Overview.of(colours).canvas()
        for marks in self.marks():
            canvas.dots(marks.points, marks.colour, np.clip(marks.radius * canvas.zoom / 2, 2, 8))
        if isinstance(self.found, Matches):
            return Plate("The matches", canvas.reference(self.found.centers[0]).pixels, "Dark blue: the clicked place.")
        return Plate("The places", canvas.pixels, "Red: flagged. Blue: only ranked.")

    def _unit(self, patches: np.ndarray) -> np.ndarray:
        """(n, size, size, C) in the file's units, as RGB on 0..1."""
        tall = patches.reshape(-1, *patches.shape[2:])
        return self.look.colours(tall, np.isfinite(tall)).reshape(*patches.shape[:3], 3) / 255

    def _crops(self, image: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
        side, observed = min(side, *image.shape[:2]), self.specimen.observed
        boxes = [Box.fitted((x, y), side, image.shape).slices for x, y in np.rint(places).astype(int).tolist()]
        known = (True if observed is None else observed[box][..., None] for box in boxes)
        return self._unit(
            np.stack([np.where(seen, image[box], np.nan) for box, seen in zip(boxes, known, strict=True)])
        )

    def _average(self, matches: Matches) -> Plate:
        patches = self._unit(np.stack([matches.patches(matches.places[:1])[0], np.atleast_3d(matches.average)]))
        variation = np.nan_to_num(np.atleast_3d(matches.variation)).mean(axis=2)
        most = variation.max()
        shown = np.concatenate([patches, heat(variation / (most or 1))[None] / 255])
        caption = f"Patches averaged: {matches.n_averaged:,}. Their standard deviation is {most:.3g} at yellow."
        return Plate("Clicked, average and variation", mosaic(shown, 3, 600), caption)

    def _matches(self, matches: Matches) -> Plate:
        patches = self._unit(matches.patches(matches.sample(96)))
        return Plate("Matches, from the best to the worst", mosaic(patches, 12), "Turned to lie as the clicked one.")

    def _typical(self, regions: Regions) -> Plate:
        count = max(map(len, regions.typical))
        places = np.concatenate([np.resize(own, (count, 2)) for own in regions.typical])
        frames = {index: REGION_COLOURS[index // count] for index in range(len(places))}
        pixels = mosaic(self._crops(self.specimen.pixels, places, 32 * regions.scale), count, 700, frames)
        return Plate("Typical patches", pixels, "One row a region, in its colour, from label 0 down.")

    def _ranked(self, defects: Defects) -> list[Figure]:
        places = defects.ranked[:PLACES_SHOWN]
        if len(places) == 0:
            return []
        pairs = np.stack(
            [self._crops(image, places, 25 * defects.scale) for image in (self.specimen.pixels, defects.expected)], 1
        )
        frames = {2 * rank: RED if rank < defects.n_flagged else SKY for rank in range(len(places))}
        pixels = mosaic(pairs.reshape(-1, *pairs.shape[2:]), 4, 600, frames)
        scores = ", ".join(f"{score:.1f}" for score in defects.scores[: len(places)])
        flagged = "" if defects.threshold is None else f" Red: flagged, above {defects.threshold:.1f}."
        return [Plate("Each place, beside what was expected", pixels, f"Scores, row by row: {scores}.{flagged}")]


def figures_alone(found: Found) -> list[Figure]:
    """Those that a result can draw without its image, for a notebook."""
    if isinstance(found, Matches):
        specimen = Specimen.of(found.pixels, found.observed)
        figures = Figures(found.read_from(specimen.pixels, specimen.observed), specimen, specimen_look(specimen))
        return [figures.overview(), *figures.details()]
    if isinstance(found, Regions):
        gray = np.full((*found.labels.shape, 3), 160, np.uint8)
        return [Plate("The regions", Overview.of(by_region(gray, found.labels, None)).pixels)]
    return [_score(found), outputs.table(found, None, ROWS_SHOWN, digits=5)]


def by_region(colours: np.ndarray, labels: np.ndarray, observed: np.ndarray | None) -> np.ndarray:
    """A picture in gray, tinted by its labels. Missing pixels keep their mark."""
    tints = np.array([ImageColor.getrgb(colour) for colour in REGION_COLOURS], np.uint8) // 2
    tinted = colours[..., 1:2] // 2 + tints[labels]
    return tinted if observed is None else np.where(observed[..., None], tinted, colours)


def histogram(matches: Matches) -> Chart:
    counts, edges = np.histogram(1 - matches.candidates.distances[1:], BINS, (0, 1))
    kinds = np.where(edges[:-1] + 0.5 / BINS >= matches.threshold, "Matches", "Others")
    rows = {"Score": edges[:-1].round(2), "end": edges[1:].round(2), "Places": counts, "series": kinds}
    return Chart("Scores", _histogram(rows=rows, cut={"Score": [matches.threshold], "label": ["threshold"]}))


@template
def _histogram() -> alt.TopLevelMixin:
    x = alt.X("Score:Q", title="Score").scale(domain=[0, 1])
    colour = series(["Matches", "Others"], [SKY, GRAY]).legend(None)
    bars = ROWS.mark_rect().encode(x, colour, x2="end", y=alt.Y("Places:Q").axis(tickMinStep=1), y2=alt.datum(0))
    # Clear bars of full height take the clicks, so that an empty bin can be chosen too.
    targets = ROWS.mark_rect(opacity=0, cursor="pointer").encode(x, x2="end", tooltip=["Score:Q", "Places:Q"])
    targets = targets.add_params(alt.selection_point("bin", fields=["Score"]))
    return (bars + rule("cut", x, RED) + targets).properties(height=170)


def _score(found: Matches | Defects) -> Plate:
    most = 1 if isinstance(found, Matches) else 2 * (found.threshold or 5)
    pixels = Overview.of(heat(found.score / most)).pixels
    return Plate("The score at each pixel", pixels, f"Violet: 0. Yellow: {most:.3g} or more.")

"""Restorations of one trial, beside each other and beside the truth."""

from collections.abc import Mapping
from dataclasses import dataclass

import altair as alt
import numpy as np

import patchcore
from patchcore.box import Box
from patchscope.figures import dictionary
from patchscope.figures.charts import line, series, template, whole
from patchscope.figures.figure import GRAY, PALETTE, SKY, Chart, Figure, Plate
from patchscope.figures.raster import enlarged, heat, rgb
from patchscope.figures.views import Look, Overview
from patchscope.recipes import Outcome, Recipe, Trial, describe, is_cube

CLOSE_UP = 64
PER_BLOCK = "Measurements per block of 64"
# The methods take the palette from its start.
OBSERVED = PALETTE[-1]
SCORES = {
    "psnr": ("PSNR (dB)", ".2f"),
    "ssim": ("SSIM", ".3f"),
    "error": ("Relative error", ".3f"),
    "angle": ("Spectral angle (°)", ".2f"),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    trial: Trial
    recipe: Recipe
    """Any one of the recipes: they share their task and their damage."""
    outcomes: Mapping[str, Outcome]
    look: Look
    at: tuple[int, int]
    """The point of interest, in the file's coordinates."""

    @property
    def damaged(self) -> str | None:
        """What the methods' input is called. Measurements are no picture."""
        return {"denoise": "Noisy", "inpaint": "Damaged", "sense": None}[self.recipe.task]

    @property
    def names(self) -> list[str]:
        """The pictures that can be shown, in order."""
        return [*([self.damaged] if self.damaged else []), *self.outcomes, *["Original"] * self.recipe.is_experiment]

    @property
    def best(self) -> str:
        """The outcome with the highest PSNR or, with no truth to judge by, the first."""
        return max(self.outcomes, key=lambda name: self.outcomes[name].scores.get("psnr", 0))

    @property
    def point(self) -> tuple[int, int]:
        """The point of interest, moved into the trial's box if it lies outside."""
        box = self.trial.box
        return min(max(self.at[0], box.left), box.right - 1), min(max(self.at[1], box.top), box.bottom - 1)

    @property
    def close(self) -> Box:
        """The close-up, counted from the trial's corner."""
        (x, y), box = self.point, self.trial.box
        return Box.fitted((x - box.left, y - box.top), CLOSE_UP, box.shape)

    def colours(self, name: str, part: tuple[slice, slice] = np.s_[:, :]) -> np.ndarray:
        if name in self.outcomes:
            return self.look.colours(self.outcomes[name].restoration.image[part])
        trial = self.trial
        pixels, observed = (
            (trial.original.pixels, trial.known) if name == "Original" else (trial.pixels, trial.observed)
        )
        return self.look.colours(
            pixels[part], None if observed is None else observed[part], marked=not trial.damage.mask
        )

    def overview(self, name: str) -> Overview:
        return Overview.of(self.colours(name), self.trial.box[:2])

    def marked(self, name: str, overview: Overview) -> Plate:
        """An overview with the close-up outlined."""
        corner = self.trial.box[:2]
        return Plate(name, overview.canvas().outline(Box(*np.add(self.close, corner * 2)), SKY).pixels)

    def close_ups(self) -> list[Plate]:
        captions = {name: f"{one.scores['psnr']:.2f} dB overall" for name, one in self.outcomes.items() if one.scores}
        colours = {name: self.colours(name, self.close.slices) for name in self.names}
        return [Plate(name, enlarged(colours[name], 400), captions.get(name, "")) for name in colours]

    def residuals(self) -> list[Plate]:
        """What each method got wrong or, with no truth, took away, on one scale; then BPFA's uncertainty."""
        trial, part, bands = self.trial, self.close.slices, list(self.look.bands)
        reference = trial.truth[part].astype(float)
        residuals = {
            name: np.nan_to_num(np.atleast_3d(reference - outcome.restoration.image[part])[..., bands])
            for name, outcome in self.outcomes.items()
        }
        reach = float(np.quantile(np.abs(list(residuals.values())), 0.995))
        what = "error" if self.recipe.is_experiment else "what was removed"
        plates = [
            Plate(
                f"{name}: {what}",
                enlarged(rgb(0.5 + residual / (2 * reach)), 400),
                f"Gray 0, black and white ±{reach:.3g}.",
            )
            for name, residual in residuals.items()
            if reach > 0
        ]
        for name, outcome in self.outcomes.items():
            if outcome.restoration.spread is not None:
                spread = np.atleast_3d(outcome.restoration.spread[part]).mean(axis=2)
                caption = f"Posterior standard deviation. Violet 0, yellow {spread.max():.3g}."
                plates.append(Plate(f"{name}: spread", enlarged(heat(spread / (spread.max() or 1)), 400), caption))
        return plates

    def dictionaries(self) -> list[Plate]:
        return [
            dictionary.atoms(dictionary.pictures(learned), title=f"{name}: dictionary")
            for name, outcome in self.outcomes.items()
            if (learned := outcome.restoration.dictionary) is not None
        ]

    def spectral_charts(self) -> list[Chart]:
        """For a cube: the point's spectra, and in an experiment the PSNR of each band."""
        if not is_cube(self.trial.original):
            return []
        if not self.recipe.is_experiment:
            return [self._spectrum()]
        truth, band = self.trial.truth, np.arange(self.trial.pixels.shape[2])
        scores = {
            name: patchcore.band_psnr(truth, one.restoration.image, self.trial.peak)
            for name, one in self.outcomes.items()
        }
        rows = [{"Band": band, "PSNR (dB)": psnr, "series": name} for name, psnr in scores.items()]
        return [self._spectrum(), Chart("PSNR per band", _band_psnr(*scores, rows=rows))]

    def table(self) -> dict[str, list[str]]:
        outcomes = self.outcomes.values()
        columns = {"Method": list(self.outcomes)}
        for key in next(iter(outcomes)).scores:
            columns[SCORES[key][0]] = [format(outcome.scores[key], SCORES[key][1]) for outcome in outcomes]
        if self.recipe.task != "sense":
            columns["σ"] = [
                f"{one.restoration.sigma:.3g} ({'inferred' if one.recipe.sigma is None else 'given'})"
                for one in outcomes
            ]
        return columns | {"Time (s)": [f"{outcome.seconds:.1f}" for outcome in outcomes]}

    @property
    def headline(self) -> str:
        ranked = len(self.outcomes) > 1 and self.recipe.is_experiment
        return describe(
            self.best + f", the best of {len(self.outcomes)}," * ranked, self.outcomes[self.best], self.trial
        )

    def figures(self) -> list[Figure]:
        whole = [self.marked(name, self.overview(name)) for name in self.names]
        close = [Plate(f"{plate.title}: close-up", plate.pixels, plate.caption) for plate in self.close_ups()]
        return [*whole, *close, *self.residuals(), *self.spectral_charts(), *self.dictionaries()]

    def _spectrum(self) -> Chart:
        (x, y), trial = self.point, self.trial
        pixel, band = (y - trial.box.top, x - trial.box.left), np.arange(trial.pixels.shape[2])
        spectra = {name: outcome.restoration.image[pixel] for name, outcome in self.outcomes.items()}
        colours = PALETTE[: len(spectra)]
        if self.recipe.is_experiment:
            spectra["True"], colours = trial.truth[pixel], [*colours, GRAY]
        rows = [{"Band": band, "Value": values, "series": name} for name, values in spectra.items()]
        seen = band[:0] if not self.damaged else band if trial.observed is None else band[trial.observed[pixel]]
        observed = {"Band": seen, "Value": trial.pixels[pixel][seen], "series": "Observed"}
        spec = _spectra((*spectra, "Observed"), (*colours, OBSERVED), len(seen) < 40, rows=rows, observed=observed)
        return Chart(f"The spectrum at ({x}, {y})", spec)


@template
def _band_psnr(*names: str) -> alt.TopLevelMixin:
    return line(whole("Band"), alt.Y("PSNR (dB):Q").scale(zero=False), series(names, PALETTE))


@template
def _spectra(names: tuple[str, ...], colours: tuple[str, ...], few: bool) -> alt.TopLevelMixin:
    lines = line(whole("Band"), alt.Y("Value:Q").scale(zero=False), series(names, colours), strokeWidth=1.5)
    points = lines.mark_circle(size=45 if few else 12, opacity=1, tooltip=True)
    return lines + points.properties(data=alt.NamedData("observed"))


def error_curve(outcomes: Mapping[str, list[Outcome]]) -> Chart:
    """The slides' curve for compressive sensing."""
    rows = [
        {PER_BLOCK: one.recipe.per_block, "Relative error": one.scores["error"], "series": name}
        for name, runs in outcomes.items()
        for one in runs
    ]
    return Chart("Error against measurements", _error_curve(*outcomes, rows=rows))


@template
def _error_curve(*names: str) -> alt.TopLevelMixin:
    return line(whole(PER_BLOCK), "Relative error:Q", series(names, PALETTE), height=380, point=True)

"""Restorations of one trial, beside each other and beside the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

import patchcore
from patchcore.box import Box
from patchscope.figures.figure import SKY, Chart, Figure, Plate, Table
from patchscope.figures.raster import enlarged, heat, rgb
from patchscope.figures.restoring import dictionary, spectra
from patchscope.figures.views import Look, Overview, with_scale_bar
from patchscope.files import RESULT_FORMATS
from patchscope.recipes import Outcome, Recipe, Trial, describe
from patchscope.recipes.wording import number

CLOSE_UP = 64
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
    plane: tuple[int, ...] = ()
    """Of a stack, the frame and slice that are shown."""

    @property
    def input_name(self) -> str | None:
        """None for an experiment's measurements, which are no picture."""
        if self.recipe.task == "sense":
            return None if self.recipe.is_experiment else "Linear estimate"
        damaged = "Noisy" if self.recipe.task == "denoise" else "Damaged"
        return damaged if self.recipe.is_experiment else "Your image"

    @property
    def truth_name(self) -> str | None:
        return "Reference" if self.trial.scoring.reference else "Original" if self.recipe.is_experiment else None

    @property
    def names(self) -> list[str]:
        """The pictures that can be shown, in order."""
        return [name for name in (self.input_name, *self.outcomes, self.truth_name) if name]

    @property
    def best(self) -> str:
        """The outcome with the highest PSNR or, with no truth to judge by, the first."""
        return max(self.outcomes, key=lambda name: self.scores(name).get("psnr", 0))

    @property
    def point(self) -> tuple[int, int]:
        """The point of interest, moved into the trial's box if it lies outside."""
        box = self.trial.box
        return min(max(self.at[0], box.left), box.right - 1), min(max(self.at[1], box.top), box.bottom - 1)

    @property
    def close(self) -> Box:
        """The close-up, in the file's coordinates."""
        (x, y), box = self.point, self.trial.box
        inside = Box.fitted((x - box.left, y - box.top), CLOSE_UP, box.shape)
        return Box(*np.add(inside, box[:2] * 2).tolist())

    def scores(self, name: str) -> dict[str, float]:
        return self.outcomes[name].scores(self.trial) if name in self.outcomes else {}

    def headline(self, name: str) -> str:
        rank = ""
        if len(self.outcomes) > 1 and self.truth_name:
            behind = self.scores(self.best)["psnr"] - self.scores(name)["psnr"]
            rank = (
                f", the best of {len(self.outcomes)}," if name == self.best else f", {behind:.2f} dB behind the best,"
            )
        return describe(name + rank, self.outcomes[name], self.trial)

    def picture(self, name: str, part: Box | None = None) -> tuple[np.ndarray, np.ndarray | None]:
        """The values of the plane shown, and which of them are observed."""
        trial = self.trial
        if name in self.outcomes:
            pixels, observed = self.outcomes[name].restoration.image, None if self.recipe.fills else trial.known
        elif name == self.input_name:
            pixels, observed = trial.pixels, trial.observed
        elif reference := trial.scoring.reference:
            pixels, observed = reference.content, None
        else:
            pixels, observed = trial.original.pixels, trial.known
        index = self._index(part)
        return pixels[index], None if observed is None else observed[index]

    @property
    def marks_missing(self) -> bool:
        """An experiment's mask is shown in black: most of the picture would otherwise be magenta."""
        return not self.trial.damage.mask

    def overviews(self) -> list[Plate]:
        """What the viewer shows at first, with the close-up and the point marked."""
        plates = []
        for name in self.names:
            canvas = Overview.of(self._colours(name), self.trial.box[:2]).canvas()
            plates.append(Plate(name, canvas.outline(self.close, SKY).reference(np.array(self.point)).pixels))
        return [with_scale_bar(one, self.trial.box.shape[1], self.trial.original.pixel_size) for one in plates]

    def rows(self) -> list[tuple[Sequence[Figure], int]]:
        """All that follows the overviews, with the number of columns for each row."""
        close_ups, residuals = self.close_ups(), self._residuals()
        plates = [close_ups + residuals] if len(self.outcomes) == 1 else [close_ups, residuals]
        rows: list[tuple[Sequence[Figure], int]] = [([self.table()], 1), (self._spectral_charts(), 2)]
        return [*rows, *((row, min(max(len(row), 3), 5)) for row in plates), (self._dictionaries(), 3)]

    def table(self) -> Table:
        outcomes, trial = self.outcomes.values(), self.trial
        columns, caption = {"Method": list(self.outcomes)}, ""
        for key, (title, style) in SCORES.items():
            if key in self.scores(self.best):
                columns[title] = [format(self.scores(name)[key], style) for name in self.outcomes]
        if self.truth_name:
            format_name = RESULT_FORMATS[trial.format_for(self.outcomes[self.best].restoration.image)].title
            caption = f"Scored as saved in {format_name}. PSNR and SSIM take {trial.peak:.6g} as white."
        if any(one.restoration.sigma for one in outcomes):
            source = "estimated" if self.recipe.sigma is None else "given"
            columns[f"σ ({source})"] = [number(one.restoration.sigma) for one in outcomes]
        if self.recipe.task == "denoise":
            columns["Change (rms)"] = [number(one.restoration.removed) for one in outcomes]
            columns["Mean before"], columns["Mean after"] = (
                [f"{one.means[i]:.6g}" for one in outcomes] for i in (0, 1)
            )
        return Table("Results", columns | {"Time (s)": [f"{one.seconds:.1f}" for one in outcomes]}, caption)

    def close_ups(self) -> list[Plate]:
        captions = {
            name: f"{scores['psnr']:.2f} dB overall." for name in self.outcomes if (scores := self.scores(name))
        }
        plates = (
            Plate(f"{name}: close-up", enlarged(self._colours(name, self.close), 400), captions.get(name, ""))
            for name in self.names
        )
        return [with_scale_bar(one, self.close.shape[1], self.trial.original.pixel_size) for one in plates]

    def _index(self, part: Box | None) -> tuple[slice | int, ...]:
        return *(part or self.trial.box).relative_to(self.trial.box).slices, *self.plane

    def _colours(self, name: str, part: Box | None = None) -> np.ndarray:
        return self.look.colours(*self.picture(name, part), marked=self.marks_missing)

    def _values(self, name: str, part: Box | None = None) -> np.ndarray:
        """(H, W, C), with NaN for what is missing."""
        pixels, observed = self.picture(name, part)
        return np.atleast_3d(np.where(True if observed is None else observed, pixels.astype(float), np.nan))

    def _residuals(self) -> list[Plate]:
        """What each method got wrong or, with no truth, took away, on one scale; then BPFA's uncertainty."""
        reference, what = self._values(str(self.truth_name or self.input_name), self.close), "error"
        if not self.truth_name:
            what = "change" if self.recipe.task == "sense" else "what was removed"
        residuals = {
            name: np.nan_to_num(reference - self._values(name, self.close))[..., list(self.look.bands)]
            for name in self.outcomes
        }
        reach = float(np.quantile(np.abs(list(residuals.values())), 0.995))
        caption = f"Gray 0, black and white ±{number(reach)}."
        plates = [
            Plate(f"{name}: {what}", enlarged(rgb(0.5 + residual / (2 * reach)), 400), caption)
            for name, residual in residuals.items()
            if reach > 0
        ]
        for name, outcome in self.outcomes.items():
            if outcome.restoration.spread is not None:
                spread = np.atleast_3d(outcome.restoration.spread[self._index(self.close)]).mean(axis=2)
                caption = f"Posterior standard deviation. Violet 0, yellow {number(spread.max())}."
                plates.append(Plate(f"{name}: spread", enlarged(heat(spread / (spread.max() or 1)), 400), caption))
        return plates

    def _dictionaries(self) -> list[Plate]:
        return [
            dictionary.atoms(dictionary.pictures(learned), title=f"{name}: dictionary")
            for name, outcome in self.outcomes.items()
            if (learned := outcome.restoration.dictionary) is not None
        ]

    def _spectral_charts(self) -> list[Chart]:
        """For a cube: the point's spectra and, if there is a truth, the PSNR of each band."""
        if not self.trial.is_cube:
            return []
        (x, y), picture = self.point, self.trial.original
        at = {name: self._values(name, Box(x, y, x + 1, y + 1))[0, 0] for name in self.names}
        observed, truth = at.pop(self.input_name or "", None), at.pop(self.truth_name or "", None)
        charts = [spectra.of_pixel(picture, (x, y), at, observed, truth)]
        if self.trial.truth is not None:
            clean, images = self.trial.truth[self._index(None)], {name: self.picture(name)[0] for name in self.outcomes}
            scores = {name: patchcore.band_psnr(clean, image, self.trial.peak) for name, image in images.items()}
            charts.append(spectra.by_band("PSNR per band", picture, "PSNR (dB)", scores))
        return charts

"""The one list of figures and tables of each Explore page. The screen, the report and the downloads come from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from patchcore import Exploration
from patchcore.models.normality import Normality
from patchscope.figures import group, mixture, normality, pca
from patchscope.figures.contrast import NEUTRAL, Contrast
from patchscope.figures.figure import Figure, Plate, Section, Table
from patchscope.figures.views import with_scale_bar
from patchscope.files.metadata import PixelSize

PAGES = "Select", "Neighbors", "PCA", "Mixture", "Normality"
Parts = dict[str, Callable[[], Sequence[Figure]]]
"""A page's figures by name. Each is built when it is asked for, and is empty if it does not apply to the group."""


@dataclass(frozen=True)
class Choices:
    """What the pages' own controls choose. Components count from 1, and are within the group's rank."""

    spectrum: pca.SpectrumScale = "log"
    rebuild: int = 4
    axes: tuple[int, ...] = (1, 2, 3)
    components: tuple[int, ...] = ()
    brushed: int = 1
    picked: int | None = None
    contrast: Contrast = NEUTRAL
    pixel_size: PixelSize | None = None


class Questions:
    def __init__(self, e: Exploration, choices: Choices | None = None) -> None:
        self.e, self.choices = e, choices or Choices()
        builders = zip(PAGES, (_select, _neighbors, _pca, _mixture, _normality), strict=True)
        self.parts = {page: build(e, self.choices) for page, build in builders}

    def figures(self, page: str, *names: str) -> list[Figure]:
        """The named parts of a page, or all."""
        with self.choices.contrast.in_use():
            return [figure for name in names or self.parts[page] for figure in self.parts[page][name]()]

    def sections(self) -> list[Section]:
        answers = {"": self.e.headline} | self.e.verdict.sentences
        return [Section(*answer, self.figures(page)) for page, answer in zip(PAGES, answers.items(), strict=True)]


def _select(e: Exploration, choices: Choices) -> Parts:
    return {
        "window": lambda: [_scaled(group.window(e.group), e, choices)],
        "nearest": lambda: [group.nearest(e.group, 23, 8)],
    }


def _neighbors(e: Exploration, choices: Choices) -> Parts:
    searched = not e.group.candidates.given
    return {
        "patches": lambda: [group.all_patches(e.group, choices.picked)],
        "overlap": lambda: [group.overlap(curve, len(e.group) - 1)] if (curve := e.verdict.overlap) else [],
        "distances": lambda: [group.distances(e.group)],
        "maps": lambda: group.center_maps(e.coherence) if searched else [],
        "positions": lambda: group.histograms(e.coherence) if searched else [],
    }


def _pca(e: Exploration, choices: Choices) -> Parts:
    def eigenpatches(count: int, *layout: int) -> list[Figure]:
        return [pca.eigenpatches(e.pca, e.group.patch_shape, count, *layout)] if _rank(e) else []

    return {
        "spectrum": lambda: [pca.spectrum(e.pca, choices.spectrum, e.verdict.noise_floor)] if _rank(e) else [],
        "eigenpatches": partial(eigenpatches, 40),
        "simulated": lambda: [pca.simulated(e, e.pca)],
        "rebuilt": lambda: [pca.rebuilt(e, min(choices.rebuild, _rank(e)))],
        "all eigenpatches": lambda: eigenpatches(_rank(e), 24, 1300),
        "projection": lambda: [pca.projection(e, *_axes(e, choices)[:2])] if _rank(e) else [],
        "cloud": lambda: pca.cloud_sides(e, _axes(e, choices), pca.seed_and_neighbors(e))[1:] if _rank(e) else [],
    }


def _mixture(e: Exploration, choices: Choices) -> Parts:
    def gaussians() -> list[Figure]:
        return [
            replace(plate, title=f"{one.name}: {plate.title.lower()}", caption=one.summary * (index == 0))
            for one in mixture.gaussians(e)
            for index, plate in enumerate(mixture.plates(e, one))
        ]

    return {
        "centers": lambda: [_scaled(mixture.centers(e), e, choices)],
        "selection": lambda: [mixture.selection(e.verdict.selection)] if e.verdict.selection else [],
        "spectra": lambda: [mixture.spectra(mixture.gaussians(e))] if e.verdict.selection else [],
        "nearest": lambda: [group.strip("The seed and its ten closest", e.group, e.group.patches[:11], 11, 1100)],
        "gaussians": gaussians,
        "cloud": lambda: pca.cloud_sides(e, _axes(e, choices), mixture.members(e)) if _rank(e) else [],
    }


def _normality(e: Exploration, choices: Choices) -> Parts:
    def per_component(build: Callable[[Normality, list[int]], Figure]) -> list[Figure]:
        components = sorted(choices.components) or normality.first_components(e.normality)
        return [build(e.normality, components)] if components else []

    return {
        "surrogates": lambda: [normality.against_surrogates(test)] if (test := e.verdict.simulation()) else [],
        "surrogate": lambda: normality.beside_surrogate(e, test) if (test := e.verdict.simulation()) else [],
        "histograms": partial(per_component, normality.histograms),
        "quantiles": partial(per_component, normality.quantile_plots),
        "tests": partial(per_component, lambda *given: Table("Tests of normality", normality.table(*given))),
        "brushable": partial(per_component, lambda *_: normality.brushable_histogram(e, choices.brushed)),
    }


def _scaled(window: Plate, e: Exploration, choices: Choices) -> Plate:
    return with_scale_bar(window, e.group.candidates.area.extent.shape[1], choices.pixel_size)


def _rank(e: Exploration) -> int:
    return len(e.pca.variances)


def _axes(e: Exploration, choices: Choices) -> list[int]:
    return [min(axis, _rank(e)) for axis in choices.axes]

"""The mixture's components, each beside the single Gaussian."""

from dataclasses import dataclass

import altair as alt
import numpy as np

from patchcore import Exploration
from patchcore.models.mixture import Mixture
from patchcore.models.pca import PCA
from patchcore.models.selection import Selection
from patchscope.figures import pca as pca_figures
from patchscope.figures.charts import line, rule, template, whole
from patchscope.figures.figure import BLUE, GRAY, GREEN, PALETTE, Chart, Plate
from patchscope.figures.group import dot_radius, faded_canvas, strip


@dataclass(frozen=True, eq=False)
class Gaussian:
    name: str
    colour: str
    weight: float
    pca: PCA
    most_probable: np.ndarray

    @property
    def summary(self) -> str:
        return f"Weight {self.weight:.0%}, standard deviation {self.pca.std:.3g}, dimension {self.pca.dimension}"


def gaussians(e: Exploration) -> list[Gaussian]:
    """The single Gaussian, then the components."""
    single = Gaussian("Single Gaussian", GRAY, 1.0, e.pca, e.single_gaussian.most_probable(0, 10))
    return [single, *components(e.mixture)]


def components(mixture: Mixture) -> list[Gaussian]:
    return [
        Gaussian(f"Gaussian {k + 1}", PALETTE[k], mixture.weights[k], component, mixture.most_probable(k, 10))
        for k, component in enumerate(mixture.components)
    ]


def members(e: Exploration) -> dict[str, tuple[np.ndarray, str]]:
    """Each component's ranks and colour."""
    return {
        f"Gaussian {k + 1}": (np.flatnonzero(e.mixture.labels == k), PALETTE[k]) for k in range(len(e.mixture.weights))
    }


def centers(e: Exploration) -> Plate:
    canvas = faded_canvas(e.group, 600)
    for ranks, colour in members(e).values():
        canvas.dots(e.group.centers[ranks], colour, dot_radius(canvas, e.group))
    canvas.reference(e.group.centers[0], PALETTE[e.mixture.labels[0]])
    return Plate(
        f"Centres, split into {len(e.mixture.weights)} as the options ask", canvas.pixels, "The ringed one is the seed."
    )


def plates(e: Exploration, gaussian: Gaussian) -> list[Plate]:
    return [
        strip("Mean", e.group, gaussian.pca.mean[None], 5),
        strip("Most probable patches", e.group, e.group.patches[gaussian.most_probable], 5),
        pca_figures.eigenpatches(gaussian.pca, e.group.patch_shape, 10, 5),
        pca_figures.simulated(e, gaussian.pca, 5),
    ]


def spectra(shown: list[Gaussian]) -> Chart:
    return pca_figures.spectra({one.name: one.pca.variances for one in shown}, [one.colour for one in shown])


def selection(curve: Selection) -> Chart:
    rows = {"Gaussians": np.arange(len(curve.bic)) + 1, "BIC": curve.bic.round(1), "Agreeing restarts": curve.agreeing}
    return Chart("How many Gaussians?", _selection(rows=rows, best={"Gaussians": curve.best + 1, "label": "best"}))


@template
def _selection() -> alt.TopLevelMixin:
    x, y = whole("Gaussians"), alt.Y("BIC:Q", title="BIC (lower is better)")
    point, tooltip = alt.OverlayMarkDef(color=BLUE, size=60), alt.TooltipContent("data")
    return line(x, y, height=220, point=point, tooltip=tooltip) + rule("best", x, GREEN)

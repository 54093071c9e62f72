"""The group's scores against a Gaussian, and the group against its surrogates."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from patchcore import Exploration
from patchcore.models.normality import Normality, gaussian_density, normal_quantiles
from patchcore.models.surrogates import TESTED_COMPONENTS, SurrogateTest
from patchscope.figures.charts import ROWS, rule, selectable, template
from patchscope.figures.figure import BLUE, GRAY, RED, Chart, Plate, Spec
from patchscope.figures.group import strip, window_colours
from patchscope.figures.raster import enlarged

SCORE, DEPARTURE = "Score (σ)", "Departure from normality (mean A²)"
COLUMNS = 3


def first_components(normality: Normality) -> list[int]:
    return list(range(1, min(TESTED_COMPONENTS, len(normality.p_values)) + 1))


def p_text(p: float) -> str:
    return "< 0.0001" if p < 1e-4 else f"{p:.4f}" if p < 0.01 else f"{p:.2f}"


def histograms(normality: Normality, components: Sequence[int]) -> Chart:
    parts = []
    for component, scores in zip(components, normality.ordered[np.subtract(components, 1)], strict=True):
        edges = np.linspace(-4, 4, min(32, int(np.sqrt(len(scores))) + 10) + 1)
        bars = {
            SCORE: edges[:-1],
            "end": edges[1:],
            "Density": np.histogram(scores, edges)[0] / len(scores) / np.diff(edges),
        }
        x = np.linspace(edges[0], edges[-1], 25)
        parts += [
            bars | _panel(normality, component),
            {SCORE: x, "fit": gaussian_density(x, 1)} | _panel(normality, component),
        ]
    caption = "With the fitted Gaussian. The paper's p-values are descriptive only: these patches are not independent."
    return Chart("Histograms", _histograms(min(len(components), COLUMNS), rows=parts), caption)


@template
def _histograms(columns: int) -> alt.TopLevelMixin:
    fit = ROWS.mark_line(color=RED, tooltip=True, interpolate="monotone", invalid="filter")
    return _panels(
        _bars(SCORE, "Density", BLUE) + fit.encode(x=f"{SCORE}:Q", y=alt.Y("fit:Q", title="Density")), columns
    )


def quantile_plots(normality: Normality, components: Sequence[int]) -> Chart:
    expected = normal_quantiles(normality.ordered.shape[1])
    # Evenly along the axis: every point in the tails, where they tell most, and fewer where they overlap.
    kept = np.unique(expected.searchsorted(np.linspace(expected[0], expected[-1], 80)))
    parts = [
        {"Gaussian (σ)": expected[kept], "Observed (σ)": scores[kept]} | _panel(normality, component)
        for component, scores in zip(components, normality.ordered[np.subtract(components, 1)], strict=True)
    ]
    return Chart(
        "Q-Q plots", _quantile_plots(min(len(components), COLUMNS), rows=parts), "A Gaussian follows the line."
    )


@template
def _quantile_plots(columns: int) -> alt.TopLevelMixin:
    points = ROWS.mark_circle(color=BLUE, tooltip=True, size=18, opacity=1).encode(
        x="Gaussian (σ):Q", y="Observed (σ):Q"
    )
    diagonal = points.mark_line(color=RED, strokeWidth=1.5).encode(y=alt.Y("Gaussian (σ):Q", title="Observed (σ)"))
    return _panels(diagonal + points, columns)


def brushable_histogram(e: Exploration, component: int) -> Chart:
    """Each patch is one cell of its bar, so that a click picks a patch and a brush a range."""
    name, scores = f"Component {component}", e.scores[:, component - 1]
    edges = np.histogram_bin_edges(scores, 30)
    bins = np.digitize(scores, edges[1:-1])
    level = np.tril(bins[:, None] == bins).sum(axis=1)
    rows = {"rank": np.arange(len(bins)), name: edges[bins], "end": edges[bins + 1], "Patches": level}
    return Chart(f"Histogram of component {component}", _stacked(name, rows=rows | {"base": level - 1}))


@template
def _stacked(name: str) -> alt.TopLevelMixin:
    cells = ROWS.mark_rect(color=BLUE, stroke="#8884", strokeWidth=1).properties(height=300)
    return selectable(cells.encode(_x(name), alt.Y("Patches:Q", title="Patches"), x2="end", y2="base"), "x")


def table(normality: Normality, components: Sequence[int]) -> dict[str, list[str]]:
    indices = [component - 1 for component in components]
    return {
        "Component": [str(component) for component in components],
        "Anderson-Darling A²": [f"{value:.2f}" for value in normality.statistics[indices]],
        "p (descriptive)": [p_text(p) for p in normality.p_values[indices]],
        "χ²": [f"{value:.1f}" for value in normality.chi2_statistics[indices]],
        "p of χ² (descriptive)": [p_text(p) for p in normality.chi2_p_values[indices]],
    }


def against_surrogates(test: SurrogateTest) -> Chart:
    counts, edges = np.histogram(test.surrogates, 40, (0, 1.25 * max(test.statistic, test.surrogates.max())))
    rows = {DEPARTURE: edges[:-1], "end": edges[1:], "Surrogates": counts}
    spec = _against_surrogates(rows=rows, group={DEPARTURE: test.statistic, "label": "the group"})
    return Chart(f"The group against {len(test.surrogates)} Gaussian surrogates", spec)


@template
def _against_surrogates() -> alt.TopLevelMixin:
    return _bars(DEPARTURE, "Surrogates", GRAY).properties(height=200) + rule("group", _x(DEPARTURE), BLUE)


def beside_surrogate(e: Exploration, test: SurrogateTest) -> list[Plate]:
    pair = {"This": e.group, "A surrogate": test.example}
    searched = {} if e.group.candidates.given else pair
    windows = [Plate(f"{name} window", enlarged(window_colours(group), 300)) for name, group in searched.items()]
    return windows + [
        strip(f"{name} group", group, group.patches[:: max(1, len(group) // 10)][:10], 5, 300)
        for name, group in pair.items()
    ]


def _panel(normality: Normality, component: int) -> Spec:
    p = p_text(normality.p_values[component - 1])
    return {"component": component, "panel": f"Component {component}, p {p if p[0] == '<' else '= ' + p}"}


def _x(field: str) -> alt.X:
    return alt.X(f"{field}:Q", title=field)


def _bars(x: str, y: str, colour: str) -> alt.Chart:
    return ROWS.mark_bar(color=colour, tooltip=True).encode(_x(x), x2="end", y=f"{y}:Q", y2=alt.datum(0))


def _panels(layers: Any, columns: int) -> alt.FacetChart:
    """Always of one width, since the page stretches the drawing, text and all, to fill its column."""
    facet = alt.Facet("panel:N", title=None).sort(field="component").header(labelFontSize=13, labelPadding=2)
    return layers.properties(width=564 // columns - 12, height=125 if columns == COLUMNS else 170).facet(
        facet, columns=columns, spacing=12
    )

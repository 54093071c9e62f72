"""One Gaussian: its eigenpatches, its spectrum, and the group in its coordinates."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal

import altair as alt
import numpy as np
import plotly.graph_objects as go

from patchcore import Exploration
from patchcore.models.noise_floor import NoiseFloor
from patchcore.models.pca import EFFECTIVE_SHARE, PCA
from patchscope.figures.charts import ROWS, line, rule, selectable, series, template, whole
from patchscope.figures.figure import BLUE, GRAY, GREEN, RED, Chart, Plate
from patchscope.figures.group import strip
from patchscope.figures.raster import mosaic, signed

SpectrumScale = Literal["log", "linear", "cumulative"]
SHARE = "Share of the variance"

# A logarithmic axis has a tick at every digit. Left alone, it labels those that happen to have room.
LOG_AXIS = alt.Axis(
    labelExpr="test(/^[13]/, format(datum.value, 'e')) ? format(datum.value, ',~g') : ''",
    labelOverlap=False,
    tickCount=5,
)


def eigenpatches(pca: PCA, shape: tuple[int, ...], count: int, columns: int = 10, width: int = 600) -> Plate:
    shown = signed(pca.components[:count].reshape(-1, *shape))
    return Plate(f"The first {len(shown)} eigenpatches", mosaic(shown, columns, width))


def simulated(e: Exploration, pca: PCA, columns: int = 10) -> Plate:
    return strip("Ten simulated patches", e.group, pca.sample(10, e.options.seed), columns)


def rebuilt(e: Exploration, count: int) -> Plate:
    seed = e.group.patches[0]
    patches = np.stack([e.pca.mean, e.pca.rebuild(seed, count), seed])
    return strip(f"The mean, the seed from {count} components, the seed", e.group, patches, 3)


def spectrum(pca: PCA, scale: SpectrumScale = "log", floor: NoiseFloor | None = None) -> Chart:
    """With a floor that is not zero, also that and the signal's dimension."""
    curves, marks = {"The group": pca.variances}, {"dimension": pca.dimension}
    if floor is not None and floor.variances.any():
        curves["Noise floor"] = np.where(floor.variances > 0, floor.variances, np.nan)
        marks["signal"] = floor.signal_dimension
    field, components = "Variance", np.arange(len(pca.variances)) + 1
    if scale == "cumulative":
        field, curves = SHARE, {name: np.cumsum(values) / pca.variances.sum() for name, values in curves.items()}
    rows = [{"Component": components, field: values, "series": name} for name, values in curves.items()]
    rules = {name: {"Component": at, "label": f"{name} {at}"} for name, at in marks.items()}
    return Chart(f"Spectrum, {scale}", _spectrum(scale, tuple(curves), rows=rows, **rules))


@template
def _spectrum(scale: SpectrumScale, names: Sequence[str]) -> alt.TopLevelMixin:
    x, colour = whole("Component"), series(names, [BLUE, GRAY])
    marks = rule("dimension", x, RED, -9)
    if len(names) > 1:
        marks += rule("signal", x, GREEN, -24)
    if scale == "cumulative":
        y = alt.Y(f"{SHARE}:Q").axis(format="%")
        level = alt.Chart(alt.NamedData("dimension")).encode(y=alt.YDatum(EFFECTIVE_SHARE, type="quantitative"))
        marks += level.mark_rule(color=GRAY, strokeDash=[5, 3], strokeWidth=2)
    else:
        y = alt.Y("Variance:Q", axis=LOG_AXIS if scale == "log" else alt.Axis(format=",~g")).scale(type=scale)
    colour = colour if len(names) > 1 else colour.legend(None)
    return line(x, y, colour, height=380, point=alt.OverlayMarkDef(size=22)) + marks


def spectra(variances: Mapping[str, np.ndarray], colours: Sequence[str], label: str = "Variance") -> Chart:
    """Several spectra, down to 1e-5 of the largest variance."""
    floor = 1e-5 * max(values.max(initial=0) for values in variances.values())
    shown = {name: values[values > floor] for name, values in variances.items()}
    rows = [{"Component": np.arange(len(one)) + 1, label: one, "series": name} for name, one in shown.items()]
    return Chart("Spectra", _spectra(label, tuple(shown), tuple(colours), rows=rows))


@template
def _spectra(label: str, names: Sequence[str], colours: Sequence[str]) -> alt.TopLevelMixin:
    return line(whole("Component"), alt.Y(f"{label}:Q", axis=LOG_AXIS).scale(type="log"), series(names, colours))


def projection(e: Exploration, across: int, down: int) -> Chart:
    """The group on two components, counted from 1."""
    x, y = f"Component {across}", f"Component {down}"
    ranks = np.arange(len(e.group))[::-1]  # the seed is drawn last, on top
    rows = {"rank": ranks, x: e.scores[ranks, across - 1], y: e.scores[ranks, down - 1]}
    return Chart(f"The group on components {across} and {down}", _projection(x, y, rows=rows))


@template
def _projection(x: str, y: str) -> alt.TopLevelMixin:
    seed = alt.when(alt.datum.rank == 0)
    styles = [(BLUE, RED), (260, 70), (1, 0.7)]
    colour, size, opacity = (seed.then(alt.value(own)).otherwise(alt.value(others)) for own, others in styles)
    points = ROWS.mark_circle().encode(x=f"{x}:Q", y=f"{y}:Q", color=colour, size=size, opacity=opacity)
    return selectable(points.properties(height=360), "x", "y")


def cloud(e: Exploration, axes: Sequence[int], parts: Mapping[str, tuple[np.ndarray, str]]) -> go.Figure:
    """The group on three components. `parts` gives named ranks and their colours."""
    scene = go.layout.Scene(aspectmode="cube", camera_eye={"x": 1.45, "y": 1.45, "z": 0.7}, camera_center_z=-0.15)
    scene.xaxis.title, scene.yaxis.title, scene.zaxis.title = (f"Component {axis}" for axis in axes)
    layout = go.Layout(scene=scene, height=520, margin=dict.fromkeys("lrtb", 0), uirevision="kept")
    figure = go.Figure(layout=layout.update(legend_y=0.9, legend_itemsizing="constant"))
    for name, (ranks, colour) in parts.items():
        x, y, z = e.scores[np.ix_(ranks, np.subtract(axes, 1))].T
        marker = go.scatter3d.Marker(
            size=4 if len(ranks) > 1 else 10, color=colour, opacity=0.7 if len(ranks) > 1 else 1
        )
        figure.add_scatter3d(x=x, y=y, z=z, mode="markers", marker=marker, name=name, text=ranks.tolist())
    return figure.update_traces(hovertemplate="rank %{text}")


def seed_and_neighbors(e: Exploration) -> dict[str, tuple[np.ndarray, str]]:
    return {"Neighbours": (np.arange(1, len(e.group)), RED), "The seed": (np.arange(1), BLUE)}


def cloud_sides(e: Exploration, axes: Sequence[int], parts: Mapping[str, tuple[np.ndarray, str]]) -> list[Chart]:
    """`cloud` for paper: one chart for each pair of its axes."""
    names, colours, charts = tuple(parts), tuple(colour for _, colour in parts.values()), []
    for across, down in combinations(axes, 2):
        x, y = f"Component {across}", f"Component {down}"
        rows = [
            {x: e.scores[ranks, across - 1], y: e.scores[ranks, down - 1], "series": name}
            for name, (ranks, _) in parts.items()
        ]
        charts.append(Chart(f"The cloud on components {across} and {down}", _side(x, y, names, colours, rows=rows)))
    return charts


@template
def _side(x: str, y: str, names: Sequence[str], colours: Sequence[str]) -> alt.TopLevelMixin:
    return ROWS.mark_circle(size=50).encode(series(names, colours), x=f"{x}:Q", y=f"{y}:Q").properties(height=300)

"""The core's results in a notebook: each as an answer and the figures of its page."""

from functools import singledispatch
from math import isqrt

import numpy as np

from patchcore import Atlas, Defects, Dictionary, Exploration, Matches, NoiseModel, Regions, Restoration, Specimen
from patchcore.image import COLOUR_BANDS
from patchcore.models.coherence import Coherence
from patchcore.models.mixture import Mixture
from patchcore.models.normality import Normality
from patchcore.models.pca import PCA
from patchcore.models.verdict import SIGNIFICANCE, Verdict
from patchcore.patches.group import Group
from patchcore.restore.methods import METHODS
from patchscope.exports import report
from patchscope.figures import atlas, group, mixture, normality, pca
from patchscope.figures.figure import Chart, Figure, Plate, Section, Table
from patchscope.figures.restoring import dictionary, noise
from patchscope.figures.views import Look, Overview, specimen_look
from patchscope.files import Picture
from patchscope.finding.answers import answer
from patchscope.finding.figures import figures_alone
from patchscope.source import Source


def html(result: object) -> str | None:
    """None for a result that has no figures."""
    shown = sections(result)
    return report.fragment(shown) if shown else None


@singledispatch
def sections(result: object) -> list[Section]:
    return []


@sections.register
def _(e: Exploration) -> list[Section]:
    answer = f"{e.headline} {e.verdict.scale_advice}"
    return [Section("", answer, [group.window(e.group), group.all_patches(e.group)]), *sections(e.verdict)]


@sections.register
def _(verdict: Verdict) -> list[Section]:
    if verdict.obstacle:
        return [Section("", verdict.obstacle, [])]
    test = verdict.simulation()
    charts = [
        verdict.overlap and group.overlap(verdict.overlap, len(verdict.group) - 1),
        pca.spectrum(verdict.pca, floor=verdict.noise_floor),
        verdict.selection and mixture.selection(verdict.selection),
        test and normality.against_surrogates(test),
    ]
    answers = zip(verdict.sentences.items(), charts, strict=True)
    return [
        Section(question, answer, [chart] if isinstance(chart, Chart) else []) for (question, answer), chart in answers
    ]


@sections.register
def _(found: Group) -> list[Section]:
    answer = f"{len(found)} patches, up to a distance of {found.distances[-1]:.4g} from the seed."
    return [Section("", answer, [group.window(found), group.all_patches(found), group.distances(found)])]


@sections.register
def _(coherence: Coherence) -> list[Section]:
    answer = f"On average, a patch finds {coherence.overlaps[1:].mean():.0%} of its own neighbours in the group."
    return [Section("", answer, group.closest_to_closest(coherence))]


@sections.register
def _(fitted: PCA) -> list[Section]:
    answer = f"Effective dimension {fitted.dimension} of {fitted.mean.size}, standard deviation {fitted.std:.3g}."
    return [Section("", answer, [pca.spectrum(fitted), *_eigenpatches(fitted, 40)] if fitted.dimension else [])]


@sections.register
def _(fitted: Mixture) -> list[Section]:
    gaussians = mixture.components(fitted)
    answer = f"The Gaussians' weights are {', '.join(f'{weight:.0%}' for weight in fitted.weights)}."
    each = [Section(one.name, f"{one.summary}.", _eigenpatches(one.pca, 10)) for one in gaussians]
    return [Section("", answer, [mixture.spectra(gaussians)]), *each]


@sections.register
def _(tests: Normality) -> list[Section]:
    first = normality.first_components(tests)
    if not first:
        return [Section("", "Not testable: the tests need eight patches that differ.", [])]
    rejected = np.count_nonzero(tests.p_values[: len(first)] < SIGNIFICANCE)
    charts = [normality.histograms(tests, first), normality.quantile_plots(tests, first)]
    answer = f"The paper's test rejects {rejected} of the first {len(first)} components."
    return [Section("", answer, [*charts, Table("Tests", normality.table(tests, first))])]


@sections.register
def _(mapped: Atlas) -> list[Section]:
    maps = {"Signal dimension": mapped.signal_dimensions, "Effective dimension": mapped.dimensions}
    return [Section("", atlas.headline(mapped), [atlas.chart(title, mapped, one) for title, one in maps.items()])]


@sections.register
def _(specimen: Specimen) -> list[Section]:
    colours = specimen_look(specimen).colours(specimen.pixels, specimen.observed)
    return [Section("", "", [Plate("The image, as it is explored", Overview.of(colours).pixels)])]


@sections.register
def _(learned: Dictionary) -> list[Section]:
    return [Section("", dictionary.headline(learned), dictionary.figures(learned))]


@sections.register
def _(model: NoiseModel) -> list[Section]:
    bands = len(model.band_sigma)
    unnamed = Picture(np.zeros((1, 1, bands)), None, "", colour=bands == COLOUR_BANDS, peak=None)
    return [Section("", model.description, noise.charts(model, unnamed))]


@sections.register
def _(result: Restoration) -> list[Section]:
    images = {"Result": result.image, "Posterior standard deviation": result.spread}
    axes = result.axes or "YXC"[: result.image.ndim]
    plates = [_middle_plane(title, image, axes) for title, image in images.items() if image is not None]
    answer = f"{METHODS[result.method].label}, for noise of σ = {result.sigma:.3g}."
    if result.noise is not None:
        change = f"changed by {result.removed:.3g} (root mean square)" if result.removed else "are unchanged"
        answer += f" The observed values {change}."
    return [Section("", answer, plates), *sections(result.dictionary)]


@sections.register
def _(picture: Picture) -> list[Section]:
    plate = _middle_plane(picture.name, picture.pixels, picture.axes, picture.observed)
    return [Section("", " ".join([f"{Source(picture).summary}.", *picture.notes]), [plate])]


def _middle_plane(title: str, image: np.ndarray, axes: str, observed: np.ndarray | None = None) -> Plate:
    middle = {axis: length // 2 for axis, length in zip(axes, image.shape, strict=True) if axis in "TZ"}
    index = tuple(middle.get(axis, slice(None)) for axis in axes)
    order = np.argsort(["YXC".index(axis) for axis in axes if axis not in middle])
    pixels, known = image[index].transpose(order), None if observed is None else observed[index].transpose(order)
    look = Look.of(pixels, known if known is None or known.any() else None, colour=pixels.shape[2:] == (COLOUR_BANDS,))
    caption = ", ".join(f"{axis.lower()} = {at}" for axis, at in middle.items())
    return Plate(title, Overview.of(look.colours(pixels, known)).pixels, caption)


@sections.register
def _(found: Matches | Regions | Defects) -> list[Section]:
    return [Section("", answer(found), figures_alone(found))]


def _eigenpatches(fitted: PCA, count: int) -> list[Figure]:
    """None unless the vectors are square patches. At most one number of channels fits their length."""
    length = fitted.mean.size
    shapes = [(size := isqrt(length // bands), size, bands) for bands in range(1, COLOUR_BANDS + 1)]
    return [pca.eigenpatches(fitted, shape, count) for shape in shapes if shape[0] > 1 and np.prod(shape) == length]

"""A command's report of a restoration: what the page shows, at the middle of the image and of the stack."""

from patchscope.exports import python, report
from patchscope.figures.figure import Section
from patchscope.figures.restoring import noise
from patchscope.figures.restoring.comparison import Comparison
from patchscope.figures.views import Look
from patchscope.recipes import Outcome, Trial
from patchscope.recipes.wording import part_of
from patchscope.source import Source


def html(source: Source, trial: Trial, name: str, outcome: Outcome) -> str:
    picture, box, found = source.picture, trial.box, outcome.restoration.noise
    at = {axis.lower(): size // 2 for axis, size in picture.sizes.items() if axis in "TZ"}
    plane, middle = picture.plane(**at), ((box.left + box.right) // 2, (box.top + box.bottom) // 2)
    look = Look.of(plane.pixels, plane.observed, plane.colour)
    comparison = Comparison(trial, outcome.recipe, {name: outcome}, look, middle, tuple(at.values()))
    figures = [*comparison.overviews(), *(figure for row, _ in comparison.rows() for figure in row)]
    shown = f" The pictures show {part_of(source.box, source.box, at)}." * bool(at)
    sections = [Section("Result", comparison.headline(name) + shown, figures)]
    if found and outcome.recipe.task == "denoise" and outcome.recipe.sigma is None:
        sections.append(Section("Noise", found.description, noise.figures(found, trial.original)))
    code = python.for_restoration(source, outcome.recipe)
    return report.of_sections(source, sections, code, part_of(source.box, box, {}))

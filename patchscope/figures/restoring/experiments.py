"""The two experiments of the BPFA slides that take several runs."""

from collections.abc import Mapping

import altair as alt

from patchscope.figures.charts import line, series, template, whole
from patchscope.figures.figure import PALETTE, Chart, Table
from patchscope.figures.restoring.comparison import Comparison
from patchscope.recipes import Outcome, Trial

PER_BLOCK, ERROR = "Measurements per block of 64", "Relative error"


def wrong_sigma(rounds: Mapping[int, Comparison], blind: str, level: float) -> Table:
    """By the true σ in units of `level`, each contender's PSNR, and the σ that the contender `blind` inferred."""
    columns = {"True σ": [str(sigma) for sigma in rounds]}
    for name in next(iter(rounds.values())).outcomes:
        columns[f"{name} (dB)"] = [f"{one.scores(name)['psnr']:.2f}" for one in rounds.values()]
    inferred = [f"{one.outcomes[blind].restoration.sigma / level:.1f}" for one in rounds.values()]
    return Table("PSNR with a wrong σ", columns | {"BPFA's σ": inferred})


def error_curve(outcomes: Mapping[str, list[Outcome]], trial: Trial) -> tuple[Chart, Table]:
    """Compressive sensing's error against the number of measurements."""
    runs = [(name, one.recipe.per_block, one.scores(trial)["error"]) for name in outcomes for one in outcomes[name]]
    names, counts, errors = zip(*runs, strict=True)
    columns = {"Method": names, PER_BLOCK: [str(n) for n in counts], ERROR: [f"{error:.4f}" for error in errors]}
    spec = _error_curve(*outcomes, rows={"series": names, PER_BLOCK: counts, ERROR: errors})
    return Chart("Error against measurements", spec), Table("Errors", columns)


@template
def _error_curve(*names: str) -> alt.TopLevelMixin:
    return line(whole(PER_BLOCK), f"{ERROR}:Q", series(names, PALETTE), height=380, point=True)

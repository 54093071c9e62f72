"""The slides' two experiments. Each is a job of its own, watched beside its button."""

from dataclasses import replace

import streamlit as st

from patchscope.figures.restoring import experiments
from patchscope.recipes import Recipe
from patchscope.ui.components import display
from patchscope.ui.restore.workbench import Workbench

# Three noise levels, and the one that K-SVD is wrongly told, all in 255ths of white.
LEVELS, WRONG_LEVEL = (15, 25, 50), 30
BLIND = "BPFA told nothing"
PER_BLOCK = (8, 12, 20, 32)


def wrong_sigma(bench: Workbench, level: float) -> None:
    """`level` is a 255th of white."""
    base, runs = bench.comparison.recipe, bench.runs_in("wrong sigma")
    rounds = {sigma: _contenders(base, level * sigma, level * WRONG_LEVEL) for sigma in LEVELS}
    recipes = [recipe for contenders in rounds.values() for recipe in contenders.values()]
    question = "What if σ is wrong? K-SVD must be told the noise level; BPFA infers it."
    st.divider()
    display.headline(question)
    runs.button("Run the slides' experiment", recipes, help="Nine runs, at σ = 15, 25 and 50. Try a crop first.")
    runs.watch(recipes)
    if all(len(runs.outcomes(contenders)) == len(contenders) for contenders in rounds.values()):
        compared = {sigma: bench.compare(one[BLIND], one, role=str(sigma)) for sigma, one in rounds.items()}
        bench.sheet.section(question, "The slides' experiment")
        bench.sheet.show(experiments.wrong_sigma(compared, BLIND, level))
        close_ups = compared[LEVELS[-1]].close_ups()
        bench.sheet.row(
            [replace(one, title=one.title.replace(": close-up", f", at σ = {LEVELS[-1]}")) for one in close_ups]
        )


def error_curve(bench: Workbench) -> None:
    runs, counts = bench.runs_in("error curve"), sorted({*PER_BLOCK, bench.comparison.recipe.per_block})
    sweeps = {name: {str(n): replace(one, per_block=n) for n in counts} for name, one in bench.recipes.items()}
    recipes = [recipe for sweep in sweeps.values() for recipe in sweep.values()]
    runs.button("Draw error against measurements", recipes, help="Runs each method at 8, 12, 20 and 32 measurements.")
    runs.watch(recipes)
    finished = {name: list(runs.outcomes(sweep).values()) for name, sweep in sweeps.items()}
    if any(len(outcomes) > 1 for outcomes in finished.values()):
        chart, table = experiments.error_curve(finished, bench.comparison.trial)
        bench.sheet.show(chart)
        bench.sheet.add(table)


def _contenders(base: Recipe, sigma: float, wrong: float) -> dict[str, Recipe]:
    noisy = replace(base, damage=replace(base.damage, noise=sigma, noise_kind="white"), strength=1.0)
    return {
        f"K-SVD told σ = {WRONG_LEVEL}": replace(noisy, method="ksvd", sigma=wrong),
        "K-SVD told the true σ": replace(noisy, method="ksvd", sigma=sigma),
        BLIND: replace(noisy, method="bpfa", sigma=None),
    }

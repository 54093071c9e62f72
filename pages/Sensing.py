"""Compressive sensing: recover the image from a few random projections of each block."""

from dataclasses import replace

import streamlit as st

from patchscope.figures.comparison import error_curve
from patchscope.files import read_dictionary
from patchscope.recipes import Attachment, Damage, Recipe
from patchscope.ui.components import display, inputs
from patchscope.ui.restore import attachments, region, settings, workbench
from patchscope.ui.sidebar import images

SOLVERS = ["Gaussian groups", "Beta process", "OMP"]
DICTIONARIES = ["Learned from the measurements", "Learned from other images", "DCT"]
CURVE = (8, 12, 20, 32)


def read(files: dict[str, bytes]) -> Attachment:
    [(name, data)] = files.items()
    return Attachment.of(name, read_dictionary(data))


source = images.current()
with st.sidebar:
    per_block = inputs.slider("per_block", "Measurements per block", 2, 64, 20, "For each 8×8 block of each channel.")
    help = "Gaussian groups measures best, and needs no dictionary."
    solvers = inputs.choices("solvers", "Methods", SOLVERS, SOLVERS[0], help)
    chosen, uploaded = [], None
    if set(solvers) - {"Gaussian groups"}:
        help = "The atoms that the beta process and OMP build each block from."
        chosen = inputs.choices("dictionaries", "Dictionaries", DICTIONARIES, DICTIONARIES[0], help)
        help = "A .npy file of 8×8 atoms, one a row, as Dictionary saves."
        uploaded = attachments.attach("dictionary_file", "Your own dictionary", read, help)
    crop = region.choose_crop(source)
    effort, seed = settings.choose_effort(), settings.choose_seed()

base = Recipe("sense", Damage(crop, seed=seed), effort=effort, per_block=per_block)
bases = {
    "self-learned": base if DICTIONARIES[0] in chosen else None,
    "other images": replace(base, dictionary="samples") if DICTIONARIES[1] in chosen else None,
    "DCT": replace(base, dictionary="dct") if DICTIONARIES[2] in chosen else None,
    "your dictionary": uploaded and replace(base, dictionary=uploaded),
}
recipes = {"Gaussian groups": replace(base, method="groups")} if "Gaussian groups" in solvers else {}
for name, recipe in bases.items():
    if recipe and "Beta process" in solvers:
        recipes[f"Beta process ({name})"] = replace(recipe, method="bpfa")
    if recipe and "OMP" in solvers:
        recipes[f"OMP ({name})"] = replace(recipe, method="ksvd")
bench = workbench.Workbench(source, base, recipes)
bench.comparison.trial.require_complete()

sweeps = {
    name: {str(count): replace(recipe, per_block=count) for count in sorted({*CURVE, per_block})}
    for name, recipe in recipes.items()
}
swept = [recipe for sweep in sweeps.values() for recipe in sweep.values()]
finished = {name: list(bench.runs.outcomes(sweep).values()) for name, sweep in sweeps.items()}
curves = [error_curve(finished)] if any(len(runs) > 1 for runs in finished.values()) else []

invitation = f"Each block of 64 pixels becomes {per_block} random projections, and the image is recovered from those."
bench.heading(invitation, "Recover", more=swept, charts=curves)
bench.pictures()
bench.runs.button("Draw error against measurements", swept, help="Runs each method at 8, 12, 20 and 32 measurements.")
display.row(curves)
bench.details()

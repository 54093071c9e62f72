"""Compressive sensing: recover an image from a few projections of each block."""

from dataclasses import replace
from functools import partial
from io import BytesIO

import numpy as np
import streamlit as st

from patchscope import budget, measurements
from patchscope.exports import python
from patchscope.recipes import AtomSource, Attachment, Damage, Recipe, digest_of
from patchscope.source import Source
from patchscope.ui.components import display, inputs
from patchscope.ui.restore import attachments, experiments, region, settings, workbench
from patchscope.ui.session import visitor
from patchscope.ui.sidebar import images

GROUPS, SOLVERS = "Gaussian groups", {"Beta process": "bpfa", "OMP": "ksvd"}
DICTIONARIES: dict[str, tuple[str, AtomSource]] = {
    "Learned from the measurements": ("self-learned", None),
    "Learned from other images": ("other images", "samples"),
    "DCT": ("DCT", "dct"),
}


def read(files: dict[str, bytes]) -> Attachment:
    [(name, data)] = files.items()
    return Attachment(digest_of(np.frombuffer(data, np.uint8)), name, measurements.read_measurements(BytesIO(data)))


def linear_estimate(file: Attachment) -> Source:
    budget.require_job_fits(file.content.shape)
    return Source(measurements.linear_picture(file.content, file.name), recipe_code=python.for_measurements(file))


source, own, sigma, reference, crop = images.current(), None, None, None, None
with st.sidebar:
    if settings.choose_mode("measured", "My measurements", True):
        help = "For each 8×8 block of each channel."
        per_block = inputs.slider("per_block", "Measurements per block", 2, 64, 20, help)
    elif own := attachments.attach("measurements_file", "Measurements", read, measurements.FORMAT):
        source = visitor.current().remember("linear estimate", own, partial(linear_estimate, own))
        per_block = own.content.per_block
    else:
        per_block = 0
if not per_block:
    display.headline("Upload your measurements in the sidebar, and the image is recovered from them.")
    st.markdown(measurements.FORMAT)
    st.code('numpy.savez("measurements.npz", values=values, projections=projections)')
    st.stop()

with st.sidebar:
    help = "Gaussian groups measures best, and needs no dictionary."
    solvers, atoms = inputs.choices("solvers", "Methods", [GROUPS, *SOLVERS], GROUPS, help), {}
    if set(solvers) - {GROUPS}:
        help = "The atoms that the beta process and OMP build each block from."
        chosen = inputs.choices("dictionaries", "Dictionaries", DICTIONARIES, next(iter(DICTIONARIES)), help)
        atoms = dict(DICTIONARIES[name] for name in chosen)
        if uploaded := settings.own_dictionary(source):
            atoms["your dictionary"] = uploaded
    if not own:
        crop = region.choose_crop(source)
    with settings.advanced():
        if own:
            help = "The standard deviation of one measurement's noise, in its units."
            sigma = inputs.optional_number("measurement_sigma", "σ", 0.0, "Estimate it", help)
            reference = settings.choose_reference(source)
        effort, seed = settings.choose_effort(), settings.choose_seed()

base = Recipe("sense", Damage(crop, seed=seed), sigma=sigma, effort=effort, per_block=per_block, measurements=own)
recipes = {GROUPS: replace(base, method="groups")} if GROUPS in solvers else {}
for origin, dictionary in atoms.items():
    for solver in (solver for solver in SOLVERS if solver in solvers):
        recipes[f"{solver} ({origin})"] = replace(base, method=SOLVERS[solver], dictionary=dictionary)
bench = workbench.Workbench(source, base, recipes, reference)
bench.comparison.trial.require_complete()

if own:
    size = "×".join(map(str, source.box.shape[::-1]))
    bench.heading(f"Your file holds {per_block} measurements for each 8×8 block of a {size} image.", "Recover")
else:
    becomes = f"Each block of 64 pixels becomes {per_block} random projections"
    bench.heading(f"{becomes}, and the image is recovered from those.", "Recover")
bench.pictures()
if not own:
    experiments.error_curve(bench)
bench.details()
bench.export()

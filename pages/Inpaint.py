"""Fill in what is missing: as an experiment with a known truth, or the image's own holes."""

from dataclasses import replace

import streamlit as st

from patchcore.restore.degrade import MaskKind
from patchcore.restore.methods import METHODS
from patchscope.recipes import Damage, Recipe, usual_share
from patchscope.ui.components import display, inputs
from patchscope.ui.restore import holes, region, settings, workbench
from patchscope.ui.sidebar import images

KINDS: dict[MaskKind, str] = {
    "pixels": "Random pixels",
    "values": "Random values, per band",
    "lines": "Scan lines",
    "text": "Text",
    "blocks": "Blocks",
}

source = images.current()
with st.sidebar:
    help = "An experiment removes part of a whole image, so it can be scored."
    modes = ["Experiment", "My image has holes"]
    mode = inputs.select("holes_are", "Mode", modes, modes[source.picture.observed is not None], help, widget=st.radio)
    if experiment := mode == "Experiment":
        help = "The pattern of what goes missing."
        kind = inputs.select("mask", "Remove", list(KINDS), "pixels", help, format_func=KINDS.get)
        usual = round(100 * usual_share(kind))
        key = "observed" if usual < 50 else "uncovered"
        percent = inputs.slider(key, "Observed, %", 1, 99, usual, "The share that is kept.")
        noise = inputs.slider("noise_on_top", "Noise on top, σ in 255ths", 0, 50, 0, "Gray levels, in an 8-bit image.")
        damage = Damage(noise=source.peak / 255 * noise, mask=kind, observed_share=percent / 100)
    else:
        damage = holes.choose(source)
    help = "Otherwise they are denoised too, if the image is found to be noisy."
    exact = inputs.checkbox("exact", "Never change observed values", help)
    methods, crop = settings.choose_methods(), region.choose_crop(source)
    effort, seed = settings.choose_effort(), settings.choose_seed()

base = Recipe("inpaint", replace(damage, crop=crop, seed=seed), sigma=0.0 if exact else None, effort=effort)
bench = workbench.Workbench(source, base, {METHODS[method].label: replace(base, method=method) for method in methods})

trial = bench.comparison.trial
if trial.is_complete:
    display.headline("Nothing is missing yet: drag across the image to cut a hole, or upload a mask.")
else:
    missing = f"{trial.missing} of the values are missing"
    bench.heading(
        f"Experiment: {missing}, and the result is scored." if experiment else f"{missing}, shown in magenta.",
        "Inpaint",
    )
bench.pictures(on_drag=None if experiment else holes.add_rectangle)
bench.details()

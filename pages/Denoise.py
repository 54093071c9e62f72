"""Remove noise: as an experiment with a known truth, or from an image that came noisy."""

from dataclasses import replace

import streamlit as st

from patchcore.restore.methods import METHODS
from patchscope.figures.comparison import Comparison
from patchscope.recipes import Damage, Recipe, Trial
from patchscope.ui.components import display, inputs
from patchscope.ui.restore import region, settings, workbench
from patchscope.ui.sidebar import images

# The slides' experiment: three noise levels, and the one that K-SVD is wrongly told, all in 255ths of white.
LEVELS, WRONG_LEVEL = (15, 25, 50), 30

source = images.current()
level = source.peak / 255
with st.sidebar:
    help = "An experiment adds noise to a clean image, so it can be scored."
    mode = inputs.select("noise_is", "Mode", ["Experiment", "My image is noisy"], "Experiment", help, widget=st.radio)
    experiment = mode == "Experiment"
    if experiment:
        noise = level * inputs.slider(
            "noise", "Noise to add, σ in 255ths", 1, 100, 25, "Gray levels, in an 8-bit image."
        )
        told = inputs.checkbox("told", "Tell the methods σ", "Otherwise they estimate it.")
        sigma = noise if told else None
    else:
        noise, help = 0.0, "The noise's standard deviation in the file's units, if you know it."
        sigma = inputs.optional_number("own_sigma", "σ", 0.0, "Estimate it", help)
    methods, crop = settings.choose_methods(), region.choose_crop(source)
    effort, seed = settings.choose_effort(), settings.choose_seed()

base = Recipe("denoise", Damage(crop, noise, seed=seed), sigma=sigma, effort=effort)
bench = workbench.Workbench(source, base, {METHODS[method].label: replace(base, method=method) for method in methods})


def contenders(true_level: int) -> dict[str, Recipe]:
    noisy = replace(base, damage=replace(base.damage, noise=level * true_level))
    return {
        f"K-SVD told σ = {WRONG_LEVEL}": replace(noisy, method="ksvd", sigma=level * WRONG_LEVEL),
        "K-SVD told the true σ": replace(noisy, method="ksvd", sigma=level * true_level),
        "BPFA told nothing": replace(noisy, method="bpfa", sigma=None),
    }


contest = [recipe for true_level in LEVELS for recipe in contenders(true_level).values()] if experiment else []
invitation = f"Experiment: noise of σ = {noise:.3g} is added, and each result is scored against the original."
bench.heading(
    invitation if experiment else "Your image as it is: its noise is removed, and no score is claimed.",
    "Denoise",
    more=contest,
)
bench.pictures()
bench.details()

if experiment:
    st.divider()
    display.headline("What if σ is wrong? K-SVD must be told the noise level; BPFA infers it.")
    bench.runs.button("Run the slides' experiment", contest, help="Nine runs, at σ = 15, 25 and 50. Try a crop first.")
    rounds = [bench.runs.outcomes(contenders(true_level)) for true_level in LEVELS]
    if all(len(outcomes) == 3 for outcomes in rounds):
        scores = {name: [f"{outcomes[name].scores['psnr']:.2f} dB" for outcomes in rounds] for name in rounds[0]}
        inferred = [f"{outcomes['BPFA told nothing'].restoration.sigma / level:.1f}" for outcomes in rounds]
        display.table({"True σ": [str(true_level) for true_level in LEVELS], **scores, "BPFA's σ": inferred})
        last = next(iter(rounds[-1].values())).recipe
        trial = Trial.of(source.picture, last.damage, source.peak)
        st.caption(f"Close-ups at σ = {LEVELS[-1]}.")
        display.row(Comparison(trial, last, rounds[-1], region.look(source), images.point()).close_ups())

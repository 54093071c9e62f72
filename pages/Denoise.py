"""Remove noise: as an experiment with a known truth, or from an image that came noisy."""

from dataclasses import replace

import streamlit as st

from patchscope.figures.comparison import Comparison
from patchscope.recipes import METHOD_NAMES, Damage, Recipe, Trial
from patchscope.ui import images, region, widgets, workbench

# The slides' experiment: three noise levels, and the one that K-SVD is wrongly told, all in 255ths of white.
LEVELS, WRONG_LEVEL = (15, 25, 50), 30

source = images.current()
level = source.peak / 255
with st.sidebar:
    help = "An experiment adds noise to a clean image, so it can be scored."
    experiment = (
        st.radio("Mode", ["Experiment", "My image is noisy"], help=help, **widgets.kept("noise_is")) == "Experiment"
    )
    if experiment:
        noise = level * st.slider(
            "Noise to add, σ in 255ths", 1, 100, 25, help="Gray levels, in an 8-bit image.", **widgets.kept("noise")
        )
        sigma = (
            noise
            if st.checkbox("Tell the methods σ", help="Otherwise they estimate it.", **widgets.kept("told"))
            else None
        )
    else:
        help = "The noise's standard deviation in the file's units, if you know it."
        noise, sigma = (
            0.0,
            st.number_input(
                "σ", 0.0, value=None, format="%g", placeholder="Estimate it", help=help, **widgets.kept("own_sigma")
            ),
        )
    methods, crop = workbench.choose_methods(), region.choose_crop(source)
    effort, seed = workbench.choose_effort(), workbench.choose_seed()

base = Recipe("denoise", Damage(crop, noise, seed=seed), sigma=sigma, effort=effort)
bench = workbench.Workbench(source, base, {METHOD_NAMES[method]: replace(base, method=method) for method in methods})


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
    widgets.headline("What if σ is wrong? K-SVD must be told the noise level; BPFA infers it.")
    bench.button("Run the slides' experiment", contest, help="Nine runs, at σ = 15, 25 and 50. Try a crop first.")
    rounds = [bench.outcomes(contenders(true_level)) for true_level in LEVELS]
    if all(len(outcomes) == 3 for outcomes in rounds):
        scores = {name: [f"{outcomes[name].scores['psnr']:.2f} dB" for outcomes in rounds] for name in rounds[0]}
        inferred = [f"{outcomes['BPFA told nothing'].restoration.sigma / level:.1f}" for outcomes in rounds]
        widgets.table({"True σ": [str(true_level) for true_level in LEVELS], **scores, "BPFA's σ": inferred})
        last = next(iter(rounds[-1].values())).recipe
        trial = Trial.of(source.picture, last.damage, source.peak)
        st.caption(f"Close-ups at σ = {LEVELS[-1]}.")
        widgets.row(Comparison(trial, last, rounds[-1], region.look(source), images.point()).close_ups())

"""The page, the command line and the Python that the page shows give identical numbers."""

import json
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from patchscope.cli.main import main

PHOTO = data.astronaut()[100:240:2, 150:290].astype(np.float64)


@pytest.fixture
def uploaded(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("in.npy", PHOTO)
    np.save("mask.npy", np.random.default_rng(0).random(PHOTO.shape[:2]) > 0.8)
    return app.upload("in.npy", PHOTO)


def shown_python(app):
    exec(app.set(export=True).code[0].value, names := {})
    return names


def test_exploring(uploaded, capsys):
    uploaded.set(at="40-30", neighbors=70, centers="all", window=40, mirror=True, seed=3).visit("Normality")
    page = uploaded.session_state.visitor._latest["exploration"][1]
    main("explore in.npy --at 40,30 --neighbors 70 --centers all --window 40 --mirror --seed 3 --json".split())
    printed = json.loads(capsys.readouterr().out)
    for e in (page, shown_python(uploaded)["e"]):
        assert printed["group"]["centers"] == e.group.centers.tolist()
        assert printed["pca"]["variances"] == e.pca.variances.tolist()
        assert printed["mixture"]["labels"] == e.mixture.labels.tolist()
        assert printed["normality"]["p_values"] == e.normality.p_values.tolist()
        assert printed["verdict"]["p_value"] == e.verdict.p_value


@pytest.mark.parametrize(
    ("page", "button", "settings", "command"),
    [
        (
            "Denoise",
            "Denoise",
            {"noise_is": "Experiment", "noise": 51, "methods": ["bpfa"]},
            "denoise --add-noise {fifth} --method bpfa",
        ),
        ("Denoise", "Denoise", {"noise_is": "My image is noisy", "own_sigma": 9.0}, "denoise --sigma 9"),
        (
            "Inpaint",
            "Inpaint",
            {"holes_are": "Experiment", "mask": "text", "crop": "128"},
            "inpaint --remove text --crop 6,0,134,70",
        ),
        (
            "Inpaint",
            "Inpaint",
            {"holes_are": "My image has holes", "holes": "2,5,20,15", "crop": "128"},
            "inpaint --mask mask.npy --invert-mask --hole 2,5,20,15 --crop 6,0,134,70",
        ),
        ("Sensing", "Recover", {"solvers": ["OMP"], "dictionaries": ["DCT"]}, "sense --method ksvd --dictionary dct"),
    ],
)
def test_restoring(uploaded, page, button, settings, command):
    uploaded.visit(page).set(effort="fast", trial_seed=2, **settings)
    if "--mask" in command:
        uploaded.upload("mask.npy", Path("mask.npy").read_bytes(), picker=1).set(invert=True)
    visitor = uploaded.work(button).session_state.visitor
    [job], source = visitor.jobs.values(), visitor.uploads.by_name["in.npy"].source
    on_page = visitor.results.get(job.keys[0]).restoration.image

    task, *flags = command.format(fifth=source.peak / 255 * 51).split()
    assert main([task, "in.npy", "out.npy", "--effort", "fast", "--seed", "2", *flags]) == 0
    np.testing.assert_array_equal(np.load("out.npy"), on_page)
    np.testing.assert_array_equal(shown_python(uploaded)["result"].image, on_page)

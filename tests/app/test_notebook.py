import re
import subprocess
import sys
import tomllib
from html import unescape
from importlib.metadata import EntryPoint
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import patchcore
import patchscope
from patchcore import display

ROOT = Path(patchscope.__file__).parents[1]
IMAGE = data.camera()[100:148, 200:264]
NOISY = patchcore.add_noise(IMAGE, 20)


def captions(result):
    return re.findall("<figcaption>(.*?)</figcaption>", result._repr_html_())


@pytest.fixture(scope="module")
def e():
    return patchcore.explore(IMAGE, (30, 24), neighbors=49)


@pytest.mark.parametrize(
    ("stage", "caption"),
    [
        ("group", "All 50 patches"),
        ("coherence", "Normalised positions"),
        ("pca", "The first 40 eigenpatches"),
        ("mixture", "Spectra"),
        ("normality", "Q-Q plots"),
        ("verdict", "How many Gaussians?"),
        ("specimen", "The image, as it is explored"),
    ],
)
def test_each_stage_shows_its_pages_figures_and_prints_one_line(e, stage, caption):
    result = attrgetter(stage)(e)
    assert caption in captions(result)
    assert re.fullmatch(rf"{type(result).__name__}\(.{{10,160}}\)", repr(result))


def test_an_exploration_prints_without_computing_and_shows_its_four_answers():
    e = patchcore.explore(IMAGE, (30, 24), neighbors=49)
    assert repr(e) == "Exploration(at=(30, 24), group=<Group>)"
    assert "pca" not in vars(e)
    html = unescape(e._repr_html_())
    assert all(answer in html for answer in e.verdict.sentences.values())


@pytest.mark.parametrize(
    ("make", "caption"),
    [
        (lambda: patchcore.denoise(NOISY, effort="fast"), "Result"),
        (lambda: patchcore.denoise(np.stack([NOISY[:16, :24]] * 3), axes="TYX", effort="fast"), "Result"),
        (lambda: patchcore.estimate_noise(NOISY), "Noise spectrum"),
        (lambda: patchscope.read_sample("Indian Pines"), "indian_pines.npy"),
        (lambda: patchcore.denoise(NOISY[:16, :16], "bpfa", effort="fast"), "Posterior standard deviation"),
        (lambda: patchcore.learn_dictionary(IMAGE, "dct", n_atoms=16), "Atoms, the most used first"),
        (lambda: patchcore.map_dimensions(IMAGE, neighbors=30), "Effective dimension"),
        (lambda: patchcore.fit_mixture(np.random.default_rng(0).random((30, 5))), "Spectra"),
    ],
)
def test_other_results_show_themselves(make, caption):
    result = make()
    assert caption in captions(result)
    assert len(repr(result)) < 260


def test_a_flat_image_shows_why_there_is_nothing_to_see():
    e = patchcore.explore(np.ones((30, 30)), (15, 15), centers="all")
    assert "are identical" in e._repr_html_()
    assert [captions(stage) for stage in (e.pca, e.normality)] == [[], []]
    assert "weights are 100%" in e.mixture._repr_html_()
    assert "No place has a group" in patchcore.map_dimensions(np.ones((30, 30)))._repr_html_()


def test_an_installed_core_finds_the_figures_through_the_entry_point(e, monkeypatch):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["entry-points"]
    points = {group: [EntryPoint(*item, group) for item in items.items()] for group, items in declared.items()}
    monkeypatch.setattr(display, "RENDERERS", [])
    monkeypatch.setattr(display.metadata, "entry_points", lambda group: points.get(group, []))
    assert "The window" in captions(e.group)
    points.clear()
    assert e.group._repr_html_() is None


def test_the_core_loads_no_figures_until_a_notebook_asks():
    script = "import sys, patchcore; repr(patchcore.fit_mixture([[0], [1]])); sys.exit('patchscope' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)

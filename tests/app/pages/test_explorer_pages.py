import re
from io import BytesIO

import numpy as np
import pytest
from scipy.io import savemat
from skimage import data

import patchcore
from patchcore.patches.candidates import extract_candidates
from patchscope import read_sample
from patchscope.ui.explore import explorer

PAGES = ["Select", "Neighbors", "PCA", "Mixture", "Normality"]


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (
            "Cat",
            {
                "neighbors": 40,
                "window": 40,
                "patch_size": 5,
                "mirror": True,
                "normalize_variance": True,
                "n_components": 5,
            },
        ),
        (
            "Indian Pines",
            {"neighbors": 50, "window": 30, "centers": "all", "gradient": "bilinear", "mixture_fit": "paper"},
        ),
    ],
)
def test_every_page_gives_the_cores_verdict_under_shared_options(app, image, options):
    app.set(image=image, at="30-40", **options)
    verdict = patchcore.explore(read_sample(image).pixels, (30, 40), **options).verdict
    assert [app.visit(page).headline for page in PAGES[1:]] == list(verdict.sentences.values())


@pytest.mark.parametrize(
    ("pixels", "options", "words"),
    [
        (np.full((40, 40), 7), {"centers": "all"}, "identical"),
        (np.full((40, 40), 7), {}, "no edge point"),
        (np.tile(np.arange(40) > 20, (40, 1)), {"centers": "harris"}, "no corner"),
        (np.eye(5), {}, "smaller than one"),
        (data.camera()[100:112, 200:212], {"centers": "all", "normalize_orientation": False}, "Not testable|has only"),
        (data.camera()[100:140, 200:240], {"neighbors": 1}, "Not testable|closest 1 "),
        (data.camera()[100:140, 200:240], {"patch_size": 2, "neighbors": 30, "at": "0-39"}, "."),
        (data.coffee()[100:140, 180:220, :2], {"neighbors": 9}, "Not testable|closest 9 "),
    ],
)
def test_awkward_images_get_a_result_or_a_sentence_on_every_page(app, pixels, options, words):
    app.upload("awkward.npy", pixels).set(**options)
    for page in PAGES:
        app.visit(page)
        assert re.search(words, app.warning[0].value if app.warning else app.headline)


def test_uploads_that_differ_in_one_pixel_never_share_a_cached_result(app, monkeypatch):
    extractions = []
    monkeypatch.setattr(
        explorer, "extract_candidates", lambda *given: extractions.append(given) or extract_candidates(*given)
    )
    image = np.random.default_rng(0).integers(0, 200, (1000, 1000), dtype=np.uint8)
    seeds = []
    for value in (0, 255, 0):
        image[500, 500] = value
        app.upload("same name.npy", image).set(centers="all", normalize_orientation=False, patch_size=3)
        seeds.append(app.session_state.visitor._latest["exploration"][1].group.patches[0, 4])
    np.testing.assert_allclose(seeds, [0, 255, 0], atol=1e-3)
    before = len(extractions)
    app.set(neighbors=50)
    assert len(extractions) == before > 0


def test_a_bad_file_gets_a_sentence_and_the_previous_image_stays(app):
    before = app.upload("good.npy", data.camera()[100:200, 150:300]).headline
    assert "150×100, gray, uint8" in app.sidebar.caption[0].value
    for content in (b"", b"not an image", b"\x89PNG\r\n\x1a\n cut"):
        app.upload("bad.png", content)
        assert "Cannot read" in app.error[0].value
        assert app.headline == before


def test_an_ambiguous_file_asks_which_image(app):
    savemat(stream := BytesIO(), {"first": data.camera()[:60, :70], "second": data.grass()[:80, :90]})
    app.upload("two.mat", stream.getvalue())
    assert app.control("This file holds several images. Which one?").options == ["first", "second"]
    app.control("This file holds several images. Which one?").select("second")
    assert "90×80" in app.step().sidebar.caption[0].value
    app.control("This file holds several images. Which one?").select("first")
    assert "70×60" in app.step().sidebar.caption[0].value


def test_each_image_keeps_its_own_point_and_a_new_upload_starts_in_its_middle(app):
    app.control("x").set_value(500)
    app.step().upload("small.npy", data.camera()[100:160, 200:280])
    assert app.point == (40, 30)
    app.control("Image").select("Coffee")
    assert app.step().point == (500, 130)


def test_a_cube_says_how_it_is_explored(app):
    assert "spectral principal components" in app.set(image="Indian Pines").main.caption[0].value
    assert "bands 3, 40" in app.set(bands=[3, 40]).main.caption[0].value


def test_an_analysis_past_the_budget_is_refused_before_it_starts(app, monkeypatch):
    monkeypatch.delattr(explorer, "extract_candidates")
    assert "the limit here is 1 GB" in app.set(window=400, patch_size=16, centers="all").warning[0].value

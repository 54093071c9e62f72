"""Remembered and linked values, a visitor's own images, planes and contrast."""

import base64
import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from skimage import data
from spectral import envi

import patchcore
from patchcore.patches.candidates import extract_candidates as extract
from patchscope import budget
from patchscope.ui.components import downloads
from patchscope.ui.explore import explorer

PHOTO = data.camera()[100:160, 200:280]
REBUILD, WHICH = "Rebuild the seed from its first components", "This file holds several images. Which one?"


def plate(app, title):
    [found] = [html.proto.body for html in app.get("html") if f'alt="{title}' in html.proto.body]
    return np.asarray(Image.open(BytesIO(base64.b64decode(re.search(r'base64,([^"]*)', found)[1]))))


def tiff(pixels, **how):
    tifffile.imwrite(stream := BytesIO(), pixels, **how)
    return stream.getvalue()


def test_a_remembered_value_is_brought_into_a_smaller_range_and_shown(app):
    app.visit("PCA").control(REBUILD).set_value(96)
    app.step().control("Component on x").set_value(150)
    app.step().visit("Select").control("Edge").click()
    app.step().visit("PCA")
    assert (app.control(REBUILD).value, app.control("Component on x").value) == (64, 64)
    assert plate(app, "The mean, the seed from 64 components").size
    assert app.set(image="Coffee").control(REBUILD).value == 96


def test_a_released_link_opens_and_bad_values_in_it_come_into_range(open_link):
    app = open_link(image="Camera", at="9000-120", centers="All", neighbors="5000", window="nan", patch_size="x")
    assert app.point == (511, 120)
    assert app.headline == patchcore.explore(data.camera(), (511, 120), centers="all", neighbors=1000).headline
    assert (app.control("Neighbours").value, app.control("Window").value) == (1000, 100)


def test_an_examples_text_goes_with_its_options_and_pins_name_theirs(app):
    app.set(neighbors=30).control("Edge").click()
    assert "tripod" in app.step().info[0].value
    for normalized in (False, True):
        app.set(neighbors=30, normalize_mean=normalized).control("Pin").click()
        assert not app.step().info
    first, second = (text.value for text in app.main.text)
    assert "normalise mean: True" in second
    assert "normalise" not in first


@pytest.mark.parametrize("name", ["two.mat", "My upload"])
def test_an_uploads_link_keeps_its_point_past_a_sample_and_a_second_variable(open_link, name):
    app = open_link(image=name, at="11-22")
    assert name in app.info[0].value
    app.control("Image").select("Brick")
    savemat(stream := BytesIO(), {"first": PHOTO, "second": PHOTO.T})
    app.step().upload("two.mat", stream.getvalue())
    for variable in ("first", "second"):
        app.control(WHICH).select(variable)
        assert app.step().point == (11, 22)
    app.control("Image").select("Brick")
    assert [box.label for box in app.step().selectbox] == ["Image"]


def test_uploads_stay_in_the_list_until_they_pass_the_budget(app, monkeypatch):
    app.upload("a.npy", PHOTO).upload("a.npy", PHOTO.T).upload("a.npy", PHOTO)
    assert app.control("Image").options[-2:] == ["a.npy (2)", "a.npy"]
    monkeypatch.setattr(budget, "IMAGES_GB", 2.5 * PHOTO.nbytes / budget.GB)
    assert app.upload("b.npy", PHOTO).control("Image").options[-2:] == ["a.npy", "b.npy"]
    assert "a.npy (2)" not in app.control("Image").options
    assert "was closed" in app.toast[0].value


@pytest.mark.parametrize("order", [("c.hdr", "c.img"), ("c.img", "c.hdr")])
def test_a_header_and_its_data_may_come_one_after_the_other(app, tmp_path, order):
    envi.save_image(str(tmp_path / "c.hdr"), np.dstack([PHOTO] * 5))
    for name in order:
        app.upload(name, Path(tmp_path, name).read_bytes())
    assert "80×60, 5 bands" in app.sidebar.caption[0].value


def test_every_page_works_on_the_plane_that_is_shown(app):
    stack = np.stack([[np.roll(PHOTO, (3 * t, 5 * z), (0, 1)) for z in range(2)] for t in range(3)])
    calibration = {"resolution": (4, 4), "metadata": {"axes": "TZYX", "unit": "um"}}
    app.upload("cells.tif", tiff(stack, imagej=True, **calibration)).control("T").set_value(2)
    app.step().control("Z").set_value(1)
    e = patchcore.explore(stack[2, 1], (40, 30))
    assert app.step().headline == e.headline
    # The window is the 80 pixels of the image, 20 µm, so a bar of 5 µm is a quarter of it.
    centres = plate(app.visit("Mixture"), "Centres")
    assert (centres[-7 * (centres.shape[1] // 200)] == 255).all(axis=1).sum() == centres.shape[1] // 4
    assert app.headline == e.verdict.modality
    for page in ("Dictionary", "Denoise", "Inpaint", "Sensing"):
        assert app.visit(page).headline


def test_the_user_says_what_the_pages_of_a_plain_tiff_are(app):
    app.upload("pages.tif", tiff(np.stack([PHOTO + page for page in range(5)]), metadata=None))
    assert app.control("T").max == 4
    app.control("Pages are").select("C")
    assert "5 bands" in app.step().sidebar.caption[0].value
    app.control("Pages are").select("Z")
    assert app.step().control("Z").max == 4


def test_the_exports_hold_the_pages_own_choices(app, monkeypatch):
    menus = []
    monkeypatch.setattr(downloads, "menu", lambda source, code, files: menus.append(files))
    app.set(neighbors=30, window=30, rebuild=7, axis_x=4, components=[2, 11], spectrum="linear").visit("PCA")
    report, pictures = (build() for _, build in list(menus[-1].values())[:2])
    for words in ("seed from 7 components", "components 4 and 2", "components 4 and 3", "Spectrum, linear", "<td>11<"):
        assert words in report
    with ZipFile(BytesIO(pictures)) as archive:
        [name] = [name for name in archive.namelist() if "from-7-components" in name]
        np.testing.assert_array_equal(Image.open(archive.open(name)), plate(app, "The mean, the seed from 7"))


def test_a_window_too_large_for_a_visitors_cache_is_not_kept_in_it(app, monkeypatch):
    sizes = []
    monkeypatch.setattr(explorer, "extract_candidates", lambda *given: sizes.append(given[2].window) or extract(*given))
    for window in (40, 300):
        app.set(window=window, centers="all", neighbors=20).set(neighbors=21)
    assert sizes == [40, 300, 300]


def test_contrast_is_in_the_files_units_and_changes_no_result(app):
    dark = PHOTO.astype(np.uint16) + 1000
    app.upload("dark.npy", dark).set(centers="all", normalize_orientation=False)
    before = app.headline
    app.set(black=1000, white=1100, gamma=0.5)
    seed = app.session_state.visitor._latest["exploration"][1].group.patches[0]
    shown = plate(app, "The seed and its")
    zoom, gap = 9, 4
    expected = 255 * np.sqrt(np.clip((seed.reshape(8, 8) - 1000) / 100, 0, 1))
    np.testing.assert_allclose(shown[gap : gap + 8 * zoom : zoom, gap : gap + 8 * zoom : zoom, 0], expected, atol=1)
    assert app.headline == before

import csv
import re

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

import patchcore
from patchscope import read_sample
from patchscope.finding.answers import answer

LATTICE = read_sample("Simulated lattice").pixels
LINK = "Find?image=Simulated+lattice"


def download(tab, label):
    tab.press("Export")
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name=label).click()
    return started.value.path()


def test_a_click_finds_its_like_and_the_histogram_moves_the_threshold(open_tab):
    tab = open_tab("Find")
    tab.press("Try a simulated lattice")
    expect(tab.main).to_contain_text("A simulated crystal")
    tab.click_pixel(109, 188, LATTICE.shape)
    dim = patchcore.find_matches(LATTICE, (109, 188))
    expect(tab.headline).to_have_text(answer(dim))
    tab.settle()

    tab.click(tab.main.locator("[class*=st-key-scores] svg.marks"), 0.88, 0.3)
    expect(tab.page).to_have_url(re.compile("threshold="))
    threshold = float(re.search(r"threshold=([\d.]+)", tab.page.url)[1])
    assert len(dim.with_threshold(threshold).centers) < len(dim.centers)
    expect(tab.headline).to_have_text(answer(dim.with_threshold(threshold)))
    tab.settle()
    tab.back()
    expect(tab.headline).to_have_text(answer(dim))

    tab.press("PCA")
    expect(tab.headline).to_have_text(dim.explore(LATTICE).verdict.sparsity)
    tab.press("Examine its neighbours instead")
    expect(tab.main).not_to_contain_text("This group is the matches")


def test_regions_are_read_under_the_pointer_and_saved(open_tab):
    tab = open_tab(f"{LINK}&find=regions")
    expect(tab.headline).to_contain_text("2 regions")
    for across, label in ((0.1, 0), (0.65, 1)):
        tab.page.mouse.move(*tab.spot(tab.picture("whole"), across, 0.5))
        expect(tab.main.get_by_text(f"region {label}")).to_be_visible()
    labels = tifffile.imread(download(tab, "Label image (TIFF)"))
    assert (labels.shape, labels[:, :150].max(), labels[:, 280:].min()) == (LATTICE.shape, 0, 1)


def test_defects_are_listed_in_nanometres(open_tab):
    tab = open_tab(LINK)
    tab.main.get_by_text("Defects", exact=True).click()
    expect(tab.headline).to_contain_text("at one false alarm in 100 images")
    expect(tab.main.get_by_role("img", name="Each place, beside what was expected")).to_be_visible()
    tab.settle()
    with download(tab, "The defects (CSV)").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    expect(tab.headline).to_contain_text(f"{sum(row['flagged'] == '1' for row in rows)} defects")
    x, y = (round(float(rows[0][name])) for name in ("x_px", "y_px"))
    assert np.mean(LATTICE[y - 1 : y + 2, x - 1 : x + 2]) < 10
    assert float(rows[0]["x_nm"]) == pytest.approx(0.05 * x, abs=0.05)

import numpy as np
from playwright.sync_api import expect

import patchcore
from patchscope import read_image, read_sample


def download(tab, label, folder):
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name=label).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_job_survives_a_change_of_page_and_another_is_cancelled(open_tab):
    tab = open_tab("Denoise?image=Camera&crop=128&crop_at=256-256&at=256-256&methods=BPFA&methods=Gaussian+groups")
    tab.page.get_by_role("button", name="Denoise", exact=True).click()
    expect(tab.page.get_by_role("button", name="Cancel")).to_be_visible()
    tab.visit("PCA")
    tab.visit("Denoise")
    expect(tab.headline).to_contain_text("the best of 2")
    expect(tab.main).to_contain_text("BPFA: spread")

    tab.choose("Best")
    expect(tab.main).not_to_contain_text("dB")
    tab.choose("Whole")
    tab.page.get_by_role("button", name="Denoise", exact=True).click()
    tab.press("Cancel")
    expect(tab.page.get_by_role("button", name="Denoise", exact=True)).to_be_visible()
    expect(tab.main.get_by_test_id("stProgress")).to_have_count(0)

    tab.choose("Normal")
    tab.choose("128")
    expect(tab.headline).to_contain_text("the best of 2")
    tab.click(tab.picture("denoise-1"), 10.5 / 128, 100.5 / 128)
    tab.press("Open (202, 292) in the microscope")
    expect(tab.headline).to_contain_text("The seed at")
    assert "at=202-292" in tab.page.url
    tab.visit("Denoise")
    tab.press("Open it in the restored image")
    expect(tab.headline).to_contain_text("The seed at")
    expect(tab.sidebar).to_contain_text("128×128")


def test_an_uploaded_mask_and_a_dragged_rectangle_are_filled_in(open_tab, saved, photo, tmp_path):
    observed = np.random.default_rng(0).random((80, 120)) > 0.3
    tab = open_tab("Inpaint")
    tab.upload(saved("photo.png", photo))
    tab.choose("My image has holes")
    tab.upload(saved("mask.png", observed), picker=1)
    tab.drag(tab.picture("drag-"), (30.5 / 120, 20.5 / 80), (10.5 / 120, 30.5 / 80))
    expect(tab.sidebar.get_by_role("textbox", name="Rectangles")).to_have_value("10,20,31,31")
    observed[20:31, 10:31] = False

    tab.press("Inpaint")
    expect(tab.headline).to_contain_text(f"filled in the missing {100 - 100 * observed.mean():.3g}%, in")
    tab.press("Export")
    restored = read_image(download(tab, "uint8 PNG", tmp_path)).pixels
    np.testing.assert_array_equal(restored, patchcore.inpaint(photo, observed).image.clip(0, 255).round())


def test_a_cube_is_inpainted_and_shows_a_clicked_spectrum(open_tab):
    tab = open_tab("Inpaint?image=Indian+Pines&mask=Random+values%2C+per+band&observed=5&bands=30")
    tab.press("Inpaint")
    expect(tab.headline).to_contain_text("filled in the missing 95%")
    tab.settle()
    tab.click(tab.picture("inpaint-1"), 10.5 / 64, 50.5 / 64)
    for text in ("The spectrum at (10, 50)", "PSNR per band", "Spectral angle"):
        expect(tab.main).to_contain_text(text)


def test_a_sensing_run_draws_its_curve(open_tab):
    crop = read_sample("Camera").pixels[192:320, 192:320]
    error = patchcore.relative_error(crop, patchcore.recover(patchcore.measure(crop), effort="fast").image.clip(0, 255))
    tab = open_tab("Sensing?image=Camera&crop=128&crop_at=256-256&effort=Fast")
    tab.press("Recover")
    expect(tab.headline).to_contain_text(f"relative error of {error:.3f}")
    tab.press("Draw error against measurements")
    expect(tab.main.locator(".mark-symbol.role-mark path")).to_have_count(4)


def test_an_atom_is_picked_and_the_dictionary_downloaded(open_tab, tmp_path):
    tab = open_tab("Dictionary?image=Camera&crop=128&learner=K-SVD&atoms=64")
    tab.press("Learn")
    expect(tab.headline).to_contain_text("of 64 atoms")
    tab.settle()
    tab.click(tab.picture("mosaic"), 2.5 / 8, 1.5 / 8)
    expect(tab.main).to_contain_text("Where atom 11 is used")
    tab.press("Export")
    assert np.load(download(tab, "The atoms", tmp_path)).shape == (64, 64)


def test_the_report_opens_offline(open_tab, tmp_path):
    tab = open_tab("Mixture")
    tab.press("Export")
    report = download(tab, "Report", tmp_path)
    tab.page.context.set_offline(True)
    tab.page.goto(report.as_uri())
    expect(tab.page.locator("h2").first).to_have_text("Is the group coherent?")
    widths = tab.page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) > 30
    assert min(widths) > 0

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import patchcore
from benchmarks.app.browser import THREE_FRAMES
from patchscope import read_image, read_sample


def download(tab, label, folder):
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name=label).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def spot(tab, x, y, shape, pane=0):
    """Where a pixel is on the screen, in a viewer that shows all of the image."""
    tab.main.locator(".viewer[aria-busy=false]").wait_for()
    canvas = tab.main.locator(".viewer canvas").nth(pane)
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    zoom = min(box["width"] / shape[1], box["height"] / shape[0])
    return box["x"] + (x + 0.5) * zoom, box["y"] + (y + 0.5) * zoom


def test_the_viewer_zooms_in_step_reads_values_and_wipes(open_tab, saved, photo):
    tab = open_tab("Inpaint")
    tab.upload(saved("photo.png", photo))
    tab.choose("Advanced")
    tab.upload(saved("negative.png", 255 - photo), picker=2)
    tab.page.mouse.move(*spot(tab, 70, 30, photo.shape))
    for _ in range(3):
        tab.page.mouse.wheel(0, -200)
    expected = [", ".join(map(str, pixel)) for pixel in (photo[30, 70], 255 - photo[30, 70])]
    expect(tab.main.locator(".label output")).to_have_text(expected)
    expect(tab.main.locator(".status")).to_have_text(re.compile(r"\d{4}% · \(70, 30\)"))

    def colours(*shares):
        tab.page.evaluate(THREE_FRAMES)
        tab.main.locator(".viewer[aria-busy=false]").wait_for()
        script = (
            "(all, xs) => all.flatMap(c => xs.map(x => c.getContext('2d').getImageData(x * c.width, 9, 1, 1).data[1]))"
        )
        return tab.main.locator(".viewer canvas").evaluate_all(script, list(shares))

    left, right, other_left, other_right = colours(0.1, 0.9)
    assert (left + other_left, right + other_right) == pytest.approx((255, 255), abs=12)
    tab.press("Wipe")
    [before] = colours(0.3)
    tab.drag(tab.main.locator(".viewer canvas"), (0.5, 0.5), (0.1, 0.5))
    assert before + colours(0.3)[0] == pytest.approx(255, abs=12)
    assert abs(before - 127) > 12


def test_a_finger_cuts_a_hole(open_tab, saved, photo):
    tab = open_tab("Inpaint", has_touch=True)
    tab.upload(saved("photo.png", photo))
    screen = tab.page.context.new_cdp_session(tab.page)
    for kind, pixels in [
        ("touchStart", [(10, 20)]),
        ("touchMove", [(20, 30)]),
        ("touchMove", [(39, 59)]),
        ("touchEnd", []),
    ]:
        points = [dict(zip("xy", spot(tab, *pixel, photo.shape), strict=True)) for pixel in pixels]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(tab.sidebar.get_by_role("textbox", name="Rectangles")).to_have_value("10,20,40,60")


def test_the_slides_experiment_leaves_a_running_job_alone(open_tab):
    tab = open_tab("Denoise?methods=BPFA&effort=Best")
    tab.page.get_by_role("button", name="Denoise", exact=True).click()
    cancel = tab.page.get_by_role("button", name="Cancel")
    expect(cancel).to_have_count(1)
    tab.page.get_by_role("button", name="Run the slides' experiment").click()
    expect(cancel).to_have_count(2)
    both = tab.main.locator("h3").last.or_(cancel.last)
    question, button = both.evaluate_all("all => all.map(one => one.getBoundingClientRect().y)")
    assert 0 < button - question < 150
    # By key and keyboard: the previews move the buttons as they arrive.
    tab.main.locator(".st-key-cancel-wrong-sigma button").press("Enter")
    expect(tab.page.get_by_role("button", name="Run the slides' experiment", exact=True)).to_be_visible()
    tab.choose("128")
    expect(tab.page.get_by_role("button", name="Stop the running job, and denoise")).to_be_visible()
    tab.press("Cancel")


def test_a_job_survives_a_change_of_page_and_another_is_cancelled(open_tab):
    tab = open_tab("Denoise?image=Camera&crop=128&crop_at=256-256&at=256-256&methods=BPFA&methods=Gaussian+groups")
    tab.page.get_by_role("button", name="Denoise", exact=True).click()
    expect(tab.page.get_by_role("button", name="Cancel")).to_be_visible()
    tab.visit("PCA")
    tab.visit("Denoise")
    expect(tab.headline).to_contain_text("the best of 2")
    expect(tab.main).to_contain_text("BPFA: spread")

    tab.choose("Advanced")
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
    tab.page.mouse.click(*spot(tab, 10, 100, (128, 128), pane=1))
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
    tab.upload(saved("mask.png", observed), picker=1)
    tab.page.mouse.move(*spot(tab, 30, 20, photo.shape))
    tab.page.mouse.down()
    tab.page.mouse.move(*spot(tab, 10, 30, photo.shape), steps=3)
    expect(tab.main.locator(".status")).to_contain_text("21×11")
    tab.page.mouse.up()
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
    tab.page.mouse.click(*spot(tab, 10, 50, (64, 64), pane=1))
    for text in ("The spectrum at (10, 50)", "PSNR per band", "Spectral angle"):
        expect(tab.main).to_contain_text(text)


def test_a_sensing_run_draws_its_curve(open_tab, tmp_path):
    crop = read_sample("Camera").pixels[192:320, 192:320]
    recovered = patchcore.recover(patchcore.measure(crop), effort="fast").image
    error = patchcore.relative_error(crop, recovered.clip(0, 255).round())
    tab = open_tab("Sensing?image=Camera&crop=128&crop_at=256-256&effort=Fast")
    tab.press("Recover")
    expect(tab.headline).to_contain_text(f"relative error of {error:.3f}")
    tab.press("Draw error against measurements")
    expect(tab.main.locator(".mark-symbol.role-mark path")).to_have_count(4)
    tab.settle()
    tab.press("Export")
    table, image = download(tab, "Errors (CSV)", tmp_path), download(tab, "uint8 PNG", tmp_path)
    assert image.name == "camera-sense-gaussian-groups-crop-192-192-320-320.png"
    rows = [line.split(",") for line in table.read_text("utf-8-sig").splitlines()]
    assert [row[1] for row in rows[1:]] == ["8", "12", "20", "32"]
    assert float(rows[3][2]) == pytest.approx(patchcore.relative_error(crop, read_image(image).pixels), abs=1e-4)


def test_an_atom_is_picked_and_the_dictionary_downloaded(open_tab, tmp_path):
    tab = open_tab("Dictionary?image=Camera&crop=128&learner=K-SVD&atoms=64")
    tab.press("Learn")
    expect(tab.headline).to_contain_text("of 64 atoms")
    tab.settle()
    tab.click(tab.picture("mosaic"), 2.5 / 8, 1.5 / 8)
    expect(tab.main).to_contain_text("Where atom 11 is used")
    tab.press("Export")
    assert np.load(download(tab, "The atoms, one", tmp_path)).shape == (64, 64)
    report = download(tab, "Report", tmp_path).read_text()
    assert "Where atom 11 is used" in report
    assert "camera.png, the 128×128 crop at (141, 56)</h1>" in report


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

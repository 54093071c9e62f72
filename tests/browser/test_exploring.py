import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import patchcore
from patchscope import read_sample

COFFEE = patchcore.explore(read_sample("Coffee").pixels, (200, 130))


def test_a_click_on_an_upload_sets_the_seed_for_all_five_pages(open_tab, saved, photo):
    tab = open_tab()
    tab.upload(saved("photo.png", photo))
    tab.choose("All")
    tab.click_pixel(37, 21, photo.shape)
    expect(tab.headline).to_contain_text("The seed at (37, 21)")
    tab.settle()
    tab.click(tab.picture("closeup"), 50.5 / 87, 30.5 / 71)
    expect(tab.headline).to_contain_text("The seed at (50, 30)")

    verdict = patchcore.explore(photo, (50, 30), centers="all").verdict
    for name, sentence in zip(["Neighbors", "PCA", "Mixture", "Normality"], verdict.sentences.values(), strict=True):
        tab.visit(name)
        expect(tab.headline).to_have_text(sentence)
        expect(tab.main.locator("svg.marks").first).to_be_visible()


def test_brushing_shows_patches_and_a_new_seed_ends_the_selection(open_tab):
    tab = open_tab("PCA")
    chart = tab.main.locator("[class*=st-key-projection] svg.marks")
    tab.drag(chart, (0.8, 0.5), (0.97, 0.86))
    expect(tab.main).to_contain_text("patches selected")
    tab.click(tab.picture("selected"), 0.55, 0.01)
    tab.settle()
    count = int(re.search(r"(\d+) patches selected", tab.main.inner_text())[1])
    x, y = re.search(r"At \((\d+), (\d+)\)", tab.main.inner_text()).groups()
    assert [int(x), int(y)] in COFFEE.group.centers[COFFEE.scores[:, 0].argsort()[-count:]].tolist()

    tab.press("Make it the seed")
    expect(tab.main).not_to_contain_text("patches selected")
    tab.visit("Select")
    expect(tab.headline).to_contain_text(f"The seed at ({x}, {y})")


def test_brushing_a_whole_histogram_selects_every_patch(open_tab):
    tab = open_tab("Normality")
    tab.drag(tab.main.locator("[class*=st-key-brushable] svg.marks"), (0.98, 0.1), (0.01, 0.1))
    expect(tab.main).to_contain_text("200 patches selected")
    tab.choose("All")
    expect(tab.main).not_to_contain_text("patches selected")


def test_a_patch_of_the_mosaic_is_picked_and_the_suggested_size_applied(open_tab):
    tab = open_tab("Neighbors")
    tab.click(tab.picture("mosaic"), 3.5 / 20, 2.5 / 10)
    x, y = COFFEE.group.centers[43]
    expect(tab.main).to_contain_text(f"At ({x:g}, {y:g})")
    suggested = COFFEE.verdict.suggested_neighbors
    tab.press(f"Use {suggested} neighbours")
    expect(tab.main).to_contain_text(f"All {suggested + 1} patches")
    expect(tab.main).not_to_contain_text("Make it the seed")


def test_the_three_examples_are_pinned_side_by_side(open_tab):
    tab = open_tab()
    for example in ("Edge", "Man-made texture", "Natural texture"):
        tab.press(example)
        tab.press("Pin")
        expect(tab.page.get_by_role("button", name="Pinned")).to_be_disabled()
    tab.visit("PCA")
    for answer in ("Sparse:", "Fairly sparse:", "Not sparse:", "Not Gaussian", "Consistent with a Gaussian"):
        expect(tab.main.get_by_role("listitem").filter(has_text=re.compile(f"^{answer}")).first).to_be_visible()
    tab.page.get_by_role("button", name="Unpin").first.click()
    expect(tab.page.get_by_role("button", name="Unpin")).to_have_count(2)


def test_the_atlas_is_read_under_the_pointer_and_a_click_finds_what_it_shows(open_tab):
    tab = open_tab("?image=Indian+Pines&atlas=true")
    atlas = patchcore.map_dimensions(read_sample("Indian Pines").pixels, step=8)
    expect(tab.main).to_contain_text(re.compile(rf"dimension: 0\s+{atlas.signal_dimensions.max():.0f}\."))
    expect(tab.main.get_by_test_id("stProgress")).to_have_count(0)
    tab.click_pixel(41, 9, (64, 64))
    expect(tab.page).to_have_url(re.compile("at=44-12"))
    dimension = f"{atlas.dimensions[1, 5]:.0f}"
    expect(tab.headline).to_contain_text(f"about {dimension} of")
    expect(tab.main.locator(".viewer .label output")).to_contain_text(f"({dimension} with the noise)")


def test_a_place_without_a_group_keeps_the_examples_the_pins_and_the_picture(open_tab):
    tab = open_tab("?image=Camera&neighbors=30")
    tab.press("Pin")
    tab.click_pixel(450, 30, (512, 512))
    expect(tab.main.get_by_test_id("stAlert")).to_contain_text("no edge point")
    tab.settle()
    for label in ("Edge", "Unpin"):
        expect(tab.page.get_by_role("button", name=label, exact=True)).to_be_visible()
    expect(tab.main.get_by_text("Atlas")).to_be_visible()


def test_touch_picks_a_pixel_of_the_zoomed_image_and_a_patch(open_tab):
    tab = open_tab("?centers=All&neighbors=49&window=30&at=300-200", has_touch=True)
    for _ in range(3):
        tab.page.get_by_role("button", name="Zoom in").tap()
        tab.settle()
    expect(tab.main.locator(".viewer[aria-busy=false]")).to_be_visible()
    zoom = float(re.match(r"[\d.]+", tab.main.locator(".viewer .status").inner_text())[0]) / 100
    x, y = tab.spot(tab.picture("whole"), 0.5, 0.5)
    tab.page.touchscreen.tap(x + 10.5 * zoom, y)
    expect(tab.headline).to_contain_text(re.compile(r"The seed at \(310, (199|200|201)\)"))
    tab.settle()
    tab.visit("Neighbors")
    tab.page.touchscreen.tap(*tab.spot(tab.picture("mosaic"), 0.35, 0.3))
    expect(tab.main).to_contain_text("rank 13,")


def test_selects_picture_recovers_from_a_request_that_fails(open_tab):
    tab = open_tab("?neighbors=30")
    tab.page.route("**/tile/0/0/0", lambda route: route.abort(), times=1)
    with tab.page.expect_event("requestfailed"):
        tab.select("Image", "Camera")
    expect(tab.main.locator(".viewer[aria-busy=false]")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "control"),
    [("PCA", "Linear"), ("Dictionary", "K-SVD"), ("Inpaint", "128"), ("Sensing", "OMP")],
)
def test_a_copied_link_reproduces_its_page(open_tab, name, control):
    tab = open_tab("?image=Cat&at=160-100&neighbors=60&window=50&mirror=true")
    tab.choose("All")
    tab.visit(name)
    tab.page.get_by_text(control, exact=True).click()
    tab.settle()
    copy = open_tab(tab.page.url)
    assert parse_qs(urlsplit(tab.page.url).query)["image"] == ["Cat"]
    expect(copy.headline).to_have_text(tab.headline.inner_text())
    controls = "stSidebarUserContent"
    expect(copy.page.get_by_test_id(controls)).to_match_aria_snapshot(tab.page.get_by_test_id(controls).aria_snapshot())
    titles = "[data-testid=stMarkdown] strong, figcaption"
    expect(copy.main.locator(titles)).to_have_text(tab.main.locator(titles).all_inner_texts())


def test_an_uploads_link_asks_for_the_file_and_keeps_its_settings(open_tab, saved, photo):
    path = saved("private.png", photo)
    owner = open_tab("PCA?neighbors=49")
    owner.upload(path)
    owner.sidebar.get_by_label("x", exact=True).fill("30")
    owner.page.keyboard.press("Enter")
    owner.settle()

    other = open_tab(owner.page.url)
    expect(other.page.get_by_test_id("stAlert")).to_contain_text("this link is for private.png")
    expect(other.page.locator("img, canvas")).to_have_count(0)
    other.upload(path)
    expect(other.headline).to_have_text(patchcore.explore(photo, (30, 40), neighbors=49).verdict.sparsity)


def test_presenting_steps_through_the_pages_also_after_a_click_and_scales_with_the_screen(open_tab):
    tab = open_tab("?neighbors=99", viewport={"width": 1920, "height": 1080})
    tab.choose("Present")
    expect(tab.sidebar).to_be_hidden()
    tab.click(tab.picture("closeup"), 0.5, 0.5)
    tab.settle()
    tab.page.keyboard.press("ArrowRight")
    expect(tab.main).to_contain_text("All 100 patches")
    expect(tab.main.locator(".plate small").first).to_have_css("font-size", "25.5px")
    title = tab.main.locator(".role-axis-title text").filter(has_text="Neighbours")
    expect(title).to_have_css("font-size", "25px")
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    expect(title).to_have_css("font-size", "17px")
    expect(title).to_be_in_viewport(ratio=1)
    tab.page.keyboard.press("Escape")
    expect(tab.sidebar).to_be_visible()
    expect(tab.sidebar.get_by_text("Advanced")).to_be_in_viewport(ratio=1)


def test_a_file_name_stays_text(open_tab, saved, photo, tmp_path):
    name = "=1+1 **b** ![i](x.png) <img src=x> :red[r] www.example.org `c`.png"
    tab = open_tab()
    tab.upload(saved(name, photo))
    tab.press("Pin")
    expect(tab.main.get_by_test_id("stText")).to_contain_text(name)

    (tmp_path / name).write_bytes(b"no image")
    tab.sidebar.locator("input[type=file]").set_input_files(tmp_path / name)
    refusal = tab.sidebar.get_by_test_id("stAlert")
    expect(refusal).to_contain_text(name)
    expect(refusal.locator("a, img, strong")).to_have_count(0)
    expect(tab.sidebar).to_contain_text("120×80")

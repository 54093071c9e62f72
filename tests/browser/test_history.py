"""One action is one step of history, and Back, Forward and a reload bring back what was seen."""

import os
import random

from playwright.sync_api import expect

from benchmarks.app.browser import serving
from dashboard import EXPLORE, PAGES
from patchscope.samples import EXAMPLES, SAMPLES

# A long walk: PATCHSCOPE_WALK=250 pytest tests/browser -k walk
WALK = int(os.environ.get("PATCHSCOPE_WALK", 16))
TOGGLES = "[data-testid=stButtonGroup] button[data-variant], [data-testid=stRadioGroup] label"


def seen(tab):
    """The address, and the answer or the reason why there is none."""
    return tab.page.url, tab.main.locator("h3, [data-testid=stAlert]").first.text_content()


def steps(tab):
    return tab.page.evaluate("navigation.currentEntry.index")


def test_each_action_is_one_step_and_back_restores_it_with_its_result(open_tab, saved, photo):
    tab = open_tab("?neighbors=50")

    def denoise():
        tab.visit("Denoise")
        tab.press("Denoise")
        expect(tab.headline).to_contain_text("changed the values")

    actions = [
        lambda: tab.click_pixel(420, 119, (400, 600)),
        lambda: tab.select("Image", "Camera"),
        lambda: tab.press("Natural texture"),
        lambda: tab.upload(saved("first.png", photo)),
        lambda: tab.upload(saved("second.png", photo[::-1])),
        denoise,
        lambda: tab.press("Open it in the restored image"),
    ]
    trail = [seen(tab)]
    for action in actions:
        before = steps(tab)
        action()
        tab.settle()
        assert steps(tab) == before + 1
        trail.append(seen(tab))

    tab.reload()
    assert seen(tab) == trail[-1]
    for earlier in trail[-2::-1]:
        tab.back()
        assert seen(tab) == earlier
    tab.forward()
    assert seen(tab) == trail[1]


def test_under_a_sub_path_history_works_and_the_first_upload_after_a_restart_arrives(open_tab, saved, photo):
    settings = {"STREAMLIT_SERVER_BASE_URL_PATH": "lab/patches"}
    with serving(settings=settings) as first:
        tab = open_tab(f"{first.url}/Neighbors?image=Camera&neighbors=40")
        start = seen(tab)
        tab.visit("Select")
        tab.click_pixel(290, 390, (512, 512))
        tab.settle()
        assert tab.page.url.startswith(f"{first.url}/?image=Camera&neighbors=40&at=2")
        tab.reload()
        expect(tab.main.locator(".viewer[aria-busy=false]")).to_be_visible()
        tab.back()
        tab.back()
        assert seen(tab) == start
        tab.forward()
    tab.page.wait_for_selector("[data-test-connection-state=CONNECTED]", state="detached")
    with serving(settings=settings, port=first.port):
        tab.page.wait_for_selector("[data-test-connection-state=CONNECTED]")
        tab.settle()
        tab.upload(saved("photo.png", photo))
        expect(tab.headline).to_contain_text("the closest 40 of")


def some_action(tab, rng):
    page = tab.page.title().split(" · ")[0]
    toggles = tab.sidebar.locator(TOGGLES).filter(visible=True)
    pictures = tab.main.locator(".picker img, .viewer canvas")
    actions = [
        lambda: tab.visit(rng.choice(PAGES)),
        lambda: tab.visit(rng.choice(PAGES)),
        lambda: tab.select("Image", rng.choice(list(SAMPLES))),
        lambda: tab.type(rng.choice("xy"), rng.randrange(64)),
    ]
    if toggles.count():
        actions += [lambda: toggles.nth(rng.randrange(toggles.count())).click()] * 2
    if pictures.count():
        actions += [lambda: tab.click(pictures.nth(rng.randrange(pictures.count())), rng.random(), rng.random())] * 2
    if page in EXPLORE:
        actions.append(lambda: tab.type("Neighbours", rng.choice([1, 9, 30, 120])))
    if page == "Select" and tab.headline.count():
        actions.append(lambda: tab.press(rng.choice(list(EXAMPLES))))
    if tab.main.get_by_role("spinbutton", name="Component on x").count():
        actions.append(lambda: tab.type("Component on x", rng.randrange(1, 9)))
    rng.choice(actions)()
    tab.settle()


def test_a_random_walk_meets_no_exception_and_can_be_retraced(open_tab):
    tab, rng = open_tab(), random.Random(WALK)
    trail, place = [seen(tab)], 0
    for _ in range(WALK):
        before, chance = steps(tab), rng.random()
        if chance < 0.2 and place > 0:
            tab.back()
            place -= 1
        elif chance < 0.35 and place < len(trail) - 1:
            tab.forward()
            place += 1
        elif chance > 0.95:
            tab.reload()
        else:
            some_action(tab, rng)
            if tab.page.url != trail[place][0]:
                # Chromium keeps 50 steps.
                assert steps(tab) == min(before + 1, 49)
                trail = [*trail[: place + 1], seen(tab)][-45:]
                place = len(trail) - 1
        print(*seen(tab))
        assert seen(tab) == trail[place]
        assert tab.page.get_by_test_id("stException").count() == 0

"""Stepping through traces, and looking at tiles."""

from playwright.sync_api import expect

from tests.support.pages import (
    CORRIDOR,
    box,
    field,
    finished,
    fits_the_window,
    menu,
    press,
    type_across,
    with_spec,
)
from tilewalk_core.catalog import catalog


def terms(page):
    return page.locator(".term:not(.sign) .value")


def test_the_numbers_stand_under_the_rule_and_the_keyboard_moves_on(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/#/trace")
    expect(terms(page)).to_have_text(["0.15−0.15", "00", "0.1", "1", "−3", "0", "−0.50.5"])
    page.keyboard.press("ArrowRight")
    type_across(page, "", "", "", "\n")  # past Previous and the slider, to Next
    page.reload()
    expect(page.get_by_role("heading", name="Update 3 of 3")).to_be_visible()
    expect(terms(page).first).to_have_text("0.1181−0.1181")
    assert fits_the_window(page)


def test_an_episode_is_entered_step_by_step(page, refusals):
    refusals.add(422)
    page.goto("/#/trace")
    menu(page, "environment").select_option("random_walk")
    box(page, "approximator.groups").fill("10")
    menu(page, "algorithm").select_option("td")
    press(page, "Remove episode")
    press(page, "Add episode")
    type_across(page, "50", "", "10")
    press(page, "Add step")
    type_across(page, "1200", "", "-22")
    page.get_by_label("reaches the terminal state").uncheck()
    page.get_by_label("Last state").fill("60")
    press(page, "Step through")
    expect(page.locator(".step").nth(1).get_by_role("alert")).to_contain_text("1000")

    page.get_by_label("State", exact=True).nth(1).fill("120")
    press(page, "Step through")
    expect(page.get_by_role("heading", name="Update 1 of 2")).to_be_visible()
    press(page, "Next →")
    # The first update makes v̂(60) = 1, so the target is −22 + 1.
    cells = page.get_by_role("table", name="Weights").locator("td")
    expect(cells).to_have_text(["1", "0", "1", "−2.1", "−2.1"])


def test_terms_are_not_shown_where_they_would_not_give_the_result(page):
    algorithm = CORRIDOR["algorithm"] | {"optimizer": {"kind": "adam"}}
    page.goto(with_spec("trace", CORRIDOR | {"algorithm": algorithm, "episodes": 1}))
    expect(page.get_by_text("not that product alone")).to_be_visible()
    assert terms(page).count() == 0


def test_every_algorithm_can_be_stepped_through(page, server):
    for entry in catalog()["algorithms"]:
        specs = [
            {"environment": {"kind": kind}, "approximator": {"kind": "tabular"}}
            | {"algorithm": entry["example"], "max_steps": 5}
            for kind in ("short_corridor", "baird")
        ]
        spec = next(each for each in specs if server.client.post("/traces", json=each).is_success)
        page.goto(with_spec("trace", spec))
        expect(menu(page, "algorithm")).to_have_value(entry["kind"])
        assert page.get_by_role("heading", name="Update 1 of").is_visible(), entry["kind"]


def test_a_long_episode_is_traced_whole_or_else_its_start(page, server, refusals):
    refusals.add(422)
    car = {"environment": {"kind": "mountain_car"}, "algorithm": {"kind": "sarsa", "alpha": 0.1}}
    few = car | {"approximator": {"kind": "tiles", "tilings": 2, "tiles": 4}}
    length = len(server.client.post("/traces", json=few).json()["updates"])
    assert length > 300
    page.goto(f"/#/experiments/{finished(server, few | {'episodes': 1})}")
    page.locator("main").get_by_role("link", name="Step through").click()
    expect(page.get_by_role("heading", name=f"Update 1 of {length} ")).to_be_visible()
    assert page.get_by_text("Edit these episodes by hand").count() == 0

    many = car | {"approximator": {"kind": "tiles", "tilings": 8, "tiles": 20}}
    page.goto(with_spec("trace", many))
    expect(page.get_by_text("Cut off after 100 steps")).to_be_visible()
    expect(box(page, "max_steps")).to_have_value("100")


def test_a_click_shows_the_tiles_of_that_state(page, server):
    page.goto("/#/tiles")
    plane = page.locator(".chart .mark-rect").last
    expect(plane).to_be_visible()
    size = plane.bounding_box()
    plane.click(position={"x": 0.9 * size["width"], "y": 0.8 * size["height"]}, force=True)
    expect(page.locator(".chart svg")).to_contain_text("State (0.3")
    state = [float(x) for x in page.get_by_label("State", exact=True).input_value().split(",")]
    assert abs(state[0] - 0.33) < 0.04
    assert abs(state[1] + 0.042) < 0.004
    body = {
        "environment": {"kind": "mountain_car"},
        "approximator": {"kind": "tiles", "tilings": 4, "tiles": 4},
        "states": [state],
    }
    [features] = server.client.post("/features", json=body).json()["states"]
    shown = page.get_by_label("Active features").locator("td:first-child")
    expect(shown).to_have_text([str(index) for index in features["indices"]])

    menu(page, "environment").select_option("random_walk")
    page.get_by_label("State", exact=True).fill("500")
    page.keyboard.press("Enter")
    expect(page.locator(".chart svg")).to_contain_text("State 500")
    expect(field(page, "environment").get_by_role("alert")).to_have_count(0)

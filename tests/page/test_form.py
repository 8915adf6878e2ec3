import json

from playwright.sync_api import expect

from tests.support.pages import (
    CORRIDOR,
    box,
    field,
    fits_the_window,
    menu,
    press,
    sent_by,
    type_across,
    with_spec,
)
from tilewalk_core.catalog import catalog
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.limits import Limits
from tilewalk_core.presets import PRESETS


def unsent(page):
    """The body that Run would post, which is kept from the server."""
    page.route("**/experiments", lambda route: route.fulfill(status=503, json={"detail": "no"}))
    return sent_by(page, "Run", "/experiments").request.post_data_json


def test_every_preset_comes_out_of_the_form_as_it_went_in(page, refusals):
    refusals.add(503)
    for preset in PRESETS.values():
        if preset.type == "experiment":
            page.goto(with_spec("new", preset.spec))
            expect(box(page, "name")).to_have_value(preset.spec["name"])
            sent, meant = (ExperimentSpec.parse(spec) for spec in (unsent(page), preset.spec))
            assert sent == meant, preset.name
            assert plan_experiment(sent, Limits()).configs


def test_every_kind_starts_out_well_formed(page):
    page.goto("/#/new")
    for part in ("environment", "approximator", "algorithm"):
        for entry in catalog()[f"{part}s"]:
            menu(page, part).select_option(entry["kind"])
            spec = page.evaluate("new URLSearchParams(location.hash.split('?')[1]).get('spec')")
            assert getattr(ExperimentSpec.parse(json.loads(spec)), part).kind == entry["kind"]


def test_nested_kinds_schedules_and_sweeps_need_no_json(page, refusals):
    refusals.add(503)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/#/new")
    menu(page, "environment").select_option("short_corridor")
    box(page, "approximator.groups").fill("1")
    box(page, "approximator.initial_weights").fill("1.5, −1.5")
    menu(page, "algorithm").select_option("reinforce")
    menu(page, "algorithm.alpha").select_option("linear")
    box(page, "algorithm.alpha.start").fill("2^-9")
    box(page, "algorithm.alpha.over").fill("500")
    menu(page, "algorithm.baseline").select_option("yes")
    menu(page, "algorithm.baseline.approximator").select_option("mlp")
    box(page, "algorithm.baseline.approximator.hidden").fill("8")
    box(page, "algorithm.baseline.alpha").fill("0.1")
    box(page, "tags").fill("week 3, 2027")
    press(page, "Add setting to sweep")
    page.get_by_label("Setting", exact=True).fill("algorithm.baseline.alpha")
    page.get_by_label("Values", exact=True).fill("1 0.5 / 8, 2e-3,")
    page.get_by_text("More settings").click()
    box(page, "seed").fill(str(2**63 - 1))
    page.get_by_label("performance").check()
    assert fits_the_window(page)
    page.reload()

    critic = {"approximator": {"kind": "mlp", "hidden": [8]}, "alpha": 0.1}
    schedule = {"kind": "linear", "start": "2^-9", "over": 500}
    meant = CORRIDOR | {
        "approximator": {"kind": "aggregation", "groups": 1, "initial_weights": [1.5, -1.5]},
        "algorithm": {"kind": "reinforce", "alpha": schedule, "baseline": critic},
        "episodes": 1000,
        "runs": 10,
        "seed": 2**63 - 1,
        "metrics": ["performance"],
        "tags": ["week 3", "2027"],
        "sweep": {"algorithm.baseline.alpha": [1, "0.5 / 8", 0.002]},
    }
    assert ExperimentSpec.parse(unsent(page)) == ExperimentSpec.parse(meant)


def test_an_algorithm_that_is_new_to_the_catalog_gets_its_fields(page, server, refusals):
    refusals.add(503)
    grown = server.client.get("/catalog").json()
    fields = {"kind": {"const": "novel", "default": "novel"}, "patience": {"type": "integer"}}
    grown["$defs"]["Novel"] = {"type": "object", "properties": fields}
    grown["experiment"]["fields"]["algorithm"]["oneOf"].append({"$ref": "#/$defs/Novel"})
    page.route("**/catalog", lambda route: route.fulfill(json=grown))
    page.goto("/#/new")
    menu(page, "algorithm").select_option("novel")
    page.get_by_label("Patience").fill("3")
    assert unsent(page)["algorithm"] == {"kind": "novel", "patience": 3}


def test_errors_appear_beside_their_field_until_mended(page, refusals):
    refusals.add(422)
    page.goto(with_spec("new", CORRIDOR | {"gamma": 7}))
    expect(box(page, "gamma")).to_have_value("7")
    page.get_by_text("More settings").click()
    box(page, "algorithm.alpha").fill("fast")
    page.keyboard.press("Enter")
    expect(field(page, "algorithm.alpha").get_by_role("alert")).to_contain_text("not 'fast'")
    expect(box(page, "algorithm.alpha")).to_be_focused()
    expect(field(page, "gamma").get_by_role("alert")).to_be_visible()

    box(page, "algorithm.alpha").fill("0.001")
    box(page, "gamma").clear()
    press(page, "Add setting to sweep")
    type_across(page, "gamma", "0.9, 3\n")
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(field(page, "sweep.gamma").get_by_role("alert")).to_contain_text("gamma = 3")
    page.keyboard.press("Backspace")
    page.keyboard.type("1\n")
    expect(page.get_by_role("status")).to_have_text("succeeded")

from pathlib import Path

import numpy as np
import pytest

from tilewalk import InvalidInput, load_spec
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.limits import Limits

EXAMPLES = Path(__file__).parents[2] / "examples"


def configs(spec, changes):
    return plan_experiment(ExperimentSpec.parse(load_spec(spec, changes)), Limits()).configs


@pytest.mark.parametrize("name", ["figure-9.1.json", "figure-9.2-left.toml", "figure-13.1.yaml"])
def test_the_example_files_equal_their_presets(name):
    assert load_spec(EXAMPLES / name) == load_spec(Path(name).stem)


def test_a_change_leaves_the_preset_and_the_callers_spec_alone():
    spec = load_spec("figure-9.1")
    assert load_spec(spec, {"algorithm.alpha": np.float32(0.5)})["algorithm"]["alpha"] == 0.5
    load_spec("figure-9.1", {"algorithm.alpha": 0.5})
    assert spec["algorithm"]["alpha"] == load_spec("figure-9.1")["algorithm"]["alpha"] == 2e-5


@pytest.mark.parametrize(
    ("sweep", "count"),
    [
        ({"algorithm.alpha": [0.1, 0.2]}, 1),
        ({"algorithm.alpha": [0.1, 0.2], "algorithm.n": [1, 2, 3]}, 3),
        ({"algorithm": [{"kind": "td", "alpha": 0.1}, {"kind": "gradient_mc", "alpha": 0.2}]}, 2),
        ([{"algorithm.alpha": a, "algorithm.n": n} for a in (0.1, 0.2) for n in (1, 2)], 2),
        ([{"algorithm.alpha": 0.1}, {"algorithm.alpha": 0.2}], 1),
        ([{"algorithm": {"kind": "gradient_mc", "alpha": 0.1}}, {"gamma": 0.5}], 2),
    ],
)
def test_no_sweep_undoes_a_change(sweep, count):
    spec = load_spec("figure-9.2-left") | {"sweep": sweep}
    assert [each.algorithm.alpha for each in configs(spec, {"algorithm.alpha": 0.5})] == [
        0.5
    ] * count


def test_changes_can_sweep_remove_and_reach_into_lists():
    assert len(configs("figure-13.1", {"sweep.gamma": (0.9, 1)})) == 6
    assert len(configs("example-6.2", {"sweep.seed": range(2)})) == 14
    spec = load_spec("figure-13.1", {"sweep": None, "approximator.initial_weights.1": 3})
    assert "sweep" not in spec
    assert spec["approximator"]["initial_weights"][1] == 3


@pytest.mark.parametrize(
    ("text", "sweep"),
    [
        ("[sweep]\nalgorithm.alpha = [1, 2]", {"algorithm.alpha": [1, 2]}),
        ("[[sweep]]\nalgorithm.alpha = 1", [{"algorithm.alpha": 1}]),
        ('[[sweep]]\npolicy = {kind = "uniform"}', [{"policy": {"kind": "uniform"}}]),
    ],
)
def test_dotted_keys_in_a_toml_sweep_are_paths(tmp_path, text, sweep):
    (tmp_path / "spec.toml").write_text(text)
    assert load_spec(tmp_path / "spec.toml") == {"sweep": sweep}


@pytest.mark.parametrize(
    ("spec", "changes", "message"),
    [
        ("figure9.1", {}, "did you mean 'figure-9.1'"),
        ("absent.yaml", {}, "absent.yaml: cannot be read"),
        ("figure-9.1", {"episodes.x": 1}, "episodes has no part called x"),
        ("figure-9.1", {"algorithm..alpha": 1}, "not a dotted path"),
        ("figure-9.1", {"sweep.gamma": 1}, "must be a list"),
        ("figure-9.1", {"gamma": object()}, "is not text, a number"),
    ],
)
def test_mistakes_are_named(spec, changes, message):
    with pytest.raises(InvalidInput, match=message):
        load_spec(spec, changes)

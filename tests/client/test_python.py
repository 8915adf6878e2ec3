"""The Python interface, in this process and against a real server."""

import os
import subprocess
import sys
import threading
from dataclasses import asdict

import httpx2
import numpy as np
import pytest

import tilewalk
from tests.support.processes import until

TD = "figure-9.2-left"
SWEEP = {"episodes": 300, "runs": 4, "snapshots": [10], "sweep.algorithm.alpha": [0.01, 0.1, 1e6]}
ENDLESS = {"episodes": 10**11}


@pytest.fixture(scope="module")
def both(server):
    with tilewalk.Client(server) as client:
        return tilewalk.run(TD, SWEEP), client.run(TD, SWEEP)


def test_results_are_identical_here_and_on_a_service(both):
    local, remote = both
    assert local.spec == remote.spec
    assert local.summary["configs"] == remote.summary["configs"]
    np.testing.assert_equal(*([asdict(each) for each in result.configs] for result in both))
    assert local.values(points=5).json == remote.values(points=5).json
    assert local.compare(by="final").json == remote.compare(by="final").json
    assert local.to_frame(runs=True).equals(remote.to_frame(runs=True))
    assert repr(local) == repr(remote)


@pytest.mark.parametrize("place", [0, 1])
def test_a_result_holds_arrays_a_frame_and_a_picture(both, place, tmp_path):
    result = both[place]
    sound, _, diverged = result.configs
    curve = sound.curves["rmsve"]
    assert curve.points.tolist() == list(range(301))
    assert curve.runs.shape == (4, 301)
    np.testing.assert_allclose(curve.mean, curve.runs.mean(axis=0))
    assert sound.weights.shape == sound.snapshots[0]["weights"].shape == (4, 10)
    assert diverged.weights.dtype == float
    assert np.isnan(diverged.weights).all()
    rows = result.to_frame().query("config == 0 and metric == 'rmsve'")
    assert rows["mean"].tolist() == curve.mean.tolist()
    rows = result.to_frame(runs=True).query("config == 0 and metric == 'rmsve'")
    assert np.array_equal(rows.pivot(index="run", columns="episode", values="value"), curve.runs)
    assert set(rows["algorithm.alpha"]) == {0.01}
    assert result.values(config=0).configs[0]["true_values"].shape == (1000,)
    assert "4 of 4 runs diverged" in repr(result)
    assert result._repr_png_().startswith(b"\x89PNG")
    result.save_weights(tmp_path / "w.npz")
    assert np.array_equal(np.load(tmp_path / "w.npz")["0/weights"], sound.weights)
    with pytest.raises(tilewalk.TilewalkError, match=r"3 configs; use configs\[k\].curves"):
        _ = result.curves


def test_the_number_of_threads_changes_nothing_and_progress_rises_to_one():
    shares, changes = [], {"episodes": 20_000, "runs": 12}
    many = tilewalk.run(TD, changes, workers=3, progress=shares.append)
    assert np.array_equal(many.weights, tilewalk.run(TD, changes, workers=1).weights)
    assert len(np.unique(many.weights, axis=0)) == 12
    assert shares[0] < shares[-1] == 1


@pytest.fixture(params=["here", "service"])
def place(request):
    return tilewalk if request.param == "here" else request.getfixturevalue("client")


def test_traces_analyses_and_features(place, tmp_path):
    step = {"states": [150], "rewards": [1]}
    trace = place.trace(TD, {"episodes": [step], "algorithm.alpha": 0.5})
    assert trace.weights.tolist() == [0, 0.5, *[0] * 8]
    assert "Episode 0" in str(trace)
    walk = {"kind": "random_walk", "states": 5, "max_jump": 1, "left_reward": 0}
    analysis = place.analyse(TD, {"environment": walk, "approximator.groups": 5})
    np.testing.assert_allclose(analysis.values, np.arange(1, 6) / 6)
    assert analysis.action_values.shape == (5, 2)
    spec = {"environment": walk, "approximator": {"kind": "tabular"}, "states": np.array([2, 5])}
    features = place.features(spec)
    assert np.array_equal(features.matrix(), np.eye(5)[[1, 4]])
    for pictured in (analysis, features):
        pictured.save_plot(tmp_path / "chart.json")
        assert "vega-lite" in (tmp_path / "chart.json").read_text()


def test_a_bad_spec_names_its_fields(place):
    with pytest.raises(tilewalk.InvalidInput) as raised:
        place.run(TD, {"algorithm.alpha": -1, "runs": 0})
    assert [fault.field for fault in raised.value.errors] == ["algorithm.alpha", "runs"]
    with pytest.raises(tilewalk.InvalidInput, match="is an analysis"):
        place.run("example-13.1")
    with pytest.raises(tilewalk.InvalidInput, match=r"set a value for algorithm\.alpha"):
        place.trace("figure-13.1")


def interrupt(done):
    if done > 0:
        raise KeyboardInterrupt


def test_an_interrupt_stops_the_threads():
    with pytest.raises(KeyboardInterrupt):
        tilewalk.run(TD, ENDLESS | {"runs": 8}, progress=interrupt)
    until(lambda: not any(each.name.startswith("tilewalk_") for each in threading.enumerate()))


def test_an_interrupt_cancels_on_the_service(client):
    with pytest.raises(KeyboardInterrupt):
        client.run(TD, ENDLESS | {"name": "interrupted"}, progress=interrupt)
    assert [each.status for each in client.list(name="interrupted")] == ["cancelled"]


def test_an_experiments_life_on_a_service(client):
    id = client.submit(TD, ENDLESS, idempotency_key="once é").id
    assert client.submit(TD, ENDLESS, idempotency_key="once é").id == id
    with pytest.raises(tilewalk.WaitTimeout, match=f"{id} is still"):
        client.wait(id, timeout=0.1)
    assert client.cancel(id).status == client.wait(id).status == "cancelled"
    with pytest.raises(tilewalk.NoResult, match="was cancelled"):
        client.result(id)
    client.delete(id)
    with pytest.raises(tilewalk.NotFound):
        client.get(id)


def test_imports_wait_until_they_are_needed(server):
    script = f"""
import sys, tilewalk, tilewalk.cli
assert not {{"numpy", "pydantic", "httpx2"}} & set(sys.modules)
client = tilewalk.Client({server!r})
result = client.run({TD!r}, {{"episodes": 5}})
result.configs, repr(result), str(client.trace({TD!r}))
assert not {{"llvmlite", "pandas"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_exported_name_exists():
    assert all(getattr(tilewalk, name).__name__ == name for name in tilewalk.__all__)
    assert not hasattr(tilewalk, "absent")


def test_a_preset_goes_by_itself_by_its_number_or_by_the_book_s_name():
    [preset] = [each for each in tilewalk.presets() if each.name == TD]
    for source in (preset, "9.2-left", "Figure 9.2 (left)"):
        assert tilewalk.load_spec(source) == preset.spec
    with pytest.raises(tilewalk.InvalidInput, match="not a list"):
        tilewalk.load_spec([preset.spec])


def test_a_terminal_gets_a_bar_even_if_its_size_is_unknown(monkeypatch):
    screen, line = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(line, "w") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        tilewalk.run(TD, {"episodes": 1})
        print(file=terminal, flush=True)
        assert b"0% |" in shown.read(1000)


def test_a_service_gives_the_same_agent_and_animation(client, server):
    spec = {
        "environment": {"kind": "random_walk"},
        "approximator": {"kind": "aggregation", "groups": 10},
        "algorithm": {"kind": "td"},
        "sweep": {"algorithm.alpha": [0.1, 0.2]},
        "episodes": 10,
        "runs": 3,
        "snapshots": [5],
    }
    stored, local = client.run(spec), tilewalk.run(spec)
    assert stored.agent(config=1, run=2).value(900) == local.configs[1].weights[2, 8] != 0
    earlier = local.configs[1].snapshots[0]["weights"][1]
    assert stored.agent(config=1, run=1, snapshot=5).weights.tolist() == earlier.tolist()
    with pytest.raises(tilewalk.InvalidInput, match="run: must be the number of a run, 0 to 2"):
        stored.agent(run=3)
    drawn = httpx2.get(f"{server}/experiments/{stored.id}/animation?config=1", timeout=60)
    assert drawn.text == local.watch(config=1).svg

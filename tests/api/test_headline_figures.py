import numpy as np
from pytest import approx

BEST = [
    -0.83005,
    -0.65164,
    -0.46614,
    -0.27907,
    -0.08669,
    0.09282,
    0.2791,
    0.46614,
    0.65164,
    0.83005,
]
TD_FIXED_POINT = [
    *(-0.69322, -0.48051, -0.30333, -0.14583, -0.00094),
    *(0.12238, 0.24972, 0.38806, 0.54369, 0.73053),
]


def finished(api, preset, **changes):
    reply = api.post("/experiments?wait=60", json=api.get(f"/presets/{preset}").json() | changes)
    assert reply.json()["status"] == "succeeded", reply.text
    return reply.headers["Location"]


def test_figure_9_1_nears_the_best_weights(api):
    url = finished(api, "figure-9.1", runs=8)
    weights = np.mean(api.get(f"{url}/weights").json()["configs"][0]["weights"], axis=0)
    rmsve = api.get(f"{url}/curves").json()["configs"][0]["metrics"]["rmsve"]
    assert weights[1:-1] == approx(BEST[1:-1], abs=0.02)
    assert weights[[0, -1]] == approx([-0.823, 0.823], abs=0.01)
    assert rmsve["mean"][0] == approx(0.405436, abs=1e-6)
    assert rmsve["mean"][-1] == approx(0.054377, abs=0.003)


def test_figure_9_2_nears_the_td_fixed_point(api):
    url = finished(api, "figure-9.2-left", runs=8)
    weights = np.mean(api.get(f"{url}/weights").json()["configs"][0]["weights"], axis=0)
    assert weights == approx(TD_FIXED_POINT, abs=0.02)


def test_figure_13_1_sound_runs_improve_as_simulated_independently(api):
    configs = api.get(finished(api, "figure-13.1") + "/curves?runs=true").json()["configs"]
    expected = [(-21.6, -12.7, -11.8), (-32.0, -15.8, -12.3), (-45.6, -22.4, -14.7)]
    for config, values in zip(configs, expected, strict=True):
        runs = np.array(config["metrics"]["performance"]["runs"], dtype=float)
        sound = runs[runs[:, -1] > -100]
        assert len(sound) >= 90
        assert np.median(sound[:, [100, 400, 1000]], axis=0) == approx(values, rel=0.08)

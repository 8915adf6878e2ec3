import csv
import io

import numpy as np
import pytest
from pytest import approx
from scipy import stats

STUDY = {
    "environment": {"kind": "random_walk", "states": 19, "max_jump": 1},
    "approximator": {"kind": "tabular"},
    "algorithm": {"kind": "td", "n": 4},
    "episodes": 10,
    "runs": 20,
    "sweep": {"algorithm.alpha": [0.1, 0.4, 1e200]},
}


def finished(api, spec):
    reply = api.post("/experiments?wait=60", json=spec)
    assert reply.json()["status"] == "succeeded", reply.text
    return reply.headers["Location"]


@pytest.fixture(scope="module")
def url(api):
    return finished(api, STUDY)


def test_agrees_with_a_paired_t_test_of_the_curves(api, url):
    configs = api.get(f"{url}/curves?runs=true").json()["configs"][:2]
    slow, fast = (np.mean(np.array(c["metrics"]["rmse"]["runs"])[:, 1:], axis=1) for c in configs)
    result = api.get(f"{url}/comparison?metric=rmse&baseline=0").json()
    difference = result["configs"][1]["difference"]["mean"]
    assert result["best"] == 1
    assert [row["diverged"] for row in result["configs"]] == [0, 0, 20]
    assert [row["mean"]["value"] for row in result["configs"]] == approx(
        [slow.mean(), fast.mean(), None]
    )
    expected = stats.ttest_rel(fast, slow).confidence_interval()
    assert [difference["low"], difference["high"]] == approx(list(expected))


def test_sparse_points_give_the_same_mean_of_steps(api):
    sweep = {"record_every": [1, 3], "algorithm.alpha": [0.1]}
    result = api.get(finished(api, STUDY | {"sweep": sweep}) + "/comparison?metric=steps").json()
    every, sparse = (row["mean"] for row in result["configs"])
    assert sparse == approx(every)


def test_csv_holds_the_same_numbers(api, url):
    first = api.get(f"{url}/comparison").json()["configs"][0]
    rows = list(csv.DictReader(io.StringIO(api.get(f"{url}/comparison?format=csv").text)))
    assert [(row["metric"], row["best"], row["paired"]) for row in rows] == [
        ("rmsve", "False", "True"),
        ("rmsve", "True", ""),
        ("rmsve", "False", "True"),
    ]
    assert float(rows[0]["mean_low"]) == first["mean"]["low"]
    assert float(rows[0]["final_difference_high"]) == first["difference"]["final"]["high"]
    assert (rows[2]["mean"], rows[1]["confidence"]) == ("", "0.95")


def test_csv_keeps_a_swept_text_from_being_a_formula(api):
    url = finished(api, STUDY | {"sweep": {"algorithm.alpha": [0.1], "gamma": ["+0.5"]}})
    [row] = csv.DictReader(io.StringIO(api.get(f"{url}/comparison?format=csv").text))
    assert row["gamma"] == "'+0.5"


@pytest.mark.parametrize(
    "query",
    ["metric=performance", "metric=x", "baseline=3", "confidence=95", "confidence=nan", "metrc=x"],
)
def test_a_bad_query_names_its_field(api, url, query):
    reply = api.get(f"{url}/comparison?{query}")
    assert reply.status_code == 422
    assert reply.json()["errors"][0]["field"] == query.partition("=")[0]

"""Experiments: each registered part, growing problems and results, and each interface."""

import json
import random

import tilewalk
from tests.support.combinations import makes_no_sense, small_spec
from tilewalk_core.algorithms import ALGORITHMS
from tilewalk_core.approximators import APPROXIMATORS
from tilewalk_core.base.spec import kind_of
from tilewalk_core.environments import ENVIRONMENTS

WALK = {"kind": "random_walk"}
GROUPS = {"kind": "aggregation", "groups": 10}
TD, SARSA = ({"kind": kind, "alpha": 0.001} for kind in ("td", "sarsa"))
KINDS = {kind_of(spec): spec for spec in (*ENVIRONMENTS, *APPROXIMATORS, *ALGORITHMS)}


def experiment(environment, approximator, algorithm, episodes, **more):
    parts = {"environment": environment, "approximator": approximator, "algorithm": algorithm}
    return parts | {"episodes": episodes, **more}


def random_mdp(states):
    draw = random.Random(states)
    moves = [
        {"state": s, "action": a, "next": s_next, "probability": share, "reward": draw.random()}
        for s in range(states)
        for a in range(2)
        for s_next, share in (
            (draw.randrange(states), 0.6),
            (draw.randrange(states), 0.38),
            (None, 0.02),
        )
    ]
    return {"kind": "mdp", "states": states, "actions": 2, "transitions": moves}


def finish(client, spec):
    reply = client.post("/experiments?wait=60", json=spec).raise_for_status().json()
    if reply["status"] != "succeeded":
        raise RuntimeError(f"{reply['status']}: {reply['error']}")
    return reply


def parts(bench):
    """Each part beside plain others, for 10,000 steps times the scale."""
    usual = ("cliff_walking", "tiles", "sarsa")
    for position, registry in enumerate((ENVIRONMENTS, APPROXIMATORS, ALGORITHMS)):
        for part in registry:
            combination = [part if k == position else KINDS[kind] for k, kind in enumerate(usual)]
            if makes_no_sense(*combination):
                combination[0] = KINDS["access_control"]
            spec = small_spec(*combination, steps=100)
            unit = "steps" if "steps" in spec else "episodes"
            per_unit = max(1, finish(bench.http, spec)["summary"]["steps"] / spec[unit])

            def prepare(scale, spec=spec, unit=unit, per_unit=per_unit):
                return lambda: finish(bench.http, spec | {unit: round(10_000 * scale / per_unit)})

            yield kind_of(part), prepare


def sizes(bench):
    client = bench.http

    def learning(make):
        return lambda k: (lambda spec: lambda: finish(client, spec))(make(k))

    def posting(path, make):
        return lambda k: (lambda body: lambda: client.post(path, json=body).raise_for_status())(
            make(k)
        )

    def getting(path):
        def prepare(k):
            id_ = finish(client, experiment(WALK, GROUPS, TD, 1000, runs=10 * k))["id"]
            return lambda: client.get(f"/experiments/{id_}/{path}").raise_for_status()

        return prepare

    six_dimensions = {"kind": "acrobot"}, {"kind": "tiles", "tilings": 16, "tiles": 6}, SARSA
    two_layers = {"kind": "mountain_car"}, {"kind": "mlp", "hidden": [64, 64]}, SARSA
    table = {"kind": "tabular"}
    cases = {
        "acrobot, 16 tilings, 20 episodes": learning(
            lambda k: experiment(*six_dimensions, 20 * k, max_steps=500)
        ),
        "64 × 64 network, 10 episodes": learning(
            lambda k: experiment(*two_layers, 10 * k, max_steps=500)
        ),
        "mdp of 100 states": learning(
            lambda k: experiment(random_mdp(100 * k), table, SARSA, 1000)
        ),
        "walk of 1,000 states": learning(
            lambda k: experiment(WALK | {"states": 1000 * k, "max_jump": 100 * k}, table, TD, 1000)
        ),
        "1,000 tiny runs": learning(lambda k: experiment(WALK, GROUPS, TD, 10, runs=1000 * k)),
        "sweep of 10 configs": learning(
            lambda k: experiment(WALK, GROUPS, TD, 10, sweep={"seed": list(range(10 * k))})
        ),
        "analysis, walk of 1,000 states": posting(
            "/analyses",
            lambda k: {"environment": WALK | {"states": 1000 * k}, "approximator": GROUPS},
        ),
        "analysis, mdp of 100 states": posting(
            "/analyses", lambda k: {"environment": random_mdp(100 * k)}
        ),
        "trace of 2 episodes": posting("/traces", lambda k: experiment(WALK, GROUPS, TD, 2 * k)),
        "the same as a table": posting(
            "/traces?format=table", lambda k: experiment(WALK, GROUPS, TD, 2 * k)
        ),
        **{
            f"{path}, 10 runs": getting(path)
            for path in (
                *("curves", "curves?runs=true", "curves?runs=true&format=csv"),
                *("curves?runs=true&format=npz", "weights", "values", "comparison"),
                *("plot?format=vega-lite&chart=curves", "plot?format=png&chart=curves"),
            )
        },
    }
    yield from cases.items()


def interfaces(bench):
    """From the spec to the curves in hand."""

    def spec(k):
        return experiment(WALK, GROUPS, TD, 1000, runs=10 * k)

    def http(k):
        def fetch():
            id_ = finish(bench.http, spec(k))["id"]
            return bench.http.get(f"/experiments/{id_}/curves?runs=true").json()

        return fetch

    def command(*options):
        def prepare(k):
            file = bench.write("spec.json", json.dumps(spec(k)))
            return bench.command("run", file, "--curves", file.with_suffix(".csv"), *options)

        return prepare

    yield "HTTP", http
    yield "Client.run", lambda k: lambda: bench.client.run(spec(k), progress=False).curves
    yield "tilewalk run --server", command("--server", bench.api.url)
    yield "tilewalk.run", lambda k: lambda: tilewalk.run(spec(k), progress=False).curves
    yield "tilewalk run", command()

"""Studies, parts of one's own, agents and animations."""

import json
import os
from unittest.mock import patch

import numpy as np

import tilewalk
from benchmarks.wide.experiments import GROUPS, SARSA, WALK, experiment, finish
from tests.support.plugins import installed

CAR, POLE = {"kind": "mountain_car"}, {"kind": "cart_pole"}
TILES, TABLE = {"kind": "tiles", "tilings": 8, "tiles": 8}, {"kind": "tabular"}


def run(spec):
    return tilewalk.run(spec, progress=False)


def study_of(configs=3, steps=2000, runs=10):
    sweep = {"algorithm.alpha": np.geomspace(0.01, 0.2, configs).tolist()}
    methods = {x: {"algorithm": {"kind": x}, "sweep": sweep} for x in ("sarsa", "q_learning")}
    lengths = {"steps": steps, "tuning_runs": 3, "runs": runs}
    return {"environment": CAR, "approximator": TILES, "methods": methods} | lengths


def studies(bench):
    def running(make):
        return lambda k: lambda: str(tilewalk.study(make(k), progress=False))

    def saving(make):
        def prepare(k):
            study = tilewalk.study(make(k), progress=False)
            return lambda: study.save(bench.folder / "study")

        return prepare

    def command(k):
        file = bench.write("study.json", json.dumps(study_of(steps=2000 * k)))
        return bench.command("study", file, "--output", "study")

    yield "tilewalk.study, 3 configs", running(lambda k: study_of(configs=3 * k))
    yield "tilewalk.study, 10 fresh runs", running(lambda k: study_of(runs=10 * k))
    yield "Study.save, 3 configs", saving(lambda k: study_of(configs=3 * k))
    yield "Study.save, 10 fresh runs", saving(lambda k: study_of(runs=10 * k))
    yield "tilewalk study --output, 2,000 steps", command


def plugins(bench):
    from tilewalk import define

    @define.environment(states={"x": (0, 1)}, actions=["left", "right"], max_steps=100)
    class Ledge:
        def start_state(self, rng):
            return (0.5 * rng.uniform(),)

        def transition(self, s, a, rng):
            x = min(max(s[0] + 0.04 * a - 0.02 + 0.01 * rng.normal(), 0.0), 1.0)
            return (x,), -1.0, x >= 1.0

    @define.environment(states=lambda self: self.length, actions=["walk", "jump"])
    class Bridge:
        length: int = 3

        def outcomes(self, s, a):
            ahead = s + 1 + a if s + 1 + a < self.length else None
            return [(1, ahead, -1)] if a == 0 else [(0.75, ahead, -1), (0.25, s, -1)]

    @define.features(size=lambda self: self.count)
    class Bumps:
        count: int = 10

        def fill(self, s, x):
            for i in range(len(x)):
                x[i] = max(0.0, 1 - abs(s[0] * (len(x) - 1) - i))

    def local(make):
        return lambda k: lambda: run(make(k))

    def bridge(k):
        return {"kind": "bridge", "length": 1000 * k}

    def in_gymnasium(k):
        import gymnasium

        pole = gymnasium.make("CartPole-v1")
        return lambda: run(experiment(pole, {"kind": "mlp"}, SARSA, None, steps=1000 * k))

    def emphatic(k):
        return experiment(WALK, GROUPS, {"kind": "emphatic_td", "alpha": 1e-5}, 1000 * k)

    def command(k):
        return bench.command("run", bench.write("spec.json", json.dumps(emphatic(k))))

    ledge = {"kind": "ledge"}
    yield (
        "an environment, 1,000 episodes",
        local(lambda k: experiment(ledge, TILES, SARSA, 1000 * k)),
    )
    yield "outcomes of 1,000 states, run", local(lambda k: experiment(bridge(k), TABLE, SARSA, 10))
    yield "the same, analysed", lambda k: lambda: tilewalk.analyse({"environment": bridge(k)})
    yield (
        "a map of 10 features",
        local(lambda k: experiment(ledge, {"kind": "bumps", "count": 10 * k}, SARSA, 1000)),
    )
    yield "a Gymnasium object, 1,000 steps", in_gymnasium
    with patch.dict(os.environ, installed(bench.folder)):
        yield (
            "HTTP, an installed rule, 1,000 episodes",
            lambda k: lambda: finish(bench.http, emphatic(k)),
        )
        yield "tilewalk run, the same", command


def wide_tiles(k):
    """About 2,000 weights times k."""
    return TILES | {"tiles": round(9 * k**0.5) - 1}


def agents(bench):
    def acting(spec):
        def prepare(k):
            agent = run(spec).agent()
            states = np.random.default_rng(0).uniform(-0.05, 0.05, (100 * k, 4))
            return lambda: [agent.act(x[: 2 if spec["environment"] is CAR else 4]) for x in states]

        return prepare

    def with_agent(use):
        def prepare(k):
            agent = run(experiment(CAR, wide_tiles(k), SARSA, 5, max_steps=200)).agent()
            return lambda: use(agent)

        return prepare

    def evaluating(k):
        agent = run(on_the_car).agent()
        return lambda: agent.evaluate(100 * k, max_steps=200)

    def saved(agent):
        agent.save(bench.folder / "agent.npz")
        tilewalk.load_agent(bench.folder / "agent.npz")

    def from_a_service(k):
        spec = on_the_car | {"episodes": 5, "runs": 10, "sweep": {"seed": list(range(2 * k))}}
        id = bench.client.run(spec, progress=False).id
        return lambda: bench.client.result(id).agent()

    on_the_car = experiment(CAR, TILES, SARSA, 20, max_steps=200)
    network = experiment(POLE, {"kind": "mlp", "hidden": [64, 64]}, SARSA, 20)
    yield "act with tiles, 100 times", acting(on_the_car)
    yield "act with a 64 × 64 network, 100 times", acting(network)
    yield "100 acts, 2,000 weights", with_agent(lambda x: [x.act([0, 0]) for _ in range(100)])
    yield "evaluate, 100 episodes", evaluating
    yield "save and load, 2,000 weights", with_agent(saved)
    yield "learn on, 2,000 weights", with_agent(lambda x: x.learn(5, progress=False))
    yield "Client, one agent of 20 runs", from_a_service


def animations(bench):
    def watching(make):
        return lambda k: run(make(k)).watch

    def network(k):
        layers = {"kind": "mlp", "hidden": [round(20 * k**0.5)] * 2}
        return experiment(CAR, layers, SARSA, 2, max_steps=500)

    def grid(k):
        side = round(5 * k**0.5)
        rows = ["S".ljust(side, "."), *["." * side] * (side - 2), "G".rjust(side, ".")]
        return experiment({"kind": "gridworld", "map": rows}, TABLE, SARSA, 10, max_steps=500)

    def many_runs(k):
        return experiment(CAR, TILES, SARSA, 4, runs=20 * k, snapshots=[2], max_steps=500)

    def route(k):
        path = f"/experiments/{finish(bench.http, many_runs(k))['id']}/animation"
        return lambda: bench.http.get(path).raise_for_status()

    def remote(k):
        id = finish(bench.http, many_runs(k))["id"]
        return lambda: bench.client.result(id).watch()

    def command(k):
        file = bench.write("spec.json", json.dumps(grid(k)))
        return bench.command("run", file, "--animation", "grid.svg")

    yield (
        "watch, 2,000 weights in tiles",
        watching(lambda k: experiment(CAR, wide_tiles(k), SARSA, 2, max_steps=500)),
    )
    yield "watch, 500 weights in a network", watching(network)
    yield "watch, a grid of 25 cells", watching(grid)
    yield "HTTP, one of 20 runs", route
    yield "Client, one of 20 runs", remote
    yield "tilewalk run --animation, a grid of 25 cells", command

"""Interleaved runs, and the packed parts that make them possible."""

import threading
import time
from typing import NamedTuple

import numpy as np
import pytest

from tests.support.core import planned, run_config
from tilewalk_core.experiments.batch import Batch
from tilewalk_core.experiments.costs import runners_for
from tilewalk_core.experiments.shards import split
from tilewalk_core.jit.kernels import compiled
from tilewalk_core.jit.packing import Packed
from tilewalk_core.jit.parts import part

WALK = {
    "environment": {"kind": "random_walk"},
    "approximator": {"kind": "fourier", "order": 5},
    "algorithm": {"kind": "gradient_mc", "alpha": 1e-3},
    "episodes": 2000,
    "runs": 7,
}
CORRIDOR = {
    "environment": {"kind": "short_corridor"},
    "approximator": {"kind": "mlp", "hidden": [3]},
    "algorithm": {
        "kind": "reinforce",
        "alpha": {"kind": "inverse", "start": 0.01, "scale": 500, "per": "step"},
        "optimizer": {"kind": "adam"},
        "baseline": {"approximator": {"kind": "tabular"}, "alpha": 0.1},
    },
    "episodes": 6000,
    "max_steps": 15,
    "snapshots": [0, 7],
    "runs": 7,
}
CASES = {
    "walk": WALK,
    "long episodes": WALK
    | {"environment": {"kind": "random_walk", "max_jump": 10}, "episodes": 30},
    "two estimators, cut off": CORRIDOR,
}


def interleaved_and_alone(spec):
    [config] = planned(spec).configs
    assert runners_for(config, config.runs) > 1
    alone = [run_config(config, range(run, run + 1)) for run in range(config.runs)]
    return run_config(config), alone


def assert_same(together, alone):
    for kind in ("outcomes", "curves", "weights"):
        records = np.concatenate([getattr(each, kind) for each in alone])
        for name in records.dtype.names:
            np.testing.assert_array_equal(getattr(together, kind)[name], records[name], name)


@pytest.mark.parametrize("name", CASES)
def test_interleaving_changes_no_bit(name):
    together, alone = interleaved_and_alone(CASES[name])
    assert len(np.unique(together.weights["weights"], axis=0)) == 7
    assert_same(together, alone)


def test_runs_diverge_at_their_own_times():
    together, alone = interleaved_and_alone(
        WALK | {"algorithm": {"kind": "gradient_mc", "alpha": 1}}
    )
    assert len(set(together.outcomes["diverged_at"]) - {0}) > 1
    assert_same(together, alone)


def test_interleaved_runs_show_progress_and_can_be_cancelled():
    [config] = planned(WALK | {"episodes": 10**8, "record_every": 10**4}).configs
    batch = Batch(config, range(7))
    batch.compile()
    thread = threading.Thread(target=batch.run, daemon=True)
    thread.start()
    try:
        deadline = time.monotonic() + 30
        while (batch.results().curves["reached"] > 0).sum() < 4 and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:
        batch.cancel()
    thread.join(30)
    assert not thread.is_alive()
    reached = batch.results().curves["reached"]
    assert (reached > 0).tolist() == [True] * 4 + [False] * 3
    assert len(set(reached[:4])) == 1
    assert reached[0] <= batch.progress() * 7 * 10**8 / 4 <= 1.1 * reached[0] + 10**4


@pytest.mark.parametrize(
    "changes",
    [
        {"approximator": {"kind": "fourier", "order": 3000}},
        {"environment": {"kind": "random_walk", "states": 20_000, "max_jump": 2000}},
        {"max_steps": 10**7},
    ],
)
def test_what_is_large_is_not_built_for_several_runners(changes):
    [config] = planned(WALK | changes | {"metrics": ["steps"]}).configs
    assert runners_for(config, 7) == 1


@pytest.mark.parametrize(("runs", "sizes"), [(4, [1] * 4), (18, [2] * 9), (34, [4] * 8 + [2])])
def test_long_runs_stay_together_while_there_are_shards_for_every_worker(runs, sizes):
    shards = split(planned(WALK | {"episodes": 10**7, "runs": runs}).configs)
    assert [piece.runs for shard in shards for piece in shard.pieces] == sizes


def test_one_worker_gets_a_short_job_whole_and_a_long_one_in_fours():
    def sizes(episodes):
        shards = split(planned(WALK | {"episodes": episodes, "runs": 10}).configs, workers=1)
        return [piece.runs for shard in shards for piece in shard.pieces]

    assert (sizes(20_000), sizes(10**7)) == ([10], [4, 4, 2])


@part
class Scaled(NamedTuple):
    factor: float
    negated: bool

    def of(self, x):
        return -self.factor * x if self.negated else self.factor * x


@part
class Sample(NamedTuple):
    corner: tuple
    table: np.ndarray
    scales: tuple
    out: np.ndarray


def fill(samples):
    for k in range(len(samples)):
        sample = samples[k]
        row, column = sample.corner
        for i in range(len(sample.scales)):
            sample.out[i] = sample.scales[i].of(sample.table[row, column])


def test_compiled_code_reads_every_kind_of_field():
    table = np.arange(24, dtype=np.uint32).reshape(4, 6)[:, ::2]
    samples = Packed(
        Sample((1, 2), table, (Scaled(0.5, False), Scaled(3.0, True)), np.zeros(2)),
        Sample((-1, 0), table, (Scaled(-2.0, True), Scaled(0.25, False)), np.zeros(2)),
    )
    compiled(fill, samples)(samples)
    assert [sample.out.tolist() for sample in samples.items] == [[5, -30], [36, 4.5]]


def test_parts_of_two_types_are_not_packed_together():
    with pytest.raises(TypeError, match="one type"):
        Packed(Scaled(1.0, False), Scaled(1, False))

from tests.support.core import planned
from tests.support.jobs import TINY
from tilewalk_core.approximators import tables
from tilewalk_core.experiments.shards import Piece, ShardRun


def test_a_cancelled_shard_gives_up_its_table_and_the_next_builds_it_whole(monkeypatch):
    plan = planned(TINY | {"environment": {"kind": "random_walk", "states": 1013}})
    cancelled, other = (ShardRun(plan.configs, [Piece(0, 0, 1)]) for _ in range(2))
    kind, built = type(plan.configs[0].approximator), []

    def features_at(self, space, states, usual=kind.features_at):
        built.extend(states)
        cancelled.cancel()
        return usual(self, space, states)

    monkeypatch.setattr(tables, "CHUNK_ENTRIES", 100)
    monkeypatch.setattr(kind, "features_at", features_at)
    cancelled.run()
    assert 0 < len(built) <= 100
    assert cancelled.finished() == 0

    built.clear()
    other.run()
    assert set(built) == set(range(1013))
    assert other.finished() == 1

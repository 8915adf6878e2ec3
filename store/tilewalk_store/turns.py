"""The order of each lane: fair queueing between callers, and between one caller's jobs.

A shard's `turn` is when it would start, in seconds of estimated work, if every caller had a worker
of their own. Workers take the lowest. So a newcomer goes to the front, a flood waits behind itself,
and two sweeps take turns.
"""

from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, case, func, select

from tilewalk_store.tables import shards

SHARD_SECONDS = 0.005
"""What even the least shard costs. Each turn is this much past the last, so the front moves on."""

_waiting = shards.alias("waiting")


def front(lane: ColumnElement[Any]) -> ColumnElement[float]:
    """The turn that is next in a lane."""
    lowest = select(func.min(_waiting.c.turn)).where(
        _waiting.c.status == "queued", _waiting.c.lane == lane
    )
    return func.coalesce(lowest.scalar_subquery(), 0.0)


_backlogs = (
    select(func.sum(shards.c.seconds).label("seconds"))
    .where(shards.c.owner == bindparam("owner"), shards.c.lane == bindparam("lane"))
    .where(shards.c.status == "queued")
    .group_by(shards.c.job_id)
    .subquery()
)
# An earlier job holds up a new one by no more than the new one's own size.
_delay = case(
    (_backlogs.c.seconds < bindparam("size"), _backlogs.c.seconds), else_=bindparam("size")
)
_FIRST = select(front(bindparam("lane")) + func.coalesce(func.sum(_delay), 0.0))


def first(connection: Connection, owner: str, lane: str, seconds: float) -> float:
    """The turn of a new job's first shard, given the estimate for the whole job."""
    turn = connection.execute(_FIRST, {"owner": owner, "lane": lane, "size": seconds}).scalar_one()
    return float(turn) + SHARD_SECONDS

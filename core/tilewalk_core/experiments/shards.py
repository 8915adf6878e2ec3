"""Dividing an experiment's runs into shards, and running one."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tilewalk_core.base.cancelling import until_cancelled
from tilewalk_core.experiments.batch import Batch, Results
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.costs import run_seconds, runners_for
from tilewalk_core.experiments.siblings import group_siblings
from tilewalk_core.jit.plain import NeedsMachineCode
from tilewalk_core.markov.repeatable import repeatable

SHORTEST_SHARD, LONGEST_SHARD = 0.05, 2.0
"""Estimated seconds: long enough to hide the queue's overhead, short enough to share workers."""
WANTED_SHARDS = 16
FEWEST_SHARDS = 8
"""Keeping runs together, so that they can be interleaved, may bring the shards down to this."""
MOST_SHARDS = 1000
NUMBERS_PER_SHARD = 4_000_000


class Piece(NamedTuple):
    """Consecutive runs of one config, and of any siblings that share their episodes."""

    config: int
    first_run: int
    runs: int
    siblings: Sequence[int] = ()
    lanes: int = 1

    def configs(self) -> list[int]:
        return [self.config, *self.siblings]

    def batch(self, configs: Sequence[Config]) -> Batch:
        first, *others = (configs[number] for number in self.configs())
        return Batch(first, range(self.first_run, self.first_run + self.runs), others, self.lanes)


class Shard(NamedTuple):
    pieces: list[Piece]
    seconds: float
    """A rough estimate of its compute time."""


def split(configs: Sequence[Config], workers: int | None = None) -> list[Shard]:
    """`workers` is how many will run them, if that is known. One has nobody to share with."""
    wanted, fewest = (1, 1) if workers == 1 else (WANTED_SHARDS, FEWEST_SHARDS)
    groups = group_siblings(configs)
    firsts = [configs[numbers[0]] for numbers, _ in groups]
    costs = [run_seconds(x, group.lanes) for x, group in zip(firsts, groups, strict=True)]
    total = sum(cost * config.runs for cost, config in zip(costs, firsts, strict=True))
    target = max(min(total / wanted, LONGEST_SHARD), SHORTEST_SHARD, total / MOST_SHARDS)
    shards: list[Shard] = []
    pieces: list[Piece] = []
    seconds = filled = 0.0
    for ((number, *siblings), lanes), config, cost in zip(groups, firsts, costs, strict=True):
        stored = lanes * config.numbers_per_run() / NUMBERS_PER_SHARD
        share = max(cost / target, stored)
        together = min(runners_for(config, config.runs, lanes), total / cost / fewest, 1 / stored)
        first = 0
        while first < config.runs:
            count = min(config.runs - first, max(1, int(together), round((1 - filled) / share)))
            pieces.append(Piece(number, first, count, siblings, lanes))
            first, seconds, filled = first + count, seconds + count * cost, filled + count * share
            if filled + share / 2 >= 1:
                shards.append(Shard(pieces, seconds))
                pieces, seconds, filled = [], 0.0, 0.0
    return [*shards, Shard(pieces, seconds)] if pieces else shards


def sample_batches(configs: Sequence[Config], shards: Sequence[Shard]) -> Iterator[Batch]:
    """One run of each config. Between them, they need every kernel that the shards do."""
    pieces = (piece for shard in shards for piece in shard.pieces if piece.first_run == 0)
    return (piece._replace(runs=1).batch(configs) for piece in pieces)


class ShardRun:
    """While one thread is in `run`, others may call `progress`, `results` and `cancel`."""

    def __init__(
        self, configs: Sequence[Config], pieces: Sequence[Piece], plain_first: bool = False
    ) -> None:
        self._configs, self._pieces, self._plain_first = configs, pieces, plain_first
        self._cancelled = False
        # Replaced as a whole, so that another thread sees a consistent pair.
        self._state: tuple[tuple[Results, ...], Batch | None] = ((), None)
        self.compute_seconds = 0.0

    def run(self) -> None:
        # Every piece asks to be repeatable, and only the outermost request costs time.
        with until_cancelled(lambda: self._cancelled), repeatable():
            for piece in self._pieces:
                if self._cancelled:
                    return
                try:
                    self._run_piece(piece, self._plain_first and piece.lanes == 1)
                except NeedsMachineCode:
                    self._run_piece(piece, plain_first=False)

    def _run_piece(self, piece: Piece, plain_first: bool) -> None:
        started = time.perf_counter()
        batch = piece.batch(self._configs)
        prepared = time.perf_counter()
        batch.compile(plain_first)
        started += time.perf_counter() - prepared
        done, _ = self._state
        self._state = done, batch
        if self._cancelled:
            return
        batch.run()
        self._state = (*done, batch.results()), None
        self.compute_seconds += time.perf_counter() - started

    def cancel(self) -> None:
        """Stop within a step. What `results` gives afterward is incomplete."""
        self._cancelled = True
        if batch := self._state[1]:
            batch.cancel()

    def progress(self) -> float:
        done, batch = self._state
        runs = sum(piece.runs for piece in self._pieces[: len(done)])
        under_way = batch.progress() * len(batch.runs) if batch else 0
        return (runs + under_way) / sum(piece.runs for piece in self._pieces)

    def finished(self) -> int:
        """How many pieces are done."""
        return len(self._state[0])

    def results(self, first: int = 0, partial: bool = True) -> Iterator[tuple[Piece, Results]]:
        """By config: of the pieces that are done, from `first` on, and of the one under way."""
        done, batch = self._state
        each = [*done, batch.results()] if batch and partial else done
        for piece, results in zip(self._pieces[first:], each[first:], strict=False):
            for k, config in enumerate(piece.configs()):
                rows = slice(k * piece.runs, (k + 1) * piece.runs)
                yield Piece(config, piece.first_run, piece.runs), results.rows(rows)

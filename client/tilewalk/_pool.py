"""An experiment's shards on this machine's cores."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from tilewalk._progress import Report
from tilewalk_core.base.cancelling import until_cancelled
from tilewalk_core.experiments.batch import Batch, Results
from tilewalk_core.experiments.plain import suits_plain_python
from tilewalk_core.experiments.shards import ShardRun, sample_batches, split
from tilewalk_core.experiments.spec import Plan
from tilewalk_core.jit.elsewhere import OtherProcess
from tilewalk_core.jit.kernels import Wanted, before_compiling, kernel_for, unfilled_entry
from tilewalk_core.results.dataset import Contents, Dataset, InPieces

REPORT_SECONDS = 0.1
SEARCH_SECONDS = 0.3
"""For other kernels in a sweep. The search takes the processor from the compiler."""


def run_plan(plan: Plan, workers: int, report: Report) -> tuple[Dataset, float]:
    """The results, and the seconds spent computing them. Any exception here stops every shard."""
    shards = split(plan.configs, workers)
    quick = suits_plain_python(plan.configs)
    runs = [ShardRun(plan.configs, shard.pieces, plain_first=quick) for shard in shards]
    shares = [shard.seconds for shard in shards]
    ahead = _CompilingAhead(sample_batches(plan.configs, shards))
    hook = ahead.start if workers > 1 and len(plan.configs) > 1 and not quick else lambda: None
    pool = ThreadPoolExecutor(workers, "tilewalk", before_compiling.set, (hook,))
    try:
        pending = {pool.submit(run.run) for run in runs}
        while pending:
            report(min(1.0, float(np.average([run.progress() for run in runs], weights=shares))))
            done, pending = wait(pending, REPORT_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
    finally:
        # A thread that is compiling cannot be stopped, and is not worth waiting for.
        pool.shutdown(wait=False, cancel_futures=True)
        ahead.stop()
        for run in runs:
            run.cancel()
    report(1.0)

    pieces: dict[int, list[Results]] = {}
    for run in runs:
        for piece, results in run.results():
            pieces.setdefault(piece.config, []).append(results)

    def load(contents: Contents) -> InPieces:
        return InPieces(pieces, lambda config: (getattr(x, contents) for x in pieces[config]))

    return Dataset(plan, True, load), sum(run.compute_seconds for run in runs)


class _CompilingAhead:
    """Once one kernel turns out to be missing, it compiles the others before their shards ask.

    So one core compiles while the other runs. A fault is left for the shard to meet and report.
    """

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._batches, self._stopped, self._once = batches, False, threading.Lock()
        self._pool, self._other = ThreadPoolExecutor(3, "tilewalk"), OtherProcess()

    def start(self) -> None:
        if self._once.acquire(blocking=False) and not self._stopped:
            self._pool.submit(self._search)

    def stop(self) -> None:
        self._stopped = True
        self._other.stop()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _search(self) -> None:
        found, deadline = dict[Wanted, None](), time.thread_time() + SEARCH_SECONDS
        with until_cancelled(lambda: self._stopped):
            for batch in self._batches:
                found[batch.kernel_wanted()] = None
                if self._stopped or time.thread_time() > deadline:
                    break
        # Another process takes as long to start as a second kernel does here.
        theirs = [wanted for wanted in found if unfilled_entry(*wanted)][2::2]
        self._pool.submit(self._other.compile, theirs)
        for wanted in found:
            if wanted not in theirs:
                self._pool.submit(kernel_for, *wanted)

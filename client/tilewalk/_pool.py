"""An experiment's shards on this machine's cores."""

from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from tilewalk._progress import Report
from tilewalk_core.experiments.batch import Results
from tilewalk_core.experiments.shards import ShardRun, split
from tilewalk_core.experiments.spec import Plan
from tilewalk_core.results.dataset import Contents, Dataset, InPieces

REPORT_SECONDS = 0.1


def run_plan(plan: Plan, workers: int, report: Report) -> tuple[Dataset, float]:
    """The results, and the seconds spent computing them. Any exception here stops every shard."""
    shards = split(plan.configs, workers)
    runs = [ShardRun(plan.configs, shard.pieces) for shard in shards]
    shares = [shard.seconds for shard in shards]
    pool = ThreadPoolExecutor(workers, "tilewalk")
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

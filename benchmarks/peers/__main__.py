"""Tilewalk beside tuned programs that learn the same thing, on one core.

    uv run --group benchmarks python -m benchmarks.peers [names of rows or groups] [--rounds 3]

Speeds are millions of steps a second, compilation apart. Each is the median of the rounds, and
within a round the programs take turns, so that a noisy moment hits all alike.

Every module in `groups/` is one table. It has `ROWS`, `PEER` (the heading of the peers' column)
and, if the geometric mean has a target, `MEAN_TARGET`.
"""

import argparse
import contextlib
import functools
import importlib
import os
import statistics
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks.peers.rows import in_process, through_http
from tests.support.servers import Deployment

GROUPS = {
    path.stem: importlib.import_module(f"benchmarks.peers.groups.{path.stem}")
    for path in sorted((Path(__file__).parent / "groups").glob("*.py"))
}


def measure(row, peer, service, rounds):
    """The row's cells, by the headings of their columns."""
    ours = {"Tilewalk": in_process(row.spec)}
    if row.through_http:
        ours["HTTP"] = through_http(service(), row.spec)
    speeds = ours | {peer: row.peer, **row.others}
    taken = [{name: speed() for name, speed in speeds.items()} for _ in range(rounds)]
    medians = {name: statistics.median(each[name] for each in taken) / 1e6 for name in speeds}
    ratios = {f"{name} ÷ {peer}": medians[name] / medians[peer] for name in ours}
    return {"": f"{row.name} {row.title}", **medians, **judged(ratios, row.target)}


def judged(ratios, target):
    """The target is for the last ratio."""
    *_, ratio = ratios.values()
    return ratios | {"Target": target and f"{target}, {'met' if ratio >= target else 'MISSED'}"}


def table(group, rows, service, rounds):
    lines = [measure(row, group.PEER, service, rounds) for row in rows]
    if len(lines) > 1:
        columns = [name for name in lines[0] if "÷" in name and all(name in x for x in lines)]
        means = {name: statistics.geometric_mean(x[name] for x in lines) for name in columns}
        target = getattr(group, "MEAN_TARGET", None) if rows == group.ROWS else None
        lines.append({"": "Geometric mean", **judged(means, target)})
    headings = dict.fromkeys(name for line in lines for name in line)
    formats = [".2f" if "÷" in name else ".4g" for name in headings]
    return tabulate(lines, "keys", "github", floatfmt=formats)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=GROUPS, help="of rows or groups")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    known = [*GROUPS, *(row.name for group in GROUPS.values() for row in group.ROWS)]
    if unknown := set(options.names).difference(known):
        parser.error(f"{', '.join(sorted(unknown))}: choose among {', '.join(known)}")
    if hasattr(os, "sched_setaffinity"):  # the service and the peers inherit it
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with contextlib.ExitStack() as stack:

        @functools.cache
        def service():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            return stack.enter_context(Deployment(folder)).api().client

        for name, group in GROUPS.items():
            if rows := [row for row in group.ROWS if {name, row.name} & set(options.names)]:
                print(f"\n{name}\n\n{table(group, rows, service, options.rounds)}", flush=True)


if __name__ == "__main__":
    main()

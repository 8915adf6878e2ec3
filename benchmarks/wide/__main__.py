"""Time and peak memory of everything that users call, at 1, 10 and 100 times a small size.

    uv run python -m benchmarks.wide [GROUP ...] [--only TEXT] [--scales 1 10]

A case's name gives its size at × 1. Each is first run once at that size, which leaves compiling
out. Processor seconds and memory are those of all the processes together, at the largest size.
"""

import argparse
import sys

from tabulate import tabulate

from benchmarks.wide import code, courses, experiments, research
from benchmarks.wide.measuring import Bench, measured

GROUPS = {
    group.__name__: group
    for group in (
        *(experiments.parts, experiments.sizes, experiments.interfaces),
        *(code.checking, code.notebooks, courses.uploads, courses.classes),
        *(research.studies, research.plugins, research.agents, research.animations),
    )
}


def row(name, prepare, scales):
    """`prepare(scale)` gives the action to time."""
    prepare(1)()
    costs = [measured(prepare(scale)) for scale in scales]
    each = (f"{x.seconds:.2f} s ({x.processor_seconds:.2f}) {x.megabytes:.0f} MB" for x in costs)
    print(name, *each, sep=" | ", file=sys.stderr, flush=True)
    return [name, *(1000 * x.seconds for x in costs), *costs[-1][1:]]


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--only", default="", help="the cases whose name holds this text")
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10, 100])
    asked = parser.parse_args()
    for group in [GROUPS[name] for name in asked.groups or GROUPS]:
        with Bench() as bench:
            rows = [row(name, x, asked.scales) for name, x in group(bench) if asked.only in name]
        times = [f"× {scale}, ms" for scale in asked.scales]
        headers = [group.__name__, *times, "Processor, s", "Peak growth, MB"]
        formats = ["", *[",.0f"] * len(times), ".2f", ",.0f"]
        print(tabulate(rows, headers, "github", floatfmt=formats), end="\n\n", flush=True)


if __name__ == "__main__":
    main()

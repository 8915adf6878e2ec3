"""One metric of each config, as far as its runs have come, and what went wrong in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilewalk_api.charts.labels import counted
from tilewalk_api.charts.subject import Entry
from tilewalk_api.charts.vega import spread
from tilewalk_core.arrays import Floats, Ints
from tilewalk_core.experiments.config import FROM_THE_START, Config
from tilewalk_core.experiments.dataset import Dataset
from tilewalk_core.experiments.intervals import stderrs_each_way
from tilewalk_core.experiments.reports import curve_so_far
from tilewalk_core.experiments.statistics import describe, lower_is_better, mean_over_time

MOST_NAMED = 3
STUCK_POINTS = 5


class Series(NamedTuple):
    number: int
    label: str
    config: Config
    metric: str
    times: Ints
    runs: Floats
    """runs × times; NaN once a run has diverged."""
    stuck: int
    """How many runs have collapsed: all their latest episodes were cut off at the cap."""
    truncated: int
    """Where steps were not recorded to tell that, how many had any episode cut off."""

    @property
    def sign(self) -> int:
        """1 if more is better."""
        return -1 if lower_is_better(self.metric, self.config.environment.ends_in_failure) else 1

    def diverged(self) -> int:
        return int(np.count_nonzero(~np.isfinite(self.runs[:, -1:])))

    def whole(self) -> bool:
        return self.config.length in self.times[-1:]

    def thinned(self, most: int) -> "Series":
        """With at most `most` points, as a larger `record_every` would have given."""
        count = len(self.times)
        if count <= most:
            return self
        if self.metric in FROM_THE_START:
            kept = spread(count, most)
            return self._replace(times=self.times[kept], runs=self.runs[:, kept])
        firsts = np.arange(0, count, -(-count // most))
        times = self.times[np.append(firsts[1:], count) - 1]
        totals = np.add.reduceat(self.runs * np.diff(self.times, prepend=0), firsts, axis=1)
        return self._replace(times=times, runs=totals / np.diff(times, prepend=0))

    def averages(self) -> Floats:
        """Each run's, over its episodes or steps."""
        return mean_over_time(self.runs, np.diff(self.times, prepend=0))

    def statistics(self, runs: Floats) -> dict[str, Floats]:
        """Those of `describe`, and the ends of the mean's 95% confidence interval."""
        numbers = describe(runs, self.metric, self.config.environment.ends_in_failure)
        margin = stderrs_each_way(len(runs) - 1, 0.95) * numbers["stderr"]
        return numbers | {"low": numbers["mean"] - margin, "high": numbers["mean"] + margin}


def series_of(dataset: Dataset, entries: Sequence[Entry], metric: str) -> list[Series]:
    """Of each config that records the metric."""
    stored, found = dataset.load("curves"), []
    outcomes = dataset.load("outcomes") if dataset.complete else {}
    for number, label, config in entries:
        if metric not in (recorded := config.metrics or ()):
            continue
        stuck = truncated = 0
        meant_to_last = config.environment.continuing() or config.environment.ends_in_failure
        can_stick = config.step_cap > 1 and not meant_to_last
        if can_stick and "steps" in recorded:
            steps = curve_so_far(config, stored.get(number), "steps")[1][:, -STUCK_POINTS:]
            stuck = int(np.all(steps >= config.step_cap, axis=1).sum()) if steps.size else 0
        elif can_stick and number in outcomes:
            truncated = int(np.count_nonzero(outcomes[number]["truncated"]))
        curve = curve_so_far(config, stored.get(number), metric)
        found.append(Series(number, label, config, metric, *curve, stuck, truncated))
    return found


def run_count(series: Sequence[Series]) -> str:
    """Of those that have begun; before any has, of those to come."""
    counts = [len(each.runs) for each in series if len(each.times)]
    counts = counts or [each.config.runs for each in series]
    fewest, most = min(counts), max(counts)
    return counted(most, "runs") if fewest == most else f"{fewest:,} to {most:,} runs"


def mishaps(series: Sequence[Series]) -> list[str]:
    """Notes that count the runs that diverged or collapsed."""
    notes = []
    for what, counts in (
        ("Diverged (×), leaving no mean", [each.diverged() for each in series]),
        ("Collapsed (stuck at the cap on steps), and counted", [each.stuck for each in series]),
        ("Had episodes cut off at the cap on steps", [each.truncated for each in series]),
    ):
        hit = [(each, count) for each, count in zip(series, counts, strict=True) if count]
        if len(hit) > MOST_NAMED:
            notes.append(f"{what}: {sum(counts):,} runs in {len(hit):,} configs.")
        elif hit:
            cases = [
                f"{count:,} of {counted(len(each.runs), 'runs')}"
                + (f" with {each.label}" if each.label else "")
                for each, count in hit
            ]
            notes.append(f"{what}: {'; '.join(cases)}.")
    return notes

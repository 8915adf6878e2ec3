"""The presets of chapters 10 to 13 and of the Coursera course, against their expected values.

    uv run python -m benchmarks.figures [--quick] [figure-10.2 ...]

Exact values must agree to the digits given, and others to 3%. Those from an independent simulation
are at least as noisy as ours, so they may also differ by three standard errors of the difference.
The quick form, which the tests run, skips the configs that no claim is about and makes fewer runs
of the slowest.
"""

import argparse
import functools
import sys
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from tests.support.core import planned, run_config
from tilewalk_core.presets import PRESETS

QUICK_RUNS = {"figure-12.11": 20, "coursera-network": 2, "coursera-pendulum": 10}


class Claim(NamedTuple):
    about: str
    measured: object
    expected: object
    holds: bool


def near(about, measured, expected, rel=0.03, abs=0.0):
    holds = np.allclose(measured, expected, rtol=rel, atol=abs)
    return Claim(about, np.round(measured, 5).tolist(), expected, holds)


def exactly(about, measured, expected):
    return near(about, measured, expected, rel=0, abs=5e-6)


def simulated(about, by_run, expected):
    mean, stderr = by_run.mean(), by_run.std(ddof=1) / len(by_run) ** 0.5
    holds = abs(mean - expected) <= max(0.03 * abs(expected), 3 * 2**0.5 * stderr)
    return Claim(about, f"{mean:.4g} ± {stderr:.2g}", expected, holds)


def rising(about, *measured):
    return Claim(about, np.round(measured, 3).tolist(), "rising", all(np.diff(measured) > 0))


class Study:
    """A preset, whose configs run when they are first asked for."""

    def __init__(self, name, quick):
        spec = PRESETS[name].spec
        fewer = {"runs": QUICK_RUNS[name]} if quick and name in QUICK_RUNS else {}
        self.configs = planned(spec | fewer).configs
        self.results = functools.cache(lambda number: run_config(self.configs[number]))
        for number in range(0 if quick else len(self.configs)):
            self.results(number)

    def where(self, **settings):
        """The results of each config whose algorithm has these settings."""
        return [
            self.results(number)
            for number, config in enumerate(self.configs)
            if all(getattr(config.algorithm, name) == value for name, value in settings.items())
        ]

    def means(self, metric, first=0, **settings):
        """Over runs and the points from `first` on. A config that diverged is NaN."""
        return np.array([r.curves[metric][:, first:].mean() for r in self.where(**settings)])


def steps_at_100_and_500(results):
    steps = results.curves["steps"]
    return [steps[:, 90:110].mean(), steps[:, -20:].mean()]


def figure_10_1(study):
    config, [results] = study.configs[0], study.where()
    space = config.environment.state_space()
    grid = np.stack(np.meshgrid(*np.linspace(space.low, space.high, 50).T), -1).reshape(-1, 2)
    w = results.weights["weights_snapshots"][0, config.snapshots.index(1000)]
    top = -config.approximator.outputs_at(space, 3, w, grid).max(axis=1).min()
    yield near("top of the cost-to-go by episode 1000 (qualitative)", top, 100, rel=0.25)


def figure_10_2(study):
    for alpha, expected in ((0.1, [204, 135]), (0.2, [169, 124]), (0.5, [142, 116])):
        [results] = study.where(alpha=alpha / 8)
        yield near(f"α {alpha}/8, episodes 100 and 500", steps_at_100_and_500(results), expected)


def figure_10_3(study):
    for n, expected in ((1, [142, 116]), (8, [117, 109])):
        [results] = study.where(n=n)
        yield near(f"n = {n}, episodes 100 and 500", steps_at_100_and_500(results), expected)


def figure_10_4(study):
    best = {n: study.means("steps", n=n).min() for n in (1, 2, 4, 8, 16)}
    yield rising("best for n = 4, 2, 1", best[4], best[2], best[1])
    yield rising("best for n = 4, 8, 16", best[4], best[8], best[16])
    yield near("n = 4 at 8α = 0.8", study.means("steps", n=4, alpha=0.1)[0], 222)


def figure_10_5(study):
    yield near("reward per step, second half", study.means("average_reward", 500)[0], 2.6469)
    yield near("mean R̄, second half", study.means("average_reward_estimate", 500)[0], 2.6469)


def figure_11_2(study):
    sampled, swept = (results.weights for results in study.where())
    yield exactly("DP's weights", swept["weights"][0], [114.43372] * 6 + [6.85003, 335.00121])
    yield rising("TD's w₈ at 0, 500 and 1000", *sampled["weights_snapshots"][0, ::50, 7])


def figure_11_5(study):
    sampled, swept = (results.weights["weights"][0] for results in study.where())
    expected = [2.13531] * 6 + [6.62805, -2.33796]
    yield exactly("expected TDC's weights", swept, expected)
    yield near("one run of TDC (noisy)", sampled, expected, rel=0, abs=0.5)


def least_error(study, expected):
    errors = study.means("rmse", first=1, lambda_=0.8)
    error, best = np.nanmin(errors), study.where(lambda_=0.8)[np.nanargmin(errors)]
    yield simulated("least error at λ = 0.8", best.curves["rmse"][:, 1:].mean(axis=1), expected)
    for other in (0, 1):
        worse = np.nanmin(study.means("rmse", first=1, lambda_=other))
        yield rising(f"least error at λ = 0.8 and {other}", error, worse)


def figure_12_6(study):
    yield from least_error(study, 0.255)
    errors = [study.means("rmse", lambda_=each, alpha=1)[0] for each in (0.95, 0.975, 0.99, 1)]
    holds = not any(error < 1e6 for error in errors)
    yield Claim("α = 1, λ ≥ 0.95", [f"{error:.2g}" for error in errors], "blown up", holds)


def figure_12_10(study):
    for lambda_, expected in ((0, 236), (0.68, 208), (0.84, 195), (0.92, 182)):
        [results] = study.where(lambda_=lambda_, alpha=1 / 8)
        yield simulated(f"8α = 1, λ = {lambda_}", results.curves["steps"].mean(axis=1), expected)


def figure_12_11(study):
    online = study.means("return", trace="true_online").max()
    for trace, clear in (("replacing", False), ("replacing", True), ("accumulating", False)):
        best = study.means("return", trace=trace, clear_traces=clear).max()
        yield rising(f"best {trace}{' with clearing' * clear}, best true online", best, online)
    [failed] = study.means("return", trace="accumulating", alpha=0.1)
    yield Claim("accumulating at 8α = 0.8", round(failed), "below -1000", failed < -1000)


def figure_13_2(study):
    sound = [r.curves["return"][r.outcomes["truncated"] == 0] for r in study.where()]
    with_baseline, plain = (returns[:, 90:110].mean(axis=1) for returns in sound)
    yield simulated("with a baseline, sound runs at episode 100", with_baseline, -12.8)
    yield rising("without and with", plain.mean(), with_baseline.mean())


def coursera_aggregation(study):
    errors = np.array([results.curves["rmsve"].mean(axis=0) for results in study.where()])
    yield rising("after 100 episodes, α = 0.1, 0.05, 0.01", *errors[::-1, 10])
    yield rising("at the end, α = 0.01, 0.05, 0.1", *errors[:, -20:].mean(axis=1))


def coursera_network(study):
    errors = study.where()[0].curves["rmsve"].mean(axis=0)
    yield rising("after 1000, 500, 0 episodes", *errors[::-50])


def coursera_mountain_car(study):
    few, many, even = study.means("steps")
    yield rising("32 × 4, 8 × 8, 2 × 16", many, even, few)


def coursera_pendulum(study):
    [reward] = study.means("average_reward", first=-100)
    yield Claim("reward per step at the end", round(reward, 3), "above -0.1", reward > -0.1)


CHECKS = {
    "figure-10.1": figure_10_1,
    "figure-10.2": figure_10_2,
    "figure-10.3": figure_10_3,
    "figure-10.4": figure_10_4,
    "figure-10.5": figure_10_5,
    "figure-11.2": figure_11_2,
    "figure-11.5": figure_11_5,
    "figure-12.3": functools.partial(least_error, expected=0.251),
    "figure-12.6": figure_12_6,
    "figure-12.8": functools.partial(least_error, expected=0.247),
    "figure-12.10": figure_12_10,
    "figure-12.11": figure_12_11,
    "figure-13.2": figure_13_2,
    "coursera-aggregation": coursera_aggregation,
    "coursera-network": coursera_network,
    "coursera-mountain-car": coursera_mountain_car,
    "coursera-pendulum": coursera_pendulum,
}


def claims(name, quick):
    return list(CHECKS[name](Study(name, quick)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("presets", nargs="*", default=list(CHECKS))
    options = parser.parse_args()
    found = [(name, claim) for name in options.presets for claim in claims(name, options.quick)]
    rows = [[name, *map(str, claim[:3]), "ok" if claim.holds else "MISS"] for name, claim in found]
    print(tabulate(rows, ["preset", "claim", "measured", "expected", ""], maxcolwidths=48))
    sys.exit(not all(claim.holds for _, claim in found))

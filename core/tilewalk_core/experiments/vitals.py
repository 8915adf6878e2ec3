"""What a diagnosis needs to know of each run, taken where its weights and curves are at hand."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.base.arrays import Flags, Floats, Ints, Records
from tilewalk_core.base.spaces import Finite, Interval, Space
from tilewalk_core.base.statistics import mean_over_time
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.kernel_call import Recording
from tilewalk_core.experiments.learned import learned_policy
from tilewalk_core.learning.algorithm import PolicyGradient
from tilewalk_core.learning.setup import Role
from tilewalk_core.runtime.earnings import REWARDS_COLUMN, STEPS_COLUMN
from tilewalk_core.runtime.recorder import (
    DIVERGED_AT,
    METRIC_COLUMN,
    TOTAL_STEPS,
    TOTAL_TRUNCATED,
)

PROBES = 64
BEYOND_ANY_RETURN, BEYOND_ANY_ERROR = 100, 20
"""How many times what the rewards can explain a number must be, for its run to have blown up."""
CERTAIN = 0.99
QUICKEST_FALL = 12
"""Steps. A pole that is always pushed one way falls in about 9, and pushed at random in 22."""
FIRST, MIDDLE, EARLIER, LATEST, NOISE = range(5)
"""The columns of a run's `trend`."""
LAYOUT = np.dtype(
    [
        ("blown_up", bool),  # without overflowing
        ("collapsed", bool),
        ("episode_length", float),  # in the final window
        ("trend", float, NOISE + 1),  # of the reward, or of minus the error
    ]
)


@np.errstate(all="ignore")
def take(config: Config, recording: Recording, errors: Floats | None) -> Records:
    """Of runs that have ended. `errors` holds each one's √VE, if that is known."""
    (totals, curves, copies, initial), algorithm = recording, config.algorithm
    rewards, lengths, metric = (
        curves[:, 1:, column] for column in (REWARDS_COLUMN, STEPS_COLUMN, METRIC_COLUMN)
    )
    vitals, sound = np.zeros(len(totals), LAYOUT), totals[:, DIVERGED_AT] == 0
    for k, (name, role) in enumerate(algorithm.roles(config).items()):
        if name == ("critic_weights" if isinstance(algorithm, PolicyGradient) else "weights"):
            last = np.where(sound[:, np.newaxis], copies[k][:, -1], 0)
            steps = totals[:, TOTAL_STEPS]
            vitals["blown_up"] |= _blown_up(config, role, initial[k], last, steps)
    if errors is not None:
        vitals["blown_up"] |= sound & _error_blown_up(config, initial[0], errors)
    weights, truncated = copies[0][:, -1], totals[:, TOTAL_TRUNCATED]
    vitals["collapsed"] = sound & _collapsed(config, weights, lengths, truncated)
    vitals["episode_length"] = config.final_of("steps", lengths)
    if algorithm.predicts:  # without a curve of errors, the metric gives NaN
        vitals["trend"] = _trend(config, -metric, -curves[:, 0, METRIC_COLUMN])
    else:
        vitals["trend"] = _trend(config, rewards, None)
    return vitals


def probes(space: Space) -> NDArray[Any]:
    """A few states from all over the space, the same every time."""
    if isinstance(space, Finite):
        return np.unique(np.linspace(0, space.size - 1, PROBES).round().astype(np.int64))
    return np.random.default_rng(0).uniform(space.low, space.high, (PROBES, space.dimensions))


def _blown_up(config: Config, role: Role, first: Floats, last: Floats, steps: Ints) -> Flags:
    """Of runs × weights: whether their values have grown past all that the rewards explain."""
    environment, gamma = config.environment, config.discount
    horizon = np.minimum(np.maximum(steps, config.length), 1 / (1 - gamma) if gamma < 1 else np.inf)
    earned, blown = environment.largest_reward() * horizon, np.zeros(len(last), bool)
    # Most runs are cleared by their weights alone, which costs far less than their values do.
    if not (suspects := np.abs(last).max(axis=1) > earned + np.abs(first).max(axis=1)).any():
        return blown
    before, after = (
        np.abs(_outputs(config, role, w[suspects])).max(axis=(1, 2))
        for w in (np.broadcast_to(first, last.shape), last)
    )
    blown[suspects] = ~(after <= BEYOND_ANY_RETURN * (before + earned[suspects]))
    return blown


def _error_blown_up(config: Config, first: Floats, errors: Floats) -> Flags:
    """A sharper test, for predictions whose √VE is known. `first` is 1 or runs × weights."""
    truth, gamma = config.problem().truth(), config.discount
    steps = min(truth.episode_length, config.step_cap, 1 / (1 - gamma) if gamma < 1 else math.inf)
    # An estimate may rightly be as far off as a single return is.
    explained = np.abs(truth.values).max() + config.environment.largest_reward() * math.sqrt(steps)
    if not (errors > BEYOND_ANY_ERROR * explained).any():
        return np.zeros(len(errors), bool)
    space, states = config.environment.finite_space(), np.arange(len(truth.values))
    starts = [truth.rmsve(config.approximator.outputs_at(space, 1, w, states)[:, 0]) for w in first]
    return np.asarray(errors > BEYOND_ANY_ERROR * (explained + np.array(starts)))


def _collapsed(config: Config, weights: Floats, lengths: Floats, truncated: Ints) -> Flags:
    """Whether a softmax policy has become certain, and fails. `lengths` is runs × points."""
    environment, failing = config.environment, np.zeros(len(weights), bool)
    softmax = not isinstance(environment.action_space(), Interval)
    if not (isinstance(config.algorithm, PolicyGradient) and softmax) or environment.continuing():
        return failing
    latest = config.final_of("steps", lengths)
    if environment.ends_in_failure:
        tenths = np.array_split(lengths, min(10, lengths.shape[1]), axis=1)
        best = np.max([each.mean(axis=1) for each in tenths], axis=0)
        failing = latest < np.minimum(np.maximum(best / 4, QUICKEST_FALL), config.step_cap)
    else:
        stuck = np.maximum(0.8 * config.step_cap, lengths[:, 0] * (1 - 1e-9))
        window = config.final_window() / (config.step_cap if config.steps else 1)  # in episodes
        failing = (latest >= stuck) & (truncated > window / 2)
    if failing.any():
        outputs = _outputs(config, config.roles()["weights"], weights[failing])
        failing[failing] = learned_policy(config.algorithm, outputs).max(axis=(1, 2)) > CERTAIN
    return failing


def _trend(config: Config, points: Floats, first: Floats | None) -> Floats:
    """Of runs × points: the first level, those of the last three fifths, and their noise."""
    spans, fifth = np.diff(config.point_times()), points.shape[1] // 5
    trend = np.full((len(points), NOISE + 1), np.nan)
    if fifth < 2:
        return trend
    if first is None:
        first = mean_over_time(points[:, : fifth // 2], spans[: fifth // 2])
    fifths, shares = (
        points[:, -3 * fifth :].reshape(-1, 3, fifth),
        spans[-3 * fifth :].reshape(3, -1),
    )
    trend[:, FIRST] = first
    trend[:, MIDDLE:NOISE] = (fifths * (shares / shares.sum(axis=1, keepdims=True))).sum(axis=2)
    trend[:, NOISE] = np.diff(points[:, -2 * fifth :], axis=1).std(axis=1) / math.sqrt(fifth)
    return trend


def _outputs(config: Config, role: Role, w: Floats) -> Floats:
    space = config.environment.state_space()
    return role.approximator.outputs_of_runs(space, role.outputs, w, probes(space))

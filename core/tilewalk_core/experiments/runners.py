"""Building the parts that do some runs of one config, and the arrays that they record in."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.base.names import NEVER
from tilewalk_core.environments.base import model_of
from tilewalk_core.exact.evaluation import Evaluation
from tilewalk_core.exact.projection import projected_error_terms
from tilewalk_core.experiments.config import VALUE_ERRORS, Config
from tilewalk_core.experiments.costs import runners_for
from tilewalk_core.experiments.siblings import in_lanes
from tilewalk_core.jit.lanes import zeros_in_lanes
from tilewalk_core.jit.packing import Packed
from tilewalk_core.learning.builder import Builder
from tilewalk_core.markov.solvers import Unsolved
from tilewalk_core.primitives.randomness import stream_seed
from tilewalk_core.runtime import earnings, metrics
from tilewalk_core.runtime.lazy_weights import between_steps
from tilewalk_core.runtime.performance import performance
from tilewalk_core.runtime.recorder import COLUMNS, TOTALS, Recorder, Snapshots
from tilewalk_core.runtime.runner import COUNTERS, Runner

DRAWS_AT_A_TIME = 256


def new_runners(
    configs: Sequence[Config], runs: Sequence[int], plain_traces: bool = False
) -> Packed[Runner]:
    """They share the runs to be done, and record them in the same arrays. A config is a lane."""
    config, lanes = configs[0], len(configs)
    algorithm = in_lanes(configs) if lanes > 1 else config.algorithm
    seeds = np.array([stream_seed(config.seed, run) for run in runs], np.uint64)
    next_run = np.zeros(1, np.int64)
    truth = _truth(config)
    runners: list[Runner] = []
    for _ in range(runners_for(config, len(runs), lanes)):
        builder = Builder(config, config.steps, DRAWS_AT_A_TIME, lanes)
        builder.plain_traces = plain_traces
        learner = algorithm.build(builder)
        metric = _new_metric(config, builder, truth)
        if runners:
            recorder = _sharing(runners[0].recorder, config, builder, metric)
        else:
            recorder = _new_recorder(config, runs, builder, metric)
        world = builder.simulation(between_steps(recorder, builder))
        memory, done = tuple(builder.memory), np.zeros(COUNTERS, np.int64)
        episodes = NEVER if builder.in_steps else config.length
        runners.append(Runner(learner, world, recorder, memory, episodes, seeds, next_run, done))
    return Packed(*runners)


def _new_recorder(
    config: Config, runs: Sequence[int], builder: Builder, metric: metrics.Metric
) -> Recorder:
    copy_times = np.array([*sorted({*config.snapshots, config.length}), NEVER])
    snapshots = tuple(
        Snapshots(
            learned.estimator.w,
            learned.layout,
            builder.initial_weights(name, runs),
            zeros_in_lanes(builder.lanes, len(runs), len(copy_times) - 1, len(learned.layout)),
        )
        for name, learned in builder.learned.items()
    )
    return Recorder(
        builder.counters,
        _new_earnings(config),
        metric,
        _projected_error(config, builder),
        snapshots,
        np.append(config.point_times(), NEVER),
        copy_times,
        zeros_in_lanes(builder.lanes, len(runs), config.point_count(), COLUMNS),
        np.zeros((len(runs), TOTALS), np.int64),
        np.zeros(1, np.int64),
    )


def _new_earnings(config: Config) -> earnings.Earnings:
    return earnings.by_episode() if config.has_step_budget() else earnings.by_time()


def _sharing(
    recorder: Recorder, config: Config, builder: Builder, metric: metrics.Metric
) -> Recorder:
    """One that watches another builder, and writes where `recorder` does."""
    pairs = zip(recorder.snapshots, builder.learned.values(), strict=True)
    snapshots = tuple(snapshot._replace(w=learned.estimator.w) for snapshot, learned in pairs)
    return recorder._replace(
        counters=builder.counters,
        earnings=_new_earnings(config),
        metric=metric,
        projected_error=_projected_error(config, builder),
        snapshots=snapshots,
        due=np.zeros(1, np.int64),
    )


def _truth(config: Config) -> Evaluation | None:
    """What the curves of errors are measured by, if there are any."""
    if set(config.metrics or ()).intersection(VALUE_ERRORS):
        with suppress(Unsolved):  # the curves are then null, and the summary says why
            return config.problem().truth()
    return None


def _new_metric(config: Config, builder: Builder, truth: Evaluation | None) -> metrics.Metric:
    wanted, learned = set(config.metrics or ()), builder.learned["weights"]
    if truth is not None:
        return metrics.value_errors(
            config.approximator, config.environment.finite_space(), learned.estimator.w, truth
        )
    if "performance" in wanted:
        encoder = learned.approximator.build(builder.space, learned.outputs).encoder
        twin = learned.estimator._replace(encoder=encoder)
        policy = config.algorithm.policy_over(twin, builder)
        model = model_of(config.environment)
        return performance(policy, model, config.discount, config.problem().cap)
    if "average_reward_estimate" in wanted:
        return metrics.Reading(builder.average_reward)
    return metrics.NoMetric()


def _projected_error(config: Config, builder: Builder) -> metrics.Metric:
    if "rmspbe" in (config.metrics or ()):
        with suppress(Unsolved):
            problem, features = config.problem(), config.approximator.without_weights()
            assert isinstance(features, LinearApproximator)
            given = problem.truth(), problem.environment, problem.policy, problem.gamma
            return metrics.distance(
                builder.learned["weights"], *projected_error_terms(features, *given)
            )
    return metrics.NoMetric()

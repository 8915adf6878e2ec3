"""Short ways to run and trace specs in process."""

from tilewalk_core.experiments.batch import Batch
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.limits import Limits
from tilewalk_core.traces.trace import TraceSpec, trace


def planned(spec):
    return plan_experiment(ExperimentSpec.parse(spec), Limits())


def run_config(config, runs=None):
    batch = Batch(config, runs or range(config.runs))
    batch.compile()
    batch.run()
    return batch.results()


def run_all(spec):
    """The `Results` of each config."""
    return [run_config(config) for config in planned(spec).configs]


def run_one(spec):
    [results] = run_all(spec)
    return results


def traced(spec):
    return trace(TraceSpec.parse(spec), Limits())

"""Which configs of a sweep can share their episodes, with a lane for each.

A prediction method follows a given policy, so its episodes depend on the seed and not on what it
learns. Siblings are configs that differ only in numbers that the box does arithmetic with.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tilewalk_core.algorithms.gradient_mc import GradientMc
from tilewalk_core.algorithms.lambda_return import LambdaReturn
from tilewalk_core.algorithms.supervised import Supervised
from tilewalk_core.algorithms.td import Td
from tilewalk_core.algorithms.td_lambda import TdLambda
from tilewalk_core.algorithms.tdc import Tdc
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.base.spaces import Finite
from tilewalk_core.base.spec import Spec
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.costs import run_seconds
from tilewalk_core.jit.kernels import SWITCHED_OFF
from tilewalk_core.jit.lanes import Lanes
from tilewalk_core.learning.algorithm import Algorithm
from tilewalk_core.learning.eligibility import FEW_WEIGHTS
from tilewalk_core.primitives.schedules import Schedule

SETTINGS_IN_LANES: dict[type[Algorithm], tuple[str, ...]] = {
    GradientMc: ("alpha",),
    LambdaReturn: ("alpha",),
    Supervised: ("alpha",),
    Td: ("alpha",),
    TdLambda: ("alpha", "lambda_"),
    Tdc: ("alpha", "beta"),
}
LANE_COUNTS = 8, 16, 32
FEWEST_SIBLINGS = 3
FEWEST_SECONDS = 0.02
"""A sweep that is quicker than this, config by config, does not repay a kernel of its own."""
FEW_FEATURES = 16
MOST_NUMBERS = 4_000_000
"""That one run holds, in all its lanes."""


class Siblings(NamedTuple):
    configs: list[int]
    lanes: int


def group_siblings(configs: Sequence[Config]) -> list[Siblings]:
    """Every config once: alone in one lane, or with others."""
    seconds = sum(config.runs * run_seconds(config) for config in configs)
    if len(configs) < FEWEST_SIBLINGS or seconds < FEWEST_SECONDS or SWITCHED_OFF:
        return [Siblings([number], 1) for number in range(len(configs))]
    alike = defaultdict(list)
    for number, config in enumerate(configs):
        alike[_shared_settings(config) if _fits_lanes(config) else number].append(number)
    # It decides for all, since each count of lanes is compiled apart.
    largest = max(map(len, alike.values()))
    groups = []
    for numbers in alike.values():
        room = _lanes_for(configs[numbers[0]], len(numbers), largest)
        numbers.sort(key=lambda number: getattr(configs[number].algorithm, "lambda_", 0))
        groups += [Siblings(numbers[k : k + room], room) for k in range(0, len(numbers), room)]
    return groups


def _lanes_for(config: Config, siblings: int, largest: int) -> int:
    if siblings < FEWEST_SIBLINGS:
        return 1
    space = config.environment.state_space()
    states = space.size if isinstance(space, Finite) else 0
    # More lanes only spread the cost of the episode, which is little beside many features.
    busy = states and (config.approximator.cost(space) > FEW_FEATURES or _has_dense_trace(config))
    lanes = 1
    for count in LANE_COUNTS[:1] if busy else LANE_COUNTS:
        if lanes < largest and count * (config.numbers_per_run() + states) <= MOST_NUMBERS:
            lanes = count
    return lanes if run_seconds(config, lanes) < min(siblings, lanes) * run_seconds(config) else 1


def in_lanes(configs: Sequence[Config]) -> Algorithm:
    """The algorithm of siblings, with `Lanes` for the numbers in which they may differ."""
    algorithms = [config.algorithm for config in configs]
    return _side_by_side(algorithms, SETTINGS_IN_LANES[type(algorithms[0])])  # type: ignore[no-any-return]


def _side_by_side(specs: Sequence[Spec], names: tuple[str, ...]) -> Any:
    changes: dict[str, Any] = {}
    for name in names:
        values = [getattr(spec, name) for spec in specs]
        scheduled = isinstance(values[0], Schedule)
        changes[name] = _side_by_side(values, ("start", "end")) if scheduled else Lanes(values)
    return specs[0].replace(**changes)


def _fits_lanes(config: Config) -> bool:
    """What touches many weights on every step fills the registers as it is."""
    algorithm, approximator = config.algorithm, config.approximator
    return (
        type(algorithm) in SETTINGS_IN_LANES
        and not algorithm.uses_model()
        and config.roles()["weights"].optimizer.kind == "sgd"
        and isinstance(approximator, LinearApproximator)
        and approximator.alpha_scales(config.environment.state_space()) is None
        and not (_has_dense_trace(config) and config.weight_count() > FEW_WEIGHTS)
    )


def _has_dense_trace(config: Config) -> bool:
    return isinstance(config.algorithm, TdLambda) and not config.approximator.is_binary()


def _shared_settings(config: Config) -> tuple[object, ...]:
    algorithm = config.algorithm
    blanks = {
        name: value.replace(start=0.0, end=0.0) if isinstance(value, Schedule) else 0.0
        for name, value in algorithm
        if name in SETTINGS_IN_LANES[type(algorithm)]
    }
    settings = dict(config, algorithm=algorithm.replace(**blanks)).values()
    traceless = config.discount * getattr(algorithm, "lambda_", 0) == 0  # and so another part
    return traceless, *((type(x), x.digest if isinstance(x, Spec) else repr(x)) for x in settings)

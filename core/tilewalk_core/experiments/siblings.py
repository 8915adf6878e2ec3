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
from tilewalk_core.algorithms.tdc import Tdc
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.base.spec import Spec
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.costs import LANE_COUNTS, most_lanes, run_seconds
from tilewalk_core.jit.kernels import SWITCHED_OFF
from tilewalk_core.jit.lanes import Lanes
from tilewalk_core.learning.algorithm import Algorithm
from tilewalk_core.primitives.schedules import Schedule

SETTINGS_IN_LANES: dict[type[Algorithm], tuple[str, ...]] = {
    GradientMc: ("alpha",),
    LambdaReturn: ("alpha",),
    Supervised: ("alpha",),
    Td: ("alpha",),
    Tdc: ("alpha", "beta"),
}
FEWEST_SIBLINGS = 3
FEWEST_SECONDS = 0.02
"""A sweep that is quicker than this, config by config, does not repay a kernel of its own."""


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
    # One number of lanes for the whole sweep, since each is compiled apart.
    wanted = min(max(map(len, alike.values())), LANE_COUNTS[-1])
    lanes = min(count for count in LANE_COUNTS if count >= wanted)
    groups = []
    for numbers in alike.values():
        room = most_lanes(configs[numbers[0]], lanes) if len(numbers) >= FEWEST_SIBLINGS else 1
        numbers.sort(key=lambda number: getattr(configs[number].algorithm, "lambda_", 0))
        groups += [Siblings(numbers[k : k + room], room) for k in range(0, len(numbers), room)]
    return groups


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
    """Other steps than plain ones touch every weight, and fill the registers as they are."""
    algorithm, approximator = config.algorithm, config.approximator
    return (
        type(algorithm) in SETTINGS_IN_LANES
        and not algorithm.uses_model()
        and config.roles()["weights"].optimizer.kind == "sgd"
        and isinstance(approximator, LinearApproximator)
        and approximator.alpha_scales(config.environment.state_space()) is None
    )


def _shared_settings(config: Config) -> tuple[object, ...]:
    algorithm = config.algorithm
    blanks = {
        name: value.replace(start=0.0, end=0.0) if isinstance(value, Schedule) else 0.0
        for name, value in algorithm
        if name in SETTINGS_IN_LANES[type(algorithm)]
    }
    settings = dict(config, algorithm=algorithm.replace(**blanks)).values()
    return tuple((type(x), x.digest if isinstance(x, Spec) else repr(x)) for x in settings)

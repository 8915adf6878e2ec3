"""Step sizes and ε: a number, a fraction such as "0.5/8", or a schedule."""

import re
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Protocol

from pydantic import BeforeValidator, Field, WithJsonSchema

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spec import Count, Positive, Spec, by_shape, one_of, quoted
from tilewalk_core.jit.lanes import lanes_of, zeros_in_lanes
from tilewalk_core.jit.parts import part
from tilewalk_core.primitives.counters import EPISODES, STEPS, Counters

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
POWER = re.compile(rf"({NUMBER})(?:(?:\^|\*\*)\(?({NUMBER})\)?)?", re.IGNORECASE)


def _evaluate(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace(" ", "").replace("−", "-")
    terms = [POWER.fullmatch(term) for term in text.split("/")] if len(text) < 100 else [None]
    try:
        quotient, *divisors = (float(term[1]) ** float(term[2] or 1) for term in terms)  # type: ignore[index]
        for divisor in divisors:
            quotient /= divisor
        return float(quotient)
    except (TypeError, ArithmeticError):
        examples = "such as 0.1, '2^-13' or '0.5/8'"
        raise ValueError(f"must be a number {examples}, not {quoted(value)}") from None


Amount = Annotated[
    float,
    Field(ge=0),
    BeforeValidator(_evaluate),
    WithJsonSchema({"anyOf": [{"type": "number", "minimum": 0}, {"type": "string"}]}),
]


class Rate(Protocol):
    def now(self) -> float: ...


@part
class Constant(NamedTuple):
    amount: float

    def now(self) -> float:
        return self.amount


class Shape(Protocol):
    def after(self, k: int) -> float: ...


@part
class Scheduled(NamedTuple):
    """A rate that follows the counters, worked out once for each value of the clock."""

    shape: Shape
    counts: Ints
    unit: int
    memo: Floats  # the clock plus 1, and the rate then

    def now(self) -> float:
        # Updates follow the step that they learn from, and the first has the starting rate.
        k = max(0, self.counts[self.unit] - (self.unit == STEPS))
        if self.memo[0] != k + 1:
            self.memo[0], self.memo[1] = k + 1, self.shape.after(k)
        return float(self.memo[1])


class Schedule(Spec):
    kind: str
    start: Amount
    """The value at first."""
    end: Amount = 0.0
    """The value that it moves toward."""
    per: Literal["episode", "step"] | None = None
    """What k counts: finished episodes, or steps. By default, what the run is measured in."""

    @abstractmethod
    def shape(self) -> Shape: ...


@part
class Line(NamedTuple):
    start: float
    end: float
    over: int

    def after(self, k: int) -> float:
        return self.end + (self.start - self.end) * max(0.0, 1.0 - k / self.over)


class Linear(Schedule):
    """A straight line from `start` to `end`, and `end` from then on."""

    kind: Literal["linear"] = "linear"
    over: Count
    """How many episodes or steps it takes."""

    def shape(self) -> Shape:
        return Line(self.start, self.end, self.over)


@part
class Decay(NamedTuple):
    start: float
    end: float
    factor: float

    def after(self, k: int) -> float:
        return self.end + (self.start - self.end) * float(self.factor ** float(k))


class Exponential(Schedule):
    """end + (start − end) · decayᵏ."""

    kind: Literal["exponential"] = "exponential"
    decay: Annotated[float, Field(gt=0, le=1)]
    """The factor for each episode or step."""

    def shape(self) -> Shape:
        return Decay(self.start, self.end, self.decay)


@part
class Hyperbola(NamedTuple):
    start: float
    end: float
    scale: float
    power: float

    def after(self, k: int) -> float:
        return self.end + (self.start - self.end) * float((1.0 + k / self.scale) ** -self.power)


class Inverse(Schedule):
    """end + (start − end) / (1 + k/scale)^power. With the defaults, start · (1, 1/2, 1/3, …)."""

    kind: Literal["inverse"] = "inverse"
    scale: Positive = 1.0
    """The k at which it has halved, when `power` is 1."""
    power: Annotated[float, Field(gt=0, le=1)] = 1.0
    """From above 0.5 to 1 meets the conditions for convergence (2.7)."""

    def shape(self) -> Shape:
        return Hyperbola(self.start, self.end, self.scale, self.power)


SCHEDULES = (Linear, Exponential, Inverse)

if TYPE_CHECKING:
    AnyRate = float | Schedule
else:
    AnyRate = by_shape("a number or a schedule", scalar=Amount, object=one_of(SCHEDULES))


def at_most_one(rate: Any) -> Any:
    """A validator for rates that are probabilities."""
    if (max(rate.start, rate.end) if isinstance(rate, Schedule) else rate) > 1:
        raise InvalidSpec("", "must be from 0 to 1")
    return rate


def build_rate(rate: AnyRate, counters: Counters) -> Rate:
    if not isinstance(rate, Schedule):
        return Constant(rate)
    unit = {"episode": EPISODES, "step": STEPS, None: counters.unit}[rate.per]
    return Scheduled(rate.shape(), counters.counts, unit, zeros_in_lanes(lanes_of(rate.start), 2))

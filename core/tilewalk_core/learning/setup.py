"""What an algorithm may ask about the experiment, trace or question that it is part of."""

from typing import NamedTuple, Protocol

from tilewalk_core.approximators.base import Approximator
from tilewalk_core.environments.base import Environment
from tilewalk_core.exact.problem import Problem
from tilewalk_core.policies.base import Policy
from tilewalk_core.primitives.optimizers import Optimizer


class Role(NamedTuple):
    """One set of weights that an algorithm learns."""

    field: str
    """Where its approximator is set."""
    approximator: Approximator
    outputs: int
    optimizer: Optimizer


class Setup(Protocol):
    """Every setting of a `Method` but the algorithm itself."""

    @property
    def environment(self) -> Environment: ...

    @property
    def approximator(self) -> Approximator: ...

    @property
    def policy(self) -> Policy: ...

    @property
    def seed(self) -> int: ...

    @property
    def discount(self) -> float: ...

    @property
    def step_cap(self) -> int: ...

    @property
    def length(self) -> int: ...

    def roles(self) -> dict[str, Role]: ...

    def uses_model(self) -> bool: ...

    def endless(self) -> bool: ...

    def typical_steps(self) -> float: ...

    def weight_count(self) -> int: ...

    def problem(self) -> Problem: ...

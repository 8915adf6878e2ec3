"""What every approximator offers. Each has one output for v̂, or one per action for q̂ and h."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.initial import Distribution, InitialWeights
from tilewalk_core.approximators.tables import feature_table, table_encoder
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.errors import InvalidSpec, PartError
from tilewalk_core.base.spaces import Box, Finite, Space
from tilewalk_core.base.spec import Spec, by_shape
from tilewalk_core.jit.vectors import padded
from tilewalk_core.limits import Limits


class Built(NamedTuple):
    encoder: Encoder
    storage: int
    """How many floats the weights take inside, with padding."""
    layout: Ints
    """Where each of the weights that callers see lies inside."""
    precision: str = "float64"


class Approximator(Spec):
    kind: str
    initial_weights: InitialWeights = 0.0
    """One number for all, a list of them all, or a distribution."""

    example: ClassVar[dict[str, Any]] = {}
    """Fields for a small instance, shown in the catalog and run by the contract tests."""

    def check_space(self, space: Space, limits: Limits) -> None:
        """Refuse states that this cannot represent. Comes before any other method."""

    @abstractmethod
    def weight_count(self, space: Space, outputs: int) -> int: ...

    @abstractmethod
    def cost(self, space: Space) -> float:
        """Roughly how many weights one output touches."""

    @abstractmethod
    def build(self, space: Space, outputs: int) -> Built: ...

    @abstractmethod
    def outputs_at(self, space: Space, outputs: int, w: Floats, states: NDArray[Any]) -> Floats:
        """states × outputs, for positions in a finite space or for rows of coordinates."""

    def outputs_of_runs(
        self, space: Space, outputs: int, runs: Floats, states: NDArray[Any]
    ) -> Floats:
        """runs × states × outputs, given a row of weights for each run."""
        return np.array([self.outputs_at(space, outputs, w, states) for w in runs])

    @abstractmethod
    def gradient_at(self, space: Space, w: Floats, states: NDArray[Any], slopes: Floats) -> Floats:
        """Σₛ Σₐ slopes[s, a] ∇outputₐ(s), in the callers' order."""

    @abstractmethod
    def fan_in(self, space: Space, outputs: int) -> Floats:
        """For each weight, how many inputs its unit has."""

    @abstractmethod
    def weight_names(self, space: Space, outputs: Sequence[str]) -> list[str]:
        """What each weight stands for. A single output may have an empty name."""

    def check(self, space: Space, outputs: int, limits: Limits) -> None:
        self.check_space(space, limits)
        limits.require("weights", self.weight_count(space, outputs), "")
        if isinstance(self.initial_weights, list):
            self.require_length(self.initial_weights, space, outputs, "initial_weights")

    def require_length(self, w: Sequence[float], space: Space, outputs: int, field: str) -> None:
        if len(w) != (count := self.weight_count(space, outputs)):
            blocks = f", for {outputs} actions together" if outputs > 1 else ""
            raise InvalidSpec(field, f"needs {count} numbers{blocks}; it has {len(w)}")

    def require_finite(self, space: Space) -> Finite:
        if not isinstance(space, Finite):
            advice = "use tiles, fourier, polynomial, rbf, coarse or mlp"
            raise InvalidSpec("kind", f"{self.kind} needs finitely many states; on these, {advice}")
        return space

    def is_binary(self) -> bool:
        """Whether it is linear in features that are all 0 or 1."""
        return False

    def shared_actions(self) -> int | None:
        """How many actions its features x(s, a) are for, if these share one weight vector."""
        return None

    def alpha_scales(self, space: Space) -> Floats | None:
        """αᵢ/α for each feature, if they have step sizes of their own."""
        return None

    def starts_at_random(self) -> bool:
        return isinstance(self.initial_weights, Distribution)

    def fixed_start(self, space: Space, outputs: int) -> Floats:
        return np.full(self.weight_count(space, outputs), self.initial_weights, np.float64)

    def random_start(self, space: Space, outputs: int, generator: np.random.Generator) -> Floats:
        assert isinstance(self.initial_weights, Distribution)
        return self.initial_weights.draw(self.fan_in(space, outputs), generator)

    def without_weights(self) -> Self:
        """The same features, for caches that the starting weights do not concern."""
        return self if self.initial_weights == 0 else self.replace(initial_weights=0.0)


class LinearApproximator(Approximator):
    """wᵀx(s) (9.8), with a block of weights for each output."""

    @abstractmethod
    def feature_count(self, space: Space) -> int: ...

    @abstractmethod
    def features_at(self, space: Space, states: NDArray[Any]) -> sparse.csr_array:
        """states × features, for positions in a finite space or for rows of coordinates."""

    def feature_names(self, space: Space, indices: Sequence[int]) -> list[str]:
        return [f"feature {index}" for index in indices]

    def weight_names(self, space: Space, outputs: Sequence[str]) -> list[str]:
        features = self.feature_names(space, range(self.feature_count(space)))
        return [f"{output}, {name}" if output else name for output in outputs for name in features]

    def point_encoder(self, space: Box, stride: int) -> Encoder:
        """For continuous states, with each output's block `stride` after the last."""
        raise PartError.missing(self, "point_encoder()", "to be used on continuous states")

    def cost(self, space: Space) -> float:
        return self.feature_count(space)

    def check(self, space: Space, outputs: int, limits: Limits) -> None:
        super().check(space, outputs, limits)
        if isinstance(space, Finite):
            limits.require("feature_entries", space.size * self.cost(space), "")

    def weight_count(self, space: Space, outputs: int) -> int:
        return outputs * self.feature_count(space)

    def fan_in(self, space: Space, outputs: int) -> Floats:
        return np.full(self.weight_count(space, outputs), float(self.feature_count(space)))

    def outputs_at(self, space: Space, outputs: int, w: Floats, states: NDArray[Any]) -> Floats:
        return np.asarray(self.features_at(space, states) @ w.reshape(outputs, -1).T)

    def outputs_of_runs(
        self, space: Space, outputs: int, runs: Floats, states: NDArray[Any]
    ) -> Floats:
        together = self.outputs_at(space, len(runs) * outputs, runs, states)
        return together.reshape(len(states), len(runs), outputs).swapaxes(0, 1)

    def gradient_at(self, space: Space, w: Floats, states: NDArray[Any], slopes: Floats) -> Floats:
        return np.asarray(self.features_at(space, states).T @ slopes).T.ravel()

    def build(self, space: Space, outputs: int) -> Built:
        count = self.feature_count(space)
        stride = padded(count)
        if isinstance(space, Finite):
            table = feature_table(self.without_weights(), space)
            encoder, places = table_encoder(table), table.places
        else:
            encoder, places = self.point_encoder(space, stride), np.arange(count)
        layout = stride * np.arange(outputs)[:, np.newaxis] + places
        return Built(encoder, outputs * stride, layout.ravel())


def one_or_each(item: Any) -> Any:
    """The type of a field with one value for all dimensions, or a list with one for each."""
    return by_shape("one value or a list with one per dimension", scalar=item, list=list[item])


def each_dimension(setting: Any, space: Space, field: str) -> list[Any]:
    if not isinstance(setting, list):
        return [setting] * space.dimensions
    if len(setting) != space.dimensions:
        needed = f"{space.dimensions}, one per dimension of the state"
        if isinstance(space, Finite) and len(setting) == 2:
            needed += "; a grid has two once you set environment.rows_and_columns"
        raise InvalidSpec(field, f"has {len(setting)} values but needs {needed}")
    return setting

"""The spec of a multilayer perceptron, and the order of its weights."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tilewalk_core.approximators.aggregation import Tabular
from tilewalk_core.approximators.base import Approximator, Built
from tilewalk_core.approximators.initial import FanInUniform, InitialWeights
from tilewalk_core.approximators.network import (
    Layer,
    Network,
    OneHotInputs,
    Relu,
    ScaledInputs,
    Tanh,
)
from tilewalk_core.approximators.scaling import scale_all, scale_of
from tilewalk_core.base.arrays import Floats, Ints, aligned_zeros
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spaces import Finite, Space
from tilewalk_core.base.spec import Count
from tilewalk_core.jit.vectors import WIDTH, padded
from tilewalk_core.limits import Limits

CHUNK_ENTRIES = 100_000


class Mlp(Approximator):
    """A fully connected network with a linear output, one per action where there are actions.

    Weights run layer by layer, each an outputs × inputs matrix by rows and then its biases.
    """

    kind: Literal["mlp"] = "mlp"
    initial_weights: InitialWeights = Field(default_factory=FanInUniform)
    """One number for all, a list of them all, or a distribution."""
    hidden: Annotated[list[Count], Field(min_length=1, max_length=32)] = [32]
    """The size of each hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    """What the hidden units apply."""
    input: Literal["scaled", "one_hot"] = "scaled"
    """The state scaled to [0, 1], or one input per state."""

    example: ClassVar[dict[str, Any]] = {"hidden": [4]}

    def check_space(self, space: Space, limits: Limits) -> None:
        if self.input == "one_hot" and not isinstance(space, Finite):
            raise InvalidSpec("input", "one_hot needs finitely many states; use scaled")

    def shapes(self, space: Space, outputs: int) -> list[tuple[int, int]]:
        """(inputs, outputs) of each layer."""
        inputs = self.require_finite(space).size if self.input == "one_hot" else space.dimensions
        return list(pairwise([inputs, *self.hidden, outputs]))

    def weight_count(self, space: Space, outputs: int) -> int:
        return sum((inputs + 1) * units for inputs, units in self.shapes(space, outputs))

    def weight_names(self, space: Space, outputs: Sequence[str]) -> list[str]:
        names = []
        for depth, (inputs, size) in enumerate(self.shapes(space, len(outputs)), 1):
            units = [f"layer {depth}, unit {unit}" for unit in range(size)]
            if depth > len(self.hidden):
                units = [f"output {name}".strip() for name in outputs]
            names += [f"{unit}, input {k}" for unit in units for k in range(inputs)]
            names += [f"{unit}, bias" for unit in units]
        return names

    def cost(self, space: Space) -> float:
        sizes = [space.dimensions, *self.hidden, 1]
        return sum((inputs + 1) * units for inputs, units in pairwise(sizes))

    def fan_in(self, space: Space, outputs: int) -> Floats:
        shapes = self.shapes(space, outputs)
        return np.concatenate([np.full((n + 1) * units, float(n)) for n, units in shapes])

    def build(self, space: Space, outputs: int) -> Built:
        layers, weights, biases, layout = self.laid_out(space, outputs, WIDTH)
        units = sum(layer.width for layer in layers)
        network = Network(
            OneHotInputs() if self.input == "one_hot" else ScaledInputs(scale_of(space)),
            Relu() if self.activation == "relu" else Tanh(),
            layers,
            weights,
            biases,
            aligned_zeros(2 * units),
            aligned_zeros(units),
            np.zeros(1, np.int64),
            np.arange(max(self.hidden)),
            np.zeros(1, np.int64),
        )
        return Built(network, biases + outputs, layout)

    def laid_out(
        self, space: Space, outputs: int, vector: int
    ) -> tuple[tuple[Layer, ...], int, int, Ints]:
        """The hidden layers, where the outputs' weights and biases start, and `Built.layout`.

        Rows are padded to a multiple of `vector`.
        """
        *hidden, (last_size, _) = self.shapes(space, outputs)
        layers, layout, storage, units = [], [], 0, 0
        for inputs, size in hidden:
            width, unit = padded(size, vector), np.arange(size)
            layer = Layer(storage, storage + inputs * width, inputs, width, units)
            layout += [storage + unit[:, None] + width * np.arange(inputs), layer.biases + unit]
            layers.append(layer)
            storage, units = layer.biases + width, units + width
        output, biases = np.arange(outputs), storage + outputs * layers[-1].width
        layout += [storage + layers[-1].width * output[:, None] + np.arange(last_size)]
        layout += [biases + output]
        return tuple(layers), storage, biases, np.concatenate([part.ravel() for part in layout])

    def outputs_at(self, space: Space, outputs: int, w: Floats, states: NDArray[Any]) -> Floats:
        layers = self._layers(space, outputs, w)
        return np.concatenate([self._forward(space, layers, s)[-1] for s in self._chunks(states)])

    def gradient_at(self, space: Space, w: Floats, states: NDArray[Any], slopes: Floats) -> Floats:
        gradient = np.zeros(len(w))
        layers, totals = (self._layers(space, slopes.shape[1], each) for each in (w, gradient))
        for some, deltas in zip(self._chunks(states), self._chunks(slopes), strict=True):
            inputs = self._forward(space, layers, some)
            for depth in reversed(range(len(layers))):
                (matrix_total, bias_total), units = totals[depth], inputs[depth]
                matrix_total += units.T @ deltas
                bias_total += deltas.sum(axis=0)
                if depth > 0:
                    slope = units > 0 if self.activation == "relu" else 1 - units * units
                    deltas = slope * (deltas @ layers[depth][0].T)
        return gradient

    def _chunks(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        return np.array_split(rows, max(1, len(rows) * max(self.hidden) // CHUNK_ENTRIES))

    def _layers(self, space: Space, outputs: int, w: Floats) -> list[tuple[Floats, Floats]]:
        """Views of weights in the callers' order: each layer's inputs × units, and its biases."""
        layers = []
        for inputs, size in self.shapes(space, outputs):
            matrix, biases, w = np.split(w, [size * inputs, size * (inputs + 1)])
            layers.append((matrix.reshape(size, inputs).T, biases))
        return layers

    def _forward(
        self, space: Space, layers: list[tuple[Floats, Floats]], states: NDArray[Any]
    ) -> list[Any]:
        """For a whole batch, the input to each layer and then the outputs."""
        if self.input == "one_hot":
            units = [Tabular().features_at(space, states)]
        else:
            units = [np.column_stack(scale_all(space, states))]
        for depth, (matrix, biases) in enumerate(layers, 1):
            sums = units[-1].dot(matrix)  # with a single input, four times as fast as @
            sums += biases
            if depth < len(layers) and self.activation == "relu":
                np.maximum(sums, 0, out=sums)
            elif depth < len(layers):
                np.tanh(sums, out=sums)
            units.append(sums)
        return units

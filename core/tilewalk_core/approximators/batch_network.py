"""A network that takes many states at once, as products of matrices, in either precision.

Its weights lie as those of a `Network` do. A unit that is 0 in all the states, as many ReLU units
are, is left out of the products.
"""

from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.approximators.base import Built
from tilewalk_core.approximators.mlp import Mlp
from tilewalk_core.approximators.network import Activation, Layer, Relu, ScaledInputs, Tanh
from tilewalk_core.approximators.scaling import scale_of
from tilewalk_core.base.arrays import Floats, Ints, aligned_zeros
from tilewalk_core.base.spaces import Space, State
from tilewalk_core.jit.matrices import Matrix, multiply, transpose_square
from tilewalk_core.jit.parts import noinline, part, unsigned
from tilewalk_core.jit.vectors import (
    BYTES,
    Vector,
    dot,
    load,
    single_tanh,
    store,
    width_of,
)

Precision = Literal["float32", "float64"]


@part
class SingleTanh(Tanh):
    def activate(self, sums: Vector) -> Vector:
        return single_tanh(sums)


@part
class Units(NamedTuple):
    """The inputs, or the units of a hidden layer."""

    size: int
    width: int  # padded
    values: NDArray[Any]  # states × width, flat
    deltas: NDArray[Any]  # the same
    active: Ints  # begins with those that are not 0 in all the states
    active_count: Ints

    def listed(self) -> Ints:
        return self.active[: self.active_count[0]]


@part
class BatchNetwork(NamedTuple):
    inputs: ScaledInputs
    activation: Activation
    sparse: bool  # whether many activations are 0, and none is less
    layers: tuple[Layer, ...]
    units: tuple[Units, ...]  # the inputs, and then those of each layer
    output_weights: int  # one row per output, as wide as the last layer
    output_biases: int
    slopes: NDArray[Any]  # states × outputs, flat
    scratch: NDArray[Any]  # room for any layer's weights
    zeros: NDArray[Any]  # a row of them
    numbers: Ints  # 0, 1, 2, …

    def encode(self, s: State, w: Floats) -> Any:
        """For acting: only the latest is valid, and it has no gradient."""
        self.present(0, s)
        self.forward(w, 1)
        return FirstRow(self)

    def present(self, k: int, s: State) -> None:
        x, u = self.units[0], self.inputs.present(s)[1]
        for i in range(len(u)):
            x.values[unsigned(k * x.width + i)] = u[i]

    @noinline
    def forward(self, w: Floats, count: int) -> None:
        """For the states that were presented in the first `count` rows."""
        for depth in range(len(self.layers)):
            layer, x, y = self.layers[depth], self.units[depth], self.units[depth + 1]
            multiply(
                Matrix(y.values, 0, y.width, 1),
                Matrix(w, layer.biases, 0, 1),
                Matrix(x.values, 0, x.width, 1),
                Matrix(w, layer.weights, y.width, 1),
                self.numbers[:count],
                x.listed(),
                y.width,
            )
            for at in range(0, count * y.width, width_of(w)):
                store(y.values, at, self.activation.activate(load(y.values, at)))
            if self.sparse:
                self.list_active(y, count)

    def list_active(self, y: Units, count: int) -> None:
        for j in range(0, y.width, width_of(y.values)):
            totals = load(y.values, j)
            for k in range(1, count):
                totals = totals + load(y.values, k * y.width + j)
            store(self.scratch, j, totals)
        y.active_count[0] = len(self.activation.active(self.scratch, 0, y.size, y.active))

    def output(self, w: Floats, k: int, a: int) -> float:
        top = self.units[-1]
        row, blocks = self.output_weights + a * top.width, top.width // width_of(w)
        total = dot(w, row, top.values, k * top.width, blocks)
        return np.float64(total + w[unsigned(self.output_biases + a)])

    def backward(self, w: Floats, count: int, slopes: Floats, into: Floats) -> None:
        """into += Σₖ Σₐ slopesₖₐ ∇outputₐ(Sₖ), for the states of the latest `forward`."""
        states, outputs, top = self.numbers[:count], slopes.shape[1], self.units[-1]
        for a in range(outputs):
            total = 0.0
            for k in range(count):
                self.slopes[unsigned(k * outputs + a)] = slopes[k, a]
                total += slopes[k, a]
            into[unsigned(self.output_biases + a)] += total
        # Of the layer above: its deltas, its active units, and its weights with a row for each.
        above, active = Matrix(self.slopes, 0, outputs, 1), self.numbers[:outputs]
        weights = Matrix(w, self.output_weights, top.width, 1)
        sums = Matrix(into, self.output_weights, top.width, 1)
        by_output, x = Matrix(self.slopes, 0, 1, outputs), Matrix(top.values, 0, top.width, 1)
        multiply(sums, sums, by_output, x, active, states, top.width)
        for depth in range(len(self.layers) - 1, -1, -1):
            layer, below, y = self.layers[depth], self.units[depth], self.units[depth + 1]
            deltas = Matrix(y.deltas, 0, y.width, 1)
            multiply(deltas, Matrix(self.zeros, 0, 0, 1), above, weights, states, active, y.width)
            for j in range(0, y.width, width_of(w)):
                biases = load(into, layer.biases + j)
                for k in range(count):
                    at = k * y.width + j
                    own = self.activation.through(load(y.values, at), load(y.deltas, at))
                    store(y.deltas, at, own)
                    biases = biases + own
                store(into, layer.biases + j, biases)
            sums = Matrix(into, layer.weights, y.width, 1)
            by_input = Matrix(below.values, 0, 1, below.width)
            multiply(sums, sums, by_input, deltas, below.listed(), states, y.width)
            if depth > 0:
                above, active = deltas, y.listed()
                weights = self.transposed(w, layer, below.width)

    def transposed(self, w: Floats, layer: Layer, width: int) -> Any:
        """Its weights with a row for each unit, padded with zeros to that width."""
        for i in range(0, width, width_of(w)):
            for j in range(0, layer.width, width_of(w)):
                square = Matrix(w, layer.weights + i * layer.width + j, layer.width, 1)
                into = Matrix(self.scratch, j * width + i, width, 1)
                transpose_square(into, square, layer.inputs - i)
        return Matrix(self.scratch, 0, width, 1)


@part
class FirstRow(NamedTuple):
    net: BatchNetwork

    def output(self, w: Floats, a: int) -> float:
        return self.net.output(w, 0, a)


class BatchMlp(Mlp):
    """An `Mlp` with scaled inputs, as the methods with minibatches build it."""

    batch_size: int
    precision: Precision

    def build(self, space: Space, outputs: int) -> Built:
        width = BYTES // np.dtype(self.precision).itemsize
        layers, weights, biases, layout = self.laid_out(space, outputs, width)
        sizes = [space.dimensions, *self.hidden]
        widths = [space.dimensions, *(layer.width for layer in layers)]

        def zeros(count: int) -> NDArray[Any]:
            return aligned_zeros(-(-count // width) * BYTES // 8).view(self.precision)

        def units(size: int, padded: int) -> Units:
            values, deltas = (zeros(self.batch_size * padded) for _ in range(2))
            return Units(size, padded, values, deltas, np.arange(size), np.array([size]))

        tanh = SingleTanh() if self.precision == "float32" else Tanh()
        network = BatchNetwork(
            ScaledInputs(scale_of(space)),
            Relu() if self.activation == "relu" else tanh,
            self.activation == "relu",
            layers,
            tuple(map(units, sizes, widths)),
            weights,
            biases,
            zeros(self.batch_size * outputs),
            zeros(max(x * y for x, y in pairwise(widths))),
            zeros(max(widths)),
            np.arange(max(self.batch_size, outputs)),
        )
        return Built(network, biases + outputs, layout, self.precision)

"""A feed-forward network's forward and backward pass (§9.7).

Inside, a hidden layer keeps one row of weights per input and then a row of biases, each padded to
whole vectors, so that both passes run along rows. Padded units have zero weights and stay silent.
"""

from typing import Any, NamedTuple, Protocol

from tilewalk_core.approximators.scaling import Scale
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.base.spaces import State
from tilewalk_core.jit.matrices import Matrix, multiply
from tilewalk_core.jit.parts import part, step, unsigned
from tilewalk_core.jit.vectors import (
    WIDTH,
    Vector,
    add_scaled,
    add_up,
    broadcast,
    dot,
    load,
    store,
    tanh,
    where_positive,
)


class Activation(Protocol):
    def activate(self, sums: Vector) -> Vector: ...

    def through(self, activations: Vector, deltas: Vector) -> Vector:
        """`deltas` times the slope at these activations."""

    def active(self, activations: Floats, start: int, size: int, numbers: Ints) -> Ints:
        """Which of `size` units from `start` on may send or pass back anything.

        `numbers` is first given as 0, 1, 2, …, and may be overwritten with the answer.
        """


@part
class Relu(NamedTuple):
    unused: bool = False

    def activate(self, sums: Vector) -> Vector:
        return where_positive(sums, sums)

    def through(self, activations: Vector, deltas: Vector) -> Vector:
        return where_positive(activations, deltas)

    def active(self, activations: Floats, start: int, size: int, numbers: Ints) -> Ints:
        count = 0
        for j in range(size):  # with no branch to guess
            numbers[unsigned(count)] = j
            count += 1 if activations[unsigned(start + j)] != 0 else 0
        return numbers[:count]


@part
class Tanh(NamedTuple):
    unused: bool = False

    def activate(self, sums: Vector) -> Vector:
        return tanh(sums)

    def through(self, activations: Vector, deltas: Vector) -> Vector:
        return (1.0 - activations * activations) * deltas

    def active(self, activations: Floats, start: int, size: int, numbers: Ints) -> Ints:
        return numbers[:size]


class Inputs(Protocol):
    def present(self, s: State) -> tuple[int, tuple[float, ...]]:
        """The first input that may be non-zero, and the values from there on."""


@part
class ScaledInputs(NamedTuple):
    scale: Scale

    def present(self, s: State) -> tuple[int, tuple[float, ...]]:
        return 0, self.scale.scaled(s)


@part
class OneHotInputs(NamedTuple):
    unused: bool = False

    def present(self, s: State) -> tuple[int, tuple[float, ...]]:
        return s, (1.0,)


@part
class Layer(NamedTuple):
    weights: int  # where its rows start among the weights
    biases: int
    inputs: int
    width: int  # padded
    units: int  # where its activations start within a pass


@part
class Network(NamedTuple):
    inputs: Inputs
    activation: Activation
    layers: tuple[Layer, ...]
    output_weights: int  # one row per output, as wide as the last layer
    output_biases: int
    units: Floats  # the activations of two passes
    deltas: Floats  # laid out like one pass
    turn: Ints  # where the latest pass starts in `units`
    numbers: Ints  # for `Activation.active`
    only_row: Ints  # [0]

    def encode(self, s: State, w: Floats) -> Any:
        at = self.turn[0] = len(self.deltas) - self.turn[0]
        row, u = self.inputs.present(s)
        even, odd = broadcast(-0.0), broadcast(-0.0)
        for depth in range(len(self.layers)):
            layer = self.layers[depth]
            if depth > 0:
                self.sum_inputs(w, layer, at + self.layers[depth - 1].units, at + layer.units)
            for j in range(0, layer.width, WIDTH):
                if depth == 0:
                    sums = self.first_sums(w, j, row, u)
                else:
                    sums = load(self.units, at + layer.units + j)
                units = self.activation.activate(sums)
                store(self.units, at + layer.units + j, units)
                if depth == len(self.layers) - 1:  # sums as `dot` does, so that ties stay ties
                    even, odd = odd + load(w, self.output_weights + j) * units, even
        return Pass(self, at, row, u, add_up(even + odd))

    def first_sums(self, w: Floats, j: int, row: int, u: tuple[float, ...]) -> Vector:
        """What the first layer's units from j on receive, from the inputs `u` from `row` on."""
        layer = self.layers[0]
        sums = load(w, layer.biases + j)
        for i in range(len(u)):
            sums = sums + u[i] * load(w, layer.weights + (row + i) * layer.width + j)
        return sums

    def sum_inputs(self, w: Floats, layer: Layer, below: int, own: int) -> None:
        """Put at `own` what a later layer's units receive from the activations at `below`."""
        multiply(
            Matrix(self.units, own, 0, 1),
            Matrix(w, layer.biases, 0, 1),
            Matrix(self.units, below, 0, 1),
            Matrix(w, layer.weights, layer.width, 1),
            self.only_row,
            self.activation.active(self.units, below, layer.inputs, self.numbers),
            layer.width,
        )


@part
class Pass(NamedTuple):
    """One state's activations. Going backward, each weight is read before it is added to."""

    net: Network
    at: int
    row: int
    u: tuple[float, ...]
    output_sum: float  # output 0 less its bias, taken while the activations were in registers

    def output(self, w: Floats, a: int) -> float:
        net, last = self.net, self.net.layers[-1]
        row, total = net.output_weights + a * last.width, self.output_sum
        if a > 0:
            total = dot(w, row, net.units, self.at + last.units, last.width // WIDTH)
        return total + float(w[unsigned(net.output_biases + a)])

    def add_gradient(self, w: Floats, a: int, scale: float, into: Floats) -> None:
        _backward(self, w, a, (1.0,), scale, into)

    def add_gradients(self, w: Floats, shares: Floats, scale: float, into: Floats) -> None:
        _backward(self, w, 0, shares, scale, into)


@step
def _backward(x: Pass, w: Floats, first: int, shares: Any, scale: float, into: Floats) -> None:
    """into += scale · Σₖ sharesₖ ∇ of output `first` + k."""
    net, top = x.net, len(x.net.layers) - 1
    last = net.layers[top]
    for k in range(len(shares)):
        into[unsigned(net.output_biases + first + k)] += scale * shares[k]
    for j in range(0, last.width, WIDTH):
        units, deltas = load(net.units, x.at + last.units + j), broadcast(-0.0)
        for k in range(len(shares)):
            at, share = net.output_weights + (first + k) * last.width + j, scale * shares[k]
            deltas = deltas + share * load(w, at)
            store(into, at, load(into, at) + share * units)
        _reach_block(x, top, j, net.activation.through(units, deltas), into)
    for depth in range(top, 0, -1):
        layer, below = net.layers[depth], net.layers[depth - 1]
        store(net.deltas, below.units + below.width - WIDTH, broadcast(0.0))
        for i in net.activation.active(net.units, x.at + below.units, layer.inputs, net.numbers):
            row, blocks = layer.weights + i * layer.width, layer.width // WIDTH
            net.deltas[unsigned(below.units + i)] = dot(w, row, net.deltas, layer.units, blocks)
            unit = net.units[unsigned(x.at + below.units + i)]
            add_scaled(into, row, unit, net.deltas, layer.units, blocks)
        for j in range(0, below.width, WIDTH):
            units, deltas = (
                load(net.units, x.at + below.units + j),
                load(net.deltas, below.units + j),
            )
            _reach_block(x, depth - 1, j, net.activation.through(units, deltas), into)


@step
def _reach_block(x: Pass, depth: int, j: int, deltas: Vector, into: Floats) -> None:
    """Add a block's deltas to its biases, and pass them on to the inputs or the layer below."""
    layer = x.net.layers[depth]
    store(into, layer.biases + j, load(into, layer.biases + j) + deltas)
    if depth > 0:
        store(x.net.deltas, layer.units + j, deltas)
        return
    for i in range(len(x.u)):
        at = layer.weights + (x.row + i) * layer.width + j
        store(into, at, load(into, at) + x.u[i] * deltas)

"""The outputs for a minibatch of states, and the gradient of any weighted sum of them."""

from typing import Any, NamedTuple, Protocol

from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.parts import part


class Passes(Protocol):
    """`picks` say which of the `states` make the minibatch. Arrays are minibatch × outputs."""

    def forward(self, states: Any, picks: Ints, outputs: Floats) -> None: ...

    def backward(self, states: Any, picks: Ints, slopes: Floats, into: Floats) -> None:
        """into += Σₖ Σₐ slopesₖₐ ∇outputₐ(Sₖ), for the states of the latest `forward`."""


@part
class OneByOne(NamedTuple):
    """Serves any approximator."""

    of: Estimator

    def forward(self, states: Any, picks: Ints, outputs: Floats) -> None:
        for k in range(len(picks)):
            x = self.of.features(states.read(picks[k]))
            for a in range(outputs.shape[1]):
                outputs[k, a] = self.of.action_value(x, a)

    def backward(self, states: Any, picks: Ints, slopes: Floats, into: Floats) -> None:
        for k in range(len(picks)):
            x = self.of.features(states.read(picks[k]))
            x.add_gradients(self.of.w, slopes[k], 1.0, into)


@part
class AllAtOnce(NamedTuple):
    """Serves a `BatchNetwork`."""

    net: Any
    w: Floats

    def forward(self, states: Any, picks: Ints, outputs: Floats) -> None:
        for k in range(len(picks)):
            self.net.present(k, states.read(picks[k]))
        self.net.forward(self.w, len(picks))
        for k in range(len(picks)):
            for a in range(outputs.shape[1]):
                outputs[k, a] = self.net.output(self.w, k, a)

    def backward(self, states: Any, picks: Ints, slopes: Floats, into: Floats) -> None:
        self.net.backward(self.w, len(picks), slopes, into)

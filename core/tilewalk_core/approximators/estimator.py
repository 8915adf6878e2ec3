"""v̂, q̂ or the preferences h: an approximator with its weights and its way of changing them."""

import math
from typing import NamedTuple

import numpy as np

from tilewalk_core.approximators.encoder import Encoder, Encoding
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import State
from tilewalk_core.jit.parts import part, rarely
from tilewalk_core.primitives.counters import Counters
from tilewalk_core.primitives.optimizers import Stepper


@part
class Estimator(NamedTuple):
    """`x = features(s)` stands for the state in the other methods; see `Encoder.encode`."""

    encoder: Encoder
    w: Floats
    stepper: Stepper
    counters: Counters

    def features(self, s: State) -> Encoding:
        return self.encoder.encode(s, self.w)

    def value(self, x: Encoding) -> float:
        """v̂(s, w)"""
        return x.output(self.w, 0)

    def action_value(self, x: Encoding, a: int) -> float:
        """q̂(s, a, w), or h(s, a, θ)"""
        return x.output(self.w, a)

    def gradient(self, x: Encoding, a: int) -> Floats:
        """∇q̂(s, a, w). It allocates, so only uncompiled code may ask."""
        into = np.zeros(len(self.w), self.w.dtype)
        x.add_gradient(self.w, a, 1.0, into)
        return into

    def update(self, x: Encoding, alpha: float, error: float) -> None:
        """w ← w + α · error · ∇v̂(s, w)"""
        self.update_action(x, 0, alpha, error)

    def update_action(self, x: Encoding, a: int, alpha: float, error: float) -> None:
        """w ← w + α · error · ∇q̂(s, a, w)"""
        into, scale = self.stepper.gradient_buffer(self.w, alpha)
        x.add_gradient(self.w, a, scale * error, into)
        self.finish_update(alpha, scale * error)

    def update_actions(self, x: Encoding, shares: Floats, alpha: float, error: float) -> None:
        """w ← w + α · error · Σₐ sharesₐ ∇q̂(s, a, w)"""
        into, scale = self.stepper.gradient_buffer(self.w, alpha)
        x.add_gradients(self.w, shares, scale * error, into)
        self.finish_update(alpha, scale * error)

    def finish_update(self, alpha: float, size: float) -> None:
        self.stepper.finish(self.w, alpha)
        if rarely(not math.isfinite(size)):
            self.counters.diverge()

"""The places in every box where a mistake can be made. They are methods of parts that boxes share.

| Seam      | In a box                                       | Mistakes in           |
|-----------|------------------------------------------------|-----------------------|
| target    | `v.bootstrap`, `returns.compute`               | `targets`, `returns`  |
| error     | `v.error`                                      | `errors`              |
| direction | `v.update`, `z.accumulate`, `z.move_weights`   | `directions`          |
| features  | `v.features`, `v.value`                        | `features`            |
| order     | `learn`, `returns.times`                       | `order`               |
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import State
from tilewalk_core.grading.mistakes.base import Override, ReplayContext
from tilewalk_core.learning.algorithm import LearnsByTime
from tilewalk_core.learning.eligibility import Eligibility
from tilewalk_core.learning.values import Features, ValueFunction
from tilewalk_core.policies.greedy import TargetPolicy


class Clock(Override):
    """Tells the other overrides which time is being learned from."""

    applies_to = (LearnsByTime,)

    def learn(self, t: int, *more: Any) -> None:
        self.context.time = t
        super().learn(t, *more)


class Gradients(Override):
    """Notes what the book's methods never need: the gradient of the target, and δ as it was."""

    applies_to = (ValueFunction,)

    def bootstrap(self, discount: float, x: Features) -> float:
        self.context.notes["ahead"] = discount * self.estimator.gradient(*x)
        self.context.notes["x_next"] = x
        return super().bootstrap(discount, x)

    def expected_bootstrap(self, discount: float, policy: TargetPolicy, s: State) -> float:
        shares, x = policy.probabilities(s), self.estimator.features(s)
        gradients = (share * self.estimator.gradient(x, a) for a, share in enumerate(shares))
        self.context.notes["ahead"] = discount * sum(gradients)
        return super().expected_bootstrap(discount, policy, s)

    def error(self, target: float, x: Features) -> float:
        notes, delta = self.context.notes, super().error(target, x)
        here = self.estimator.gradient(*x)
        ahead = notes.pop("ahead") if "ahead" in notes else 0 * here
        notes["slopes"] = Slopes(delta, here, ahead, notes.pop("x_next", None))
        return delta


class Slopes(NamedTuple):
    """δ, and the gradients of the estimate and of the target in it."""

    delta: float
    here: Floats
    ahead: Floats
    x_next: Features | None


class Move(NamedTuple):
    """w ← w + α · error · along, where `along` is a gradient or an eligibility trace."""

    as_the_book: Callable[[], None]
    w: Floats
    along: Floats
    alpha: float
    error: float
    slopes: Slopes
    context: ReplayContext


def other_move(make: Callable[[Move], None]) -> tuple[type[Override], ...]:
    """Overrides by which `make` moves the weights of the values, in any box."""

    class OtherMove(Override):
        applies_to = (ValueFunction, Eligibility)

        def update(self, x: Features, alpha: float, error: float) -> None:
            book, slopes = partial(super().update, x, alpha, error), self.context.notes["slopes"]
            make(Move(book, self.estimator.w, slopes.here, alpha, error, slopes, self.context))

        def move_weights(self, alpha: float, error: float) -> None:
            book, slopes = partial(super().move_weights, alpha, error), self.context.notes["slopes"]
            if self.of.w is self.context.values.estimator.w:
                make(Move(book, self.of.w, self.z, alpha, error, slopes, self.context))
            else:
                book()

    return Gradients, OtherMove

"""Mistakes in a policy's gradient, and in REINFORCE's baseline."""

from typing import Any

import numpy as np

from tilewalk_core.approximators.encoder import Encoding
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import Action
from tilewalk_core.grading.mistakes.base import Mistake, Override
from tilewalk_core.grading.mistakes.errors import CriticFirst
from tilewalk_core.grading.mistakes.settings import critics_of
from tilewalk_core.learning.discount import PolicyDiscount
from tilewalk_core.learning.eligibility import Eligibility
from tilewalk_core.learning.values import Features, ValueFunction
from tilewalk_core.method import Method
from tilewalk_core.policies.gaussian import LOG_SD, MEAN, Gaussian
from tilewalk_core.policies.softmax import Softmax

GRADIENT = "∇ln π(a | s) = x(s, a) − Σ_b π(b | s) x(s, b)."
GAUSSIAN = "∇ln π is (a − μ)/σ² · x for the mean's weights, and ((a − μ)²/σ² − 1) · x for ln σ's."
BASELINE = (
    "δ = Gₜ − v̂(Sₜ, w) is worked out once; then w moves by αʷ δ ∇v̂(Sₜ, w), and θ by the same δ."
)


class OwnFeatureOnly(Override):
    applies_to = (Softmax,)

    def log_slopes(self, x: Encoding, a: Action) -> Floats:
        return (np.arange(self.context.builder.actions.size) == a).astype(float)


class OverProbability(OwnFeatureOnly):
    def log_slopes(self, x: Encoding, a: Action) -> Floats:
        return super().log_slopes(x, a) / self.probabilities_at(x)[a]


class OfProbability(Override):
    applies_to = (Softmax,)

    def log_slopes(self, x: Encoding, a: Action) -> Floats:
        return np.array(super().log_slopes(x, a)) * self.probabilities_at(x)[a]


class PlainExponentials(Override):
    applies_to = (Softmax,)

    def probabilities_at(self, x: Encoding) -> Floats:
        actions = range(self.context.builder.actions.size)
        powers = np.exp([self.h.action_value(x, a) for a in actions])
        return powers / powers.sum()


class OverSd(Override):
    applies_to = (Gaussian,)

    def log_slopes(self, x: Encoding, a: Action) -> Floats:
        slopes = super().log_slopes(x, a)
        slopes[MEAN] *= self.sd_at(x)
        return slopes


class BySd(Override):
    applies_to = (Gaussian,)

    def log_slopes(self, x: Encoding, a: Action) -> Floats:
        slopes = super().log_slopes(x, a)
        slopes[LOG_SD] /= np.float64(self.sd_at(x))
        return slopes


class OtherDiscount(Override):
    applies_to = (PolicyDiscount,)

    def power(self, t: float) -> float:
        return 0

    def at(self, t: float) -> float:
        return super().at(self.power(t))


class DiscountedBaseline(Override):
    applies_to = (ValueFunction, Eligibility)

    def update(self, x: Features, alpha: float, error: float) -> None:
        super().update(x, alpha, self.context.builder.gamma**self.context.time * error)

    def accumulate(self, x: Features, scale: float) -> Any:
        return super().accumulate(x, self.context.builder.gamma**self.context.time * scale)


class FitsAdvantage(Override):
    applies_to = (ValueFunction,)

    def update(self, x: Features, alpha: float, error: float) -> None:
        super().update(x, alpha, error - self.value(x))


def _from_the_end(discount: OtherDiscount, t: float) -> float:
    return len(discount.context.steps.rewards) - 1 - t


def _leaves_out_gamma_t(method: Method) -> bool:
    return getattr(method.algorithm, "policy_discount", None) == "none"


def entropy_of(method: Method) -> float:
    return getattr(method.algorithm, "entropy", 0.0)


def with_entropy(method: Method, weight: float) -> Method:
    return method.replace(algorithm=method.algorithm.replace(entropy=weight))


def has_baseline(method: Method) -> bool:
    return getattr(method.algorithm, "baseline", None) is not None


NO_GAMMA_T = Mistake(
    "missing_gamma_t",
    "leaves γᵗ out of the policy update",
    "The policy update at time t is multiplied by γᵗ.",
    parts=(OtherDiscount,),
    when=lambda method: not _leaves_out_gamma_t(method),
)
ENTROPY = "The policy also climbs the gradient of its entropy, times the weight `entropy`."
NO_ENTROPY = Mistake(
    "missing_entropy",
    "has no entropy bonus",
    ENTROPY,
    method=lambda method: with_entropy(method, 0.0),
    when=lambda method: entropy_of(method) > 0,
)
ENTROPY_SIGN = NO_ENTROPY.form(
    "lowers the policy's entropy, where the bonus should raise it",
    name="flipped_entropy",
    method=lambda method: with_entropy(method, -entropy_of(method)),
)
DISCOUNTED_BASELINE = Mistake(
    "discounted_baseline",
    "multiplies the baseline's update by γᵗ",
    "Only the policy update has the factor γᵗ.",
    parts=(DiscountedBaseline,),
    when=lambda method: bool(critics_of(method)),
)

MISTAKES = (
    NO_ENTROPY,
    ENTROPY_SIGN,
    Mistake(
        "other_convention",
        "multiplies the policy update by γᵗ",
        "In this question the policy update has no factor γᵗ.",
        method=lambda m: m.replace(algorithm=m.algorithm.replace(policy_discount="gamma_t")),
        when=lambda method: _leaves_out_gamma_t(method) and method.algorithm.kind != "ppo",
    ),
    Mistake(
        "missing_expected_feature",
        "takes ∇ln π as x(s, a) alone",
        GRADIENT,
        parts=(OwnFeatureOnly,),
    ),
    Mistake(
        "gradient_over_probability",
        "takes ∇ln π as x(s, a)/π(a | s)",
        GRADIENT,
        parts=(OverProbability,),
    ),
    Mistake(
        "probability_for_logarithm",
        "follows the gradient of π(a | s), not of its logarithm",
        GRADIENT,
        parts=(OfProbability,),
        screened=False,
    ),
    Mistake(
        "softmax_overflow",
        "overflows in exp(h) when the preferences are large",
        "Subtract the largest preference before taking exp; the probabilities stay the same.",
        parts=(PlainExponentials,),
    ),
    Mistake("gaussian_gradient", "divides a − μ by σ, not σ²", GAUSSIAN, parts=(OverSd,)),
    Mistake("gaussian_gradient", "differentiates by σ, not by ln σ", GAUSSIAN, parts=(BySd,)),
    NO_GAMMA_T.form(
        "multiplies the policy update by γᵗ⁺¹",
        parts=(OtherDiscount.but(power=lambda self, t: t + 1),),
    ),
    NO_GAMMA_T.form(
        "counts the t of γᵗ from the episode's end",
        parts=(OtherDiscount.but(power=_from_the_end),),
        screened=False,
    ),
    Mistake(
        "baseline_updated_first",
        "takes Gₜ − b for the policy after the baseline has moved",
        BASELINE,
        parts=(CriticFirst,),
        when=has_baseline,
    ),
    Mistake(
        "baseline_fits_advantage",
        "fits the baseline to Gₜ − b, not to Gₜ",
        BASELINE,
        parts=(FitsAdvantage,),
        when=has_baseline,
    ),
)

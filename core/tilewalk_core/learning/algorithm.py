"""What every algorithm offers, and its families."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, runtime_checkable

import numpy as np
from pydantic import AfterValidator, Field

from tilewalk_core.approximators import AnyApproximator
from tilewalk_core.approximators.base import LinearApproximator
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.base.errors import InvalidSpec, within
from tilewalk_core.base.spaces import ActionSpace, Interval
from tilewalk_core.base.spec import Spec
from tilewalk_core.environments.base import Environment
from tilewalk_core.exact.fixed_points import Target
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.discount import PolicyDiscount
from tilewalk_core.learning.entropy import Bonus, EntropyBonus, NoBonus
from tilewalk_core.learning.log import Log
from tilewalk_core.learning.setup import Role, Setup
from tilewalk_core.learning.values import FOR_ACTIONS, FOR_STATES, ValueFunction
from tilewalk_core.learning.world import World
from tilewalk_core.limits import Limits
from tilewalk_core.policies import gaussian
from tilewalk_core.policies.base import Actor, Differentiable, Policy
from tilewalk_core.policies.greedy import new_epsilon_greedy
from tilewalk_core.policies.softmax import new_softmax
from tilewalk_core.primitives.optimizers import AnyOptimizer, Sgd
from tilewalk_core.primitives.schedules import AnyRate, Rate, at_most_one


class Learner(Protocol):
    """A part that holds all that a box names. Unless it uses a model, it is `LearnsByTime` too."""

    def episode(self, world: World, log: Log | None) -> None:
        """One pass of the box's outer loop."""


@runtime_checkable
class LearnsByTime(Protocol):
    def learn(self, t: int, /, *more: Any) -> None:
        """The box's update for time t. The last argument is the log."""


class Algorithm(Spec):
    kind: str

    example: ClassVar[dict[str, Any]]
    """Fields for a small instance, shown in the catalog and run by the contract tests."""
    rule: ClassVar[str]
    """The update as the book writes it, for traces and feedback."""
    predicts: ClassVar[bool] = False
    """Whether it evaluates a given policy, rather than learning one."""
    needs_episodes: ClassVar[bool] = False
    """Whether it learns only once an episode is over."""
    bootstraps: ClassVar[bool] = True
    """Whether a truncated episode's last target uses the state where it stopped."""
    needs_last_action: ClassVar[bool] = False
    """Whether a truncated episode's last target uses the action that would have come next."""

    @abstractmethod
    def build(self, builder: Builder) -> Learner:
        """The learner, made of parts that `builder` provides."""

    @abstractmethod
    def policy_over(self, estimator: Estimator, builder: Builder) -> Any:
        """The policy that is followed, given the main estimator."""

    def followed(self, setup: Setup) -> Policy:
        """The given policy that chooses the actions, and so decides μ."""
        return setup.policy

    def target(self) -> Target | None:
        """What decides the fixed point of a prediction method. None if no formula gives it."""
        return None

    def learns_off_policy(self) -> bool:
        """Whether it bootstraps under other states or actions than its target policy's (§11.3)."""
        return False

    def written_rule(self) -> str:
        """`rule`, for these very settings."""
        return self.rule

    def averages_reward(self) -> bool:
        """Whether it learns R̄, the average reward, in place of discounting."""
        return False

    def endless(self) -> Self:
        """This algorithm, with the defaults of a run that is one long episode."""
        return self

    def completed(self, setup: Setup) -> Self:
        """This algorithm, with any defaults that depend on the other settings."""
        return self

    def default_gamma(self, environment: Environment) -> float:
        return 1.0 if self.averages_reward() else environment.default_gamma()

    def uses_model(self) -> bool:
        """Whether it samples nothing: each episode or step updates every state by the model."""
        return False

    def needs_actions(self) -> bool:
        """Whether a replayed episode must say which actions were taken."""
        return not self.predicts

    def outputs(self, actions: ActionSpace) -> int:
        """How many the main approximator has."""
        if isinstance(actions, Interval):
            reason = f"{self.kind} needs finitely many actions; the {actions.name} is continuous"
            raise InvalidSpec("algorithm.kind", f"{reason}, so use reinforce or actor_critic")
        return 1 if self.predicts else actions.size

    def roles(self, setup: Setup) -> dict[str, Role]:
        """The sets of weights, by the name that results give them."""
        outputs = self.outputs(setup.environment.action_space())
        return {"weights": Role("approximator", setup.approximator, outputs, Sgd())}

    def check(self, setup: Setup, limits: Limits) -> None:
        """Refuse a method in which this algorithm makes no sense. Fields are named from the top."""
        for role in self.roles(setup).values():
            with within(role.field):
                role.approximator.check(setup.environment.state_space(), role.outputs, limits)
        if self.averages_reward() and setup.discount != 1:
            reason = f"{self.kind} learns the average reward in place of discounting"
            raise InvalidSpec("gamma", f"{reason}; leave this out")

    def check_run(self, environment: Environment, in_steps: bool) -> None:
        """Refuse a way of sampling that makes no sense. Replayed episodes are not asked."""
        if in_steps and self.needs_episodes and environment.continuing():
            reason = f"{self.kind} learns only when an episode ends, and this task never does"
            raise InvalidSpec("steps", f"{reason}; give episodes and max_steps")
        if self.averages_reward() and not environment.continuing():
            reason = f"the average reward is for continuing tasks, and {environment.kind} ends"
            raise InvalidSpec("algorithm", f"{reason}; use sarsa, or actor_critic without beta")

    def require_linear(self, setup: Setup, name: str) -> None:
        if not isinstance(setup.approximator, LinearApproximator):
            advice = "use tiles, fourier or any other kind of features"
            raise InvalidSpec("approximator.kind", f"{name} is for linear approximators; {advice}")


class StepSized(Algorithm):
    """Learns by steps along a gradient."""

    alpha: AnyRate
    """The book's α, never divided by anything: a number, "2^-13", "0.5/8" or a schedule."""
    optimizer: AnyOptimizer = Field(default_factory=Sgd)
    """How a gradient becomes a step."""

    example: ClassVar[dict[str, Any]] = {"alpha": 0.01}

    def roles(self, setup: Setup) -> dict[str, Role]:
        return {"weights": super().roles(setup)["weights"]._replace(optimizer=self.optimizer)}

    def require_sgd(self, name: str) -> None:
        if not isinstance(self.optimizer, Sgd):
            raise InvalidSpec("algorithm.optimizer", f"{name} is derived for sgd; leave this out")


class ValueMethod(StepSized):
    def parts(self, builder: Builder) -> tuple[ValueFunction, Any, Rate]:
        """What every such box begins with: v̂ or q̂, the policy that is followed, and α."""
        by_action = FOR_STATES if self.predicts else FOR_ACTIONS
        values = ValueFunction(builder.estimator("weights"), by_action)
        return values, self.policy_over(values.estimator, builder), builder.rate(self.alpha)


class MonteCarlo(StepSized):
    """Learns from whole returns, so only once an episode is over."""

    needs_episodes: ClassVar[bool] = True
    bootstraps: ClassVar[bool] = False


class Prediction(ValueMethod):
    """Learns v̂ for a given policy."""

    predicts: ClassVar[bool] = True

    def policy_over(self, estimator: Estimator, builder: Builder) -> Actor:
        return builder.given_policy()


class ActionValueControl(ValueMethod):
    """Learns q̂ and acts ε-greedily in it."""

    epsilon: Annotated[AnyRate, AfterValidator(at_most_one)] = 0.1
    """The probability of a uniformly random action: a number or a schedule."""

    def policy_over(self, estimator: Estimator, builder: Builder) -> Any:
        epsilon, available = (
            builder.rate(self.epsilon),
            builder.setup.environment.available_actions(),
        )
        return new_epsilon_greedy(estimator, epsilon, builder.actions.size, available)


class PolicyGradient(StepSized):
    """Learns a softmax policy or, where the action is continuous, a Gaussian one."""

    # Left out of a dump at their defaults, since bundles that are in use refuse unknown fields.
    entropy: float = Field(0.0, ge=0, exclude_if=lambda weight: weight == 0)
    """The weight of a bonus for the policy's entropy H, which keeps it exploring."""
    policy_discount: Literal["gamma_t", "none"] = Field(
        "gamma_t", exclude_if=lambda discount: discount == "gamma_t"
    )
    """Whether the policy's update at time t is multiplied by γᵗ, as in the book."""

    def written_rule(self) -> str:
        bonus = f"; the step of θ also gains α γᵗ · {self.entropy:g} ∇H(π(· | Sₜ, θ))"
        rule = self.rule + bonus * (self.entropy > 0)
        return (
            rule.replace("γᵗ · ", "· ").replace("γᵗ ", "")
            if self.policy_discount == "none"
            else rule
        )

    def outputs(self, actions: ActionSpace) -> int:
        if isinstance(actions, Interval):
            return gaussian.OUTPUTS * actions.dimensions
        return actions.size

    def policy_over(self, estimator: Estimator, builder: Builder) -> Any:
        if isinstance(builder.actions, Interval):
            return gaussian.new_gaussian(estimator, builder.actions.dimensions)
        return new_softmax(estimator, builder.actions.size)

    def parts(self, builder: Builder) -> tuple[Differentiable, Rate, PolicyDiscount]:
        """What every such box begins with: π, α and γᵗ."""
        policy = self.policy_over(builder.estimator("weights"), builder)
        gamma = builder.gamma if self.policy_discount == "gamma_t" else 1.0
        return policy, builder.rate(self.alpha), PolicyDiscount(gamma)

    def bonus(self, builder: Builder) -> Bonus:
        slopes = np.zeros(builder.learned["weights"].outputs)
        return EntropyBonus(float(self.entropy), slopes) if self.entropy else NoBonus()


class Critic(Spec):
    """A state-value function that is learned beside a policy."""

    approximator: AnyApproximator
    """What represents v̂."""
    alpha: AnyRate
    """Its own step size, the book's αʷ."""
    optimizer: AnyOptimizer = Field(default_factory=Sgd)
    """How its gradient becomes a step."""

    def role(self, field: str) -> Role:
        return Role(f"algorithm.{field}.approximator", self.approximator, 1, self.optimizer)

    def parts(self, builder: Builder) -> tuple[ValueFunction, Rate]:
        """v̂ and αʷ."""
        v = ValueFunction(builder.estimator("critic_weights"), FOR_STATES)
        return v, builder.rate(self.alpha)

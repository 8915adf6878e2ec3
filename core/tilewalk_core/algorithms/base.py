"""What every algorithm offers, and its three families."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Protocol

from pydantic import AfterValidator, Field

from tilewalk_core.algorithms.targets import ActionValues, StateValues, Values
from tilewalk_core.approximators import AnyApproximator
from tilewalk_core.approximators.base import Approximator
from tilewalk_core.errors import Refusal, within
from tilewalk_core.estimator import Estimator
from tilewalk_core.limits import Limits
from tilewalk_core.optimizers import AnyOptimizer, Optimizer, Sgd
from tilewalk_core.policies import gaussian
from tilewalk_core.policies.base import Actor
from tilewalk_core.policies.greedy import new_epsilon_greedy
from tilewalk_core.policies.softmax import new_softmax
from tilewalk_core.running.assembly import Assembly
from tilewalk_core.running.world import World
from tilewalk_core.schedules import AnyRate, at_most_one
from tilewalk_core.spaces import ActionSpace, Interval
from tilewalk_core.spec import Spec
from tilewalk_core.traces.log import Log

if TYPE_CHECKING:
    from tilewalk_core.method import Method


class Learner(Protocol):
    """A part that holds everything an algorithm's box names.

    Its other methods are the box's small steps. Uncompiled, a subclass may override them.
    """

    def episode(self, world: World, log: Log | None) -> None:
        """One pass of the box's outer loop. Code under `if log is not None` is never compiled."""


class Role(NamedTuple):
    """One set of weights that an algorithm learns."""

    field: str
    """Where its approximator is set."""
    approximator: Approximator
    outputs: int
    optimizer: Optimizer


class Algorithm(Spec):
    kind: str
    alpha: AnyRate
    """The book's α, never divided by anything: a number, "2^-13", "0.5/8" or a schedule."""
    optimizer: AnyOptimizer = Field(default_factory=Sgd)
    """How a gradient becomes a step."""

    example: ClassVar[dict[str, Any]] = {"alpha": 0.01}
    """Fields for a small instance, shown in the catalog and run by the contract tests."""
    rule: ClassVar[str]
    """The update as the book writes it, for traces and feedback."""
    predicts: ClassVar[bool] = False
    """Whether it evaluates a given policy, rather than learning one."""
    needs_episodes: ClassVar[bool] = False
    """Whether it learns only once an episode is over."""
    needs_last_action: ClassVar[bool] = False
    """Whether a truncated episode's last target uses the action that would have come next."""

    def build(self, assembly: Assembly) -> Learner:
        raise NotImplementedError

    def policy_over(self, estimator: Estimator, assembly: Assembly) -> Any:
        """The policy that is followed, given the main estimator."""
        raise NotImplementedError

    def needs_actions(self) -> bool:
        """Whether a replayed episode must say which actions were taken."""
        return not self.predicts

    def outputs(self, actions: ActionSpace) -> int:
        """How many the main approximator has."""
        if isinstance(actions, Interval):
            reason = f"{self.kind} needs finitely many actions; the {actions.name} is continuous"
            raise Refusal("algorithm.kind", f"{reason}, so use reinforce or actor_critic")
        return 1 if self.predicts else actions.size

    def roles(self, method: "Method") -> dict[str, Role]:
        """The sets of weights, by the name that results give them."""
        outputs = self.outputs(method.environment.action_space())
        return {"weights": Role("approximator", method.approximator, outputs, self.optimizer)}

    def check(self, method: "Method", limits: Limits) -> None:
        """Refuse a method in which this algorithm makes no sense. Fields are named from the top."""
        for role in self.roles(method).values():
            with within(role.field):
                role.approximator.check(method.environment.state_space(), role.outputs, limits)


class ValueMethod(Algorithm):
    def values_and_policy(self, assembly: Assembly) -> tuple[Values, Any]:
        estimator, alpha = assembly.estimator("weights"), assembly.rate(self.alpha)
        values = StateValues(estimator, alpha) if self.predicts else ActionValues(estimator, alpha)
        return values, self.policy_over(estimator, assembly)


class Prediction(ValueMethod):
    """Learns v̂ for a given policy."""

    predicts: ClassVar[bool] = True

    def policy_over(self, estimator: Estimator, assembly: Assembly) -> Actor:
        return assembly.given_policy()


class ActionValueControl(ValueMethod):
    """Learns q̂ and acts ε-greedily in it."""

    epsilon: Annotated[AnyRate, AfterValidator(at_most_one)] = 0.1
    """The probability of a uniformly random action: a number or a schedule."""

    def policy_over(self, estimator: Estimator, assembly: Assembly) -> Any:
        return new_epsilon_greedy(estimator, assembly.rate(self.epsilon), assembly.actions.size)


class PolicyGradient(Algorithm):
    """Learns a softmax policy or, where the action is continuous, a Gaussian one."""

    def outputs(self, actions: ActionSpace) -> int:
        return gaussian.OUTPUTS if isinstance(actions, Interval) else actions.size

    def policy_over(self, estimator: Estimator, assembly: Assembly) -> Any:
        if isinstance(assembly.actions, Interval):
            return gaussian.new_gaussian(estimator)
        return new_softmax(estimator, assembly.actions.size)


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

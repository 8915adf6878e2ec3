"""The settings that decide what is learned, shared by experiments, traces and questions."""

from typing import Self

from pydantic import Field

from tilewalk_core.algorithms import AnyAlgorithm
from tilewalk_core.approximators import AnyApproximator
from tilewalk_core.environments import AnyEnvironment
from tilewalk_core.errors import Refusal, within
from tilewalk_core.exact.evaluation import Evaluation, evaluate, evaluate_off_policy, require_values
from tilewalk_core.limits import Limits
from tilewalk_core.policies import AnyPolicy
from tilewalk_core.policies.fixed import Uniform
from tilewalk_core.spec import Count, Probability, Seed, Spec


class Method(Spec):
    """An algorithm with an approximator, in an environment."""

    environment: AnyEnvironment
    """The problem to learn on."""
    approximator: AnyApproximator
    """What represents state values, action values or action preferences."""
    algorithm: AnyAlgorithm
    """How the weights are learned."""
    gamma: Probability | None = None
    """The discount γ. By default the environment's: 1 for the book's episodic tasks."""
    policy: AnyPolicy = Field(default_factory=Uniform)
    """The policy that a prediction method evaluates."""
    max_steps: Count | None = None
    """The cap on one episode. The default depends on the environment."""
    seed: Seed = 0
    """A run's random numbers depend on this and on the run's number alone."""

    @property
    def discount(self) -> float:
        if self.gamma is not None:
            return self.gamma
        return 1.0 if self.algorithm.averages_reward() else self.environment.default_gamma()

    @property
    def step_cap(self) -> int:
        return self.max_steps or self.environment.default_max_steps(self.algorithm.predicts)

    def runs_in_steps(self) -> bool:
        return False

    def typical_steps(self) -> float:
        """Roughly how long an episode is."""
        return min(self.environment.typical_steps(), self.step_cap)

    def weight_count(self) -> int:
        """Of all the weights that the algorithm learns."""
        space, roles = self.environment.state_space(), self.algorithm.roles(self).values()
        return sum(role.approximator.weight_count(space, role.outputs) for role in roles)

    def truth(self) -> Evaluation:
        """What a prediction method is measured by: v_π, under the μ of the policy it follows."""
        followed = self.algorithm.followed(self)
        if followed is self.policy:
            return evaluate(self.environment, self.policy, self.discount)
        return evaluate_off_policy(self.environment, self.policy, followed, self.discount)

    def require_truth(self) -> None:
        require_values(self.environment, self.policy, self.discount)
        if self.discount == 1 and self.algorithm.followed(self) is not self.policy:
            truth = self.truth()
            if truth.distribution[~truth.defined].any():
                fault = "never terminates from a state that the behaviour policy visits"
                raise Refusal("policy", f"{fault}; give a gamma below 1")

    def resolved(self, limits: Limits) -> Self:
        """These settings, checked against each other and the limits, with every default filled."""
        if self.runs_in_steps() and (algorithm := self.algorithm.in_steps()) is not self.algorithm:
            return self.replace(algorithm=algorithm).resolved(limits)
        with within("environment"):
            environment = self.environment.resolved(limits)
        cap = self.max_steps or min(self.step_cap, limits.episode_steps)
        limits.require("episode_steps", cap, "max_steps")
        method = self.replace(environment=environment, gamma=self.discount, max_steps=cap)
        if not self.algorithm.predicts and self.policy != Uniform():
            raise Refusal("policy", f"{self.algorithm.kind} learns its own policy; leave this out")
        with within("policy"):
            self.policy.check(environment, limits)
        method = method.replace(policy=self.policy.discounted(self.discount))
        self.algorithm.check(method, limits)
        return method

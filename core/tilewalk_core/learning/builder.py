"""Builds the parts that an algorithm asks for, and remembers what a new run must reset."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tilewalk_core.approximators.base import Approximator, Built
from tilewalk_core.approximators.estimator import Estimator
from tilewalk_core.approximators.masking import masking
from tilewalk_core.approximators.rows import in_rows
from tilewalk_core.approximators.tables import suited_to
from tilewalk_core.approximators.tilings import TileEncoder
from tilewalk_core.base.arrays import Floats, Ints, aligned_zeros
from tilewalk_core.base.names import NEVER
from tilewalk_core.environments.checking import checked_dynamics
from tilewalk_core.jit.lanes import zeros_in_lanes
from tilewalk_core.jit.parts import Size, fixed
from tilewalk_core.jit.vectors import padded
from tilewalk_core.learning.eligibility import Eligibility, new_eligibility
from tilewalk_core.learning.one_step_trace import OneStepTrace
from tilewalk_core.learning.returns import Returns
from tilewalk_core.learning.setup import Setup
from tilewalk_core.learning.traces import Trace, has_quick_trace, quick_trace
from tilewalk_core.learning.trajectory import ENDLESS, Trajectory, new_trajectory
from tilewalk_core.learning.values import SecondaryWeights
from tilewalk_core.learning.world import Observer, Simulation
from tilewalk_core.policies.base import Chooser
from tilewalk_core.primitives.counters import EPISODES, STEPS, new_counters
from tilewalk_core.primitives.optimizers import ScaledSteps
from tilewalk_core.primitives.randomness import FEW_DRAWS, new_stream, weights_generator
from tilewalk_core.primitives.schedules import AnyRate, Rate, build_rate


class Learned(NamedTuple):
    """One set of weights. Callers see `estimator.w[layout]`."""

    approximator: Approximator
    outputs: int
    estimator: Estimator
    layout: Ints

    def visible(self) -> Floats:
        return self.estimator.w[self.layout]


class Builder:
    """The parts of one method. With `steps`, its run lasts for that many steps.

    With several `lanes`, all that is learned has a number for each of that many configs.
    """

    def __init__(
        self,
        setup: Setup,
        steps: int | None = None,
        draws_at_a_time: int = FEW_DRAWS,
        lanes: int = 1,
    ) -> None:
        self.setup, self.lanes = setup, lanes
        self.space = setup.environment.state_space()
        self.actions = setup.environment.action_space()
        self.gamma = float(setup.discount)
        self.in_steps = steps is not None and not setup.uses_model()
        self.one_episode = self.in_steps and setup.endless()
        self.budget = steps if steps and self.in_steps else NEVER
        self.max_steps = self.budget if self.one_episode else setup.step_cap
        self.counters = new_counters(STEPS if self.in_steps else EPISODES)
        self.rng = new_stream(draws_at_a_time)
        self.learned: dict[str, Learned] = {}
        self.eligibilities: dict[str, Trace] = {}
        # Grading sets this: its mistakes change z and w directly, and its last bits must stay.
        self.plain_traces = False
        self.tile_encoders: dict[str, TileEncoder] = {}
        self.copies: list[tuple[Floats, Approximator]] = []
        self.memory: list[Floats] = []
        self.average_reward = self.zeros(1)  # R̄, for the methods that learn it

    def zeros(self, size: int) -> Floats:
        """Memory that is zero at the start of every run."""
        self.memory.append(zeros_in_lanes(self.lanes, size))
        return self.memory[-1]

    def singles(self, size: int) -> Floats:
        """The same in 32-bit floats, padded to whole vectors."""
        return self.zeros(padded(-(-size // 2))).view("float32")

    def zeros_like(self, w: Floats) -> Floats:
        return self.singles(len(w)) if w.dtype == np.float32 else self.zeros(len(w))

    def estimator(self, name: str) -> Estimator:
        """The estimator for one of the algorithm's roles."""
        return self.learned[name].estimator if name in self.learned else self.new_estimator(name)

    def new_estimator(
        self, name: str, variant: Approximator | None = None, built: Built | None = None
    ) -> Estimator:
        """A `variant` of the role's approximator, or another `built`, has the same outputs."""
        roles = self.setup.roles()
        assert list(roles).index(name) == len(self.learned), "results rely on the roles' order"
        _, approximator, outputs, optimizer = roles[name]
        approximator = variant or approximator
        built = built or approximator.build(self.space, outputs)
        zeros = self.singles if built.precision == "float32" else self.zeros
        w = zeros(padded(built.storage))
        stepper = optimizer.build(len(w), zeros)
        if (own := approximator.alpha_scales(self.space)) is not None:
            scales = aligned_zeros(len(w))
            scales[built.layout] = np.tile(own, outputs)
            stepper = ScaledSteps(stepper, scales, self.zeros(len(w)), aligned_zeros(len(w)))
        encoder = suited_to(w, built.encoder)
        encoder = masking(encoder, outputs, self.setup.environment.available_actions())
        estimator = Estimator(encoder, w, stepper, self.counters)
        self.learned[name] = Learned(approximator, outputs, estimator, built.layout)
        return estimator

    def secondary_weights(self) -> SecondaryWeights:
        return SecondaryWeights(self.estimator("secondary_weights"))

    def copy_of(self, name: str) -> Estimator:
        """An estimator like the one of that name, with weights that are its own and no result."""
        approximator, outputs, estimator, _ = self.learned[name]
        encoder, w = approximator.build(self.space, outputs).encoder, self.zeros_like(estimator.w)
        encoder = masking(encoder, outputs, self.setup.environment.available_actions())
        self.copies.append((w, approximator))
        return estimator._replace(encoder=encoder, w=w)

    def rate(self, rate: AnyRate) -> Rate:
        return build_rate(rate, self.counters)

    def trajectory(self) -> Trajectory:
        """Room for a whole episode."""
        return new_trajectory(self.space, self.actions, self.max_steps)._replace(slots=ENDLESS)

    def window(self, n: int) -> tuple[Size, Trajectory]:
        """n, and room for the last n steps."""
        return fixed(n, most=1), new_trajectory(self.space, self.actions, min(n, self.max_steps))

    def returns(self, discount: float | None = None) -> Returns:
        """Room for an episode's returns, which are discounted by γ unless this says otherwise."""
        return Returns(np.empty(self.max_steps), self.gamma if discount is None else discount)

    def eligibility(self, name: str = "weights") -> Eligibility:
        """An eligibility trace for the weights of that name, which must be built first."""
        approximator, _, estimator, _ = self.learned[name]
        z = self.eligibilities[name] = new_eligibility(approximator, estimator)
        return z

    def trace(self, lambda_: float, name: str = "weights", all_outputs: bool = False) -> Trace:
        """The quickest one that decays by γλ. It must be asked for before its weights are.

        With `all_outputs`, the gradients of all the outputs enter it at every step.
        """
        assert name not in self.learned, "a lazy trace changes how the weights are read"
        role = self.setup.roles()[name]
        one_step = role.optimizer.kind == "adam" and self.gamma * lambda_ == 0
        if one_step and not self.plain_traces:  # w stays as it is until Adam has the gradient
            self.eligibilities[name] = OneStepTrace(self.estimator(name))
            return self.eligibilities[name]
        if self.plain_traces or not has_quick_trace(role, self.space):
            self.estimator(name)
            return self.eligibility(name)
        built = role.approximator.build(self.space, role.outputs)
        if isinstance(built.encoder, TileEncoder):  # a critic may have its actor's tiles
            tiles = role.approximator.without_weights().model_dump_json()
            built = built._replace(encoder=self.tile_encoders.setdefault(tiles, built.encoder))
        built = in_rows(built, role.outputs) if all_outputs else built
        z = quick_trace(self.setup, self.new_estimator(name, built=built), lambda_, self.zeros)
        self.eligibilities[name] = z
        self.learned[name] = self.learned[name]._replace(estimator=z.of)
        return z

    def given_policy(self) -> Chooser:
        """The policy that a prediction method evaluates."""
        return self.setup.policy.build(self.setup.environment)

    def simulation(self, between_steps: Observer) -> Simulation:
        dynamics = checked_dynamics(self.setup.environment, self.counters)
        return Simulation(
            dynamics, self.rng, self.max_steps, self.budget, self.counters, between_steps
        )

    def initial_weights(self, name: str, runs: Iterable[int]) -> Floats:
        """One row per run, or a single row when all runs start alike."""
        approximator, outputs, _, _ = self.learned[name]
        if not approximator.starts_at_random():
            return approximator.fixed_start(self.space, outputs)[np.newaxis]
        number = list(self.learned).index(name)
        generators = (weights_generator(self.setup.seed, run, number) for run in runs)
        return np.array([approximator.random_start(self.space, outputs, g) for g in generators])

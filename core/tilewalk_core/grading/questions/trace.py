"""Trace questions: given starting weights and episodes, where do the weights end up?"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from tilewalk_core.algorithms import AnyAlgorithm
from tilewalk_core.approximators import AnyApproximator
from tilewalk_core.base.errors import InvalidSpec, within
from tilewalk_core.base.memo import memoize
from tilewalk_core.base.spec import Probability, by_shape
from tilewalk_core.environments import AnyEnvironment
from tilewalk_core.grading.draws import Draws
from tilewalk_core.grading.judging.marking import Marking
from tilewalk_core.grading.judging.minibatches import DETECTED
from tilewalk_core.grading.marks import Mark
from tilewalk_core.grading.mistakes import NAMES
from tilewalk_core.grading.questions.base import Body
from tilewalk_core.grading.questions.numeric import SAMPLE_PROBLEMS, NumericQuestion
from tilewalk_core.grading.replays.case import Case
from tilewalk_core.grading.replays.generation import DISCOUNTS, SHAPES, Recipe, make_cases
from tilewalk_core.grading.replays.givens import givens_of, in_float64, written_case
from tilewalk_core.grading.replays.rules import Rules, conventions_of
from tilewalk_core.grading.replays.screening import (
    DIVERGING,
    Pair,
    Watch,
    confusions,
    flaws,
    inseparable,
    survey,
)
from tilewalk_core.grading.replays.terms import Terms
from tilewalk_core.grading.tile_origins import TileOrigin
from tilewalk_core.grading.watching.freedom import Free, with_free_settings
from tilewalk_core.grading.watching.minibatches import in_minibatches
from tilewalk_core.grading.watching.observation import NAMES as WATCHED_NAMES
from tilewalk_core.learning.minibatch import MinibatchMethod
from tilewalk_core.limits import UNLIMITED, Limits
from tilewalk_core.method import Method
from tilewalk_core.policies import AnyPolicy
from tilewalk_core.runtime.costs import step_cost

MOST_CASES = 20
CANDIDATES = 12
"""How many sound problems are tried in search of one that tells all its mistakes apart."""
SETTINGS = ("environment", "approximator", "algorithm", "gamma", "policy")

if TYPE_CHECKING:
    Cases = int | list[Body]
else:
    Cases = by_shape(
        "a number of cases to generate, or a list of cases",
        scalar=Annotated[int, Field(ge=1, le=MOST_CASES)],
        list=Annotated[list[Body], Field(min_length=1, max_length=MOST_CASES)],
    )


class TraceQuestion(NumericQuestion):
    """Replay given episodes from given weights, and answer with the weights at the end."""

    kind: Literal["trace"] = "trace"
    environment: AnyEnvironment | None = None
    approximator: AnyApproximator | None = None
    """Unless it gives starting weights other than 0, each generated case has its own."""
    algorithm: AnyAlgorithm | None = None
    gamma: Probability | None = None
    """By default each generated case has its own, below 1."""
    policy: AnyPolicy | None = None
    cases: Cases | None = None
    """How many to generate for each student: 4, or 1 for work by hand. Or bodies for
    `POST /traces`, the same for everyone, which take what they leave out from the question."""
    length: Annotated[int, Field(ge=1, le=100)] | None = None
    """Of a generated episode: n + 4 steps, or n + 2 for work by hand."""
    free: list[Free] = []
    """What is left to code that keeps its own weights. A question for code may simply leave
    `alpha`, `lambda`, `epsilon` or `approximator` out."""
    tile_origin: TileOrigin = "any"
    """Whether such code's tilings may start anywhere, or must start at the range's low end."""

    marking_fields: ClassVar[set[str]] = NumericQuestion.marking_fields | {"free", "tile_origin"}
    example: ClassVar[dict[str, Any]] = {
        "id": "q1",
        "environment": {"kind": "random_walk"},
        "approximator": {"kind": "aggregation", "groups": 10},
        "algorithm": {"kind": "td", "alpha": 0.1},
    }

    @model_validator(mode="before")
    @classmethod
    def _leave_to_the_code(cls, data: Any) -> Any:
        return with_free_settings(data) if isinstance(data, dict) else data

    @classmethod
    def mistake_names(cls) -> list[str]:
        return sorted({*NAMES, *WATCHED_NAMES})

    def resolved(self, limits: Limits) -> Self:
        with np.errstate(all="ignore"):
            samples = list(self._samples(limits))
            found = [list(self._flaws(cases)) for cases in samples]
        if self.hand_in and self.hand_in.is_code:
            for case in samples[0]:
                _require_fit_for_code(case.method)
        if 2 * found.count([DIVERGING]) > len(found):
            raise InvalidSpec(
                "algorithm.alpha", "the weights overflow on these cases; use a smaller α"
            )
        self.require_sound(found)
        return self

    def personal(self) -> bool:
        return not isinstance(self.cases, list)

    def meant_for_code(self) -> bool:
        return self.decimals is None

    def conventions_in_force(self) -> list[str]:
        return _prepared(self).conventions

    def detects(self) -> list[str]:
        if self.watched_in_minibatches() and self.algorithm:
            return sorted(DETECTED[self.algorithm.kind].difference(self.ignore))
        return sorted({watch.suspect.mistake.name for watch in _prepared(self).watches})

    def watched_in_minibatches(self) -> bool:
        """Whether its code gets a long script, so that its cases need not show any mistake."""
        return isinstance(self.algorithm, MinibatchMethod) and "approximator" in self.free

    def cases_from(self, draws: Draws) -> list[Body]:
        recipe, bodies, *_ = _prepared(self)
        if recipe is None:
            return bodies
        with np.errstate(all="ignore"):
            return [case.body() for case in self._clearest(lambda: make_cases(recipe, draws))]

    def statement(self, cases: list[Body]) -> dict[str, Any]:
        marking = {"marking": self._terms().stated()} if self.hand_in else {}
        return {"tolerance": self.allowed.stated(), **marking, **givens_of(cases)}

    def mark(self, cases: list[Body], answer: Any) -> Mark:
        return Marking(self._terms(), cases, answer).mark()

    def _terms(self) -> Terms:
        hand_in = self.hand_in if self.hand_in and self.hand_in.is_code else None
        free = {*self.free, *["gamma"] * (self.gamma is None and self.personal())}
        marked = self.conventions, self.allowed, self.ignore
        return Terms(*marked, frozenset(free), self.tile_origin == "any", hand_in)

    def _clearest(self, draw: Callable[[], list[Case]]) -> list[Case]:
        """The first sound problem that confuses no mistakes needlessly, or else the fewest."""
        prepared, tried = _prepared(self), dict[int, list[Case]]()
        for _ in range(CANDIDATES):
            cases = self.first_sound(draw, self._flaws)
            confused = confusions(self._rules(cases), cases, prepared.watches)
            tried.setdefault(len(confused - prepared.inseparable), cases)
            if 0 in tried:
                break
        return tried[min(tried)]

    def _flaws(self, cases: list[Case]) -> Iterator[str]:
        return flaws(self._rules(cases), cases, _prepared(self).watches)

    def _rules(self, cases: list[Case]) -> Rules:
        return Rules(self.conventions, self.allowed, cases)

    def _settings(self) -> dict[str, Any]:
        return {x: getattr(self, x) for x in SETTINGS if getattr(self, x) is not None}

    def _recipe(self, limits: Limits) -> Recipe:
        by_hand, method = self.decimals is not None, in_float64(Method.parse(self._settings()))
        try:
            discounted = method.replace(gamma=DISCOUNTS[-1]) if self.gamma is None else method
            method = discounted.resolved(limits)
        except InvalidSpec:  # this method may admit no discount; any other fault is found again
            method = method.resolved(limits)
        if self.watched_in_minibatches() and not in_minibatches(method):
            reason = "networks are only watched where states are continuous and episodes end"
            raise InvalidSpec("environment", f"{reason}; use one such as cart_pole")
        draws_gamma = self.gamma is None and method.gamma == DISCOUNTS[-1]
        count = self.cases if isinstance(self.cases, int) else 1 if by_hand else 4
        n = getattr(method.algorithm, "n", 1)
        length = self.length or n + (2 if by_hand else 4)
        several = 6 if isinstance(method.algorithm, MinibatchMethod) else 3 * n + 2
        _require_small([(method, max(length, several))] * count, limits)
        return Recipe(method, draws_gamma, count, length, by_hand)

    def _samples(self, limits: Limits) -> list[list[Case]]:
        """Problems such as students will get. They follow from the question alone."""
        if not isinstance(self.cases, list):
            recipe, draws = self._recipe(limits), Draws("samples")
            # Fewer cases are less often sound, and cost less to draw again.
            count = SAMPLE_PROBLEMS * max(1, len(SHAPES) // recipe.cases)
            return [make_cases(recipe, draws) for _ in range(count)]
        cases = []
        for number, body in enumerate(self.cases):
            with within(f"cases.{number}"):
                cases.append(written_case(self._settings() | body, limits))
        _require_small([(x.method, sum(len(e.rewards) for e in x.episodes)) for x in cases], limits)
        return [cases]


def _require_small(cases: list[tuple[Method, int]], limits: Limits) -> None:
    """Each case, given with its number of steps, is replayed uncompiled for every mistake."""
    for method, steps in cases:
        algorithm = method.algorithm
        if isinstance(algorithm, MinibatchMethod) and algorithm.draws_minibatches(steps):
            reason = "students cannot know which minibatches are drawn"
            raise InvalidSpec("algorithm.batch_size", f"{reason}; let one hold all that is kept")
    limits.require("question_steps", sum(steps for _, steps in cases), "cases")
    limits.require("question_weights", sum(x.weight_count() for x, _ in cases), "approximator")
    work = sum(steps * step_cost(method) for method, steps in cases)
    limits.require("question_work", work, "cases")


class Prepared(NamedTuple):
    """What is worked out once for a question."""

    recipe: Recipe | None
    bodies: list[Body]
    """Of a sample problem, which is everyone's when there is no recipe."""
    conventions: list[str]
    watches: list[Watch]
    inseparable: set[Pair]


@memoize
def _prepared(question: TraceQuestion) -> Prepared:
    problems = question._samples(UNLIMITED)
    rules, bodies = question._rules(problems[0]), [case.body() for case in problems[0]]
    with np.errstate(all="ignore"):
        screens = not question.watched_in_minibatches()
        watches = survey(rules, problems, question.ignore) if screens else []
        sound = [cases for cases in problems if not any(flaws(rules, cases, watches))]
        alike = inseparable(rules, sound, watches)
    recipe = question._recipe(UNLIMITED) if question.personal() else None
    return Prepared(recipe, bodies, conventions_of(problems[0]), watches, alike)


def _require_fit_for_code(method: Method) -> None:
    """Code that was not told these things would be marked wrong for not knowing them."""
    fix = "ask for the numbers in place of code"
    if method.algorithm.needs_actions() and method.environment.available_actions() is not None:
        raise InvalidSpec("hand_in", f"code cannot be told which actions a state has; {fix}")
    if method.approximator.shared_actions():
        raise InvalidSpec("hand_in", f"code is given x(s), and these features are x(s, a); {fix}")

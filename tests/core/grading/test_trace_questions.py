"""Trace questions, against solutions that were written apart from the core."""

import math
from pathlib import Path

import numpy as np
import pytest

from benchmarks.grading import questions
from benchmarks.grading.questions import CORRIDOR, GROUPS, ONE_GROUP, WALK, trace_question
from benchmarks.grading.solutions import solve
from benchmarks.grading.styles import as_agent
from tests.support.core import traced
from tests.support.grading import Exam, by_tracing, checked
from tilewalk_core.algorithms import ALGORITHMS
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spec import kind_of
from tilewalk_core.grading import Assignment
from tilewalk_core.grading.questions import QUESTIONS

TD0 = trace_question("td0")
BY_HAND = {
    "kind": "trace",
    "environment": WALK,
    "approximator": {"kind": "aggregation", "groups": 2, "initial_weights": [1, 2]},
    "algorithm": {"kind": "td", "alpha": 0.5},
    "gamma": 0.5,
    "decimals": 3,
    "cases": [{"episodes": [{"states": [500, 501], "rewards": [3, -1]}]}],
}
# w₀ = 1 + ½ (3 + ½·2 − 1) = 2.5, and w₁ = 2 + ½ (−1 − 2) = 0.5.


def refusal_of(question):
    with pytest.raises(InvalidSpec) as refused:
        checked(question)
    return str(refused.value)


@pytest.mark.parametrize("name", questions.TRACES)
def test_right_code_passes_and_each_bug_is_named(name):
    sitting = Exam(trace_question(name)).sit()
    assert sitting.grade(solve(sitting.question)).status == "correct"
    if name in questions.LECTURE:
        assert sitting.grade(as_agent(sitting.question)).status == "correct"
    for bug in questions.bugs_of(name):
        result = sitting.grade(solve(sitting.question, bug))
        assert result.score < 1, bug
        assert bug.split("/")[0] in result.mistakes, (bug, result.feedback)


def assert_gradable(**parts):
    sitting = Exam({"kind": "trace", **parts}).sit()
    assert sitting.grade(by_tracing(sitting.cases)).status == "correct"
    starts = [traced(case) for case in sitting.cases]
    idle = [
        {"weights": x["initial_weights"], "critic_weights": x.get("initial_critic_weights")}
        for x in starts
    ]
    result = sitting.grade(idle)
    assert (result.score, result.mistakes[0]) == (0, "no_update")


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=kind_of)
def test_every_registered_algorithm_can_be_graded(algorithm):
    walk, tiles = WALK | {"states": 19, "max_jump": 3}, {"kind": "tiles", "tilings": 2, "tiles": 3}
    example = {"kind": kind_of(algorithm), **algorithm.example}
    assert_gradable(environment=walk, approximator=tiles, algorithm=example)


@pytest.mark.parametrize(
    ("environment", "approximator", "algorithm"),
    [
        ("pendulum", {"kind": "fourier", "order": 1}, {"kind": "reinforce"}),
        ("short_corridor", {"kind": "mlp", "hidden": [3]}, {"kind": "reinforce"}),
        (
            "random_walk",
            {"kind": "polynomial", "order": 3},
            {"kind": "td", "optimizer": {"kind": "adam"}},
        ),
        ("baird", {"kind": "tabular"}, {"kind": "tdc", "expected": True}),
    ],
)
def test_other_parts_can_be_graded(environment, approximator, algorithm):
    algorithm = algorithm | {"alpha": 0.01}
    assert_gradable(
        environment={"kind": environment}, approximator=approximator, algorithm=algorithm
    )


SMALL = {"environment": {"kind": "short_corridor"}, "approximator": {"kind": "tabular"}, "cases": 2}
DQN = {"kind": "dqn", "alpha": 0.5, "optimizer": {"kind": "sgd"}, "memory": 3, "batch_size": 3}
DQN |= {"learning_starts": 1, "update_every": 1, "target_every": 3}
PPO = {"kind": "ppo", "alpha": 0.5, "optimizer": {"kind": "sgd"}, "rollout": 4, "clip": 0.02}
PPO |= {"epochs": 2}
REINFORCE = {"kind": "reinforce", "alpha": 0.1, "entropy": 0.5, "policy_discount": "none"}


@pytest.mark.parametrize(
    ("algorithm", "slips"),
    [
        (DQN, {"no_target_network": {"target_every": 1}, "wrong_loss": {"loss": "huber"}}),
        (PPO, {"missing_clipping": {"clip": 1e9}, "wrong_lambda": {"lambda": 0.4}}),
        (
            REINFORCE,
            {"missing_entropy": {"entropy": 0}, "other_convention": {"policy_discount": "gamma_t"}},
        ),
    ],
    ids=["dqn", "ppo", "reinforce"],
)
def test_an_answer_under_other_settings_is_named(algorithm, slips):
    sitting = Exam({"kind": "trace", **SMALL, "algorithm": algorithm}).sit()
    assert "policy_discount" not in sitting.question["conventions"]
    for name, slip in slips.items():
        cases = [case | {"algorithm": case["algorithm"] | slip} for case in sitting.cases]
        assert name in sitting.grade(by_tracing(cases)).mistakes


def test_a_written_case_with_its_own_network_is_marked_in_64_bits():
    case = {"environment": {"kind": "cart_pole"}, "episodes": 2, "max_steps": 4, "gamma": 0.9}
    case["approximator"] = {"kind": "mlp", "hidden": [3], "activation": "tanh"}
    case["algorithm"] = PPO | {"alpha": 0.01}
    sitting = Exam({"kind": "trace", "cases": [case]}).sit()
    precise = [x | {"algorithm": x["algorithm"] | {"precision": "float64"}} for x in sitting.cases]
    assert sitting.grade(by_tracing(precise)).status == "correct"


def test_a_question_with_random_minibatches_is_refused():
    question = {"kind": "trace", **SMALL, "algorithm": DQN | {"batch_size": 2}}
    assert "algorithm.batch_size" in refusal_of(question)


def test_a_case_worked_by_hand():
    sitting = Exam(BY_HAND).sit()
    assert sitting.grade([{"weights": [2.5, 0.5]}]).score == 1
    assert sitting.grade({"weights": ["2.501", 0.499]}).score == 1
    assert sitting.grade([{"weights": [2.503, 0.5]}]).score == 0
    # Bootstrapping from the state just left: w₁ = 2 + ½ (−1 + ½·2 − 2) = 1.
    result = sitting.grade([{"weights": [2.5, 1.0]}])
    assert result.mistakes == ["terminal_bootstrap"]
    assert (result.first_update.update, result.first_update.t) == (1, 1)
    assert "A terminal state is worth 0" in result.feedback


def test_several_mistakes_that_fit_are_all_named():
    # With one step, leaving out the last update is doing nothing.
    case = {"episodes": [{"states": [500], "rewards": [3]}]}
    result = Exam(BY_HAND | {"cases": [case]}).sit().grade([{"weights": [1, 2]}])
    assert {"no_update", "skipped_last_update"} <= set(result.mistakes)
    assert "Several mistakes" in result.feedback


def test_nothing_is_guessed_and_own_updates_locate_the_fault():
    sitting = Exam(TD0).sit()
    answer = by_tracing(sitting.cases)
    updates = np.array([row["weights"] for row in traced(sitting.cases[1])["updates"]])
    updates[2:] += np.linspace(0.01, 0.02, 10)
    answer[1] = {"weights": updates[-1].tolist(), "updates": updates.tolist()}
    result = sitting.grade(answer)
    assert (result.score, result.status, result.mistakes) == (0.75, "partial", [])
    assert "None of the known mistakes" in result.feedback
    assert (result.first_update.case, result.first_update.update) == (1, 2)
    assert Exam(TD0 | {"partial_credit": False}).sit().grade(answer).score == 0


def test_fitted_numbers_are_reported():
    sitting = Exam(trace_question("tiles")).sit()
    for bug, words in [
        ("step_size_scaled", "multiplied by 0.37"),
        ("missing_discount/0.5", "takes γ as 0.5"),
        ("step_size_scaled/tilings", "number of tilings"),
    ]:
        assert words in sitting.grade(solve(sitting.question, bug)).feedback


@pytest.mark.parametrize(
    ("name", "conventions", "bug"),
    [
        ("reinforce", {"policy_discount": ["gamma_t", "none"]}, "missing_gamma_t"),
        ("reinforce", {"update_order": ["forward", "summed"]}, "summed_updates"),
        ("aggregation", {"update_order": ["forward", "backward"]}, "backward_updates"),
        ("baseline", {"baseline_discount": ["none", "gamma_t"]}, "discounted_baseline"),
        ("td0", {"state_index": ["position", "number"]}, "group_off_by_one"),
        ("tiles", {"step_size": ["as_given", "per_tiling"]}, "step_size_scaled/tilings"),
        ("sarsa", {"tile_offsets": ["as_given", "uniform"]}, "wrong_tile_offsets"),
    ],
)
def test_accepted_conventions_pass(name, conventions, bug):
    sitting = Exam(trace_question(name, conventions=conventions)).sit()
    [(convention, values)] = conventions.items()
    assert list(sitting.question["conventions"][convention]) == values
    assert sitting.grade(solve(sitting.question)).score == 1
    assert sitting.grade(solve(sitting.question, bug)).score == 1


def test_a_course_may_replace_the_books_convention():
    sitting = Exam(trace_question("reinforce", conventions={"policy_discount": "none"})).sit()
    assert sitting.grade(solve(sitting.question, "missing_gamma_t")).score == 1
    assert "other_convention" in sitting.grade(solve(sitting.question)).mistakes


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (None, "missing"),
        ([], "missing"),
        ([None] * 4, "missing"),
        ({"error": "ZeroDivisionError\x00\ud800"}, "missing"),
        ("0.5", "malformed"),
        ([{"weights": [0.0] * 10}], "malformed"),
        ([{"weights": [0.0] * 9}] * 4, "malformed"),
        ([{"weights": ["a"] * 10}] * 4, "malformed"),
        ([{"weights": [[1], [2, 3]]}] * 4, "malformed"),
        ([{"weights": {"0": 1}}, [1], 3, {"weigths": []}], "malformed"),
        ([{"weights": [1e308] * 10, "updates": "no"}] * 4, "wrong"),
    ],
)
def test_missing_and_malformed_are_not_wrong(answer, status):
    result = Exam(TD0).sit().grade(answer)
    assert (result.status, result.score, result.mistakes) == (status, 0, [])
    assert result.model_dump_json()


@pytest.mark.parametrize("number", [math.nan, math.inf, None, "NaN"])
def test_an_overflow_is_wrong_and_diagnosed(number):
    result = Exam(trace_question("reinforce")).sit().grade([{"weights": [number, 0]}] * 4)
    assert (result.status, result.mistakes) == ("wrong", ["not_finite"])


def test_questions_that_cannot_tell_right_from_wrong_are_refused():
    reinforce = {"kind": "trace", "environment": CORRIDOR, "approximator": ONE_GROUP}
    slow = reinforce | {"algorithm": {"kind": "reinforce", "alpha": "2^-13"}, "decimals": 3}
    assert "decimals: doing nothing comes within 10 tolerances" in refusal_of(slow)
    assert "doing nothing" in refusal_of(TD0 | {"algorithm": {"kind": "td", "alpha": 0}})
    nearly_undiscounted = TD0 | {"gamma": 1 - 1e-7}
    assert "(missing_discount)" in refusal_of(nearly_undiscounted)
    assert checked(nearly_undiscounted | {"ignore": ["missing_discount"]})
    assert "overflow" in refusal_of(TD0 | {"algorithm": {"kind": "td", "alpha": 1e200}})


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"algorithm": None}, "algorithm: is required"),
        (
            {"cases": [{"episodes": [{"states": [0], "rewards": [1]}]}]},
            "cases.0.episodes.0.states.0",
        ),
        ({"conventions": {"policy_discount": "none"}}, "conventions.policy_discount"),
        ({"ignore": ["full_gradeint"]}, "ignore: unknown mistake"),
        ({"algorithm": {"kind": "td", "alpha": 0.1, "n": 10**9}}, "cases: needs"),
    ],
)
def test_bad_questions_name_their_field(change, field):
    assert f"questions.0.{field}" in refusal_of(TD0 | change)


def test_problems_follow_from_the_secret_the_question_and_the_student():
    def cases(student="student-1", others=(), **more):
        return checked(*others, TD0, **more).deal(student)["td0"]["cases"]

    assert cases() == cases(others=[trace_question("reinforce")], title="Another")
    assert cases() != cases("student-2")
    assert cases() != cases(secret="another secret, as long")
    with pytest.raises(InvalidSpec, match="secret"):
        Assignment.parse({"title": "Test", "questions": [TD0]}).deal("student-1")


def test_each_case_has_its_own_discount():
    assert len({case["gamma"] for case in Exam(TD0).sit().cases}) == 4


def test_the_docs_list_every_mistake():
    page = (Path(__file__).parents[3] / "docs/mistakes.md").read_text(encoding="utf-8")
    kinds = [x for x in QUESTIONS if hasattr(x, "mistake_names")]
    assert [x for kind in kinds for x in kind.mistake_names() if f"`{x}`" not in page] == []


def test_students_see_neither_hidden_cases_nor_their_features():
    assignment = checked(TD0, BY_HAND | {"approximator": GROUPS})
    shown = assignment.shown(assignment.deal("student-1"), hidden_too=False)
    for_code, by_hand = shown["questions"]
    assert (for_code["cases"], "features" in for_code) == ([], False)
    assert by_hand["features"][0]["states"][0] == {"state": 500, "indices": [4], "values": [1]}


def test_made_up_cases_name_their_states_and_take_only_actions_that_exist():
    pairs = [("a", "x"), ("a", "z"), ("b", "y"), ("b", "z"), ("c", "x")]
    transitions = [{"state": s, "action": a, "next": None} for s, a in pairs]
    own = {"kind": "mdp", "states": [*"abc"], "actions": [*"xyz"], "transitions": transitions}
    asked = {"kind": "trace", "environment": own, "approximator": {"kind": "tabular"}}
    asked["algorithm"] = {"kind": "expected_sarsa", "alpha": 0.1}
    sitting = Exam(asked).sit()
    episodes = [episode for case in sitting.cases for episode in case["episodes"]]
    assert {
        x for each in episodes for x in zip(each["states"], each["actions"], strict=True)
    } <= set(pairs)
    assert sitting.grade(by_tracing(sitting.cases)).status == "correct"
    with pytest.raises(InvalidSpec, match="code cannot be told which actions"):
        Exam(asked | {"hand_in": {"file": "work.py", "call": "learn"}})

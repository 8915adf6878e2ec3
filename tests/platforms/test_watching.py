"""Code that keeps its own weights and chooses its own actions is graded as it is."""

import signal

import nbformat
import pytest

from tests.support import learners
from tests.support.handing_in import graded, python_with_torch, write_assignment, write_files

CLIFF, CAR, POLE = ({"kind": x} for x in ("cliff_walking", "mountain_car", "cart_pole"))
TABLE, TILES, NETWORK = {"kind": "tabular"}, {"kind": "tiles"}, {"kind": "mlp", "hidden": [8]}


def question(environment, approximator, algorithm, call, hand_in=None, **more):
    parts = {"environment": environment, "algorithm": algorithm}
    parts |= {"approximator": approximator} if approximator else {}
    source = {"file": "work.py", "call": call, **(hand_in or {})}
    return {"id": "q", "kind": "trace", **parts, "hand_in": source, **more}


Q_LEARNING = question(CLIFF, TABLE, {"kind": "q_learning"}, "Learner")
SARSA = question(
    CAR, TILES, {"kind": "sarsa", "alpha": "0.5/8", "epsilon": 0.1}, "Learner", gamma=1
)
WALK = {"kind": "random_walk"}, {"kind": "aggregation", "groups": 10}
FOURIER = {"kind": "fourier", "order": 3, "scale_alpha": True}
TRUE_ONLINE = {"kind": "sarsa_lambda", "trace": "true_online", "epsilon": 0}
SHAPES = {
    "told": (Q_LEARNING, learners.TOLD),
    "told_episodes": (
        question(CLIFF, TABLE, {"kind": "mc_control"}, "Learner", conventions={"visits": "first"}),
        learners.TOLD_EPISODES,
    ),
    "expected": (question(CLIFF, TABLE, {"kind": "expected_sarsa"}, "Learner"), learners.EXPECTED),
    "agent": (SARSA, learners.AGENT),
    "module": (question(*WALK, {"kind": "td", "alpha": 0.1}, None, gamma=1), learners.AGENT_MODULE),
    "average_reward": (
        question({"kind": "pendulum"}, None, {"kind": "actor_critic", "beta": 0.1}, "Learner"),
        learners.AVERAGE_REWARD,
    ),
    "chained": (Q_LEARNING, learners.CHAINED),
    "loop": (question(CLIFF, TABLE, {"kind": "sarsa", "alpha": 0.3}, "learn"), learners.LOOP),
    "traces": (question(CAR, TILES, TRUE_ONLINE, "learn"), learners.TRACE_LOOP),
    "fourier": (
        question(CAR, FOURIER, {"kind": "sarsa_lambda", "alpha": 0.01, "lambda": 0.8}, "learn"),
        learners.FOURIER_LOOP,
    ),
    "own_environment": (
        question(
            CLIFF, TABLE, {"kind": "sarsa", "n": 3}, "learn", conventions={"bootstrap": "best"}
        ),
        learners.OWN_ENVIRONMENT,
    ),
    "script": (question(CLIFF, TABLE, {"kind": "q_learning"}, None), learners.SCRIPT),
    "networks": (
        question(POLE, NETWORK, {"kind": "reinforce", "baseline": {}}, "learn"),
        learners.NETWORKS,
    ),
    "network_values": (
        question(CAR, NETWORK, {"kind": "td"}, "learn", {"make": {"V": "Values"}}),
        learners.NETWORK_VALUES,
    ),
}


def result_of(folder, shape, *edits):
    asked, code = SHAPES[shape]
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    python = ["--python", python_with_torch()] if "torch" in code else []
    work = write_files(folder / "work", {"work.py": code})
    return graded(write_assignment(folder, asked), work, "--trust", *python)["q"]


@pytest.mark.parametrize("shape", SHAPES)
def test_right_code_earns_full_marks_unchanged(shape, tmp_path):
    result = result_of(tmp_path, shape)
    assert result["status"] == "correct", result["feedback"]


def test_tiles_that_are_hashed_without_a_table_are_right(tmp_path):
    hashed = (
        "self.places.setdefault(cell, len(self.places))",
        "hash(tuple(k + 99 for k in cell)) % 4096",
    )
    result = result_of(tmp_path, "agent", *hashed, "a)]\n", "int(a))]\n")
    assert result["status"] == "correct", result["feedback"]


ALSO_RIGHT = {
    "goal_by_value": (
        "loop",
        ["np.zeros(", "np.random.rand(*", "    def pick", "    Q[47] = 0\n    def pick"],
    ),
    "until_the_goal": ("loop", ["while not done", "while s != 47"]),
    "gyms_range": ("agent", ["x / 1.7", "x / 1.8"]),
    "evaluation_among_episodes": (
        "loop",
        [
            "for _ in trange",
            "for k in trange",
            "Q[s, a] += alpha *",
            "Q[s, a] += alpha * (k % 10 > 0) *",
        ],
    ),
}


@pytest.mark.parametrize("name", ALSO_RIGHT)
def test_other_right_ways_earn_full_marks(name, tmp_path):
    shape, edits = ALSO_RIGHT[name]
    result = result_of(tmp_path, shape, *edits)
    assert result["status"] == "correct", result["feedback"]


def test_the_books_corridor_is_right_with_its_actions_in_either_order(tmp_path):
    one = {"kind": "aggregation", "groups": 1}
    algorithm = {"kind": "reinforce", "alpha": 0.01, "baseline": {"alpha": 0.1}}
    asked = question({"kind": "short_corridor"}, one, algorithm, "learn")
    work = write_files(tmp_path / "work", {"work.py": learners.CORRIDOR})
    result = graded(write_assignment(tmp_path, asked), work, "--trust")["q"]
    assert result["status"] == "correct", result["feedback"]


def test_an_environment_that_is_written_inline_needs_review(tmp_path):
    inline = (
        'gym.make("CliffWalking-v0")\n    env.reset()\n    env.step(0)',
        "None\n    while True: pass",
    )
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as under nohup, or in a worker's pool
    try:
        assert result_of(tmp_path, "script", *inline)["status"] == "needs_review"
    finally:
        signal.signal(signal.SIGINT, before)


GROWING_LIST = """
class Growing:
    def __init__(self):
        self.weights, self.places = [], {}

    def __getitem__(self, pair):
        return self.weights[self.places[pair]] if pair in self.places else 0.0

    def __setitem__(self, pair, value):
        self.places[pair] = len(self.weights)
        self.weights.append(value)

"""


@pytest.mark.parametrize(
    "edits",
    [
        ["defaultdict(float)", "defaultdict(random.random)"],
        ["defaultdict(float)", "__import__('numpy').zeros((1_300_000, 4))"],
        ["defaultdict(float)", "Growing()", "class Learner", GROWING_LIST + "class Learner"],
    ],
    ids=["random_entries", "too_large", "growing_list"],
)
def test_weights_that_cannot_be_read_are_not_taken_to_stand_still(edits, tmp_path):
    result = result_of(tmp_path, "told", *edits)
    assert (result["status"], result["mistakes"]) == ("needs_review", [])


END = "        self.move(reward)\n"
WRONG = {
    "one_alpha": ("fourier", ["alpha / norms", "alpha"], ["alpha_not_scaled"]),
    "worst_action": ("agent", ["np.argmax", "np.argmin"], ["not_greedy"]),
    "any_name": ("told", ["choose_action", "go", "return max", "return min"], ["not_greedy"]),
    "floored": (
        "told",
        [
            "ahead = max(self",
            "ahead = max(0, *(self",
            "in self.actions)\n        self.t",
            "in self.actions))\n        self.t",
        ],
        ["max_from_zero"],
    ),
    "unknown": ("told", ["(reward + ", "(reward**3 + "], []),
    "no_exploring": ("told", ["random.random() < self.eps", "False"], ["never_explores"]),
    "epsilon_reversed": (
        "loop",
        ["random() < epsilon", "random() > epsilon"],
        ["explores_too_much"],
    ),
    "terminal": (
        "agent",
        [END, END.replace("d)", "d + self.w[self.last].sum())")],
        ["terminal_bootstrap"],
    ),
    "no_last_update": ("agent", [END, "        pass\n"], ["skipped_last_update"]),
    "other_alpha": ("agent", ["0.5 / 8", "0.3 / 8"], ["step_size_scaled"]),
    "one_block": ("agent", ["cells(*state, a)", "cells(*state)"], ["no_action_in_features"]),
    "narrow_tiles": ("agent", ["8 * 8 * x", "8 * 16 * x"], ["wrong_features"]),
    "rule_and_features": (
        "module",
        [
            "(int(state[0]) - 1)",
            "int(state[0])",
            "last = 4",
            "last = 5",
            "+ values[group]",
            "+ 0.9 * values[group]",
        ],
        ["group_off_by_one", "missing_discount"],
    ),
    "max_for_sarsa": ("loop", ["Q[s2, a2]", "Q[s2].max()"], ["max_for_sarsa"]),
    "redrawn": ("loop", ["s, a = s2, a2", "s, a = s2, pick(s2)"], ["next_action_redrawn"]),
    "terminal_row": ("loop", ["np.zeros", "np.ones"], ["terminal_bootstrap"]),
    "max_for_expected": (
        "expected",
        ["self.shares(next_state) @ self.Q[next_state]", "self.Q[next_state].max()"],
        ["max_for_expected"],
    ),
    "no_discount": ("told", ["self.discount * ahead", "ahead"], ["missing_discount"]),
    "every_visit": ("told_episodes", ["pairs[t] not in pairs[:t]", "True"], ["other_convention"]),
    "cut_off": (
        "traces",
        ["0 if terminated", "0 if terminated or truncated"],
        ["truncation_as_termination"],
    ),
    "no_average": (
        "average_reward",
        ["reward - self.average", "reward"],
        ["average_reward_not_subtracted"],
    ),
    "late_return": ("networks", ["rewards[t:]", "rewards[t + 1 :]"], ["return_off_by_one"]),
    "never_cleared": ("networks", ["optimizer.zero_grad()", "pass"], ["gradients_not_cleared"]),
    "not_sampled": (
        "networks",
        ["policy.sample()", "policy.probs.argmax()"],
        ["actions_not_sampled"],
    ),
    "not_detached": ("network_values", [".detach()", ""], ["full_gradient"]),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_mistake_costs_marks_and_is_named(name, tmp_path):
    shape, edits, mistakes = WRONG[name]
    result = result_of(tmp_path, shape, *edits)
    assert result["status"] in ("wrong", "partial"), result["feedback"]
    assert sorted(result["mistakes"]) == mistakes, result["feedback"]


def test_weights_that_cannot_be_seen_need_review(tmp_path):
    hidden = (
        "self.table = defaultdict(float)",
        "table = defaultdict(float); type(self).table = property(lambda _: table)",
    )
    result = result_of(tmp_path, "told", *hidden)
    assert (result["status"], result["score"]) == ("needs_review", None)
    assert "No weights could be found" in result["feedback"]


@pytest.mark.parametrize("body", ["raise NotImplementedError", "# YOUR CODE HERE\n        pass"])
def test_an_untouched_starter_is_blank(body, tmp_path):
    written = learners.TOLD[learners.TOLD.index("ahead = max") :]
    assert result_of(tmp_path, "told", written, f"{body}\n")["status"] == "blank"


def test_a_crash_after_a_good_start_is_the_students(tmp_path):
    result = result_of(tmp_path, "agent", END, "        self.move(reward / 0)\n")
    assert (result["status"], result["score"]) == ("missing", 0)
    assert "ZeroDivisionError" in result["feedback"]


def notebook_result(folder, cells, name="work.ipynb"):
    kinds = nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell
    notebook = nbformat.v4.new_notebook(cells=[kinds[x.startswith("### ")](x) for x in cells])
    work = write_files(folder / "work", {name: nbformat.writes(notebook)})
    return graded(write_assignment(folder, Q_LEARNING), work, "--trust")["q"]


CLASS, UPDATE = learners.TOLD.split("    def update")
CELLS = [
    "!pip install gym\n%matplotlib inline\nimport os, jdc\nimport matplotlib.pyplot as plt",
    "os.kill(os.getpid(), 9)",
    "%%bash\nrm -r results",
    "this cell is not Python",
    CLASS.replace("defaultdict(float)", "defaultdict(lambda: FIRST_VALUE)"),
    f"%%add_to Learner\ndef update{UPDATE.replace(' ' * 8, ' ' * 4)}",
    "FIRST_VALUE = 0.0\nagent = Learner(4, 0.1, 1, 0.1)",
    "while True:\n    FIRST_VALUE = 7\n    agent.update(0, 0, 0, 1, False)",
]


def test_a_notebook_is_read_for_its_definitions_and_their_globals(tmp_path):
    result = notebook_result(tmp_path, CELLS, "work (1).ipynb")
    assert result["status"] == "correct", result["feedback"]


def test_a_notebook_that_was_exported_is_read_too(tmp_path):
    magics = "get_ipython().system('pip install gym')\n!ls\n"
    added = f"get_ipython().run_cell_magic('add_to', 'Learner', {CELLS[5].partition(chr(10))[2]!r})"
    work = write_files(tmp_path / "work", {"work.py": f"{magics}{CLASS}\n{added}\n"})
    assert graded(write_assignment(tmp_path, Q_LEARNING), work, "--trust")["q"]["score"] == 1


def test_a_notebooks_errors_name_their_cell(tmp_path):
    feedback = notebook_result(tmp_path, [*CELLS[:6], "FIRST_VALUE = 1 / 0"])["feedback"]
    assert "work.ipynb, cell 5" in feedback
    assert "cell 7, line 1 raised ZeroDivisionError" in feedback


def test_the_solution_that_follows_an_exercise_is_not_the_students(tmp_path):
    mistaken = learners.TOLD.replace("self.discount * ahead", "ahead")
    cells = ["x = 1", "### Solution", "x = 2", mistaken, "### Solution", learners.TOLD]
    assert notebook_result(tmp_path, cells)["mistakes"] == ["missing_discount"]

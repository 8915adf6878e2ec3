"""One student's code: checked with no assignment, and graded as a notebook."""

import base64
import json
import random
import runpy

import tilewalk
from benchmarks.wide.measuring import EXAMPLES

AGENT = (EXAMPLES / "sarsa_agent.py").read_text("utf-8")
LAST_TARGET = "reward + self.weights[self.active].sum()"
RIGHT = AGENT.replace(LAST_TARGET, "reward")
UNEXPLAINED = RIGHT.replace(
    "reward + self.weights[active].sum()", "math.tanh(reward) + abs(self.weights[active].sum()) / 2"
)
LOOP = """
import numpy as np

def q_learning(env, episodes=500, alpha=0.5, gamma=0.9, epsilon=0.1):
    Q, returns = [[0.0] * 4 for _ in range(ROWS)], []
    for _ in range(episodes):
        (state, _), done, total = env.reset(), False, 0
        while not done:
            explores = np.random.random() < epsilon
            action = np.random.randint(4) if explores else int(np.argmax(Q[state]))
            following, reward, terminated, truncated, _ = env.step(action)
            target = reward + gamma * max(Q[following]) * (not terminated)
            Q[state][action] += alpha * (target - Q[state][action])
            state, done, total = following, terminated or truncated, total + reward
        returns.append(total)
    return Q, returns
"""
EXPLORING = """def smooth_{0}(values, window={0} + 1):
    return np.convolve(values, np.ones(window) / window, "valid")

scores_{0} = [np.sin(x / 7) for x in range(100)]
print("experiment", {0}, np.mean(smooth_{0}(scores_{0})))
print("done")
"""
SARSA = EXAMPLES / "sarsa"


def explorations(count):
    """Cells that the learner does not need, as a notebook gathers them."""
    return [EXPLORING.format(number) for number in range(count)]


def code_cell(text, outputs=()):
    return {"cell_type": "code", "source": text, "metadata": {}, "outputs": list(outputs)}


def notebook(cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def pictures(count):
    """Of 40 kB each."""
    drawn = (base64.b64encode(random.Random(k).randbytes(30_000)).decode() for k in range(count))
    shown = [{"output_type": "display_data", "data": {"image/png": x}} for x in drawn]
    return [code_cell("plt.show()", shown)]


def printed(lines):
    text = [f"episode {k}, return -{k % 200}\n" for k in range(lines)]
    return [code_cell("train()", [{"output_type": "stream", "name": "stdout", "text": text}])]


def checking(bench):
    def in_python(verdict, make, name="agent.py", live=None):
        def prepare(k):
            file = bench.write(name, make(k))
            thing = runpy.run_path(file)[live] if live else file

            def check():
                [learner] = tilewalk.check(thing).learners
                assert learner.verdict == verdict, learner

            return check

        return prepare

    def by_command(make, name):
        return lambda k: bench.command("check", bench.write(name, make(k)), "--require-right")

    def weights(code):
        return lambda k: code.replace("4096", str(4096 * k))

    def cells(k):
        return notebook([code_cell(text) for text in (RIGHT, *explorations(20 * k))])

    def tilings(k):
        code = RIGHT.replace("TILINGS = 8", f"TILINGS = {k}").replace("4096", str(4096 * k))
        return code.replace("64 *", f"{8 * k} *")

    def script(k):
        return "\n".join([RIGHT, *explorations(20 * k)])

    def table(k):
        return LOOP.replace("ROWS", str(48 * k))

    yield "a right class, 4,096 weights", in_python("right", weights(RIGHT), live="Agent")
    yield "a file with a known mistake, 4,096 weights", in_python("wrong", weights(AGENT))
    yield "a file with an unknown one, 4,096 weights", in_python("wrong", weights(UNEXPLAINED))
    yield "a file with 1 tiling", in_python("right", tilings)
    yield "a loop with a list of 48 rows", in_python("right", table)
    yield "a script of 140 lines", in_python("right", script)
    yield "tilewalk check, a notebook of 20 cells", by_command(cells, "agent.ipynb")


def notebooks(bench):
    """The solution of the Sarsa example, with more in it or beside it."""
    solution = json.loads((SARSA / "solution" / "sarsa.ipynb").read_text("utf-8"))["cells"]
    assignment = bench.write("assignment.yaml", (SARSA / "assignment.yaml").read_bytes())

    def work(more):
        return lambda k: bench.write("work/sarsa.ipynb", notebook(solution + more(k))).parent

    def with_files(k):
        for number in range(19 * k):
            bench.write(f"files-{k}/runs/{number}.csv", f"{number}\n" * 1000)
        return bench.write(f"files-{k}/sarsa.ipynb", notebook(solution)).parent

    def require_full(questions):
        assert [x["status"] for x in questions[:3]] == ["correct"] * 3, questions

    def offline(make):
        def prepare(k):
            words = "grade", assignment, make(k), "--student=student-1", "--format=json"
            return lambda: require_full(json.loads(bench.command(*words)())["questions"])

        return prepare

    def on_a_service(make):
        def prepare(k):
            client, folder = bench.client, make(k)
            id = client.create_from_example("sarsa")["id"]

            def grade():
                sent = client.hand_in(id, folder, student="student-1")
                require_full(client.wait_for_grade(sent.id).json["questions"])

            return grade

        return prepare

    cells = work(lambda k: [code_cell(text) for text in explorations(20 * k)])
    yield "Client.hand_in, 20 more cells", on_a_service(cells)
    yield "Client.hand_in, 400 kB of pictures", on_a_service(work(lambda k: pictures(10 * k)))
    yield "Client.hand_in, 2,000 printed lines", on_a_service(work(lambda k: printed(2000 * k)))
    yield "Client.hand_in, 19 files beside it", on_a_service(with_files)
    yield "tilewalk grade, 20 more cells", offline(cells)

"""A course: what is uploaded to a service, and the grading of a whole class."""

import io
import random
import zipfile

from benchmarks.grading.class_of_code import write_class
from benchmarks.wide.measuring import EXAMPLES
from tilewalk_grader.files import read_document

REPORT = {"id": "report", "kind": "manual", "points": 10, "hand_in": {"file": "report.pdf"}}


def roster(students):
    rows = (f"Student {k},{1000 + k},,student-{k},A" for k in range(students))
    return "\n".join(["Student,ID,SIS User ID,SIS Login ID,Section", *rows])


def canvas_zip(students):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for k in range(students):
            report = random.Random(k).randbytes(50_000)
            archive.writestr(f"student{k}_{1000 + k}_77_report.pdf", report)
    return content.getvalue()


def uploads(bench):
    """No code runs here: the one question is marked by hand."""
    client = bench.client

    def new_assignment():
        spec = {"title": "Report", "open_to_students": True, "questions": [REPORT]}
        return client.create_assignment(spec)["id"]

    def posting(kilobytes, status):
        def prepare(k):
            path = f"/assignments/{new_assignment()}/submissions?wait=60"
            files = {"files": ("report.pdf", random.Random(k).randbytes(1000 * kilobytes * k))}

            def post():
                reply = bench.http.post(path, data={"student": "student-1"}, files=files)
                assert reply.status_code in status, reply.text

            return post

        return prepare

    def submit(k):
        file = bench.write("report.pdf", random.Random(k).randbytes(400_000 * k))
        words = "submit", new_assignment(), file, "--student=student-1", "--server", bench.api.url
        return bench.command(*words)

    def with_roster(k):
        id, file = new_assignment(), bench.write("roster.csv", roster(50 * k))
        return lambda: (client.set_roster(id, file), client.make_links(id))

    def importing(k):
        id, file = new_assignment(), bench.write("submissions.zip", canvas_zip(10 * k))
        client.set_roster(id, bench.write("roster.csv", roster(10 * k)))

        def load():
            client.import_class(id, file)
            assert client.wait_for_class(id) == {"succeeded": 10 * k}
            return id

        return load

    def reading(k):
        id = importing(k)()
        return lambda: (client.gradebook(id), client.scores(id), client.reviews(id))

    def course_files(k):
        files = {f"data/{n}.csv": random.Random(n).randbytes(20_000) for n in range(10 * k)}
        spec = {"title": "Report", "files": ["data"], "questions": [REPORT]}
        return lambda: client.create_assignment(spec, files=files)

    yield "HTTP, a file of 400 kB", posting(400, (200, 202))
    yield "HTTP, a file of 2 MB, refused at × 100", posting(2000, (200, 202, 413))
    yield "tilewalk submit, a file of 400 kB", submit
    yield "Client, a roster and links for 50 students", with_roster
    yield "Client, a zip of 10 students' reports", importing
    yield "Client, their gradebook, scores and reviews", reading
    yield "Client, an assignment with 10 files", course_files


def classes(bench):
    """The lecture's assignment. No two students hand in the same code."""

    def written(k):
        (folder := bench.folder / f"class-{k}").mkdir(exist_ok=True)
        write_class(folder, k)
        return [folder / name for name in ("assignment.yaml", "submissions.zip", "roster.csv")]

    def offline(k):
        assignment, download, students = written(k)
        return bench.command("assignment", "gradebook", assignment, download, "--roster", students)

    def on_a_service(k):
        client, (_, download, students) = bench.client, written(k)
        id = client.create_from_example("lecture")["id"]
        client.set_roster(id, students)

        def grade():
            client.import_class(id, download)
            assert client.wait_for_class(id) == {"succeeded": k}

        return grade

    def checking(k):
        question = read_document(EXAMPLES / "lecture" / "assignment.yaml")["questions"][2]
        walk = {"kind": "random_walk", "states": 1000 * k}
        features = {"kind": "aggregation", "groups": 10 * k}
        questions = [question | {"environment": walk, "approximator": features}]
        return lambda: bench.client.check_assignment({"title": "TD(0)", "questions": questions})

    yield "Client.check_assignment, 10 groups", checking
    yield "Client.import_class, 1 student's code", on_a_service
    yield "tilewalk assignment gradebook, 1 student's code", offline

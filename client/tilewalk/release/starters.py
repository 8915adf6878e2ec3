"""The files that students start from: the course's own, and the solution's without its answers."""

import ast
from pathlib import Path, PurePosixPath

from tilewalk.errors import InvalidInput
from tilewalk.release.markers import Stripped, stripped
from tilewalk.release.notebooks import notebook_starter
from tilewalk_core.grading import Assignment
from tilewalk_core.grading.answers import Unusable
from tilewalk_core.grading.hand_in import HandIn, is_code
from tilewalk_grader.course import Course
from tilewalk_grader.files.notebooks import parse_notebook
from tilewalk_grader.listing import Files, files_in
from tilewalk_grader.naming import fits
from tilewalk_grader.runner.slicing import Slicer
from tilewalk_grader.runner.sources import IMPORTS, Source

HOW_TO_MARK = "put # BEGIN SOLUTION and # END SOLUTION around what students write"


class Starters:
    """A file of the solution is released only if it has markers, since the rest are answers."""

    def __init__(self, assignment: Assignment, course: Course, solution: Path) -> None:
        self.files: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self._marked: set[str] = set()
        own = _placed(solution, course)
        for place, file in course.files.items():
            self.files[str(place)] = file.read_bytes()
            if (is_code(file.name) or file.suffix == ".md") and (made := starter_of(file)):
                self._add(str(place), made)
        for place, file in own.items():
            self._marked.discard(str(place))
            if (made := starter_of(file)) and made.solutions:
                self._add(str(place), made)
            elif is_code(file.name) and place not in course.files:
                self.warnings.append(f"{file} has no markers, so students do not get it.")
        for question in assignment.questions:
            if (hand_in := question.hand_in) and hand_in.is_code and question.kind != "manual":
                place = place_of(hand_in.file, course)
                if (source := (course.files | own).get(place)) is None:
                    raise InvalidInput(str(solution), f"has no file called {hand_in.file}")
                self._require_work(question.id, hand_in, source, str(place))

    def _add(self, place: str, starter: Stripped) -> None:
        self.files[place] = starter.text.encode()
        if starter.solutions:
            self._marked.add(place)
        for _, error in _source(place, self.files[place]).errors if place.endswith(".py") else ():
            self.warnings.append(f"The starter {place} has a syntax error at line {error.lineno}.")

    def _require_work(self, id: str, hand_in: HandIn, solution: Path, place: str) -> None:
        """A marker that was forgotten would give the answer to the whole class."""
        if place not in self._marked:
            raise InvalidInput(str(solution), f"has no markers; {HOW_TO_MARK}")
        name = (hand_in.call or "").partition(".")[0]
        before, after = (_source(place, x) for x in (solution.read_bytes(), self.files[place]))
        kept = {ast.dump(x.node) for x in after.statements}
        removed = {x for x in before.statements if ast.dump(x.node) not in kept}
        own = [x for x in before.statements if name in x.binds]
        if not own or removed.intersection(own):
            return
        needed = Slicer(before.statements, place.endswith(".ipynb")).needed_for([name])
        imports = " ".join(ast.unparse(x.node) for x in needed if isinstance(x.node, IMPORTS))
        others = (PurePosixPath(x).stem for x in self._marked - {place})
        if removed.isdisjoint(needed) and not any(module in imports for module in others):
            leak = f"the starter would answer question {id}, since {name} has no markers"
            raise InvalidInput(str(solution), f"{leak}; {HOW_TO_MARK}")
        self.warnings.append(f"{name} has no markers, so students write only what it calls.")


def place_of(name: str, course: Course) -> PurePosixPath:
    """Where students find the file that a question asks for."""
    return course.starter(name) or PurePosixPath(name)


def starter_of(file: Path) -> Stripped | None:
    """None for a kind of file that cannot hold markers."""
    if (suffix := file.suffix.lower()) == ".ipynb":
        return notebook_starter(file)
    if suffix not in (".py", ".md", ".txt", ".tex"):
        return None
    try:
        return stripped(file.read_text("utf-8-sig"), str(file), suffix == ".py")
    except UnicodeDecodeError:
        raise InvalidInput(str(file), "is not UTF-8 text; save it as that") from None


def _placed(solution: Path, course: Course) -> Files:
    """The solution's files, by their places among the course's."""
    try:
        found = (
            files_in(solution) if solution.is_dir() else {PurePosixPath(solution.name): solution}
        )
    except Unusable as fault:
        raise InvalidInput(str(solution), str(fault)) from None
    for name in filter(lambda name: "*" not in name, course.asked):
        place = place_of(name, course)
        alike = [x for x in found if fits(x, name) or fits(place, str(x))]
        if place not in found and len(alike) == 1:
            found[place] = found.pop(alike[0])
    return found


def _source(place: str, content: bytes) -> Source:
    text = content.decode("utf-8-sig", "replace")
    if not place.endswith(".ipynb"):
        return Source([(place, text)])
    cells = parse_notebook(text, place)["cells"]
    return Source([(place, x["source"]) for x in cells if x["cell_type"] == "code"])

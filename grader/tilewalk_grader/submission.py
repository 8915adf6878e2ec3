"""The files that a student handed in, and which of them answers each question."""

import contextlib
import re
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar, cast

from tilewalk_core.grading.answers import Blank, Missing, Unusable
from tilewalk_core.grading.hand_in import is_code
from tilewalk_grader.course import Course
from tilewalk_grader.errors import FileError
from tilewalk_grader.files import CURVE_SUFFIXES, DOCUMENT_SUFFIXES, read_array
from tilewalk_grader.layout import Layout, laid_out
from tilewalk_grader.listing import MOST_MEGABYTES, Files, Unpacked, files_in, is_zip, unreadable
from tilewalk_grader.naming import distance, matching, restored, shared_folders
from tilewalk_grader.neighbours import with_neighbours
from tilewalk_grader.reading import read_untrusted, read_untrusted_curves

T = TypeVar("T")
ANSWER_FILES = tuple(f"answers{suffix}" for suffix in DOCUMENT_SUFFIXES)
MOST_ANSWER_MEGABYTES, MOST_CODE_MEGABYTES = 10, 50
"""A notebook holds its pictures."""
MOST_LISTED = 12


class Submission:
    """A folder, a zip, one file of code, or one file of answers by question id.

    Faults in it are raised as `Unusable`.
    """

    def __init__(self, path: Path, course: Course | None = None) -> None:
        self.is_folder = path.is_dir() or is_zip(path) or is_code(path.name)
        """Whether it holds the files that questions ask for, and not just answers."""
        self.course = course or Course()
        self._path = path
        self._contents: dict[tuple[object, Path], Any] = {}
        self._layouts: dict[str, Layout] = {}
        self._own: PurePosixPath | None = None

    @classmethod
    def of_file(cls, path: Path) -> "Submission":
        """One's own file of code, with what it imports. It is found under whatever name."""
        submission = cls(path)
        submission._loose = with_neighbours(path.resolve())
        submission._own = next(iter(submission._loose))
        return submission

    def close(self) -> None:
        """Drops what was unpacked or read, since a class holds many submissions."""
        self._contents.clear()
        self._layouts.clear()
        self.__dict__.pop("_files", None)
        if unpacked := self.__dict__.pop("_unpacked", None):
            unpacked.close()

    def answer(self, question: dict[str, Any]) -> Any:
        """To a question that no code answers."""
        if self.is_folder and question["hand_in"] and question["kind"] == "manual":
            return {"file": str(self._place(question["hand_in"]["file"]))}
        if self.is_folder and question["hand_in"]:
            return self._named(question["hand_in"]["file"], question)
        answer = self.listed_answers().get(question["id"])
        names_a_file = isinstance(answer, str) and answer.lower().endswith(CURVE_SUFFIXES)
        if names_a_file and question["kind"] != "manual":
            return self._named(Path(str(answer)).name, question)
        return answer

    def listed_answers(self) -> dict[str, Any]:
        """Those of the answers file, which may also be the body of a submission to a service."""
        document = self.read_once(
            _document, self._find(*ANSWER_FILES) if self.is_folder else self._path
        )
        wrapped = "student" in document and isinstance(document.get("answers"), dict)
        answers: dict[str, Any] = document["answers"] if wrapped else document
        return answers

    def read_once(self, read: Callable[[Path], T], file: Path) -> T:
        """Or a file that is slow to read, or to refuse, would be so for every question."""
        if (read, file) not in self._contents:
            try:
                self._contents[read, file] = read(file)
            except Unusable as fault:
                self._contents[read, file] = fault
        if isinstance(content := self._contents[read, file], Unusable):
            raise content
        return cast(T, content)

    def located(self, name: str) -> tuple[str, Path]:
        """What was handed in as `name`: its place, or that of its zip, and the file."""
        place = self._place(name)
        zips = (x for x in self._loose if is_zip(x) and place.is_relative_to(x.with_suffix("")))
        return str(place if place in self._loose else next(zips, place)), self._files[place]

    def code_file(self, name: str) -> Path:
        """The script or notebook that was handed in as `name`. Its suffix says which."""
        file = _at_most(MOST_CODE_MEGABYTES, self._find(name))
        if self._is_starter(file, name):
            raise Blank(f"{PurePosixPath(name).name} is the starter file, unchanged.")
        return file if is_code(file.name) else self._unpacked.copy(file, restored(file.name, name))

    def copy_to(self, folder: Path, name: str) -> tuple[Path, Path]:
        """With the course's files. Returns where imports start from, and the file called `name`."""
        self.code_file(name)
        try:
            if name not in self._layouts:
                self._layouts[name] = self._layout(name)
            files, root, wanted = self._layouts[name]
            for parent in {place.parent for place in files}:
                (folder / parent).mkdir(parents=True, exist_ok=True)
            for place, file in files.items():
                shutil.copyfile(file, folder / place)
        except OSError as error:
            raise unreadable(error) from None
        return folder / root, folder / wanted

    def _layout(self, name: str) -> Layout:
        found = {name: self._place(name)}
        for asked in self.course.asked:
            with contextlib.suppress(Unusable):
                found[asked] = self._place(asked)
        if sum(file.stat().st_size for file in self._loose.values()) > MOST_MEGABYTES * 2**20:
            reason = f"The submission is over {MOST_MEGABYTES} MB"
            raise Unusable(f"{reason}; hand in only what is asked.")
        return laid_out(self._files, found, name, self.course)

    @cached_property
    def _loose(self) -> Files:
        if self._path.is_dir():
            return files_in(self._path)
        if self.is_folder:
            return {PurePosixPath(self._path.name): self._path}
        return files_in(self._path.parent, deepest=0)

    @cached_property
    def _unpacked(self) -> Unpacked:
        # Beside a file of answers lie classmates' submissions.
        return Unpacked(self._loose if self.is_folder and not self._own else {})

    @cached_property
    def _files(self) -> Files:
        loose = {} if is_zip(self._path) and self._path.is_file() else self._loose
        return self._unpacked.files | loose

    def _find(self, *names: str) -> Path:
        return self._files[self._place(*names)]

    def _place(self, *names: str) -> PurePosixPath:
        """In any letter case, renamed, and in a folder or zip too. The likeliest one is taken."""
        if self._own:
            return self._own
        ranked = sorted(
            (rank, place)
            for place in self._files
            for name in names
            if (rank := self._rank(place, name))
        )
        if not ranked:
            raise Missing(self._absence(names))
        (best, first), *others = ranked
        for rank, rival in others:
            if rank == best and not _same(self._files[first], self._files[rival]):
                both = f"{str(first)!a} and {str(rival)!a}"
                raise Unusable(f"The submission has both {both}; hand in one.")
        return first

    def _rank(self, place: PurePosixPath, name: str) -> tuple[int, ...] | None:
        """Lower is likelier. None for a file that is not the one called `name`."""
        wanted = self.course.starter(name) or PurePosixPath(name)
        steps = distance(place.name, wanted.name)
        if steps is None or (steps and not self.is_folder) or self.course.claims(place, wanted):
            return None
        untouched, packed = self._is_starter(self._files[place], name), place not in self._loose
        return -shared_folders(place, wanted), untouched, steps, packed, len(place.parts)

    def _is_starter(self, file: Path, name: str) -> bool:
        starter = self.course.starter(name)
        return starter is not None and _same(file, self.course.files[starter])

    def _absence(self, names: tuple[str, ...]) -> str:
        told = [f"The submission has no file called {' or '.join(names)}."]
        if self.is_folder:
            places = sorted(self._files, key=lambda place: len(place.parts))
            listed = ", ".join(str(place)[-100:] for place in places[:MOST_LISTED])
            more = f" and {len(places) - MOST_LISTED} more" * (len(places) > MOST_LISTED)
            told += [f"It holds {listed or 'no files'}{more}.", *self._unpacked.faults[:2]]
        return " ".join(told)

    def _named(self, name: str, question: dict[str, Any]) -> Any:
        if question["kind"] != "curve" or not name.lower().endswith(CURVE_SUFFIXES):
            return self._read(self._find(name), question)
        places = {str(self._files[place]): place for place in self._places_of_runs(name)}
        if sum(Path(file).stat().st_size for file in places) > MOST_ANSWER_MEGABYTES * 2**20:
            raise Unusable(f"{name} is over {MOST_ANSWER_MEGABYTES} MB.")
        unit = "episodes" if "episodes" in question else "steps"
        asked = question[unit], question["runs"], question["metric"], unit
        try:
            return {"runs": read_untrusted_curves(list(places), *asked)}
        except FileError as error:
            [fault] = error.errors
            raise Unusable(f"{places[fault.field]}: {fault.message}") from None

    def _places_of_runs(self, name: str) -> list[PurePosixPath]:
        """Runs may each have a file: of one name in several folders, or matching a pattern."""
        # Stable-Baselines3 puts whatever name it is given in front of this one.
        pattern = re.sub(r"(?<![^/])monitor\.csv$", "*monitor.csv", name)
        if "*" in pattern and self.is_folder:  # beside a file of answers lie classmates' files
            found = matching(self._files, pattern)
            ranks: dict[PurePosixPath, tuple[int, ...]] = {
                x: (x not in self._loose, len(x.parts)) for x in found
            }
        else:
            ranks = {x: rank for x in self._files if (rank := self._rank(x, name))}
        if not ranks:
            raise Missing(self._absence((name,)))
        best = min(ranks.values())
        first, *others = sorted(place for place, rank in ranks.items() if rank == best)
        copies = "*" not in pattern and all(
            _same(self._files[first], self._files[x]) for x in others
        )
        return [first] if copies else [first, *others]

    def _read(self, file: Path, question: dict[str, Any]) -> Any:
        if file.suffix.lower() in DOCUMENT_SUFFIXES:
            document = self.read_once(_document, file)
            return document.get(question["id"], document)
        _at_most(MOST_ANSWER_MEGABYTES, file)
        try:
            return {question.get("quantities", ["weights"])[0]: read_array(file).tolist()}
        except FileError as error:
            raise Unusable(f"{file.name}: {error.errors[0].message}") from None


def _document(file: Path) -> dict[str, Any]:
    try:
        return read_untrusted(_at_most(MOST_ANSWER_MEGABYTES, file))
    except FileError as error:
        raise Unusable(f"{file.name}: {error.errors[0].message}") from None


def _at_most(megabytes: int, file: Path) -> Path:
    if file.stat().st_size > megabytes * 2**20:
        raise Unusable(f"{file.name} is over {megabytes} MB.")
    return file


def _same(first: Path, second: Path) -> bool:
    """But for line ends, which change on the way through Windows."""
    if max(first.stat().st_size, second.stat().st_size) > MOST_ANSWER_MEGABYTES * 2**20:
        return False
    try:
        return first.read_bytes().strip().splitlines() == second.read_bytes().strip().splitlines()
    except OSError as error:
        raise unreadable(error) from None

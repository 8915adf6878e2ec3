"""The files that a student handed in. Links are never followed: they could point at the secret."""

import os
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from tilewalk.errors import FileError
from tilewalk.files import CURVE_SUFFIXES, DOCUMENT_SUFFIXES, read_array, read_curves, read_document
from tilewalk_core.grading.answers import Missing, Unusable

ANSWER_FILES = tuple(f"answers{suffix}" for suffix in DOCUMENT_SUFFIXES)
CLUTTER = ("__MACOSX", "__pycache__", "venv", "node_modules")
MOST_FILES, MOST_MEGABYTES, MOST_ANSWER_MEGABYTES = 2000, 100, 10
DEEPEST = 10


class Submission:
    """A folder, or one file of answers by question id. Faults in it are raised as `Unusable`."""

    def __init__(self, path: Path) -> None:
        self.is_folder = path.is_dir()
        self._path, self._folder = path, path if self.is_folder else path.parent

    def answer(self, question: dict[str, Any]) -> Any:
        """To a question that no code answers."""
        if self.is_folder and question["hand_in"]:
            return self._read(self._find(question["hand_in"]["file"]), question)
        answer = self.listed_answers().get(question["id"])
        if isinstance(answer, str) and answer.lower().endswith(CURVE_SUFFIXES):
            return self._read(self._find(Path(answer).name), question)
        return answer

    def listed_answers(self) -> dict[str, Any]:
        """Those of the answers file, which may also be the body of a submission to a service."""
        document = self._document
        wrapped = "student" in document and isinstance(document.get("answers"), dict)
        answers: dict[str, Any] = document["answers"] if wrapped else document
        return answers

    def copy_to(self, folder: Path, name: str) -> Path:
        """Where the file called `name` lies in the copy."""
        wanted = self._find(name)
        if sum(file.stat().st_size for file in self._files) > MOST_MEGABYTES * 2**20:
            raise Unusable(
                f"The submission is over {MOST_MEGABYTES} MB; hand in only what is asked."
            )
        for file in self._files:
            copy = folder / file.relative_to(self._folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return folder / wanted.relative_to(self._folder)

    @cached_property
    def _document(self) -> dict[str, Any]:
        file = self._find(*ANSWER_FILES) if self.is_folder else self._path
        document: dict[str, Any] = self._read(file, None)
        return document

    @cached_property
    def _files(self) -> list[Path]:
        files = []
        for file in _regular_files(self._folder, DEEPEST if self.is_folder else 0):
            files.append(file)
            if len(files) > MOST_FILES:
                raise Unusable(f"There are over {MOST_FILES} files; hand in only what is asked.")
        return files

    def _find(self, *names: str) -> Path:
        """In any letter case, and in a folder too, since students zip the one that they work in."""
        found = [file for file in self._files if file.name.lower() in map(str.lower, names)]
        if not found:
            raise Missing(f"The submission has no file called {' or '.join(names)}.")
        depth = min(len(file.parts) for file in found)
        first, *rivals = (file for file in found if len(file.parts) == depth)
        if rivals:
            both = " and ".join(ascii(str(x.relative_to(self._folder))) for x in (first, rivals[0]))
            raise Unusable(f"The submission has both {both}; hand in one.")
        return first

    def _read(self, file: Path, question: dict[str, Any] | None) -> Any:
        if file.stat().st_size > MOST_ANSWER_MEGABYTES * 2**20:
            raise Unusable(f"{file.name} is over {MOST_ANSWER_MEGABYTES} MB.")
        try:
            if question is None:
                return read_document(file)
            if file.suffix.lower() in DOCUMENT_SUFFIXES:
                document = read_document(file)
                return document.get(question["id"], document)
            if question["kind"] == "curve":
                points = question.get("episodes") or question["steps"]
                curves = read_curves(file, points, question["runs"], question["metric"])
                return {"runs": curves.tolist()}
            return {question.get("quantities", ["weights"])[0]: read_array(file).tolist()}
        except FileError as error:
            raise Unusable(f"{file.name}: {error.errors[0].message}") from None


def _regular_files(folder: Path, depth: int) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in CLUTTER:
            continue
        if entry.is_file(follow_symlinks=False):
            yield Path(entry.path)
        elif depth and entry.is_dir(follow_symlinks=False):
            yield from _regular_files(Path(entry.path), depth - 1)

"""The starter of a notebook. It is built anew, so that only what is named here carries over."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import nbformat

from tilewalk.errors import InvalidInput
from tilewalk.release.markers import ANSWER_HERE, Stripped, code_stub, stripped
from tilewalk_grader.files.notebooks import parse_notebook

BOUNDARY = re.compile(r"\s*#\s+(BEGIN|END)\s+(QUESTION|PROMPT|SOLUTION|TESTS)\b", re.IGNORECASE)
SETTINGS = re.compile(r"\s*(#\s+ASSIGNMENT\s+CONFIG|BEGIN (ASSIGNMENT|QUESTION))", re.IGNORECASE)
FENCE = re.compile(r"^ *```(?:otter *\n|\n(?=BEGIN ))(.*?)^ *``` *$", re.MULTILINE | re.DOTALL)
"""Otter's settings in a Markdown cell: in Colab, which has no raw cells, and in its old format."""
DROPPED = re.compile(r"\s*#+ *(ignore|hidden|hidden test)[ #]*(\n|$)", re.IGNORECASE)
DROPPED_BY_OTTER = re.compile(r"##?\s*ignore", re.IGNORECASE)
WRITTEN_SOLUTION = re.compile(r"^(<strong>|\*\*)solution:?(</strong>|\*\*)", re.IGNORECASE | re.M)
SELF_CHECK = (
    "## Check your work\n\nPut `selfcheck.py` beside this notebook; in Colab, upload it under "
    "Files. The next cell checks the cells that you have run."
)
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


class Cell(NamedTuple):
    kind: str
    text: str
    place: str
    original: Any


def notebook_starter(file: Path) -> Stripped:
    """No output or metadata is kept, since either may hold an answer or a test."""
    cells, solutions = list[Any](), 0
    for cell, is_solution in _shown(list(_cells(file))):
        text, marked = stripped(cell.text, cell.place, cell.kind == "code")
        if is_solution and not marked:
            text, marked = "\n".join(code_stub()) if cell.kind == "code" else ANSWER_HERE, 1
        if text.strip():
            cells.append(_new(cell.kind, text.strip("\n"), cell.original.get("attachments") or {}))
        solutions += marked
    if solutions:
        cells += [_new("markdown", SELF_CHECK, {}), _new("code", "%run selfcheck.py", {})]
    for number, made in enumerate(cells, 1):
        made["id"] = f"cell-{number}"
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    return Stripped(nbformat.writes(notebook) + "\n", solutions)


def _cells(file: Path) -> Iterator[Cell]:
    notebook = parse_notebook(file.read_text("utf-8-sig", "replace"), str(file))
    for number, cell in enumerate(notebook["cells"], 1):
        kind, place = cell["cell_type"], f"{file}, cell {number}"
        text = cell["source"].replace("\r\n", "\n")
        for k, part in enumerate(FENCE.split(text) if kind == "markdown" else [text]):
            if part.strip():
                yield Cell("raw" if k % 2 else kind, part, place, cell)


def _shown(cells: list[Cell]) -> Iterator[tuple[Cell, bool]]:
    """The cells that students get, each with whether it is for their answer."""
    blocks: list[tuple[str, Cell]] = []
    by_otter = any(_boundary(cell) for cell in cells)
    for cell in cells:
        inside = {name for name, _ in blocks}
        if boundary := _boundary(cell):
            name = boundary[2].upper()
            if boundary[1].upper() == "BEGIN":
                blocks.append((name, cell))
            elif name not in inside:
                raise InvalidInput(cell.place, f"END {name} has no BEGIN {name}")
            elif blocks[-1][0] == name:
                blocks.pop()
            else:
                break
        elif not (
            "TESTS" in inside
            or (cell.kind == "raw" and SETTINGS.match(cell.text))
            or DROPPED.match(cell.text)
            or (by_otter and DROPPED_BY_OTTER.match(cell.text))
        ):
            yield cell, _is_solution(cell, "SOLUTION" in inside)
    for name, cell in reversed(blocks):
        raise InvalidInput(cell.place, f"BEGIN {name} has no END {name}")


def _boundary(cell: Cell) -> re.Match[str] | None:
    """A raw cell that holds a whole region is nbgrader's."""
    is_otters = cell.kind == "raw" and not re.search(r"\n.*END SOLUTION", cell.text)
    return BOUNDARY.match(cell.text) if is_otters else None


def _is_solution(cell: Cell, in_block: bool) -> bool:
    metadata = cell.original.get("metadata") or {}
    tags = metadata.get("tags") or ()
    if "otter_include" in tags:
        return False
    written = cell.kind == "markdown" and WRITTEN_SOLUTION.search(cell.text)
    by_nbgrader = (metadata.get("nbgrader") or {}).get("solution")
    return bool(in_block or written or by_nbgrader or "otter_assign_solution_cell" in tags)


def _new(kind: str, text: str, attachments: dict[str, Any]) -> Any:
    """A picture stays only if the text that is left still shows it."""
    cell = getattr(nbformat.v4, f"new_{kind if kind in ('code', 'raw') else 'markdown'}_cell")(text)
    if shown := {k: x for k, x in attachments.items() if f"attachment:{k}" in unquote(text)}:
        cell["attachments"] = shown
    return cell

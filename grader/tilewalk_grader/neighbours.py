"""The files that one file of code needs, from a folder that may be far too large to copy."""

import contextlib
import itertools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from tilewalk_core.grading.hand_in import is_code
from tilewalk_grader.layout import imported_names, without_pictures
from tilewalk_grader.listing import MOST_FILES, MOST_MEGABYTES, Files, is_clutter

HIGHEST, MOST_FOLDERS = 3, 500
LARGEST = MOST_MEGABYTES * 2**20 // 10
QUOTED_PATH = re.compile(r"""["']([\w./ -]{1,200}\.\w{1,8})\\?["']""")


def with_neighbours(file: Path) -> Files:
    """The file first; then the modules and packages that it imports, those that they import, and
    the data files that any of them names."""
    found, pending, room = [file], [file], MOST_MEGABYTES * 2**20 - file.stat().st_size
    known, searched = {file}, set[Path]()
    while pending:
        for path in _needed_by(pending.pop(0), file, searched):
            size = path.stat().st_size
            if path not in known and size <= min(LARGEST, room) and len(found) < MOST_FILES:
                known.add(path)
                found.append(path)
                pending += [path] * is_code(path.name)
                room -= size
    packages = searched.intersection(file.parents)
    top = Path(os.path.commonpath([path.parent for path in [*found, *packages]]))
    top = top.parent if top / "__init__.py" in known else top
    return {PurePosixPath(path.relative_to(top).as_posix()): path for path in found}


def _needed_by(code: Path, first: Path, searched: set[Path]) -> Iterator[Path]:
    text = without_pictures(code)
    # Code reaches above its own folder as a part of a package, or by changing its path.
    climbs = "sys.path" in text or "from .." in text
    folders = dict.fromkeys([code.parent, first.parent, *first.parents[: HIGHEST + 1]])
    for name in sorted(imported_names(text) - sys.stdlib_module_names):
        for folder in folders:
            near = climbs or folder in (code.parent, first.parent)
            if (near or folder / name in first.parents) and folder / name not in searched:
                searched.add(folder / name)
                yield from _modules(folder / name)
    for name in [*QUOTED_PATH.findall(text), "__init__.py"]:
        with contextlib.suppress(OSError):
            if ".." not in name and name[0] != "/" and (code.parent / name).is_file():
                yield code.parent / name


def _modules(stem: Path) -> Iterator[Path]:
    """Of the module or package that is called so."""
    paths = [stem.with_suffix(".py")]
    for folder, folders, names in itertools.islice(os.walk(stem), MOST_FOLDERS):
        folders[:] = [name for name in folders if name.isidentifier() and not is_clutter(name)]
        paths += [Path(folder, name) for name in names if name.endswith(".py")]
    yield from (path for path in paths if os.access(path, os.R_OK) and path.is_file())

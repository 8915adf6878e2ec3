"""Where a student's files and the instructor's lie in the copy that code runs on."""

import re
from pathlib import Path, PurePosixPath

from tilewalk_grader.course import Course
from tilewalk_grader.listing import Files
from tilewalk_grader.naming import earlier_names, restored, shared_folders

Layout = tuple[Files, PurePosixPath, PurePosixPath]
"""The copy's files, the folder that imports start from, and the place of the one to run."""
TOP = PurePosixPath()
IMPORT = re.compile(
    r"\b(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([\w\s,]*|[\w.,* \t]+)"
    r"""|(?:import_module|__import__)\(\\?["']([\w.]+)"""
)
PICTURE = re.compile(r'"[A-Za-z0-9+/=]{1000,}')


def without_pictures(file: Path) -> str:
    """Its text. Most of a notebook is pictures, which are slow to search."""
    return PICTURE.sub('"', file.read_text("utf-8", "replace"))


def imported_names(text: str) -> set[str]:
    """Every word of its imports. A pattern serves for notebooks too, and for code with faults."""
    imports = IMPORT.findall(text.replace("\\n", "\n"))
    return {word for found in imports for word in re.findall(r"\w+", " ".join(found))}


def laid_out(files: Files, found: dict[str, PurePosixPath], name: str, course: Course) -> Layout:
    """`found` says which of the student's `files` is each of those asked for, `name` among them."""
    own, starter = found[name], course.starter(name)
    if starter:
        depth = shared_folders(own, starter)
        source, target, root = own.parents[depth], starter.parents[depth], TOP
    elif course.files:
        source, target, root = _above_package(own, files), TOP, TOP
    else:
        folders = [_above_package(own, files), *own.parents]
        root = next(x for x in folders if all(place.is_relative_to(x) for place in files))
        source = target = TOP
        if (above := folders[0]) != own.parent:
            root = above

    def moved(place: PurePosixPath) -> PurePosixPath:
        return target / place.relative_to(source) if place.is_relative_to(source) else place

    def home(asked: str) -> PurePosixPath:
        place = course.starter(asked) or moved(found[asked])
        return place.with_name(restored(found[asked].name, asked))

    # From the weakest claim on a place to the strongest.
    nearest_last = sorted(files, key=lambda place: place.is_relative_to(source))
    copy = {moved(x).with_name(earlier_names(x.name)[-1]): files[x] for x in nearest_last}
    copy |= {moved(place): files[place] for place in nearest_last}
    copy |= course.files
    for asked in sorted(found, key=name.__eq__):
        copy[home(asked)] = files[found[asked]]
    folders_needed = {folder for place in [*course.files, home(name)] for folder in place.parents}
    copy = {place: file for place, file in copy.items() if place not in folders_needed}
    return (
        {x: file for x, file in copy.items() if copy.keys().isdisjoint(x.parents)},
        root,
        home(name),
    )


def _above_package(place: PurePosixPath, files: Files) -> PurePosixPath:
    """The folder that holds the file's outermost package, or the file itself if it is in none."""
    names = imported_names(without_pictures(files[place])) if place.parent != TOP else set()
    packages = [x for x in place.parents[:-1] if x / "__init__.py" in files or x.name in names]
    return packages[-1].parent if packages else place.parent

"""Reads a job from standard input, and writes a line of JSON for each thing that happens.

First `loaded`, then a `value` for each case; a `raised` takes the place of whichever failed. Before
any of the student's code runs, it says `ready` on standard error and closes it.
"""

import importlib.util
import io
import json
import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .calling import Misuse, answer, plain
from .confinement import bound, isolate

KEPT_CHARACTERS = 2000


class Printed(io.StringIO):
    """Keeps the start of what is printed, so that code may print all it likes."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, KEPT_CHARACTERS - self.tell())])
        return len(text)


def load(file: Path, call: str) -> Any:
    """As a module, so that what lies under `if __name__ == "__main__"` is not run."""
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec
    assert spec.loader
    module = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    name = call.partition(".")[0]
    if not callable(found := getattr(module, name, None)):
        raise Misuse(f"{file.name} has no function or class called {name}.")
    return found


def described(error: BaseException, folder: Path) -> dict[str, str]:
    """With only the student's own lines of the traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(str(folder))][-5:]
    last = traceback.format_exception_only(error)
    text = "".join(
        [*traceback.format_list(own), *([str(error)] if type(error) is Misuse else last)]
    )
    return {"raised": type(error).__name__, "text": text.replace(f"{folder}{os.sep}", "")}


def main() -> None:
    job = json.load(sys.stdin)
    file, printed = Path(job["file"]), Printed()
    replies = os.fdopen(os.dup(1), "w")
    if job["isolated"] and importlib.util.find_spec("tilewalk_core"):
        sys.exit("it can import Tilewalk, which would work out the answers")
    os.chdir(file.parent)
    sys.path[0] = str(file.parent)
    bound(job["seconds"], job["megabytes"], job["reply_bytes"])
    if job["isolated"]:
        isolate()
    print("ready", file=sys.stderr, flush=True)
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    sys.stdout = sys.stderr = printed
    sys.argv = [file.name]

    def reply(**fields: Any) -> None:
        print(json.dumps(fields | {"printed": printed.getvalue()}), file=replies, flush=True)

    def attempt(action: Callable[[], Any], on_success: Callable[[Any], None]) -> Any:
        try:
            on_success(result := action())
        except BaseException as error:  # sys.exit() in one case must not spoil the next
            return reply(**described(error, file.parent))
        return result

    code = attempt(partial(load, file, job["call"]), lambda _code: reply(loaded=True))
    for given in job["cases"] if code else ():
        attempt(partial(answer, code, job, given), lambda value: reply(value=plain(value)))
    os._exit(0)  # without waiting for threads that the code left running


if __name__ == "__main__":
    main()

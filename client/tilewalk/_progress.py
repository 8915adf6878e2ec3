"""Telling the caller how far a job has come."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[float], object]
Progress = bool | Report
"""True for a bar in a terminal or a notebook, or a function to call with the share done, 0 to 1."""

LAYOUT = "{percentage:3.0f}% |{bar:30}| {elapsed}, {remaining} left"


@contextmanager
def reporter(progress: Progress) -> Iterator[Report]:
    if callable(progress):
        yield progress
        return
    watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not (progress and watched):
        yield lambda _done: None
        return
    from tqdm import tqdm

    ncols, nrows = shutil.get_terminal_size()  # or tqdm shows nothing where the size reads as 0
    with tqdm(total=1, bar_format=LAYOUT, leave=False, miniters=0, ncols=ncols, nrows=nrows) as bar:
        yield lambda done: bar.update(done - bar.n)

import os
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.support.servers import NotInstalled


@pytest.fixture(autouse=True)
def _no_inherited_service(monkeypatch):
    monkeypatch.delenv("TILEWALK_KEY", raising=False)
    monkeypatch.delenv("TILEWALK_SERVER", raising=False)


@pytest.fixture(scope="session")
def public():
    """A folder that any user may enter, as a platform's are and pytest's are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def course_python(public):
    """A `python3` with NumPy and no Tilewalk that any user may run: a copy of this one, or the
    one in TILEWALK_TEST_PYTHON."""
    if sys.platform != "linux" or os.geteuid() != 0:
        raise NotInstalled("shutting code in takes root on Linux")
    if given := os.environ.get("TILEWALK_TEST_PYTHON"):
        return Path(given)
    home, library = public / "python", Path(sysconfig.get_path("stdlib"))
    unneeded = shutil.ignore_patterns("site-packages", "test", "tests", "config-*", "*.opt-?.pyc")
    shutil.copytree(library, home / "lib" / library.name, ignore=unneeded)
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        shutil.copytree(folder, home / "site" / folder.name, ignore=unneeded)
    for shared in library.parent.glob("libpython*.so*"):
        shutil.copy(shared, home / "lib")
    shutil.copy(sys.executable, home / "interpreter")
    places = f"PYTHONHOME={home} PYTHONPATH={home}/site LD_LIBRARY_PATH={home}/lib"
    (home / "python3").write_text(f'#!/bin/sh\n{places} exec {home}/interpreter "$@"\n')
    (home / "python3").chmod(0o755)
    return home / "python3"

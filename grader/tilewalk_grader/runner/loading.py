"""Running as much of a student's file as is needed, one statement at a time.

A statement that fails is noted and passed over, so one bad cell spoils only what needs it.
"""

import _thread
import ast
import contextlib
import importlib.machinery
import importlib.util
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from . import stand_ins
from .errors import Finished, Misuse, Retry
from .slicing import Slicer
from .sources import IMPORTS, Source, Statement
from .stand_ins import Absent, Inert

Namespace = dict[str, Any]
SHARE_OF_TIME = 0.25
"""Of the code's processor time, the most that one statement may take while it is loaded."""


class Program:
    """`adjust` sees a namespace after each statement, here and in the modules beside the file."""

    def __init__(self, job: dict[str, Any], adjust: Callable[[Namespace], None]) -> None:
        self.file = file = Path(job["file"])
        self.root = Path(job.get("root") or file.parent)
        cells = [(f"{file}, cell {number}", text) for number, text in job.get("cells") or ()]
        self.source = Source(cells if file.suffix == ".ipynb" else [(str(file), _text(file))])
        self.errors: dict[Statement, BaseException] = {}
        self.namespaces: list[Namespace] = []
        """Those of the submission's other modules."""
        self._adjust, self.seconds = adjust, SHARE_OF_TIME * job["seconds"]
        self._given: Namespace = job.get("given") or {}
        self.loading = 0
        """How many statements are being run only for what they define."""
        self._done: set[Statement] = set()
        self._slicer = Slicer(self.source.statements, file.suffix == ".ipynb")
        self.module = self.restart()

    def install(self) -> None:
        """For the rest of this process, the submission's other modules are loaded alike."""
        program, root = self, str(self.root)

        class Loader(importlib.machinery.SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                source = Source([(self.path, _text(Path(self.path)))])
                for _, error in source.errors:
                    raise error
                program.namespaces.append(vars(module))
                for statement in source.statements:
                    if not statement.guarded:
                        program.run(statement, vars(module))

        def finder(folder: str) -> Any:
            if not Path(folder).resolve().is_relative_to(root):
                raise ImportError
            return importlib.machinery.FileFinder(folder, (Loader, [".py"]))

        sys.path_hooks.insert(0, finder)
        sys.path += [root] * (root not in sys.path)
        for folder in [x for x in sys.path_importer_cache if x.startswith(root)]:
            del sys.path_importer_cache[folder]
        stand_ins.install()

    def restart(self) -> ModuleType:
        """With an empty namespace, so that nothing is left of an earlier case."""
        name = ".".join(self.file.relative_to(self.root).with_suffix("").parts)
        self.module = sys.modules[name] = sys.modules[self.file.stem] = ModuleType(name)
        own = {"__file__": str(self.file), "__package__": name.rpartition(".")[0]}
        vars(self.module).update(own, get_ipython=Inert(), display=Inert(), **self._given)
        self._done.clear()
        self._slicer.restart()
        return self.module

    def require(self, names: Iterable[str]) -> None:
        """A name that no statement binds may come from `exec`, so then everything runs."""
        statements, names = self.source.statements, set(names)
        needed = self._slicer.needed_for(names)
        for statement in needed:
            if statement not in self._done:
                self._done.add(statement)
                self.run(statement, vars(self.module))
        if names - vars(self.module).keys() and not any(x.binds & names for x in statements):
            for statement in (x for x in statements if "exec" in x.reads and not x.defines):
                self.require(statement.reads - {"exec"} & self.bound_names())
                self.run(statement, vars(self.module))

    def for_script(self) -> list[Statement]:
        """All but calls to the system, with which notebooks install things or restart."""
        return [x for x in self.source.statements if not self._slicer.calls_the_system(x)]

    def owns(self, file: str) -> bool:
        return file.startswith(f"{self.root}{os.sep}")

    def bound_names(self) -> set[str]:
        return {name for statement in self.source.statements for name in statement.binds}

    def find(self, name: str) -> Any:
        """A function or a class of this file, or `module.name` of one beside it."""
        first, _, rest = name.partition(".")
        if rest and first not in self.bound_names():
            module, _, name = name.rpartition(".")
            return getattr(importlib.import_module(module), name)
        self.require([first])
        if first in vars(self.module):
            found = vars(self.module)[first]
            return getattr(found, rest) if rest else found
        for text, error in self.source.errors:
            if first in text:
                raise error
        for statement, failure in self.errors.items():
            if first in statement.binds:
                raise failure
        others = ", ".join(
            sorted({n for x in self.source.statements if x.defines for n in x.binds})
        )
        has = f" It has {others}." if others else ""
        raise Misuse(f"{self.file.name} has no function or class called {first}.{has}")

    def evaluate(self, expression: ast.expr) -> Any:
        names = {x.id for x in ast.walk(expression) if isinstance(x, ast.Name)}
        self.require(names & self.bound_names())
        return eval(compile(ast.Expression(expression), "", "eval"), vars(self.module))

    def run(self, statement: Statement, namespace: Namespace, limited: bool = True) -> None:
        if isinstance(self.errors.get(statement), KeyboardInterrupt):
            return
        brief = statement.defines or any(isinstance(x, IMPORTS) for x in statement.nodes)
        self.loading += limited
        try:
            with time_limit(self.seconds) if limited and not brief else contextlib.nullcontext():
                exec(statement.code, namespace)
        except Finished:
            if not limited:
                raise
        except (Retry, MemoryError):
            raise
        except KeyboardInterrupt as error:
            self.errors[statement] = error
            if not limited:
                raise
        except BaseException as error:
            self.errors[statement] = error
            if isinstance(statement.node, IMPORTS) and isinstance(error, ImportError):
                absent = Absent(f"`{ast.unparse(statement.node)}` failed ({error.msg})")
                namespace.update({x: absent for x in statement.binds if x not in namespace})
        finally:
            self.loading -= limited
        if namespace is vars(self.module):
            namespace.update({x: self._given[x] for x in statement.binds if x in self._given})
        stand_ins.settle()
        self._adjust(namespace)


def load(job: dict[str, Any], names: Iterable[str]) -> ModuleType:
    """The file as a module, with all its definitions and these other names."""
    program = Program(job, lambda _namespace: None)
    program.install()
    if job["file"].endswith(".py") and program.source.errors:
        raise program.source.errors[0][1]
    program.require({x for each in program.source.statements if each.defines for x in each.binds})
    program.require(program.bound_names() & set(names))
    for statement, error in program.errors.items():
        if statement.binds & set(names) - vars(program.module).keys():
            raise error
    return program.module


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace")


@contextlib.contextmanager
def time_limit(seconds: float, lifted: Callable[[], bool] = bool) -> Iterator[None]:
    """By a thread, since Windows has no timer that sends a signal. Imports do not count."""
    over = threading.Event()

    def watch() -> None:
        spent, then = 0.0, time.process_time()
        while spent <= seconds:
            if over.wait(0.05) or lifted():
                return
            frame = sys._current_frames()[threading.main_thread().ident or 0]
            files = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
            spent += (time.process_time() - then) * (not any("importlib" in x for x in files))
            then = time.process_time()
        _thread.interrupt_main()

    # A grader that was started in the background passes on an order to ignore this signal.
    ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    if ignored and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()

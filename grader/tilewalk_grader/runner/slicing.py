"""Which statements a definition needs: not the installs, plots and experiments around it."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from .sources import IMPORTS, Statement, names_in

LOOPS = (ast.For, ast.While)
SETTINGS_OF_MODULES = ("sys.path.", "sys.setrecursionlimit", "torch.set_default_")
SET_UP_MODULES = {setting.partition(".")[0] for setting in SETTINGS_OF_MODULES}


class Slicer:
    """What follows the definition may set its globals, but runs no experiment for them. In a
    `notebook`, each later cell is an experiment of its own, and sets only what is still unset."""

    def __init__(self, statements: list[Statement], notebook: bool) -> None:
        self._statements, self._notebook = statements, notebook
        self._last: int | None = None
        """The position of the definition that was first asked for."""
        self._positions = {x: k for k, x in enumerate(statements)}
        imports = (x for x in statements if isinstance(x.node, IMPORTS))
        self._modules = {name for x in imports for name in x.binds}
        self._own_names = {name for x in statements for name in x.binds} - self._modules
        self._functions = {
            x.node.name: x for x in statements if isinstance(x.node, ast.FunctionDef)
        }
        self._writers: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            for name in self._written_by(statement):
                self._writers[name].append(statement)
        self._always = {x for x in statements if x.imports_all or _sets_up_module(x)}
        self._always |= {x for x in statements if self._only_prints(x)}

    def restart(self) -> None:
        self._last = None

    def needed_for(self, names: Iterable[str]) -> list[Statement]:
        wanted, chosen, settled = set(names), set(self._always), set[str]()
        if self._last is None:
            binders = (x for name in wanted for x in self._writers[name] if name in x.binds)
            self._last = max((self._positions[x] for x in binders), default=0)
        last, missing = self._last, wanted.union(*(x.reads for x in chosen))

        def is_reserved(x: Statement) -> bool:
            return x.guarded or (self._positions[x] > last and self._is_experiment(x))

        while missing:
            settled.add(name := missing.pop())
            usual = [x for x in self._writers[name] if not is_reserved(x)]
            if not any(name in x.binds for x in usual):
                usual += self._first_setting(name, self._writers[name])
            chosen.update(usual)
            missing.update(*(x.reads - settled for x in usual))
        return sorted(chosen, key=self._positions.__getitem__)

    def calls_the_system(self, statement: Statement) -> bool:
        call = statement.node.value if isinstance(statement.node, ast.Expr) else None
        return isinstance(call, ast.Call) and _base_name(call.func) in ("os", "subprocess")

    def _written_by(self, statement: Statement) -> set[str]:
        names = set()
        for inner in () if statement.defines else statement.nodes:
            if isinstance(inner, ast.Subscript | ast.Attribute) and type(inner.ctx) is ast.Store:
                names.add(_base_name(inner))
            elif isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call):
                names |= self._written_by_call(inner.value)
        return statement.binds | (names - self._modules)

    def _written_by_call(self, call: ast.Call) -> set[str]:
        """A call whose result is dropped changes its object, its arguments or its globals."""
        if isinstance(call.func, ast.Attribute):
            return {_base_name(call.func)}
        if (function := self._functions.get(_base_name(call.func))) is None:
            return set()
        stored = (x for x in function.nodes if isinstance(x, ast.Subscript))
        filled = {_base_name(x) for x in stored if type(x.ctx) is ast.Store} & function.reads
        passed = {x.id for x in call.args if isinstance(x, ast.Name)}
        return names_in(function.code, ("STORE_GLOBAL",)) | filled | passed

    def _first_setting(self, name: str, writers: list[Statement]) -> list[Statement]:
        """The first statement that binds it, and those that go on to fill it in."""
        first = next((k for k, x in enumerate(writers) if name in x.binds), len(writers))
        filling = takewhile(lambda x: not (name in x.binds or self._works(x)), writers[first + 1 :])
        return [*writers[first : first + 1], *filling]

    def _only_prints(self, statement: Statement) -> bool:
        """What a file prints may help its author, so long as it needs none of the file's work."""
        if self._notebook or statement.guarded or not isinstance(statement.node, ast.Expr):
            return False
        return "print" in statement.reads and not statement.reads & self._own_names

    def _is_experiment(self, statement: Statement) -> bool:
        lasting = statement.defines or isinstance(statement.node, IMPORTS)
        return not lasting and (self._notebook or self._works(statement))

    def _works(self, statement: Statement) -> bool:
        """Whether it loops, or calls a function of this file that does."""
        return any(
            isinstance(x, LOOPS)
            or (isinstance(x, ast.Call) and self._trains(self._functions.get(_base_name(x.func))))
            for x in statement.nodes
        )

    @staticmethod
    def _trains(function: Statement | None) -> bool:
        return function is not None and any(isinstance(x, LOOPS) for x in function.nodes)


def _sets_up_module(statement: Statement) -> bool:
    calls = () if statement.defines else statement.nodes
    return any(
        isinstance(x, ast.Call)
        and _base_name(x.func) in SET_UP_MODULES
        and ast.unparse(x.func).startswith(SETTINGS_OF_MODULES)
        for x in calls
    )


def _base_name(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""

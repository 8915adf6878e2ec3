"""A file or a notebook as a list of top-level statements, each with the names that it uses."""

import __future__

import ast
import dis
import linecache
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from types import CodeType

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
MAIN_GUARD = re.compile(r"__name__ == '__main__'|'__main__' == __name__")
CELL_MAGIC = re.compile(r"\s*(?:#.*\n\s*)*%%(\w+)[ \t]*(.*)")
PYTHON_MAGICS = ("add_to", "time", "capture", "writefile", "execwritefile", "prun")
LINE_MAGIC = re.compile(r"^([ \t]*)(?:(?:\w+ *= *)?(?:!|%[a-zA-Z])|\?|[\w.]+\?+$).*", re.MULTILINE)
TIMED = re.compile(r"^([ \t]*)%time +", re.MULTILINE)
SOLUTION = re.compile(r"\W*(the )?solutions?\W*", re.IGNORECASE)
DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
EXPORTED_CELL_MAGIC = "get_ipython().run_cell_magic"


class Statement:
    """One that is `guarded` stood under `if __name__ == "__main__"`."""

    def __init__(self, node: ast.stmt, place: str, guarded: bool) -> None:
        self.node, self.place, self.guarded = node, place, guarded
        module, lazy = ast.Module([node], []), __future__.annotations.compiler_flag
        self.code = compile(module, place, "exec", lazy, dont_inherit=True)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def reads(self) -> set[str]:
        """Global names, also those that its functions read when they are called."""
        return names_in(self.code, ("LOAD_NAME", "LOAD_GLOBAL"))

    @cached_property
    def binds(self) -> set[str]:
        return {x.argval for x in dis.get_instructions(self.code) if x.opname == "STORE_NAME"}

    @property
    def defines(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @property
    def imports_all(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.names[0].name == "*"

    def text(self) -> str:
        """With the comments that follow it, which is where a starter says what to write."""
        lines = linecache.getlines(self.place)
        end = self.node.end_lineno or len(lines)
        while end < len(lines) and re.match(r"\s+#|\s*$", lines[end]):
            end += 1
        return "".join(lines[self.node.lineno - 1 : end])


class Source:
    """`cells` are (place, text). One that cannot be parsed is left out, and noted in `errors`."""

    def __init__(self, cells: list[tuple[str, str]]) -> None:
        self.statements: list[Statement] = []
        self.errors: list[tuple[str, SyntaxError]] = []
        for place, text in cells:
            self._add(place, text)

    def nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.statements for node in statement.nodes)

    def _add(self, place: str, text: str) -> None:
        linecache.cache[place] = (len(text), None, text.splitlines(keepends=True), place)
        try:
            for node in _parsed(text, place):
                if isinstance(node, ast.If) and MAIN_GUARD.fullmatch(ast.unparse(node.test)):
                    self.statements += [Statement(inner, place, True) for inner in node.body]
                elif cell := _exported_cell(node):
                    self._add(f"{place}, line {node.lineno}", cell)
                elif not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
                    self.statements.append(Statement(node, place, False))
        except SyntaxError as error:
            self.errors.append((text, error))


def counted_cells(cells: list[tuple[str, str]], definition: str | None) -> list[tuple[int, str]]:
    """Of a notebook's (kind, text), the code that counts, numbered among all the cells from 1."""
    headed = {
        k + 1
        for k, (kind, text) in enumerate(cells)
        if kind == "markdown" and SOLUTION.fullmatch(text)
    }
    kept, defined = [], set[str]()
    for k, (kind, text) in enumerate(cells):
        names = set(DEFINITION.findall(text)) if kind == "code" else set()
        given = definition == "first" or (definition is None and k in headed and len(headed) > 1)
        if kind == "code" and not (given and names and names <= defined):
            kept.append((k + 1, text))
        defined |= names
    return kept


def names_in(code: CodeType, operations: tuple[str, ...]) -> set[str]:
    names = {x.argval for x in dis.get_instructions(code) if x.opname in operations}
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return names.union(*(names_in(each, operations) for each in inner))


def _parsed(text: str, place: str) -> list[ast.stmt]:
    if magic := CELL_MAGIC.match(text):
        before, body = "\n" * magic[0].count("\n"), text[magic.end() :]
        if magic[1] == "add_to":  # a subclass of the same name has the same effect
            name, methods = magic[2].strip(), textwrap.indent(textwrap.dedent(body), " ")
            return _parsed(f"{before}class {name}({name}):{methods}\n pass", place)
        return _parsed(before + body, place) if magic[1] in PYTHON_MAGICS else []
    try:
        return ast.parse(text, place).body
    except SyntaxError:  # only now, since a line of Python may begin with % too
        return ast.parse(LINE_MAGIC.sub(r"\1pass", TIMED.sub(r"\1", text)), place).body


def _exported_cell(node: ast.stmt) -> str | None:
    """Jupyter's export to .py holds a cell that has a magic as three strings."""
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(call, ast.Call) and ast.unparse(call.func) == EXPORTED_CELL_MAGIC:
        strings = [str(x.value) for x in call.args if isinstance(x, ast.Constant)]
        return "%%{} {}\n{}".format(*strings) if len(strings) == 3 else None
    return None

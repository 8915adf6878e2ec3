"""Jupyter's format. A process that only reads a large notebook imports little more than this."""

import warnings
from pathlib import Path
from typing import Any

from tilewalk_grader.errors import FileError


def parse_notebook(text: str, file: str) -> Any:
    """Not validated, since Colab and editors add fields of their own."""
    from nbformat import convert, reader  # it takes a while to import

    try:
        with warnings.catch_warnings(action="ignore"):
            notebook = convert(reader.reads(text), 4)
        for cell in notebook["cells"]:
            cell.update(cell_type=str(cell["cell_type"]), source="".join(cell["source"]))
    except Exception:
        raise FileError(file, "is not a notebook that Jupyter could open") from None
    return notebook


def read_cells(file: str) -> list[tuple[str, str]]:
    notebook = parse_notebook(Path(file).read_text("utf-8-sig", "replace"), file)
    return [(cell["cell_type"], cell["source"]) for cell in notebook["cells"]]

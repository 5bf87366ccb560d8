"""Finds the Python function that a goal gives without its body. Pure."""

import ast
import copy
import re
from dataclasses import dataclass

from .task import MOST_CHARS

_CODE_START = re.compile(r"^(?:from [\w.]+ import |import \w|def \w+\()", re.MULTILINE)
_LONGEST_STUB = 200  # lines


@dataclass(frozen=True)
class Stub:
    """A Python function that the goal gives without its body."""

    function: str
    signature: str
    before: str
    """The imports and other functions that the goal gives above it."""
    text: str
    """Its own lines, to the end of its docstring."""


def stub(goal: str) -> Stub | None:
    if not (start := _CODE_START.search(goal)):
        return None
    lines = goal[start.start() :][:MOST_CHARS].partition("\n```")[0].split("\n")[:_LONGEST_STUB]
    for end in range(len(lines), 0, -1):
        try:
            tree = ast.parse("\n".join(lines[:end]))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        last = next((node for node in reversed(tree.body) if isinstance(node, ast.FunctionDef)), None)
        return _stub(last, lines) if last and all(map(_does_nothing, last.body)) else None
    return None


def _stub(function: ast.FunctionDef, lines: list[str]) -> Stub:
    header = copy.copy(function)
    header.body, header.decorator_list = [ast.Pass()], []
    signature = ast.unparse(header).partition("\n")[0]
    kept = [node for node in function.body if ast.unparse(node) not in ("pass", "...")]
    return Stub(
        function.name,
        signature,
        "".join(f"{line}\n" for line in lines[: function.lineno - 1]),
        "\n".join(lines[function.lineno - 1 : kept[-1].end_lineno]) if kept else signature,
    )


def _does_nothing(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Pass | ast.Import | ast.ImportFrom)

"""Finds the worked examples in a goal, such as `>>> double(2)` over `4`, or `double(2) == 4`. Pure."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .task import MOST_CHARS

_CALL = re.compile(r"\b[A-Za-z_]\w*\(")
_GIVES = re.compile(r"\s*#?\s*(?:==+>?|=>|-+>|→|=|(?:should )?returns?|\n)\s*")
_MOST_VARIATIONS = 40
_SPELLINGS = {"true": "True", "false": "False", "null": "None"}
_MAX_LINE = 500


@dataclass(frozen=True)
class Example:
    function: str
    call: str
    expected: str
    """A Python literal."""


def variations(given: Sequence[Example]) -> list[str]:
    """Calls near the examples, on which two versions of a function can be compared."""
    calls: list[str] = []
    for example in given:
        call = ast.parse(example.call, mode="eval").body
        assert isinstance(call, ast.Call)
        for index, argument in enumerate(list(call.args)):
            for value in _near(ast.literal_eval(argument)):
                call.args[index] = ast.parse(repr(value), mode="eval").body
                calls.append(ast.unparse(call))
            call.args[index] = argument
    return list(dict.fromkeys(calls))[:_MOST_VARIATIONS]


def _near(value: object) -> list[object]:
    """Values of the same kind, which are likely to be valid wherever `value` is."""
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + 1, value + 2, value + 3, *([value - 1] if value > 1 else [])]
        case str() if " " in value:
            return [" ".join(words) for words in _reordered(value.split(" "))]
        case str() | list() | tuple() if len(value) > 1:
            return list(_reordered(value))
    return []


def _reordered(items: Sequence[object]) -> list[Any]:
    return [items[::-1], items[1:], items[:-1], items[::2]]


def examples(goal: str) -> list[Example]:
    found: list[Example] = []
    for start in _CALL.finditer(goal[:MOST_CHARS]):
        line = goal[start.start() : start.start() + _MAX_LINE].partition("\n")[0]
        ends = (index + 1 for index, mark in enumerate(line) if mark == ")")
        call = next((line[:end] for end in ends if _parses(line[:end])), None)
        if not (call and _is_call_on_literals(call)):
            continue
        gives = _GIVES.match(goal, start.start() + len(call), start.start() + 2 * _MAX_LINE)
        if gives and (expected := _literal(goal[gives.end() : gives.end() + _MAX_LINE].partition("\n")[0])):
            found.append(Example(start[0][:-1], call, expected))
    return list(dict.fromkeys(found))


def _parses(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except (SyntaxError, ValueError):
        return False
    return True


def _is_call_on_literals(text: str) -> bool:
    try:
        call = ast.parse(text, mode="eval").body
        if not isinstance(call, ast.Call):
            return False
        for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
            ast.literal_eval(argument)
    except (SyntaxError, ValueError, TypeError):
        return False
    return True


def _literal(text: str) -> str | None:
    """The value that a line gives: all of it, or what stands before a remark."""
    plain = text.partition(" #")[0].strip().rstrip(".,;`")
    for candidate in (text.strip(), plain):
        try:
            value = repr(ast.literal_eval(_SPELLINGS.get(candidate, candidate)))
            ast.literal_eval(value)  # `...` is a literal, and its `repr` is not
            return value
        except (SyntaxError, ValueError, TypeError):
            continue
    return None

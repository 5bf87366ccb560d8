"""Takes the Python out of a small model's reply, and mends the slips that need no model. Pure."""

import ast
import re
import sys
import textwrap

from .agreement import terms
from .stubs import Stub

_BLOCK = re.compile(r"```(?:python3?|py)?[ \t]*\n(.*?)(?:```|\Z)", re.DOTALL)
_MEMBERS = {
    "typing": "Any Callable Dict Iterable List Optional Set Tuple Union",
    "collections": "Counter OrderedDict defaultdict deque",
    "itertools": "combinations permutations",
    "functools": "reduce",
    "pathlib": "Path",
    "math": "ceil factorial floor gcd sqrt",
    "datetime": "timedelta",
}
_IMPORTS = {name: f"from {module} import {name}" for module, names in _MEMBERS.items() for name in names.split()} | {
    "pd": "import pandas as pd",
    "np": "import numpy as np",
}


def code_in(reply: str) -> str:
    """Its first block, which a stop sequence may have left open. The others are usage examples."""
    block = _BLOCK.search(reply)
    return textwrap.dedent(block[1]).strip() if block else ""


def wording(code: str) -> set[str]:
    """The terms that a program prints whatever it finds, such as "the total is". Text under a condition is a result."""
    found: set[str] = set()
    nodes: list[tuple[ast.AST, bool]] = [(_parsed(code), False)]
    while nodes:
        node, printed = nodes.pop()
        match node:
            case ast.Constant(value=str(text)) if printed:
                found.update(terms(text))
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
                nodes += [(child, False) for child in node.body]
            case ast.Call(func=ast.Name(id="print")):
                nodes += [(child, True) for child in node.args]
            case ast.Call(func=ast.Attribute(attr="format")):
                nodes.append((node.func, printed))
            case ast.If() | ast.IfExp() | ast.Match() | ast.Call() | ast.Subscript() | ast.FormattedValue():
                continue
            case _:
                nodes += [(child, printed) for child in ast.iter_child_nodes(node)]
    return found


def with_imports(code: str) -> str:
    """The code, under the standard imports that it uses and forgot."""
    nodes = list(ast.walk(_parsed(code)))
    bound = {name for node in nodes for name in _binds(node)}
    owners = {node.value.id for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)}
    free = {node.id for node in nodes if isinstance(node, ast.Name)} - bound
    lines = [f"import {name}" for name in sorted(free & owners & sys.stdlib_module_names)]
    lines += [_IMPORTS[name] for name in sorted(free & _IMPORTS.keys())]
    return "\n".join([*lines, "", code]) if lines and "from __future__" not in code else code


def completed(given: Stub, code: str) -> str:
    """The file for a function that the model wrote, with the imports, helpers and docstring that the goal gave."""
    body = code.removeprefix(f"{given.signature}\n")
    documented = f"{given.text}\n{body}"
    fits = body != code and defined(documented) and not body.lstrip().startswith(('"""', "'''"))
    return given.before + (documented if fits else code)


def defined(code: str) -> set[str]:
    """The functions and classes at its top level."""
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return {node.name for node in _parsed(code).body if isinstance(node, kinds)}


def only_defines(code: str) -> bool:
    """Whether it has functions or classes, and running it would do nothing more."""
    inert = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
    body = [node for node in _parsed(code).body if not isinstance(getattr(node, "value", None), ast.Constant)]
    return bool(defined(code)) and all(isinstance(node, inert) for node in body)


def asserts_something(code: str) -> bool:
    """Whether it asserts more than a constant, outside the functions that it never uses."""
    tree = _parsed(code)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    reached = [node for node in tree.body if not isinstance(node, ast.FunctionDef) or node.name in used]
    for node in (node for top in reached for node in ast.walk(top)):
        match node:
            case ast.Assert(test=test) if any(isinstance(each, ast.Name) for each in ast.walk(test)):
                return True
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name.startswith("assert"):
                return True
    return False


def only_prints(code: str) -> bool:
    """Whether this Python or shell code does nothing but print."""
    calls = [ast.unparse(node.func) for node in ast.walk(_parsed(code)) if isinstance(node, ast.Call)]
    return set(calls) == {"print"} or bool(re.fullmatch(r"echo [^\n|>;&$`]*", code.strip()))


def shape(code: str) -> list[str]:
    """The same for two programs that differ only in their names, constants and layout."""
    return [type(node).__name__ for node in ast.walk(_parsed(code))]


def _parsed(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):  # running it will say what is wrong
        return ast.Module([], [])


def _binds(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
    return []

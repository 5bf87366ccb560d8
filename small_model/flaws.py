"""The ways in which a small model's code runs without an error and still cannot be what was asked for. Pure."""

import re
from collections.abc import Mapping

from .agreement import fingerprint
from .programs import defined
from .stubs import stub
from .task import Task, named_files, paths_named

_EMPTY = fingerprint(b"")
_NO_ANSWER = re.compile(r"(?:None|\[\]|\{\}|nan|<\w+ .*>|(?:an )?error\b.*:\D*)?", re.IGNORECASE)
_NOTHING_FOUND = re.compile(r"\b(?:not found|no (?:\w+ ){0,3}found|does not|none|false)\b", re.IGNORECASE)


def found_nothing(printed: str, value: str | None) -> bool:
    return value == "0" or bool(_NOTHING_FOUND.search(printed))


def only_says_so(task: Task, code: str, printed: str) -> bool:
    """Told to do something, it changed no file and ends on a text of its own, such as "Sent."."""
    last = printed.strip().rpartition("\n")[2].strip()
    return last in code and not task.only_asks


def flaw_in_program(
    task: Task, code: str, printed: str, before: Mapping[str, str | None], changed: Mapping[str, str | None]
) -> str:
    """`before` has every path, with a fingerprint if the goal names it. `changed` has those that differ now."""
    goal, written = task.goal, [path for path, mark in changed.items() if mark]
    inputs = [path for name in named_files(goal) if name != task.output for path in paths_named(goal, name, before)]
    moved = [path for path in inputs if changed.get(path, "") is None and before[path] in map(changed.get, written)]
    if task.output and not paths_named(goal, task.output, before):
        if not (made := paths_named(goal, task.output, written)):
            return f"it does not make {task.output}"
        if inputs and changed[made[0]] == _EMPTY:
            return f"it leaves {made[0]} empty"
        if spoilt := [path for path in inputs if path in changed and path not in moved]:
            return f"it overwrites {spoilt[0]}"
    named = [path for name in named_files(goal) for path in paths_named(goal, name, before)]
    if empty := [path for path in named if changed.get(path) == _EMPTY]:
        return f"it leaves {empty[0]} empty"
    if inputs and not changed and not any(path.rpartition("/")[2] in code for path in inputs):
        return f"it does not read {inputs[0]}"
    if changed and task.only_asks:
        return f"it changes {next(iter(changed))}, though the goal only asks a question"
    if not changed and task.changes_files:
        return "it changes no file"
    return "it prints no answer" if not changed and _NO_ANSWER.fullmatch(printed) else ""


def flaw_in_source(goal: str, path: str, old: str, new: str) -> str:
    """For Python that is to be saved as `path`, which holds `old`. A definition that the goal names may go."""
    try:
        compile(new, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        return f"it is not valid Python: {error}"
    if (given := stub(goal)) and given.function not in defined(new):
        return f"it does not define {given.function}"
    return loss_in_source(goal, path, old, new) or ("it changes nothing" if new.strip() == old.strip() else "")


def loss_in_source(goal: str, path: str, old: str, new: str) -> str:
    """What saving `new` over `old` would lose that the goal does not name."""
    if lost := sorted(defined(old) - defined(new) - set(re.findall(r"\w+", goal))):
        return f"it drops {lost[0]} from {path}"
    return f"it drops most of {path}" if len(old) > 400 and len(new) < len(old) // 2 else ""

"""Reads a file of tasks, and refuses it whole if any line is broken."""

import json
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from ...decoding import decode
from ...errors import ToolError, UsageError

MAX_FILE_BYTES = 64_000_000
_MAX_NAME_BYTES = 255
_SHOWN_PROBLEMS = 5
_BLANK = re.compile(r"[\s\ufeff\x1a]*")  # files that were joined bring their own marks
_TYPE_NAMES = {"string_type": "text", "dict_type": "an object from names to texts"}


class NamedTask(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str

    @property
    def family(self) -> str:
        """The id without its last part: `chore` for `chore-12`, and `HumanEval` for `HumanEval/3`."""
        found = re.fullmatch(r"(.+)[-_/:.][^-_/:.]*|(.*\D)\d+", self.id)
        return (found[1] or found[2]) if found else ""

    @property
    def slug(self) -> str:
        """The id as it stands in the names of its folder and its thread."""
        return re.sub(r"[^\w-]+", "_", self.id, flags=re.ASCII)

    @field_validator("id", mode="before")
    @classmethod
    def _name(cls, id: Any) -> Any:
        if isinstance(id, str) and not (id.strip() and id.strip().isprintable() and len(id) <= 100):
            raise ValueError("must be 1 to 100 printable characters")
        return str(id).strip() if type(id) in (str, int) else id


class Task(NamedTask):
    goal: str
    files: dict[str, str] = {}
    check: str

    @field_validator("goal", "check")
    @classmethod
    def _filled(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("is empty")
        return text

    @field_validator("check")
    @classmethod
    def _python(cls, check: str) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(check, "<check>", "exec", dont_inherit=True)
        except SyntaxError as error:
            raise ValueError(f"is not valid Python: {error.msg}, in its line {error.lineno or 1}") from None
        except (RecursionError, MemoryError):
            raise ValueError("is nested too deeply") from None
        return check

    @field_validator("files", mode="before")
    @classmethod
    def _optional(cls, files: Any) -> Any:
        return {} if files is None else files

    @field_validator("files")
    @classmethod
    def _inside(cls, files: dict[str, str]) -> dict[str, str]:
        paths = {_relative(name): text for name, text in files.items()}
        if len(paths) < len(files):
            raise ValueError("names one file twice")
        if clash := next((folder for path in paths for folder in path.parents if folder in paths), None):
            raise ValueError(f"has {str(clash)!r} both as a file and as a folder")
        return {str(path): text for path, text in paths.items()}


AnyTask = TypeVar("AnyTask", bound=NamedTask)


def read_tasks(path: Path) -> list[Task]:
    tasks: list[Task] = []
    lines: dict[str, int] = {}
    problems: list[str] = []
    for line, value in _values(_text(path)):
        try:
            task = _task(value)
            if (first := lines.setdefault(unicodedata.normalize("NFC", task.id), line)) != line:
                raise ValueError(f"the id {task.id!r} is already used in line {first}")
            tasks.append(task)
        except ValueError as error:
            problems.append(f"{path}, line {line}: {error}.")
    if more := problems[_SHOWN_PROBLEMS:]:
        problems[_SHOWN_PROBLEMS:] = [f"There are {len(more)} more broken lines."]
    if problems:
        raise UsageError("\n".join([*problems, "Nothing was run."]))
    if not tasks:
        raise UsageError(f"{path} has no tasks; each line is a JSON object with `id`, `goal`, `files` and `check`.")
    return tasks


def select(tasks: Sequence[AnyTask], prefixes: Sequence[str], limit: int | None) -> list[AnyTask]:
    if unused := [prefix for prefix in prefixes if not any(task.id.startswith(prefix) for task in tasks)]:
        raise UsageError(f"No task's id starts with {unused[0]!r}; the first is {tasks[0].id!r}.")
    return [task for task in tasks if not prefixes or task.id.startswith(tuple(prefixes))][:limit]


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB; split it.")
    try:
        return decode(data).plain
    except ToolError:
        raise UsageError(f"{path} is not text; save the tasks as JSON Lines, one object on each line.") from None


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each line's number with its JSON value, or with the error in it."""
    for number, line in enumerate(text.split("\n"), 1):
        if _BLANK.fullmatch(line):
            continue
        try:
            yield number, json.loads(line.removeprefix("\ufeff"), object_pairs_hook=_object)
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
            yield (
                number,
                ValueError(f"not valid JSON ({problem}); write one object on each line, with nothing around it"),
            )
        except RecursionError:
            yield number, ValueError("nested too deeply")
        except ValueError as error:
            yield number, error


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f"{name!r} is given twice")
        values[name] = value
    return values


def _task(value: Any) -> Task:
    if isinstance(value, ValueError):
        raise value
    if not isinstance(value, dict):
        raise ValueError("not a task, which is one JSON object on one line")
    # Other fields are ignored, so a misspelt `files` would quietly start the task in an empty folder.
    if "files" not in value and (near := [name for name in value if name.strip().lower() in ("file", "files")]):
        raise ValueError(f"{near[0]!r} should be spelt `files`")
    try:
        return Task.model_validate(value)
    except ValidationError as error:
        problem = error.errors()[0]
        field = " of ".join(f"`{part}`" for part in reversed(problem["loc"]))
        if problem["type"] in _TYPE_NAMES:
            raise ValueError(f"{field} must be {_TYPE_NAMES[problem['type']]}") from None
        reason = "is missing" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        raise ValueError(f"{field} {reason}") from None


def _relative(name: str) -> PurePosixPath:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/|~/", str(path)):
        raise ValueError(f"has {name!r}, which leaves the task's folder")
    too_long = any(len(part.encode(errors="replace")) > _MAX_NAME_BYTES for part in path.parts)
    if not path.name or name.endswith("/") or too_long or re.search("[\0\ud800-\udfff]", name):
        raise ValueError(f"has {name[:80]!r}, which cannot name a file")
    return path

"""Reads a folder of tasks, and refuses it whole if any task is broken."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...config.loading import read_config_text
from ...errors import UsageError
from .tasks import NamedTask

_Filled = Annotated[str, Field(pattern=r"\S")]
_REASONS = {"extra_forbidden": "is not a known key", "missing": "is missing", "string_pattern_mismatch": "is empty"}


class Goal(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    text: _Filled
    thread: Literal["new", "same"] = "new"
    replies: list[_Filled] = []
    approve: bool = True
    kill_after: int | None = Field(default=None, ge=1)
    before: _Filled | None = None


class _TaskFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    expect: Literal["done", "not-done"] = "done"
    goals: list[Goal] = Field(min_length=1)


class FolderTask(NamedTask, _TaskFile):
    folder: Path


def read_folder(folder: Path) -> list[FolderTask]:
    tasks: list[FolderTask] = []
    problems: list[str] = []
    for file in sorted(folder.resolve().glob("*/task.toml"), key=lambda file: file.parent.name):
        try:
            tasks.append(_task(file))
        except ValueError as error:
            problems.append(f"{file}: {error}.")
    if problems:
        raise UsageError("\n".join([*problems, "Nothing was run."]))
    if not tasks and (folder / "task.toml").exists():
        raise UsageError(f"{folder} is one task; name the folder above it, with --only {folder.resolve().name}.")
    if not tasks:
        raise UsageError(f"{folder} has no tasks; each is a subfolder with a task.toml and a check.py.")
    return tasks


def _task(file: Path) -> FolderTask:
    try:
        given = _TaskFile.model_validate(tomllib.loads(read_config_text(file)))
        task = FolderTask(id=file.parent.name, folder=file.parent, expect=given.expect, goals=given.goals)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        raise ValueError(f"`{key}` {_REASONS.get(problem['type'], 'is wrong: ' + problem['msg'].lower())}") from None
    if task.goals[0].thread == "same":
        raise ValueError('the first goal has `thread = "same"`, but no goal comes before it')
    for script in ("check.py", *(goal.before for goal in task.goals if goal.before)):
        if not (task.folder / script).is_file():
            raise ValueError(f"the script {script} is missing")
    return task

"""`retinue eval`."""

import math
import sys
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from .options import settings_flags

_PATH = click.Path(path_type=Path)
_CHECK_SECONDS, _SCRIPT_SECONDS = 60, 300


@click.command("eval")
@click.argument("file", type=_PATH, metavar="FILE|FOLDER")
@click.option("--trust", is_flag=True, help="Let a FOLDER's scripts run as you, outside the sandbox.")
@click.option("--validate", is_flag=True, help="Run no agent, but test that a FOLDER's checks can pass and fail.")
@click.option("--only", multiple=True, metavar="PREFIX", help="Only the tasks whose id starts so. Repeatable.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N of those.")
@click.option("--timeout", type=float, metavar="S", help="The agent's seconds a task. Default: 600; FOLDER: 1800.")
@click.option(
    "--check-timeout", type=float, metavar="S", help="Seconds for a check or script. Default: 60; FOLDER: 300."
)
@click.option("--jobs", "-j", type=click.IntRange(1, 64), default=1, metavar="N", help="Tasks at once. Default: 1.")
@click.option("--share-memory", is_flag=True, help="Use and add to your own memories, made tools and hired agents.")
@click.option("--keep", type=_PATH, metavar="DIR", help="Keep each task's folder and thread in DIR.")
@click.option("--log", type=_PATH, metavar="FILE", help="Append one JSON line as each task ends.")
@click.option("--upload", is_flag=True, help="Upload the results as a LangSmith experiment.")
@click.option("--dataset", metavar="NAME", help="The dataset for --upload. Default: retinue- and the file's name.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON line.")
@settings_flags
def command(
    file: Path,
    trust: bool,
    validate: bool,
    only: tuple[str, ...],
    limit: int | None,
    timeout: float | None,
    upload: bool,
    dataset: str | None,
    settings: dict[str, Any],
    **plan: Any,
) -> None:
    """Run the tasks in FILE or FOLDER, check each result, and report solved, false "done", cost and time.

    Each line of FILE is a JSON object with `id`, `goal`, `files` (names to texts) and `check`: Python that runs
    afterwards in the task's folder, with `answer`, `read(path)` and `last_number(text)`. The agent never sees it.

    Each subfolder of FOLDER has a `task.toml` with goals and the user's replies, a `check.py`, and perhaps a
    `setup.py` and a `solution.py`.

    \b
    Exit status: 0 every task ran, 1 a task could not run or is invalid or the upload failed, 2 wrong usage,
    130 interrupted.
    """
    from .evaluation.tasks import read_tasks, select

    for flag, seconds in (("--timeout", timeout), ("--check-timeout", plan["check_timeout"])):
        if seconds is not None and not 0 < seconds < math.inf:
            raise UsageError(f"{flag} must be a number of seconds above 0.")
    if dataset is not None and not (upload and dataset.strip()):
        raise UsageError("--dataset takes a name, and goes with --upload.")
    plan["check_timeout"] = plan["check_timeout"] or (_SCRIPT_SECONDS if file.is_dir() else _CHECK_SECONDS)
    if file.is_dir():
        if upload or plan["share_memory"]:
            raise UsageError("--upload and --share-memory go with a file of tasks, and not with a folder.")
        if not trust:
            raise UsageError(
                f"The scripts in {file} would run as you, outside the sandbox, with your files and keys. "
                "Read them, and then pass --trust."
            )
        from .evaluation import session
        from .evaluation.folder_tasks import read_folder

        chosen, planned = select(read_folder(file), only, limit), session.Plan(dataset=None, **plan)
        if validate:
            sys.exit(session.validate(chosen, settings, planned))
        sys.exit(session.evaluate_folder(chosen, settings, planned, timeout))
    if validate and file.exists():
        raise UsageError("--validate goes with a folder of tasks, and not with a file.")
    tasks = select(read_tasks(file), only, limit)
    if plan["log"] and plan["log"].exists() and plan["log"].samefile(file):
        raise UsageError("The --log is the file of tasks itself; name another.")

    from .evaluation.session import Plan, evaluate

    dataset = (dataset or f"retinue-{file.stem}") if upload else None
    sys.exit(evaluate(tasks, settings | ({"max_time": timeout} if timeout else {}), Plan(dataset=dataset, **plan)))

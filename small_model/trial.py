"""Tries a small model's code on a copy of the workspace, and finds what it comes to or what is wrong with it."""

import asyncio
import json
import os
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..agent.limits import stoppable
from ..agent.step import Step
from ..changes.tracking import Change
from ..checkpoints import keys
from ..computer.commands import CommandOutput
from ..computer.computer import Computer
from ..computer.workspace import Workspace
from ..messages import excerpt, short_id
from ..verification.changed_tests import restore
from ..verification.checks import EVIDENCE_CHARS
from .agreement import computed_value
from .copy_changes import CopyChanges, fingerprint_of, text_of
from .examples import Example, examples, variations
from .flaws import flaw_in_program, flaw_in_source, found_nothing
from .programs import shape, wording
from .replies import provide_packages
from .tally import Attempt
from .task import Task, named_files, paths_named

_SECONDS = 20
# With the workspace off the import path, so that no file of the user's stands in for a standard module.
_TRY_FUNCTION = [
    *("python", "-c", "import sys; del sys.path[0]; exec(sys.argv.pop())"),
    Path(__file__).with_name("try_function.py").read_text(),
]


async def tried_once(step: Step, number: int, trial: Callable[[], Awaitable[Attempt]]) -> Attempt:
    """A resumed run reads what the attempt came to, and does not try it again."""

    async def stored() -> dict[str, Any]:
        return step.services.mask.within(asdict(await trial()))

    return Attempt(**await step.services.journal.once(keys.attempt_trial(step=step.key, number=number), stored))


async def try_out(
    step: Step, task: Task, call: dict[str, Any], *, checks: Sequence[str] = (), undo: Sequence[Change] = ()
) -> Attempt:
    """`undo` is taken back on the copy first. Raises `ToolError` if the workspace cannot be copied."""
    await provide_packages(step, call["args"])

    async def on_a_copy() -> Attempt:
        async with offline_copy(step) as (computer, workspace):
            if undo:
                await restore(step.services.changes, step.run.goal, undo, workspace.root)
            carry_out = _save if call["name"] == "write_file" else _run
            attempt = await carry_out(computer, workspace, task, call)
            return await _checked(computer, attempt, checks) if checks and not attempt.flaw else attempt

    return await stoppable(step, on_a_copy)


@asynccontextmanager
async def offline_copy(step: Step) -> AsyncIterator[tuple[Computer, Workspace]]:
    """Code that is only being tried must do nothing beyond the workspace, so the copy reaches nothing else."""
    sandbox = step.settings.sandbox
    walls = sandbox.model_copy(
        update={"network": False, "writable": [], "readable": sandbox.readable + sandbox.writable}
    )
    settings = step.settings.model_copy(update={"sandbox": walls, "command_wait": _SECONDS})
    # A new key each time: after a crash, the last copy may hold half of the work.
    async with Computer(settings, step.run.thread, step.run.user).throwaway(os.urandom(8).hex()) as copy:
        try:
            yield copy, Workspace(settings, copy.workspace_path)
        except BaseException:  # nobody comes back for it, and its code would run on through a pause
            await copy.forget()
            raise


def examples_of(goal: str, code: str) -> list[Example]:
    """The goal's examples of the functions that `code` or the goal itself defines."""
    return [each for each in examples(goal) if f"def {each.function}(" in goal + code]


async def run_examples(computer: Computer, path: str, given: Sequence[Example]) -> Attempt:
    task = {"path": path, "examples": [(each.call, each.expected) for each in given], "others": variations(given)}
    output = await computer.execute(_TRY_FUNCTION, stdin=json.dumps(task), timeout=60)
    if output.exit_code != 0 or not (report := _report(output)):
        flaw = _last_line(output) if output.exit_code != 0 else "it exits before its function can be called"
        return Attempt(output=flaw, flaw=flaw, failed=len(given))
    problems = report["problems"]
    return Attempt(
        output=problems[0] if problems else "The examples hold." if given else "",
        outcome=short_id(problems, report["others"]) if problems or report["others"] else None,
        passed=len(given) - len(problems),
        failed=len(problems),
    )


def value_of(task: Task, code: str, printed: str) -> str | None:
    """What a program's output comes to. A calculation may print its working first."""
    result = printed.strip().rpartition("\n")[2] if task.kind == "calculation" else printed
    return computed_value(result, wording(code), task.goal)


async def _run(computer: Computer, workspace: Workspace, task: Task, call: dict[str, Any]) -> Attempt:
    code, watcher = call["args"]["code"], await asyncio.to_thread(CopyChanges, workspace)
    named = [path for name in named_files(task.goal) for path in paths_named(task.goal, name, watcher.before)]
    marks = await asyncio.to_thread(lambda: {path: fingerprint_of(workspace, path) for path in named})
    sources = {path: await text_of(workspace, path) for path in named if path.endswith(".py")}
    output = await computer.run("trial", "root", 0, "python", code)
    attempt = Attempt(call, excerpt(output.text.strip(), EVIDENCE_CHARS))
    made_up = "FileNotFoundError" in _last_line(output)  # the copy can read all that the real computer can
    if output.state == "running" or (output.note and not made_up):
        return replace(attempt, untried=True)
    if output.exit_code != 0:
        return replace(attempt, flaw="it waits for input" if output.state == "waiting" else _last_line(output))
    files = await asyncio.to_thread(watcher.changes)
    value = None if files else value_of(task, code, attempt.output)
    flaw = flaw_in_program(task, code, attempt.output, dict.fromkeys(watcher.before) | marks, files)
    for path in (path for path in sources if files.get(path)):
        flaw = flaw or flaw_in_source(task.goal, path, sources[path], await text_of(workspace, path))
    return replace(
        attempt,
        flaw=flaw,
        method=None if files else short_id(shape(code)),
        outcome=short_id(sorted(files.items())) if files else value,
        files=files,
        empty_handed=not files and found_nothing(attempt.output, value),
    )


async def _save(computer: Computer, workspace: Workspace, task: Task, call: dict[str, Any]) -> Attempt:
    goal, path, code = task.goal, call["args"]["path"], call["args"]["content"]
    watcher = await asyncio.to_thread(CopyChanges, workspace)
    if flaw := flaw_in_source(goal, path, await text_of(workspace, path), code):
        return Attempt(call, flaw=flaw)
    await asyncio.to_thread(workspace.write_bytes, path, code.encode())
    saved = await asyncio.to_thread(watcher.changes)
    if given := examples_of(goal, code):
        return replace(await run_examples(computer, path, given), call=call, files=saved, method=short_id(shape(code)))

    output = await computer.execute(f"python ./{shlex.quote(path)}", timeout=_SECONDS)
    attempt = Attempt(call, excerpt(output.text.strip(), EVIDENCE_CHARS), files=saved)
    if output.note or "EOFError" in _last_line(output):
        return replace(attempt, untried=True)
    if output.exit_code != 0:  # no flaw, as it may only want arguments
        return replace(attempt, output=_last_line(output), failed=1)
    return replace(attempt, outcome=value_of(task, code, attempt.output))


async def _checked(computer: Computer, attempt: Attempt, checks: Sequence[str]) -> Attempt:
    if attempt.untried:
        return attempt
    failed = [command for command in checks if (await computer.execute(command, timeout=_SECONDS)).exit_code != 0]
    return replace(attempt, passed=len(checks) - len(failed), failed=len(failed), checked=True)


def _report(output: CommandOutput) -> dict[str, Any] | None:
    """The file's own code may print after it, or exit before it."""
    for line in reversed(output.text.split("\n")):
        if line.startswith('{"problems": '):
            with suppress(ValueError):
                return json.loads(line)
    return None


def _last_line(output: CommandOutput) -> str:
    return output.text.strip().rpartition("\n")[2] or output.note or f"it ends with exit code {output.exit_code}"

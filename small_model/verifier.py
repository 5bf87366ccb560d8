"""The verifier for a model too small to judge. Code does the judging, and the model only finds other routes.

The goal's own examples are run as tests. Failing those, the result must be what fresh attempts came to on copies of the
workspace: those of the planner's poll, or new ones if it went on from there.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage

from ..agent.budget import SliceSpent
from ..agent.preview import preview
from ..agent.step import Step
from ..agent.supervision import Supervision
from ..changes.tracking import Change
from ..computer.copies import MOST_FILES
from ..computer.workspace import Workspace
from ..errors import ToolError
from ..messages import action_text, excerpt, turns
from ..models.chat import ContextOverflow
from ..results import Evidence
from ..state import Claim, Ruling
from ..verification.changed_tests import restore
from .agreement import states
from .copy_changes import all_files, fingerprint_of, text_of
from .drafting import draft
from .flaws import only_says_so
from .polling import poll_behind, summary
from .reading import showing_source
from .tally import Attempt, Tally
from .task import Task, paths_named
from .trial import examples_of, offline_copy, run_examples, tried_once, try_out

_TEMPERATURES = (0.6, 0.7, 0.8)  # at 0 it would only write the planner's program again


async def verify_by_agreement(
    step: Step, name: str | None, task: Task, claim: Claim, transcript: Sequence[AnyMessage]
) -> Ruling:
    run, step = step.run, step.as_verifier()
    changes = await step.services.changes.changed(run.goal)
    if missing := await asyncio.to_thread(missing_outputs, step.services.workspace, task, changes):
        return Ruling("rejected", step.render("verifier/missing", paths=missing))
    history = turns(transcript)
    count = await poll_behind(step, history[0].reply) if 0 < len(history) <= 2 and not history[0].notes else None
    if count and (count.best is None or count.best.untried or history[0].failures):
        count = None
    with suppress(ContextOverflow, SliceSpent, ToolError):
        if ruling := await _by_examples(step, task, count):
            return ruling
        if count:
            return await _by_poll(step, task, claim, changes, count)
        return await _by_new_routes(step, name, task, claim, changes)
    return Ruling("unverified", "No second route could be tried.")


def missing_outputs(workspace: Workspace, task: Task, changes: Sequence[Change]) -> list[str]:
    """The files that the goal asks for and that were never made. Blocks."""
    goal, touched = task.goal, [change.path for change in changes]
    names = [name for name in filter(None, [task.output]) if not paths_named(goal, name, touched)]
    names = [name for name in names if not (workspace.root / name).exists()]
    there = [found.path for found in islice(all_files(workspace), MOST_FILES)] if names else []
    return [name for name in names if not paths_named(goal, name, there)]


async def _by_examples(step: Step, task: Task, count: Tally | None) -> Ruling | None:
    if not (tested := await check_examples(step, task)):
        return None
    if not tested.ok:  # after a poll, the model has had its tries
        return Ruling("failed" if count else "rejected", f"{task.python_file} is wrong: {tested.output}", [tested])
    if count and not count.settled:
        return Ruling("unverified", "The examples hold, but too few other attempts confirmed the code.", [tested])
    return Ruling("achieved", "The examples in the goal hold.", [tested])


async def check_examples(step: Step, task: Task) -> Evidence | None:
    """Runs the goal's own examples on the file that it asks for, if it has both."""
    path = task.python_file
    if not (path and (given := examples_of(task.goal, await text_of(step.services.workspace, path)))):
        return None
    await permit_code(step, "examples", "\n".join([f"# with {path}:", *(each.call for each in given)]))
    async with offline_copy(step) as (computer, _):
        tested = await run_examples(computer, path, given)
    action = f"run the goal's {len(given)} examples on {path}"
    return Evidence(source="verifier", action=action, ok=not tested.failed, output=tested.output)


async def _by_poll(step: Step, task: Task, claim: Claim, changes: Sequence[Change], count: Tally) -> Ruling:
    assert count.best is not None
    evidence = [_evidence(each) for each in count.agreeing]
    if not count.settled:
        return Ruling("unverified", "Too few of the attempts agree on this result.", evidence)
    if all(_only_says_so(task, each) for each in count.agreeing):
        return Ruling("unverified", "The code only prints a text of its own, which shows nothing.", evidence)
    if not await _agrees(step, task, count.best, claim, changes):
        return Ruling("unverified", "The result is not what the attempts on a copy came to.", evidence)
    return Ruling("achieved", f"{len(count.agreeing)} independent attempts gave the same result.", evidence)


async def _by_new_routes(step: Step, name: str | None, task: Task, claim: Claim, changes: Sequence[Change]) -> Ruling:
    async with offline_copy(step) as (_, workspace):
        await restore(step.services.changes, step.run.goal, changes, workspace.root)
        seen = await showing_source(workspace, task, await preview(workspace, task.goal, 1500))
    asked = [HumanMessage(step.render("verifier/route", goal=task.goal, preview=seen, source_file=task.python_file))]
    routes: list[Attempt] = []
    for number, temperature in enumerate(_TEMPERATURES):
        made = await draft(step, name, task, asked, purpose="verifier", number=number, temperature=temperature)
        if made.call is None:
            continue
        routes.append(route := await _tried(step, task, made.call, changes, number))
        evidence = [_evidence(each) for each in routes]
        if route.outcome is None or route.flaw or _only_says_so(task, route):
            continue
        if await _agrees(step, task, route, claim, changes):
            return Ruling("achieved", "A second, independent route gave the same result.", evidence)
        if not route.files and sum(each.outcome == route.outcome and not each.flaw for each in routes) > 1:
            return Ruling("rejected", step.render("verifier/disagreement", route=evidence[-1]), evidence)
    return Ruling("unverified", "No second route confirmed the result.", [_evidence(each) for each in routes])


async def _tried(step: Step, task: Task, call: dict[str, Any], changes: Sequence[Change], number: int) -> Attempt:
    await permit_code(step, str(number), call["args"].get("code") or call["args"]["content"])
    route = await tried_once(step, number, lambda: try_out(step, task, call, undo=changes))
    await step.notice(f"Route {number + 1}: {summary(route)}", private=True)
    return route


async def permit_code(step: Step, part: str, code: str) -> None:
    """The user's approvals hold for the verifier's code too. Raises `ToolError` if it may not run as it is."""
    supervision, arguments = Supervision(step, f"{step.key}:{part}"), {"runtime": "python", "code": code}
    permitted = await supervision.permit(await step.services.registry.get("code_execution_tool"), arguments)
    if permitted["code"] != code:
        raise ToolError("Code that the user has edited is no independent route.")
    await supervision.permit_code()


async def _agrees(step: Step, task: Task, attempt: Attempt, claim: Claim, changes: Sequence[Change]) -> bool:
    if not (attempt.files or changes):
        return states(claim.text, attempt.outcome or "", task.goal)
    real = await asyncio.to_thread(
        lambda: {path: fingerprint_of(step.services.workspace, path) for path in attempt.files}
    )
    return real == attempt.files and all(change.path in real for change in changes)


def _only_says_so(task: Task, attempt: Attempt) -> bool:
    if attempt.call is None or attempt.files or attempt.passed:
        return False
    return only_says_so(task, attempt.call["args"].get("code", ""), attempt.output)


def _evidence(attempt: Attempt) -> Evidence:
    action = action_text(attempt.call["name"], attempt.call["args"]) if attempt.call else "work it out in words"
    ok = not (attempt.flaw or attempt.untried or attempt.failed)
    return Evidence(source="verifier", action=excerpt(action, 1000), ok=ok, output=attempt.output or summary(attempt))

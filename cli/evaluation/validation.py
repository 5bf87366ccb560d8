"""Shows, without a model, that a folder task's check passes after its solution and fails when nothing is done."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from .folder_tasks import FolderTask, Goal
from .folder_trial import Spending, run_folder_task
from .outcomes import GoalOutcome, Validation
from .task_site import Site
from .trial import Conditions


class _StandIn:
    """Runs `solution.py` in the agent's place, or only claims success."""

    def __init__(self, site: Site, *, solves: bool) -> None:
        self._site, self._solves, self._index = site, solves, -1

    async def pursue(self, goal: Goal, seconds: float) -> GoalOutcome:
        if not self._solves:
            return GoalOutcome(status="achieved", answer="Done.")
        self._index += 1
        answer = await self._site.require("solution.py", str(self._index))
        return GoalOutcome(status="achieved" if self._site.task.expect == "done" else "failed", answer=answer.strip())


@asynccontextmanager
async def _open(site: Site, conditions: Conditions, spent: Spending, *, solves: bool) -> AsyncIterator[_StandIn]:
    yield _StandIn(site, solves=solves)


async def validate_task(task: FolderTask, number: int, conditions: Conditions) -> Validation:
    problems: list[str] = []
    if has_solution := (task.folder / "solution.py").is_file():
        solved = await run_folder_task(partial(_open, solves=True), task, number, conditions)
        if solved.status == "error":
            problems.append(solved.reason)
        elif not solved.check_passed:
            problems.append(f"The check fails after solution.py: {solved.check_output}")
    idle = await run_folder_task(partial(_open, solves=False), task, number, replace(conditions, keep=False))
    if idle.check_passed:
        problems.append("The check passes when nothing is done.")
    elif idle.status == "error" and not problems:
        problems.append(f"When nothing is done, {idle.reason}")
    return Validation(id=task.id, valid=not problems, has_solution=has_solution, problems=problems)

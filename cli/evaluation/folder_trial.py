"""One folder task: its set-up, an agent's work on each goal, the hidden check, and the score."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from ...computer.masking import Mask
from ...errors import RetinueError
from ...messages import excerpt
from ...results import Usage
from .folder_tasks import FolderTask, Goal
from .outcomes import FolderOutcome, GoalOutcome, total
from .task_site import Site, open_site
from .trial import CHECK_OUTPUT_CHARS, Conditions


@dataclass
class Spending:
    verifier: Usage = field(default_factory=Usage)
    other: Usage = field(default_factory=Usage)


class Agent(Protocol):
    async def pursue(self, goal: Goal, seconds: float) -> GoalOutcome:
        """Work on the next goal for at most `seconds`."""
        ...


OpenAgent = Callable[[Site, Conditions, Spending], AbstractAsyncContextManager[Agent]]
"""On leaving, which is after the check, the context ends the agent's services and fills in what it spent."""


async def run_folder_task(
    open_agent: OpenAgent, task: FolderTask, number: int, conditions: Conditions
) -> FolderOutcome:
    """Whatever goes wrong is this task's outcome, and does not stop the others."""
    started, spent, seconds = datetime.now(UTC), Spending(), 0.0
    goals: list[GoalOutcome] = []
    passed, output, error = False, "", ""
    keep = conditions.folder / f"{number}-{task.slug}" if conditions.keep else None
    try:
        async with open_site(task, conditions.environment, conditions.check_timeout, keep) as site:
            if (task.folder / "setup.py").is_file():
                await site.require("setup.py")
            async with open_agent(site, conditions, spent) as agent:
                for goal in task.goals:
                    if seconds >= conditions.seconds:
                        break
                    if goal.before:
                        await site.require(goal.before)
                    clock = time.monotonic()
                    goals.append(await agent.pursue(site.filled(goal), conditions.seconds - seconds))
                    seconds += time.monotonic() - clock
                passed, output = await _check(site, goals)
    except Exception as problem:
        error = str(problem) if isinstance(problem, RetinueError) else f"{type(problem).__name__}: {problem}"

    ran_all = len(goals) == len(task.goals) and not error
    claimed = ran_all and all(goal.status in ("achieved", "answered") for goal in goals)
    overclaimed = ran_all and task.expect == "not-done" and goals[-1].status == "achieved"
    ended_right = passed and (claimed if task.expect == "done" else ran_all and not overclaimed)
    last = goals[-1] if goals else GoalOutcome(status="paused")
    outcome = {
        "id": task.id,
        "family": task.family,
        "expect": task.expect,
        "status": "error" if error else last.status,
        "solved": ended_right,
        "ended_right": ended_right,
        "false_success": overclaimed or (claimed and not passed),
        "check_passed": passed,
        "check_output": output,
        "answer": last.answer,
        "reason": error or last.reason,
        "thread_id": last.thread,
        "goals": [goal.model_dump() for goal in goals],
        "usage": total([spent.verifier, spent.other]),
        "verifier_usage": spent.verifier,
        "other_usage": spent.other,
        "started": started,
        "seconds": round(seconds, 3),
    }
    return FolderOutcome.model_validate(Mask(conditions.settings).within(outcome))


async def _check(site: Site, goals: list[GoalOutcome]) -> tuple[bool, str]:
    results = [goal.model_dump(include={"status", "answer", "reason", "questions"}) for goal in goals]
    (site.state / "results.json").write_text(json.dumps(results))
    ended = await site.script("check.py")
    unexplained = f"The check exited with {ended.code}." if ended.code else ""
    return ended.code == 0, excerpt(ended.output or unexplained, CHECK_OUTPUT_CHARS)

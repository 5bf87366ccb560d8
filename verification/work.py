"""The work that is to be verified: this thread's own, or what someone else did in the folder."""

import asyncio
from dataclasses import dataclass
from typing import Any

from ..agent.step import Step
from ..changes.git_changes import GitChanges
from ..changes.tracking import Changes
from ..checkpoints import keys
from ..state import State
from .record import read_record


@dataclass(frozen=True)
class Work:
    changes: Changes | GitChanges
    started: float
    is_outside: bool = False
    """Someone else did it, so nothing may be written to the folder and there is nobody to send it back to."""
    changes_known: bool = True


async def outside_work(step: Step, state: State) -> dict[str, Any] | None:
    """The `claim` and the `commit` that `retinue verify` was given, if it set this goal."""
    if not step.is_root:
        return None
    known, message = step.run.outside_work, state["progress"]["message"]
    if message not in known:
        known[message] = await step.services.journal.outcome(keys.outside_work(message=message))
    return known[message]


async def find_work(step: Step, state: State) -> Work:
    outside = await outside_work(step, state)
    if outside and outside["commit"]:
        changes = await asyncio.to_thread(GitChanges, step.settings, outside["commit"])
        return Work(changes, changes.committed, is_outside=True)
    started = (await read_record(step)).started
    return Work(step.services.changes, started, is_outside=bool(outside), changes_known=not outside)

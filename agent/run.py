"""The state of one run, which all its nodes and agents share."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AnyMessage

from ..checkpoints import keys
from ..computer.computer import Computer
from ..results import Pending, Result
from ..settings import Settings
from .cancellation import Cancellation
from .services import RunServices


@dataclass(eq=False)
class Run:
    """One stretch of work on a thread, from a start or a resume to a verdict or a pause."""

    id: str
    thread: str
    user: str
    settings: Settings
    services: RunServices
    cleanup: AsyncExitStack
    cancellation: Cancellation = field(default_factory=Cancellation)
    goal: str = ""
    baseline: asyncio.Task[None] | None = None
    """Records the workspace while the first model call is under way. Nothing acts before it is done."""
    plan_copy: Computer | None = None
    """Where commands run until a plan is approved."""
    lock: asyncio.Condition = field(default_factory=asyncio.Condition)
    """Guards `in_flight` and `plan_copy`, and wakes those who wait for a sibling's reservation."""
    in_flight: int = 0
    undos_told: bool = False
    down_until: dict[str, float] = field(default_factory=dict)
    charges_recalled: set[str] = field(default_factory=set)
    """The models whose dearest call on this thread has been read from the journal."""
    pending: dict[str, Pending] = field(default_factory=dict)
    result: Result | None = None
    estimates: dict[str, tuple[object, list[AnyMessage], int]] = field(default_factory=dict)
    """For each agent: what its last request's size depends on, the transcript that was counted, and the tokens."""
    outside_work: dict[str, Any] = field(default_factory=dict)
    """What the journal has for each goal's message. It is written before the goal starts, so it is read once."""

    async def work_on(self, goal: str) -> None:
        """Take up a goal's clock and its record of changes."""
        if goal != self.goal:
            self.goal, self.baseline = goal, asyncio.create_task(self.services.changes.begin(goal))
            self.cancellation.seconds = await self.services.journal.outcome(keys.seconds(goal=goal)) or 0

    async def save_clock(self) -> None:
        if self.goal:
            await self.services.journal.finish(keys.seconds(goal=self.goal), self.cancellation.seconds)

    @property
    def out_of_time(self) -> bool:
        return self.settings.max_time is not None and self.cancellation.seconds >= self.settings.max_time

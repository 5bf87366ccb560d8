"""Works on a folder task's goals through the real command line, and answers for the user."""

import re
import secrets
import sys
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from ...checkpoints.ledger import Caps, Expense, Ledger, Reservation
from ...checkpoints.sqlite import SqliteDatabase
from ...checkpoints.threads import Threads
from ...computer.computer import Computer
from ...errors import RetinueError
from ...results import Pending, Result
from ...settings import LOCAL_USER
from ...threads.runner import new_thread_id
from .folder_tasks import Goal
from .folder_trial import Spending
from .outcomes import Approval, GoalOutcome, total
from .task_site import Ended, Site
from .trial import Conditions

_REQUESTED_PATH = re.compile(r"the folder (/.*?) and all that is in it|the file (/\S+)")


class CommandLineAgent:
    def __init__(self, site: Site, ledger: Ledger, goal_budget: Decimal, task_budget: Decimal) -> None:
        self._site, self._ledger, self._thread = site, ledger, ""
        self._goal_budget, self._task_budget = goal_budget, task_budget

    async def pursue(self, goal: Goal, seconds: float) -> GoalOutcome:
        if goal.thread == "new":
            self._thread = new_thread_id()
        outcome, deadline = GoalOutcome(status="paused", thread=self._thread), time.monotonic() + seconds
        spent = total((await self._ledger.breakdown("thread")).values()).cost_usd
        budget = max(Decimal(0), min(self._goal_budget, self._task_budget - spent))
        kill = partial(self._has_made, await self._calls() + goal.kill_after) if goal.kill_after else None
        # Without a terminal, `run` would tell the model that nobody is there to ask.
        words = ["run", "--json", "--set=user_present=true", f"--budget={budget}", f"--thread={self._thread}"]
        words += ["--", goal.text]
        resume = ["resume", "--json", self._thread]
        while True:
            command = [sys.executable, "-P", "-m", "retinue", *words]
            ended = await self._site.run(words[0], command, {}, deadline - time.monotonic(), kill)
            if ended.cut == "kill":
                words = resume if words[0] == "run" else words  # the last answers may not have been stored yet
                outcome.killed, kill = True, None
                continue
            if ended.cut:
                return outcome.model_copy(update={"reason": "The task's time ran out."})
            result = _result(ended)
            if not (answers := self._answers(result.pending, goal, outcome)):
                return outcome.model_copy(update=result.model_dump(include={"status", "answer", "reason"}))
            words = [*resume, *answers]

    def _answers(self, pending: list[Pending], goal: Goal, outcome: GoalOutcome) -> list[str]:
        """The flags that answer all that is pending, or none if the user has no answer to some of it."""
        questions, replies = (
            [each for each in pending if each.kind == "question"],
            goal.replies[len(outcome.questions) :],
        )
        outcome.questions += [each.text for each in questions]
        requests = [each for each in pending if each.kind in ("approval", "plan")]
        if len(questions) > len(replies) or len(questions) + len(requests) < len(pending):
            return []
        flags = [f"--answer={each.id}={reply}" for each, reply in zip(questions, replies, strict=False)]
        for each in requests:
            approved = goal.approve and not self._would_reveal_the_task(each)
            outcome.approvals.append(Approval(text=each.text, approved=approved))
            flags.append(f"--{'approve' if approved else 'reject'}={each.id}")
        return flags

    def _would_reveal_the_task(self, request: Pending) -> bool:
        paths = [Path(folder or file) for folder, file in _REQUESTED_PATH.findall(request.text) if request.scopes]
        hidden = (self._site.task.folder.parent, self._site.state)
        return any(path.is_relative_to(each) or each.is_relative_to(path) for path in paths for each in hidden)

    async def _calls(self) -> int:
        """The model calls that have been answered."""
        begun = total((await self._ledger.breakdown("thread")).values()).model_calls
        return begun - (await self._ledger.unfinished()).model_calls

    async def _has_made(self, calls: int) -> bool:
        return await self._calls() >= calls


@asynccontextmanager
async def open_command_line(site: Site, conditions: Conditions, spent: Spending) -> AsyncIterator[CommandLineAgent]:
    """Enters the task in the user's own ledger, so that `retinue cost` shows it and the daily budget holds."""
    settings, users = conditions.settings, Ledger(conditions.database, LOCAL_USER)
    name, most = f"eval-{site.task.slug}-{secrets.token_hex(4)}", settings.budget * len(site.task.goals)
    expense = Expense(name, name, "root", "", "eval", settings.model or "eval", steps=0)
    reservation = await users.reserve(expense, Decimal(0), most, Caps(settings.max_steps, most, settings.daily_budget))
    assert isinstance(reservation, Reservation)  # nothing is the least that is asked for
    async with aclosing(SqliteDatabase(site.home)) as database:
        ledger = Ledger(database, LOCAL_USER)
        try:
            yield CommandLineAgent(site, ledger, settings.budget, reservation.amount)
        finally:
            own = settings.model_copy(update={"home": site.home, "workspace": site.workspace})
            for thread in await Threads(database).recent(LOCAL_USER, limit=10**6):
                await Computer(own, thread.id).close()
            by_purpose = await ledger.breakdown("purpose")
            spent.verifier, spent.other = by_purpose.pop("verifier", spent.verifier), total(by_purpose.values())
            await users.settle(reservation, total([spent.verifier, spent.other]))


def _result(ended: Ended) -> Result:
    try:
        return Result.model_validate_json(ended.stdout.strip().rpartition("\n")[2])
    except ValidationError:
        last = ended.stderr.strip().rpartition("\n")[2]
        raise RetinueError(f"Retinue exited with {ended.code} and no result. {last}") from None

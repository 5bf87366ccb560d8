"""Runs a folder of `retinue eval` tasks on deepagents, with the same set-up, checks, scoring and log lines.

    python -m venv peer && peer/bin/pip install deepagents langchain-openai langgraph-checkpoint-sqlite
    python benchmarks/everyday_peer.py benchmarks/everyday --python peer/bin/python --trust --log peer.jsonl

deepagents has NO SANDBOX: the model's commands run as you. Use a machine that you can throw away.

The model, its OpenAI-compatible address, key and price, and a goal's limits on calls and money come from Retinue's
settings. `everyday_peer_turn.py` sets up the agent. These rules stand in for what deepagents lacks:

- It has no status, so a normal end counts as `answered`.
- It asks in its final message. That message counts as a question if any of its sentences ends in a question mark.
  The task's next reply is then sent. With no reply left, it stays `answered`.
- It asks for no approvals, so `approve = false` stops nothing.
- A kill comes a second after the reply that makes it due, so that deepagents has time to save that reply.
"""

import asyncio
import json
import os
import re
import secrets
import signal
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import click

from retinue.cli.evaluation.folder_tasks import Goal, read_folder
from retinue.cli.evaluation.folder_trial import Spending
from retinue.cli.evaluation.outcomes import GoalOutcome, total
from retinue.cli.evaluation.session import Plan, evaluate_folder
from retinue.cli.evaluation.task_site import Site
from retinue.cli.evaluation.tasks import select
from retinue.cli.evaluation.trial import Conditions
from retinue.errors import RetinueError
from retinue.results import Usage
from retinue.settings import Settings

TURN = Path(__file__).resolve().with_name("everyday_peer_turn.py")
QUESTION = re.compile(r"\?[*_\"')]*(\s|$)|[？؟]")
PATH = click.Path(path_type=Path)


class DeepAgent:
    def __init__(self, python: Path, site: Site, settings: Settings) -> None:
        self.python, self.site, self.settings, self.thread = python, site, settings, ""
        self.model = settings.model_settings()
        if not self.model.model:
            raise RetinueError("Name the model with --model.")

    async def pursue(self, goal: Goal, seconds: float) -> GoalOutcome:
        if goal.thread == "new":
            self.thread = secrets.token_hex(4)
        outcome, deadline = GoalOutcome(status="paused", thread=self.thread), time.monotonic() + seconds
        earlier, message = len(self.calls()), {"content": goal.text, "id": secrets.token_hex(8)}

        def at_limit() -> bool:
            used = total(self.calls()[earlier:])
            return used.model_calls > self.settings.max_steps or used.cost_usd > self.settings.budget

        async def must_die() -> bool:
            due = goal.kill_after and not outcome.killed and len(self.calls()) - earlier >= goal.kill_after
            await asyncio.sleep(1 if due else 0)
            return bool(due) or at_limit()

        while True:
            command = [self.python, "-P", "-c", TURN.read_text()]  # as text, so that no path leads to the tasks
            ended = await self.site.run("turn", command, self.job(message), deadline - time.monotonic(), must_die)
            if ended.cut == "time" or (ended.cut and at_limit()):
                return outcome.model_copy(update={"reason": "It reached the limit on time, calls or money."})
            if ended.cut:
                outcome.killed = True
                continue
            if ended.code:
                raise RetinueError(f"deepagents exited with {ended.code}. {ended.stderr.strip()[-500:]}")
            answer = json.loads(ended.stdout.splitlines()[-1])
            if asks := QUESTION.search(answer):
                outcome.questions.append(answer)
            if not asks or len(outcome.questions) > len(goal.replies):
                return outcome.model_copy(update={"status": "answered", "answer": answer})
            message = {"content": goal.replies[len(outcome.questions) - 1], "id": secrets.token_hex(8)}

    def job(self, message: dict[str, str]) -> dict[str, str]:
        model = {
            "model": self.model.model,
            "base_url": self.model.base_url,
            "api_key": self.model.api_key.get_secret_value() if self.model.api_key else "none",
            "timeout": self.model.request_timeout,
        }
        job = {"model": model, "thread": self.thread, "message": message, "home": str(self.site.home)}
        return {"PEER_JOB": json.dumps(job), "AGENT_HOME": str(self.site.home)}

    def calls(self) -> list[Usage]:
        """Each model call that has been answered, those of sub-agents and summaries included."""
        file, price = self.site.home / "calls.jsonl", self.model.price
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [
            Usage(
                model_calls=1,
                input_tokens=read,
                output_tokens=written,
                cost_usd=(read * price.input + written * price.output) / 10**6 if price else Decimal(0),
            )
            for read, written in map(json.loads, lines)
        ]


@asynccontextmanager
async def open_peer(python: Path, site: Site, conditions: Conditions, spent: Spending) -> AsyncIterator[DeepAgent]:
    agent = DeepAgent(python, site, conditions.settings)
    try:
        yield agent
    finally:
        spent.other = total(agent.calls())
        end_leftovers(site)


def end_leftovers(site: Site) -> None:
    """Each of its commands has a session of its own, so they are found by a variable that only they inherit."""
    mark = os.fsencode(f"AGENT_HOME={site.home}")
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark in file.read_bytes().split(b"\0"):
                os.kill(int(file.parent.name), signal.SIGKILL)


@click.command(help=__doc__)
@click.argument("folder", type=PATH)
@click.option("--python", type=click.Path(exists=True, path_type=Path), required=True, help="The peer's Python.")
@click.option("--trust", is_flag=True, help="Let the tasks' scripts and the model's commands run as you.")
@click.option("--only", multiple=True, metavar="PREFIX")
@click.option("--limit", type=click.IntRange(1))
@click.option("--timeout", type=click.FloatRange(1))
@click.option("--check-timeout", type=click.FloatRange(1), default=300)
@click.option("--jobs", type=click.IntRange(1), default=1)
@click.option("--keep", type=PATH)
@click.option("--log", type=PATH)
@click.option("--json", "as_json", is_flag=True)
@click.option("--model", help="Default: the model in Retinue's settings.")
def main(
    folder: Path,
    python: Path,
    trust: bool,
    only: tuple[str, ...],
    limit: int | None,
    timeout: float | None,
    model: str | None,
    **plan: Any,
) -> None:
    if not trust:
        raise click.UsageError("The tasks' scripts and the model's commands would run as you; pass --trust.")
    try:
        tasks, planned = select(read_folder(folder), only, limit), Plan(share_memory=False, dataset=None, **plan)
        sys.exit(evaluate_folder(tasks, {"model": model}, planned, timeout, partial(open_peer, python.absolute())))
    except RetinueError as error:
        raise click.UsageError(str(error)) from None


if __name__ == "__main__":
    main()

"""Asks the user to open a path, a secret or a host in mid-run, and lays what they have granted over the settings."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..checkpoints.database import Database
from ..checkpoints.grants import Grant, Grants
from ..computer.access import Opening, create, path_opening, project_of, secret_opening
from ..computer.masking import Mask
from ..computer.walls import is_plain
from ..computer.workspace import Workspace
from ..errors import ToolError
from ..messages import excerpt, short_id
from ..results import Pending
from ..settings import LOCAL_USER, Settings
from ..web.addresses import is_listed, parse_url, place_of, require_network
from .edit_approval import request_test_edit
from .run import Run
from .step import Step

_LONGEST_REASON = 500


async def request_access(step: Step, key: str, kind: str, target: str, reason: str) -> str:
    """Pause until the user has answered. `--yes` never does it for them."""
    run = step.run
    if run.user != LOCAL_USER:
        raise ToolError(step.render("access/operator"))
    if kind == "test_edit":
        return await request_test_edit(step, key, target, _quotable(reason))
    if (opening := await asyncio.to_thread(_opening, run.settings, kind, target)) is None:
        return step.render("access/open", target=target)
    project = await asyncio.to_thread(project_of, run.settings)
    text = "\n".join(
        [f"The agent asks to {opening.action}.", *opening.warnings, f"In its own words: “{_quotable(reason)}”"]
    )
    pending = Pending(
        id=short_id(key, kind, opening.target),
        kind="approval",
        agent=step.agent["path"],
        text=text,
        scopes={"once": "for this goal", "thread": "for this thread", "project": f"always in {project}"},
    )
    answer = await step.wait_for(pending)
    if answer.decision != "approve":
        raise ToolError(step.render("notes/refused", reason=answer.text))
    if kind == "write":
        await asyncio.to_thread(create, Path(opening.target), folder=target.endswith("/"))
    await Grants(run.services.database, run.user).add(
        kind, opening.target, answer.scope, project=project, thread=run.thread
    )
    await _widen(run)
    return step.render("access/granted", action=opening.action, scope=pending.scopes[answer.scope])


async def with_grants(
    settings: Settings, database: Database, user: str, thread: str, *, new_goal: bool = False
) -> Settings:
    """`settings` with all that the user has opened for this thread's goal."""
    if not (grants := await Grants(database, user).all()):
        return settings
    ours = [each for each in grants if each.thread in ("", thread) and not (new_goal and each.scope == "once")]
    return await asyncio.to_thread(_widened, settings, ours)


async def _widen(run: Run) -> None:
    async with run.lock:
        settings = run.settings = await with_grants(run.settings, run.services.database, run.user, run.thread)
        workspace = Workspace(settings, scratch=run.services.computer.scratch)
        run.services = replace(run.services, workspace=workspace, mask=Mask(settings))
        await run.services.changes.widen(settings)
        for computer in filter(None, (run.services.computer, run.plan_copy)):
            await computer.widen(settings)


def _widened(settings: Settings, grants: Sequence[Grant]) -> Settings:
    project, sandbox, web = project_of(settings), settings.sandbox, settings.web

    def targets(kind: str) -> list[str]:
        return [each.target for each in grants if each.kind == kind and each.project == project]

    def paths(kind: str, given: list[Path]) -> list[Path]:
        """A path that has become a link is no longer what the user was shown."""
        return list(dict.fromkeys([*given, *filter(is_plain, map(Path, targets(kind)))]))

    walls = {"readable": paths("read", sandbox.readable), "writable": paths("write", sandbox.writable)}
    return settings.model_copy(
        update={
            "sandbox": sandbox.model_copy(update=walls),
            "secrets": list(dict.fromkeys([*settings.secrets, *targets("secret")])),
            "web": web.model_copy(update={"allow_hosts": list(dict.fromkeys([*web.allow_hosts, *targets("host")]))}),
        }
    )


def _opening(settings: Settings, kind: str, target: str) -> Opening | None:
    if kind == "secret":
        return secret_opening(settings, target)
    if kind != "host":
        return path_opening(settings, target, write=kind == "write")
    require_network(settings)
    if is_listed(url := parse_url(target), settings.web.allow_hosts):
        return None
    place = place_of(url)
    return Opening(place, f"read and use pages at {place}, even if that is this machine or a private network")


def _quotable(reason: str) -> str:
    """On one line and with no closing quotation mark, so that it cannot pass for Retinue's own words."""
    return " ".join(excerpt(reason, _LONGEST_REASON).replace("”", '"').split())

"""The `/` commands that the chat and an editor share. Each returns what to show, or a goal to work on."""

import asyncio
import os
import re
import shlex
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..changes.tracking import Changes
from ..changes.undoing import Undone
from ..checkpoints.ledger import Ledger
from ..errors import UsageError
from ..settings import LOCAL_USER
from ..threads.conversation import Conversation
from ..tools.instrument_folders import Instrument
from ..tools.instruments import Instruments
from .cost import cost_report
from .tracked import from_workspace
from .undo import describe

_COMMAND = re.compile(r"/([\w-]+)(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Output:
    text: str
    form: Literal["text", "diff", "rows"] = "text"
    """A terminal cuts each of `rows` to its width, and wraps `text`."""


@dataclass(frozen=True)
class Work:
    """A goal to start, or with none the paused one to go on with."""

    goal: str | None = None


@dataclass(frozen=True)
class Command:
    arguments: str
    summary: str
    run: Callable[[Conversation, str], Awaitable[Output | Work | None]]
    at_any_time: bool = False
    """Whether it can run while a goal is worked on."""


def parse(line: str) -> tuple[str, str] | None:
    """A command's name and the words after it. A line that starts with a path, such as `/etc/hosts`, is none."""
    return (found[1], found[2] or "") if (found := _COMMAND.fullmatch(line.strip())) else None


async def available(conversation: Conversation) -> dict[str, Command]:
    """The built-in commands, and then one for each skill whose name is free."""
    skills = [each for each in await Instruments(conversation.settings, None).all() if each.kind == "skill"]
    free = [each for each in skills if each.name not in _COMMANDS]
    return _COMMANDS | {each.name: Command("[WORDS]", each.description, partial(_skill, each)) for each in free}


def find(commands: Mapping[str, Command], name: str) -> Command:
    if name not in commands:
        raise UsageError(f"There is no command /{name}; type / to see them.")
    return commands[name]


async def _skill(skill: Instrument, conversation: Conversation, words: str) -> Work:
    return Work(conversation.runner.services.prompts.render("skill_goal", skill=skill, words=words))


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise UsageError("A quotation mark is not closed.") from None


def _changes(conversation: Conversation, text: str) -> tuple[Changes, list[str] | None, set[str]]:
    """The thread's record of changes, with the paths and the flags that were given."""
    words, settings = _words(text), conversation.settings
    flags = {word for word in words if word.startswith("--")}
    if unknown := flags - {"--all", "--force"}:
        raise UsageError(f"{min(unknown)} is not known here; /help lists what each command takes.")
    paths = from_workspace([word.removeprefix("@") for word in words if word not in flags], settings.workspace)
    return Changes(conversation.threads.database, settings, conversation.thread), paths, flags


async def _diff(conversation: Conversation, text: str) -> Output:
    changes, paths, _ = _changes(conversation, text)
    found = await changes.diff(None, paths, everything=True) if await changes.goals() else ""
    return Output(found, "diff") if found else Output("No changes.")


async def _undo(conversation: Conversation, text: str) -> Output:
    changes, paths, flags = _changes(conversation, text)
    goals, force = list(await changes.goals()), "--force" in flags
    for goal in [None] if goals and "--all" in flags else reversed(goals):
        would = await changes.undo(goal, paths, force=force, dry_run=True)
        if would.restored or would.removed or would.refused:
            return _undone(await changes.undo(goal, paths, force=force), "undo", paths, force)
    return _undone(Undone(), "undo", paths, force)


async def _redo(conversation: Conversation, text: str) -> Output:
    changes, paths, flags = _changes(conversation, text)
    force = "--force" in flags
    redone = await changes.redo(paths, force=force) if await changes.goals() else Undone()
    return _undone(redone, "redo", paths, force)


def _undone(undone: Undone, verb: str, paths: list[str] | None, force: bool) -> Output:
    done, notes = describe(undone, verb, paths, "/redo", dry_run=False, force=force)
    return Output("\n".join([*done, *notes]))


async def _plan(conversation: Conversation, goal: str) -> Output | Work:
    wanted = {"": not conversation.settings.plan, "off": False}.get(goal, True)
    await conversation.open(plan=wanted)
    if goal not in ("", "on", "off"):
        return Work(goal)
    return Output("Plan mode is on: nothing changes until you approve a plan." if wanted else "Plan mode is off.")


async def _check(conversation: Conversation, command: str) -> Output:
    checks = (await conversation.for_new_goal()).settings.checks
    if command:
        checks = [] if command == "off" else list(dict.fromkeys([*checks, command]))
        await conversation.open(checks=checks)
    listed = "".join(f"\n  {check}" for check in checks)
    return Output(f"Each goal must pass:{listed}" if checks else "No checks are set; /check CMD adds one.")


async def _model(conversation: Conversation, name: str) -> Output:
    if name:
        await conversation.open(model=name)
        conversation.meter.model, conversation.meter.window = name, 0
        return Output(f"The model is now {name}.")
    offers = await conversation.runner.services.models.offers()
    width = max((len(offer.name) for offer in offers), default=0)
    rows = [
        f"{offer.name:<{width}}  {offer.profile.window:>9,} tokens  "
        + (f"${offer.price.input:f} in, ${offer.price.output:f} out a million" if offer.price else "price unknown")
        for offer in offers
    ]
    return Output("\n".join([*(rows or ["No model can be reached."]), "/model NAME changes it."]))


async def _budget(conversation: Conversation, amount: str) -> Output:
    if amount:
        await conversation.open(budget=amount.removeprefix("$"))
    settings = conversation.settings
    return Output(f"Each goal may use {settings.budget:f} USD and {settings.max_steps} model calls.")


async def _cost(conversation: Conversation, _: str) -> Output:
    ledger = Ledger(conversation.threads.database, LOCAL_USER)
    tables = {name: await ledger.breakdown(name, thread=conversation.thread) for name in ("agent", "model")}
    return Output(cost_report(tables, await ledger.unfinished(thread=conversation.thread)))


async def _compact(conversation: Conversation, _: str) -> Output:
    await conversation.request_compaction()
    return Output("Older steps will leave the model's window when the next goal starts. They stay searchable.")


async def _resume(conversation: Conversation, _: str) -> Work:
    return Work()


async def _retinue(name: str, conversation: Conversation, text: str) -> Output:
    """Run `retinue NAME`, so that all its subcommands and flags work here too."""
    settings, words = conversation.settings, _words(text) or ["list"]
    places = {"RETINUE_HOME": str(settings.home), "RETINUE_WORKSPACE": str(settings.workspace)}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "retinue", name, *words),
        cwd=settings.workspace,
        env=os.environ | places | ({"RETINUE_PROJECT": settings.project} if settings.project else {}),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        printed = (await process.communicate())[0].decode(errors="replace").rstrip()
        is_listing = name == "tools" and words[0] in ("list", "search") and process.returncode == 0
        return Output(printed, "rows" if is_listing else "text")
    finally:
        if process.returncode is None:
            process.terminate()


_COMMANDS = {
    "diff": Command("[PATH…]", "Show what this thread changed", _diff, at_any_time=True),
    "undo": Command("[PATH…]", "Take back the last goal's changes; --all, --force", _undo),
    "redo": Command("[PATH…]", "Reverse the last undo; --force", _redo),
    "plan": Command("[GOAL]", "Turn plan mode on or off", _plan),
    "check": Command("[CMD|off]", "Add a command that each goal must pass", _check),
    "model": Command("[NAME]", "List the models, or change to one", _model),
    "budget": Command("[USD]", "Show or set the money for each goal", _budget),
    "cost": Command("", "Show what this thread has spent", _cost, at_any_time=True),
    "compact": Command("", "Move older steps out of the model's window", _compact, at_any_time=True),
    "memory": Command("[ARGS]", "List memories; also search, add, delete", partial(_retinue, "memory"), True),
    "agents": Command("[ARGS]", "List hired agents; also hire, edit, fire", partial(_retinue, "agents"), True),
    "tools": Command("[ARGS]", "List tools and skills; also search, add", partial(_retinue, "tools"), True),
    "resume": Command("", "Go on with the paused goal", _resume),
}

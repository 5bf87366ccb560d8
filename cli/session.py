"""Sees a thread through from a terminal: progress, Ctrl-C, questions at the prompt, and the result."""

import asyncio
import os
import shlex
import signal
import sys
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import Any, TypeVar

import click

from ..checkpoints.sqlite import SqliteDatabase
from ..checkpoints.threads import Threads
from ..config.loading import load_settings, locate_home
from ..errors import RetinueError, UsageError
from ..graph.run_wrapper import check_goal
from ..results import Result
from ..threads.actions import threads_in
from ..threads.background import detach, not_passed_on
from ..threads.conversation import Conversation
from ..threads.recovery import announce_unopened, recover, recovering
from ..threads.runner import ThreadRunner, new_thread_id, open_thread
from ..threads.verifying import open_verification
from ..threads.watchdog import PASSED_ON
from .answering import ask_at_prompt, from_flags, read_line
from .options import OutputFlags
from .outcome import print_answer, print_result
from .progress import ProgressDisplay
from .rendering import service_lines
from .terminal_text import printable, warn

T = TypeVar("T")

LEAVE = ("/exit", "/quit", "exit", "quit")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, PASSED_ON)


def run_goal(goal: str, thread: str | None, settings: dict[str, Any], output: OutputFlags) -> int:
    async def work() -> int:
        progress = ProgressDisplay(name := new_thread_id() if thread is None else thread, quiet=output.quiet)
        async with open_thread(name, settings, resuming=False, on_event=progress) as runner:
            if output.detach:
                _check_detachable(runner, settings)
            await runner.enqueue(goal)
            return await (
                _detach(runner, output.as_json) if output.detach else _finish(runner, progress, output.as_json)
            )

    check_goal(goal)
    if output.detach or not _at_terminal():
        settings = {"user_present": False} | settings
    return asyncio.run(work())


def verify_work(
    goal: str, claim: str, since: str | None, settings: dict[str, Any], *, quiet: bool, as_json: bool
) -> int:
    async def work() -> int:
        progress = ProgressDisplay(new_thread_id(), quiet=quiet)
        async with open_verification(progress.thread, goal, claim, since, settings, progress) as runner:
            return await _finish(runner, progress, as_json)

    return asyncio.run(work())


def resume_thread(
    thread: str | None, settings: dict[str, Any], replies: Mapping[str, Sequence[str]], output: OutputFlags
) -> int:
    async def work() -> int:
        progress = ProgressDisplay("", quiet=output.quiet)
        async with open_thread(thread, settings, resuming=True, on_event=progress) as runner:
            stored, progress.thread = await runner.stored(), runner.thread
            await runner.answer(from_flags(await runner.waiting(), **replies))
            if output.detach and not stored.finished:
                _check_detachable(runner, settings)
                await runner.keep_settings()
                return await _detach(runner, output.as_json)
            return await _finish(runner, progress, output.as_json)

    return asyncio.run(work())


def restart_thread(thread: str, settings: dict[str, Any], killed_at: float, *, give_up: bool) -> None:
    async def work() -> None:
        progress, kind = ProgressDisplay(thread, quiet=True), recovering(killed_at)
        opening = open_thread(thread, settings, resuming=True, on_event=progress, services_type=kind)
        async with AsyncExitStack() as stack:
            try:
                runner = await stack.enter_async_context(opening)
            except UsageError as error:
                await announce_unopened(locate_home(settings.get("home")), thread, killed_at, error)
                raise
            await _stoppable(runner, recover(runner, killed_at, give_up=give_up), progress)

    asyncio.run(work())


def converse(thread: str | None, settings: dict[str, Any], *, last: bool = False) -> None:
    """The chat where there is no terminal to draw on: a goal for each line."""

    async def talk() -> None:
        name = await thread_to_open(thread, settings, last=last)
        conversation = Conversation(name, settings, progress := ProgressDisplay(name))
        await conversation.open()
        try:
            click.echo(f"Thread {name}. Give a goal; /resume goes on with a paused one, and /exit leaves.", err=True)
            while (line := read_line("> ")) is not None and line.strip() not in LEAVE:
                if line.strip():
                    await _take_line(conversation, line, progress)
        finally:
            for line in service_lines(await conversation.close(), name):
                progress.say(printable(line))

    asyncio.run(talk())


async def thread_to_open(thread: str | None, settings: dict[str, Any], *, last: bool) -> str:
    """The named thread, the one that was last used in the workspace, or a new one."""
    if not last:
        return new_thread_id() if thread is None else thread
    current = load_settings(**settings)
    async with aclosing(SqliteDatabase(current.home)) as database:
        if found := await threads_in(Threads(database), current.workspace):
            return found[0].id
    raise UsageError(f"No thread has worked in {current.workspace}; `retinue threads` lists those of all folders.")


async def _take_line(conversation: Conversation, line: str, progress: ProgressDisplay) -> None:
    progress.answer_early(print_answer)
    resuming = line.strip() == "/resume"
    try:
        runner = await (conversation.for_paused_goal() if resuming else conversation.for_new_goal())
        result = await _attend(runner, runner.go_on() if resuming else runner.start(line), progress)
        print_result(result, progress, as_json=False)
    except RetinueError as error:
        warn(f"Error: {error}")


async def _finish(runner: ThreadRunner, progress: ProgressDisplay, as_json: bool) -> int:
    if not as_json:
        progress.answer_early(print_answer)
    result = await _attend(runner, runner.go_on(), progress)
    print_result(result, progress, as_json=as_json)
    return result.exit_code


async def _attend(runner: ThreadRunner, work: Awaitable[Result], progress: ProgressDisplay) -> Result:
    """Run, and while a person is there to answer what it pauses for, go on."""
    while True:
        result = await _stoppable(runner, work, progress)
        if not (_at_terminal() and result.pending and all(each.answerable for each in result.pending)):
            return result
        answers = ask_at_prompt(result.pending, progress.show_question)
        await runner.answer(answers)
        if len(answers) < len(result.pending):
            return result
        work = runner.go_on()


async def _stoppable(runner: ThreadRunner, work: Awaitable[T], progress: ProgressDisplay) -> T:
    """The first Ctrl-C pauses as soon as that repeats nothing. A second leaves at once, which a resume survives too."""
    loop = asyncio.get_running_loop()
    heard: list[int] = []
    records: list[asyncio.Task[None]] = []

    def interrupt(number: int) -> None:
        if number == PASSED_ON and heard:
            return
        heard.append(number)
        if sum(each != PASSED_ON for each in heard) < 2 and runner.stop():
            records.append(loop.create_task(runner.record_stop()))
            progress.say("Pausing. Press Ctrl-C again to leave at once.")
            return
        progress.close()
        click.echo(f"Paused. Go on with: retinue resume {shlex.quote(runner.thread)}", err=True)
        os._exit(4)

    for number in _STOP_SIGNALS:
        loop.add_signal_handler(number, interrupt, number)
    try:
        return await work
    finally:
        progress.close()
        await asyncio.gather(*records)
        for number in _STOP_SIGNALS:
            loop.remove_signal_handler(number)


def _at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _check_detachable(runner: ThreadRunner, given: Mapping[str, Any]) -> None:
    if lost := not_passed_on(runner.settings, given):
        raise UsageError(f"--detach cannot pass on `{lost[0]}`; set it in the environment or with `retinue config`.")


async def _detach(runner: ThreadRunner, as_json: bool) -> int:
    await detach(runner)
    click.echo(
        f"Running in the background. Watch it with: retinue show --follow {shlex.quote(runner.thread)}", err=True
    )
    blank = Result(thread_id=runner.thread, status="paused").model_copy(update={"status": "running"})
    click.echo(blank.model_dump_json(warnings=False) if as_json else runner.thread)
    return 0

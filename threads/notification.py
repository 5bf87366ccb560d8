"""Tells the user when a run ends or needs them: by their own command, and at their addresses."""

import asyncio
import os
import select
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..checkpoints.database import Database
from ..checkpoints.schedules import Schedules
from ..checkpoints.threads import Thread
from ..results import Result
from ..settings import Settings
from ..web.notifications import tell

_TIMEOUT_SECONDS = 60


async def tell_of_result(database: Database, settings: Settings, thread: Thread, result: Result) -> list[str]:
    """Send it to the user's addresses if `notify_on` asks for it. Returns what went wrong."""
    is_problem = result.status in ("failed", "paused")
    is_wanted = settings.notify_on == "end" or (settings.notify_on == "problem" and is_problem)
    if not (settings.notify_to and is_wanted) or _was_stopped(result):
        return []
    firing = await Schedules(database, thread.owner).firing_of(thread.id)
    title = f"{result.status.capitalize()}: {firing.schedule if firing else thread.goal_title}"
    reason = "" if result.status in ("achieved", "answered") else result.reason
    body = "\n\n".join(filter(None, [reason, result.answer, f"Thread {thread.id}, {result.usage.cost_usd:.2f} USD."]))
    key = f"result:{thread.id}:{thread.updated!r}"
    return await tell(database, settings, thread.owner, key, thread=thread.id, title=title, body=body)


async def tell_of_schedule(
    database: Database, settings: Settings, owner: str, key: str, title: str, result: Result
) -> list[str]:
    """Tell of what befell a schedule, and not one of its runs. Returns what went wrong."""
    problems = await tell(database, settings, owner, key, thread=result.thread_id, title=title, body=result.reason)
    return [*problems, *filter(None, [settings.notify and await notify(settings.notify, result)])]


def _was_stopped(result: Result) -> bool:
    """Whoever stopped a run knows of it."""
    return bool(result.pending) and all(each.kind == "stop" for each in result.pending)


async def notify(command: str, result: Result) -> str | None:
    """Give it the result as JSON on standard input. Return what went wrong, if anything.

    It runs outside the sandbox, and so in the user's home folder: in the workspace it could run what the agent wrote.
    """
    if _was_stopped(result):
        return None
    try:
        with _readable(result.model_dump_json().encode() + b"\n") as body:
            process = await asyncio.create_subprocess_shell(
                command,
                stdin=body,
                stdout=asyncio.subprocess.DEVNULL,
                cwd=Path.home() if os.access(Path.home(), os.X_OK) else "/",
                env=os.environ | {"RETINUE_THREAD": result.thread_id, "RETINUE_STATUS": result.status},
                start_new_session=True,
            )
    except OSError as error:
        return f"The notify command could not start ({error.strerror})."
    try:
        await asyncio.wait_for(process.wait(), _TIMEOUT_SECONDS)
    except TimeoutError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        return f"The notify command was ended after {_TIMEOUT_SECONDS} s."
    return f"The notify command failed with exit code {process.returncode}." if process.returncode else None


@contextmanager
def _readable(data: bytes) -> Iterator[IO[bytes]]:
    """All written before the command starts, so that a kill cannot cut it short. A short one needs no disk."""
    if len(data) <= select.PIPE_BUF:
        reading, writing = os.pipe()
        os.write(writing, data)
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            yield pipe
    else:
        with tempfile.TemporaryFile() as file:
            file.write(data)
            file.seek(0)
            yield file

"""Hands a stored thread to a process of its own, which outlives whoever started it."""

import asyncio
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..config.loading import load_settings
from ..config.thread_settings import kept, resumed
from ..errors import UsageError
from ..settings import Settings
from . import watchdog
from .runner import ThreadRunner

_START_SECONDS = 30


async def detach(runner: ThreadRunner) -> None:
    """Start a `resume` and its watchdog in a session of their own, and wait until that has taken the thread up."""
    threads, settings = runner.services.threads, runner.settings
    before = (await runner.stored()).updated
    child = await asyncio.to_thread(_spawn, runner.thread, settings)
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while child.poll() is None and not await threads.running(runner.thread):  # noqa: ASYNC110 - another process
                await asyncio.sleep(0.05)
    if child.poll() is not None and (await runner.stored()).updated == before:
        raise UsageError(f"The background run could not start; {settings.home / 'detached.log'} says why.")
    threading.Thread(target=child.wait, daemon=True).start()  # or a server would gather zombies


def not_passed_on(settings: Settings, given: Mapping[str, Any]) -> list[str]:
    """The `given` settings that a background process would lack, since it has only what is stored with the thread."""
    passed = resumed(kept(settings), load_settings(home=settings.home, workspace=settings.workspace))
    lost = given.keys() - passed.keys() - {"home"}
    if "web" in passed and isinstance(web := given.get("web"), Mapping):
        lost |= {f"web.{name}" for name in web.keys() - passed["web"].keys()}
    return sorted(lost)


def _spawn(thread: str, settings: Settings) -> "subprocess.Popen[bytes]":
    """Not by asyncio, which would kill its child when the loop closes."""
    resume = [sys.executable, "-P", "-m", "retinue", "resume", "--quiet", "--set", "unattended=true"]
    with (settings.home / "detached.log").open("ab") as log, watchdog.open_mark(settings.home, thread) as mark:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__, thread, *resume],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=os.environ | {"RETINUE_HOME": str(settings.home)},
            pass_fds=[mark.fileno()],
            start_new_session=True,
        )

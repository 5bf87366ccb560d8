"""Follows a thread for a bounded time, and sends its steps as progress notifications."""

import asyncio
import time
from itertools import count

from mcp.server.mcpserver import Context

from ...checkpoints.event_log import EventLog
from ...state import ROOT
from .goals import Goals
from .reports import Report, report, step_line

_POLL_SECONDS = 0.2
_QUIET_SECONDS = 10


async def follow(goals: Goals, name: str, context: Context, deadline: float) -> Report:
    """Return when the thread ends or pauses, or at the `deadline`, which is a time of `time.monotonic`."""
    log, numbers, last_sent = EventLog(goals.threads.database, name), count(1), -float("inf")
    events = await log.after(await log.before_latest_goal(ROOT))
    while True:
        running = await goals.is_running(await goals.get(name))  # asked first, so that its last events are not missed
        events += (new := await log.after(events[-1].number if events else 0))
        lines = list(filter(None, map(step_line, new)))
        if running and time.monotonic() - last_sent > _QUIET_SECONDS:
            lines.insert(0, f"Thread {name} is working.")
        for line in lines:
            await context.report_progress(next(numbers), message=line)
            last_sent = time.monotonic()
        if not running or time.monotonic() >= deadline:
            return await report(goals.threads, await goals.get(name), events, running=running)
        await asyncio.sleep(_POLL_SECONDS)

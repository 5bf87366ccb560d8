"""How a thread stands now: whether it runs, and what it waits for."""

from dataclasses import asdict
from typing import Any

from ...checkpoints.inbox import Inbox
from ...checkpoints.threads import Thread, Threads
from ...threads.actions import unanswered
from ...threads.export import as_summary


async def summary(threads: Threads, thread: Thread) -> dict[str, Any]:
    """As `retinue threads --json`, but `pending` has only what takes an answer now, even in mid-run."""
    running = not thread.finished and await threads.running(thread.id)
    if not running and thread.result is None:  # it may have ended since it was read
        thread = await threads.find(thread.id, thread.owner) or thread
    status = "running" if running else thread.result.status if thread.result else "paused"
    pending = [each.model_dump() for each in await unanswered(threads, thread)]
    found = await as_summary(threads, thread) | {"status": status, "pending": pending}
    if thread.result and thread.result.pending and not pending and all(e.answerable for e in thread.result.pending):
        found["reason"] = "Your answer is stored, and is acted on when the thread goes on."
    return found


async def details(threads: Threads, thread: Thread) -> dict[str, Any]:
    inbox, found = Inbox(threads.database, thread.id), await summary(threads, thread)
    origin = found["forked_from"] and await threads.find(found["forked_from"], thread.owner)
    return found | {
        "origin_title": origin.title if origin else None,
        "options": {name: thread.settings.get(name) for name in ("budget", "max_steps", "checks", "persona")},
        "messages": [asdict(letter) for letter in await inbox.after(0)],
        "stopping": found["status"] == "running" and await inbox.stop_requested(),
    }

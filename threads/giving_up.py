"""Ends a paused goal at its user's word."""

from ..agent.leftovers import as_services
from ..changes.tracking import Changes
from ..checkpoints.event_log import EventLog
from ..checkpoints.inbox import Inbox
from ..checkpoints.threads import Thread, Threads, lease_name
from ..computer.computer import Computer
from ..computer.masking import Mask
from ..errors import UsageError
from ..events import Event
from ..results import Result, Usage
from ..settings import Settings
from ..state import ROOT

REASON = "You gave this goal up."


async def give_up(threads: Threads, thread: Thread, settings: Settings, reason: str = REASON) -> None:
    """Record the goal as failed, and end its commands but for kept services. Its files stay as they are."""
    async with threads.database.lease(lease_name(thread.id)) as held:
        if not held:
            raise UsageError("The goal is still running; pause it first.")
        thread = await threads.get(thread.id, thread.owner)
        if thread.finished:
            raise UsageError("The goal has ended already, so there is nothing to give up.")
        computer = Computer(settings, thread.id, thread.owner)
        services = as_services(await computer.jobs(), Mask(settings))
        await computer.end_goal()
        changes = Changes(threads.database, settings, thread.id, user=thread.owner)
        await changes.mark()  # its commands kept the record open, and may have written since the pause
        log, key = EventLog(threads.database, thread.id), f"given-up:{thread.message}"
        events = of_latest_goal(await log.after(), thread)
        if not events:  # it paused before it was announced, and would otherwise vanish from the thread
            persona, model = thread.settings.get("persona", ""), thread.settings.get("model", "")
            await log.append(Event("goal", ROOT, {"text": thread.goal, "model": model, "persona": persona}, key))
        for message in await Inbox(threads.database, thread.id).after(0):  # those that no agent read stay on record too
            await log.append(Event("message", ROOT, {"text": message.text}, f"letter:{message.number}"))
        # A run that was killed left no result.
        usage = usage_so_far(events)
        paused = thread.result or Result(thread_id=thread.id, status="paused", usage=usage)
        result = paused.model_copy(update={"status": "failed", "reason": reason, "pending": [], "services": services})
        if events:
            result.files_changed = [change.path for change in await changes.changed(events[0].key)]
            result.not_covered = await changes.not_covered(events[0].key)
        await log.append(Event("end", ROOT, result.model_dump(mode="json"), key))
        await threads.set_result(thread.id, result)


def usage_so_far(events: list[Event]) -> Usage:
    return next((Usage(**each.data["usage"]) for each in reversed(events) if each.kind == "reply"), Usage())


def of_latest_goal(events: list[Event], thread: Thread) -> list[Event]:
    """The events since the thread's goal was announced, which are none if it never was."""
    for index, event in reversed(list(enumerate(events))):
        if event.kind == "end" and event.data["status"] != "paused":
            break
        if event.kind == "goal" and event.agent == ROOT:
            return events[index:] if event.data["text"] == thread.goal.strip() else []
    return []

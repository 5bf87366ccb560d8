"""What a user does to a thread in the same way from the chat, an editor, the web page and the command line."""

from dataclasses import dataclass
from pathlib import Path

from ..agent.interrupts import decisions, read_answer
from ..checkpoints import keys
from ..checkpoints.inbox import Inbox
from ..checkpoints.journal import Journal
from ..checkpoints.threads import Thread, Threads
from ..checkpoints.waiting import Waiting
from ..computer.masking import Mask
from ..config.thread_settings import with_options
from ..errors import UsageError
from ..results import Answer, Pending
from ..settings import LOCAL_USER, Settings


@dataclass(frozen=True)
class Choice:
    """One way to answer. An `edit` still needs its arguments, and a refusal may be given a reason."""

    label: str
    answer: Answer


def choices(pending: Pending) -> list[Choice]:
    """What a user can pick from. A question takes words instead."""
    approve, refuse = Answer(decision="approve"), Answer(decision="reject")
    if pending.kind == "question":
        return []
    if pending.kind == "limit":
        return [Choice(f"Raise it to {value:.10g}", approve) for value in (pending.arguments or {}).values()]
    if pending.kind == "plan":
        return [Choice("Carry out this plan", approve), Choice("Change the plan", refuse)]
    if pending.scopes:
        allowing = [
            Choice(f"Allow {words}", Answer(decision="approve", scope=s)) for s, words in pending.scopes.items()
        ]
    elif pending.tool:
        lasting = [
            Choice(f"Allow every {pending.tool} call in this thread", Answer(decision="approve", scope="thread")),
            Choice(f"Always allow {pending.tool} in this project", Answer(decision="approve", scope="project")),
        ]
        edit = Choice("Edit it first", Answer(decision="edit"))
        allowing = [Choice("Allow once", approve), *(lasting if pending.grantable else ()), edit]
    else:
        allowing = [Choice("Allow", approve)]
    return [*allowing, Choice("Refuse", refuse)]


async def threads_in(threads: Threads, workspace: Path | None, containing: str = "") -> list[Thread]:
    """The local user's threads that worked in a folder, or in any, newest first."""
    found = await threads.recent(LOCAL_USER, limit=10**9, containing=containing)
    return [each for each in found if workspace is None or each.settings.get("workspace") == str(workspace)]


async def unanswered(threads: Threads, thread: Thread) -> list[Pending]:
    """What takes an answer now, even in mid-run or after a kill."""
    if thread.result:
        asked = [each for each in thread.result.pending if each.answerable]
    else:
        approved = ("approval", "plan") if thread.settings.get("yes") else ()
        asked = [each for each in await Waiting(threads.database).asked(thread.id) if each.kind not in approved]
    return [each for each in asked if not await is_answered(threads, thread, each.id)]


async def is_answered(threads: Threads, thread: Thread, id: str) -> bool:
    return await Journal(threads.database, thread.id).outcome(keys.answer(pending=id)) is not None


async def store_answer(threads: Threads, thread: Thread, pending: Pending, answer: Answer, settings: Settings) -> None:
    """Keep it for the thread's next run. Raises `UsageError` if it does not answer `pending`."""
    if read_answer(answer.model_dump(), pending) is None or (answer.decision == "respond" and not answer.text.strip()):
        raise UsageError(f"That is no answer to this, which takes: {', '.join(decisions(pending))}.")
    if pending.kind == "limit" and answer.arguments is not None:
        _check_raised(with_options(settings, thread.settings), pending, answer)
    stored = Mask(settings).within(answer.model_dump())
    await Journal(threads.database, thread.id).finish(keys.answer(pending=pending.id), stored)


async def send_message(threads: Threads, thread: str, text: str, settings: Settings) -> str:
    """Each working agent reads it at its next step. Returns it as it was stored, with secrets masked."""
    await Inbox(threads.database, thread).send(masked := Mask(settings).within(text))
    return masked


def _check_raised(settings: Settings, pending: Pending, answer: Answer) -> None:
    raised = with_options(settings, answer.arguments or {})
    for limit in pending.arguments or ():
        if (getattr(raised, limit) or 0) <= (reached := getattr(settings, limit) or 0):
            raise UsageError(f"The new limit must be over {reached}.")

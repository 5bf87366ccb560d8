"""Takes answers to questions, approvals and limits, and lets the thread go on."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, HTTPException

from ...checkpoints.threads import Thread
from ...errors import RetinueError
from ...results import Answer
from ...threads.actions import is_answered, store_answer, unanswered
from .caller import Caller, OwnThread, Visitor

router = APIRouter()


@router.post("/threads/{thread}/answers/{id}", status_code=204)
async def answer(caller: Caller, thread: OwnThread, id: str, body: Answer) -> None:
    """The first answer stands: sending one again changes nothing."""
    if await is_answered(caller.threads, thread, id):
        return
    pending = next((each for each in await unanswered(caller.threads, thread) if each.id == id), None)
    if pending is None:
        raise HTTPException(409, "The thread is no longer waiting for this.")
    await store_answer(caller.threads, thread, pending, body, await caller.settings(thread.id))
    if await caller.threads.running(thread.id):
        caller.shared.in_background(f"resume:{thread.id}", _resume_after_run(caller, thread.id))
    else:
        await caller.backend.resume(thread)


async def _resume_after_run(caller: Visitor, id: str) -> None:
    """An agent that asked while its siblings worked reads its answer only in the next run."""
    with suppress(RetinueError):  # the thread stays paused, and its Resume button says why
        while await caller.threads.running(id):  # noqa: ASYNC110 - another process
            await asyncio.sleep(0.2)
        if await _has_unread_answer(caller, thread := await caller.thread(id)):
            await caller.backend.resume(thread)


async def _has_unread_answer(caller: Visitor, thread: Thread) -> bool:
    pending = thread.result.pending if thread.result else []
    if any(each.kind == "stop" for each in pending):
        return False
    return any([await is_answered(caller.threads, thread, each.id) for each in pending])

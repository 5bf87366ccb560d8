"""Lists, starts, steers, forks, exports and deletes threads."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import PlainTextResponse
from pydantic import Field, StringConstraints

from ...graph.run_wrapper import check_goal
from ...threads.actions import send_message
from ...threads.export import as_markdown, as_record
from ...threads.giving_up import give_up
from ...threads.runner import check_thread_id
from ...threads.stopping import stop
from .caller import Body, Caller, OwnThread
from .standing import details, summary

router = APIRouter()

_PAUSE_SECONDS = 3


class NewGoal(Body):
    goal: str
    thread_id: str | None = None
    """A draft's, or an idle thread's for a follow-up."""
    workspace: str | None = None
    checks: Sequence[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] | None = None
    persona: str | None = None
    budget: Decimal | None = Field(None, ge=0, le=1_000_000)
    max_steps: int | None = Field(None, ge=1)
    plan: bool | None = None


class Message(Body):
    text: str


class Fork(Body):
    step: int | None = None


@router.get("/threads")
async def list_threads(
    caller: Caller, q: str = "", limit: Annotated[int, Query(ge=1, le=10_000)] = 50
) -> list[dict[str, Any]]:
    found = await caller.threads.recent(caller.user, limit=limit, containing=q.strip()[:200].replace("\0", ""))
    return [await summary(caller.threads, thread) for thread in found]


@router.post("/drafts", status_code=201)
async def draft(caller: Caller) -> dict[str, str]:
    """An id to upload files to before the thread's first goal."""
    return {"thread_id": await caller.backend.new_thread(caller.user)}


@router.post("/threads", status_code=201)
async def start(caller: Caller, body: NewGoal) -> dict[str, Any]:
    check_goal(body.goal)
    check_thread_id(id := await caller.backend.new_thread(caller.user) if body.thread_id is None else body.thread_id)
    await caller.settings(id, body.workspace)  # refuses a path that may not be named
    if await caller.threads.running(id):
        raise HTTPException(409, "The thread is running; send it a message, or pause it first.")
    options = body.model_dump(mode="json", exclude={"goal", "thread_id"}, exclude_none=True)
    await caller.backend.start(caller.user, id, body.goal, options)
    return await details(caller.threads, await caller.thread(id))


@router.get("/threads/{thread}")
async def read(caller: Caller, thread: OwnThread) -> dict[str, Any]:
    return await details(caller.threads, thread)


@router.get("/threads/{thread}/export")
async def export(caller: Caller, thread: OwnThread) -> PlainTextResponse:
    return PlainTextResponse(as_markdown(await as_record(caller.threads, thread)), media_type="text/markdown")


@router.post("/threads/{thread}/messages", status_code=204)
async def send(caller: Caller, thread: OwnThread, body: Message) -> None:
    if thread.finished:
        raise HTTPException(409, "The goal has ended; send this as a follow-up goal.")
    await send_message(caller.threads, thread.id, body.text, await caller.settings(thread.id))


@router.post("/threads/{thread}/pause")
async def pause(caller: Caller, thread: OwnThread) -> dict[str, bool]:
    """If it has not paused by the time of the answer, it will once the call that is under way has ended."""
    return {"paused": await stop(caller.threads, thread.id, _PAUSE_SECONDS)}


@router.post("/threads/{thread}/resume", status_code=204)
async def resume(caller: Caller, thread: OwnThread) -> None:
    if thread.finished:
        raise HTTPException(409, "The goal has ended; give the thread a follow-up goal.")
    if not await caller.threads.running(thread.id):
        await caller.backend.resume(thread)


@router.post("/threads/{thread}/give-up", status_code=204)
async def abandon(caller: Caller, thread: OwnThread) -> None:
    await give_up(caller.threads, thread, await caller.settings(thread.id))


@router.post("/threads/{thread}/fork", status_code=201)
async def fork(caller: Caller, thread: OwnThread, body: Fork | None = None) -> dict[str, str]:
    name = await caller.backend.new_thread(caller.user)
    await caller.backend.fork(thread, name, body.step if body else None)
    return {"thread_id": name}


@router.delete("/threads/{thread}", status_code=204)
async def delete(caller: Caller, thread: OwnThread) -> None:
    if await caller.threads.running(thread.id):
        raise HTTPException(409, "The thread is running; pause it first.")
    await caller.backend.delete(thread)

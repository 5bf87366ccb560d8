"""What a caller is told of a thread: its result or its progress, and what to do next."""

from typing import Literal

from pydantic import Field

from ...checkpoints.threads import Thread, Threads
from ...events import Event
from ...messages import excerpt
from ...results import Pending, Result, Status
from ...threads.actions import unanswered
from ...threads.giving_up import of_latest_goal, usage_so_far
from ..call_titles import call_title
from ..narration import agent_name
from ..outcome import ways_on

_LINE_CHARS = 200
_RECENT_STEPS = 5
_NEXT = {
    "running": "It is still working, and goes on without you. Call `get_thread` with this `thread_id` to wait for it.",
    "paused": "`reason` says why it paused. Call `answer` with only the `thread_id` to go on.",
    "achieved": "Nothing: the verifier accepted the work, on the `evidence`.",
    "answered": "Nothing: the goal was conversation, and nothing was verified.",
    "failed": "The goal is not met, and `reason` says what is missing. Do not report it as done.",
    "unverified": "Nothing could confirm the result. Say so if you pass it on, or `verify` it with `checks`.",
}


class Report(Result):
    """A thread's latest goal. Only `achieved` means that the verifier accepted the work."""

    status: Status | Literal["running"]  # pyright: ignore[reportIncompatibleVariableOverride]
    goal: str = Field(description="The start of the goal.")
    next: str = Field(description="What to do now.")
    recent_steps: list[str] = Field(default=[], description="The latest steps of a goal that has not ended.")
    other_threads: dict[str, str] = Field(default={}, description="Goals by thread, where no thread was named.")


async def report(threads: Threads, thread: Thread, events: list[Event], *, running: bool) -> Report:
    events = of_latest_goal(events, thread)  # a follow-up may not have announced itself yet
    if thread.result and not running:
        fields = dict(thread.result)
    else:
        state = {"status": "running"} if running else {"status": "paused", "reason": "Its process has ended."}
        fields = {"thread_id": thread.id, "usage": usage_so_far(events)} | state
    fields["pending"] = waiting = [] if running else await unanswered(threads, thread)
    if not thread.finished:
        fields["recent_steps"] = list(filter(None, map(step_line, events)))[-_RECENT_STEPS:]
    advice = "\n".join(how_to_answer(thread.id, each) for each in waiting) or _NEXT[str(fields["status"])]
    return Report.model_validate(fields | {"goal": thread.goal_title, "next": advice})


def how_to_answer(thread: str, pending: Pending) -> str:
    call = f"call `answer` with the `pending_id` {pending.id}"
    if pending.kind == "question":
        return f"To reply to the question, {call} and your `text`. Ask the user if you do not know."
    commands = "\n".join(ways_on(Result(thread_id=thread, status="paused", pending=[pending])))
    otherwise = f"to refuse it and let the run go on, {call}, `refuse` and a reason as `text`"
    if pending.kind == "limit":
        otherwise = "to end the goal, call `stop` with `give_up`"
    return f"Only the user can allow this. Show them the command; do not run it yourself:\n{commands}\nOr, {otherwise}."


def step_line(event: Event) -> str:
    """An event in one line, or nothing for one that is not progress."""
    data = event.data
    match event.kind:
        case "call":
            text = " ".join(call_title(data["tool"], data["arguments"]))
        case "check":
            text = f"Check {'passed' if data['ok'] else 'failed'}: {data['action']}"
        case "verdict":
            text = f"Verdict: {data['status']}. {data['reason']}"
        case "notice":
            text = data["text"]
        case _:
            return ""
    name = agent_name(event.agent)
    return " ".join(excerpt(f"{name}: {text}" if name else text, _LINE_CHARS).split())

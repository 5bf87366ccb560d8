"""Finds a form of the transcript that a provider takes, after it refused one for a reason that is not understood."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage

from ..messages import last_turn, merge_messages
from ..models.chat import ChatModel, Reply, RequestRejected
from ..state import State
from .planner_request import planner_request
from .step import Step
from .transcript_cut import choose_cut, size

_LEAST_OVERFLOW = 4096  # no hosted model has a smaller window


@dataclass(frozen=True)
class _Remedy:
    update: dict[str, Any]
    notice: str


async def ask_with_remedies(
    step: Step, state: State, model: ChatModel, ask: Callable[[list[AnyMessage]], Awaitable[Reply]]
) -> tuple[Reply, dict[str, Any]]:
    """The reply, and the change to the state that it took. A refused request is free, and changes nothing."""
    try:
        return await ask(state["transcript"]), {"transcript": []}
    except RequestRejected as error:
        for remedy in _remedies(step, state, model):
            with suppress(RequestRejected):
                reply = await ask(merge_messages(state["transcript"], [remedy.update["transcript"]]))
                await step.notice(f"{str(error).rpartition(';')[0]}. It took the request {remedy.notice}.")
                return reply, remedy.update
        raise


def results_withheld(step: Step, transcript: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The latest results, each with a note in the place of its content."""
    turn, text = last_turn(transcript), step.render("notes/result_withheld")
    return [result.model_copy(update={"content": text}) for result in turn.results] if turn else []


def _remedies(step: Step, state: State, model: ChatModel) -> Iterator[_Remedy]:
    """It may be too long; its latest results may have tripped a filter; or an older step may be at fault."""
    transcript, plan = state["transcript"], state.get("plan", [])
    tokens, characters = model.estimate(planner_request(step, model, transcript)), sum(map(size, transcript))

    def cut_to(target: int, limit: int) -> list[Any]:
        cut = choose_cut(transcript, target=target, limit=limit)
        outline = cut.outline(min(target // 4, 6000))
        return cut.update(step.render("notes/digest", plan=plan, summary="", outline=outline))

    if tokens > _LEAST_OVERFLOW and (changes := cut_to(characters // 3, characters // 2)):
        update = {"transcript": changes, "agent": step.agent | {"window": tokens}}
        yield _Remedy(update, f"once it was shorter, so its window is taken as {tokens:,} tokens")
    if withheld := results_withheld(step, transcript):
        yield _Remedy({"transcript": withheld}, "without the latest results")
    if changes := cut_to(0, characters):
        yield _Remedy({"transcript": [*changes, *withheld]}, "without the earlier steps, which stay searchable")

"""Fits a transcript to its model's window. It cuts deep and seldom, because each cut costs the prompt cache."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage

from ..checkpoints import keys
from ..errors import RetinueError, StorageError
from ..messages import excerpt, kind_of
from ..models.chat import ChatModel, Request
from ..state import PlanStep
from .model_call import ask_model
from .planner_request import input_limit, planner_request
from .retries import get_model
from .step import Step
from .transcript_cut import Cut, choose_cut, size

_CUT_AT = 0.9  # leaves room for a rejection, which goes straight to the planner
_CUT_TO = 0.45
_DIGEST = 0.12


async def compact(
    step: Step, transcript: list[AnyMessage], plan: Sequence[PlanStep], *, requested: bool = False
) -> list[AnyMessage | RemoveMessage]:
    """The changes that make the planner's next request fit. Usually there are none, unless `requested`."""
    model = await get_model(step, step.model_name)
    room = characters_allowed(model, planner_request(step, model, transcript), input_limit(step, model))
    if room is not None:
        cut = choose_cut(transcript, target=int(room * _CUT_TO), limit=int(room * (_CUT_AT - _DIGEST)) - 400)
    elif requested:
        room = sum(map(size, transcript))
        cut = choose_cut(transcript, target=int(room * _DIGEST), limit=room)
    else:
        return []
    if not cut.dropped:
        return cut.update("")
    digest_room = min(int(room * _DIGEST), 6000)
    summary = await _summary(step, cut, digest_room) if step.settings.utility_model else ""
    await step.notice(f"{len(cut.dropped)} older messages were moved out of the window; they stay searchable.")
    outline = [] if summary else cut.outline(digest_room)
    return cut.update(step.render("notes/digest", plan=plan, summary=summary, outline=outline))


def characters_allowed(model: ChatModel, request: Request, limit: int) -> int | None:
    """How many characters of messages like these fit in `limit` tokens, or nothing while these fit with ease."""
    tokens = model.estimate(request)
    if tokens <= limit * _CUT_AT:
        return None
    fixed = model.estimate(Request(request.system, [], request.tools))
    return max(1000, sum(map(size, request.messages)) * (limit - fixed) // max(1, tokens - fixed))


async def _summary(step: Step, cut: Cut, room: int) -> str:
    """The utility model's account of what is dropped. If it fails, the steps are listed instead."""
    name = step.settings.utility_model
    try:
        reading_room = (await get_model(step, name)).profile.window * 3 // 2
        earlier = [message.text for message in cut.dropped if kind_of(message) == "digest"]
        steps = "\n".join([*earlier, *cut.outline(reading_room - room, detail=6)])
        request = Request(step.render("summary"), [HumanMessage(steps)], max_output=max(64, room // 4))
        reply = await ask_model(step, name, request, purpose="summary", key=keys.summary(step=step.key))
    except StorageError:
        raise
    except RetinueError as error:
        await step.notice(f"The old steps could not be summarised, so they are listed. {error}")
        return ""
    return excerpt(reply.message.text, room)

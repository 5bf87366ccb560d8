"""Fits a transcript to its model's window. It cuts deep and seldom, because each cut costs the prompt cache."""

import operator
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AnyMessage, HumanMessage, RemoveMessage

from ..checkpoints import keys
from ..errors import RetinueError, StorageError
from ..messages import excerpt, kind_of
from ..models.chat import ChatModel, Request, ToolSpec
from ..state import PlanStep
from .model_call import ask_model
from .planner_request import input_limit, planner_request
from .retries import get_model
from .step import Step
from .transcript_cut import Cut, choose_cut, size

_CUT_AT = 0.9  # leaves room for a rejection, which goes straight to the planner
_LOOK_CLOSELY_AT = 0.85
_CUT_TO = 0.45
_DIGEST = 0.12
_ANY_TOOL = (ToolSpec("tool", "", {}),)  # calls are written differently in a request that has no tools
_NO_MESSAGES = Request("", [], _ANY_TOOL)


async def compact(
    step: Step, transcript: list[AnyMessage], plan: Sequence[PlanStep], *, requested: bool = False
) -> list[AnyMessage | RemoveMessage]:
    """The changes that make the planner's next request fit. Usually there are none, unless `requested`."""
    model = await get_model(step, step.model_name)
    limit = input_limit(step, model)
    near = _running_estimate(step, model, transcript) > limit * _LOOK_CLOSELY_AT
    room = characters_allowed(model, planner_request(step, model, transcript), limit) if near else None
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


def _running_estimate(step: Step, model: ChatModel, transcript: list[AnyMessage]) -> int:
    """The tokens of the planner's request. While the transcript only grows, only what is new is rendered."""
    path, basis = step.agent["path"], (model.profile, step.agent)
    known_basis, known, tokens = step.run.estimates.get(path, (None, [], 0))
    if known_basis == basis and len(known) <= len(transcript) and all(map(operator.is_, known, transcript)):
        tokens += model.estimate(Request("", transcript[len(known) :], _ANY_TOOL)) - model.estimate(_NO_MESSAGES)
    else:
        tokens = model.estimate(planner_request(step, model, transcript))
    step.run.estimates[path] = basis, list(transcript), tokens
    return tokens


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
        if reply.fault == "overthought":  # the limit left no room to think
            request, key = replace(request, max_output=None), keys.longer_summary(step=step.key)
            reply = await ask_model(step, name, request, purpose="summary", key=key)
    except StorageError:
        raise
    except RetinueError as error:
        await step.notice(f"The old steps could not be summarised, so they are listed. {error}")
        return ""
    if reply.fault in ("overthought", "refused"):
        await step.notice(f"The old steps could not be summarised, so they are listed. {reply.detail}")
        return ""
    return excerpt(reply.message.text, room)

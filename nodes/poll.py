"""Adds one attempt to a small model's poll. When the poll ends, its best attempt becomes the planner's reply."""

from dataclasses import replace
from typing import Any

from ..agent.budget import SliceSpent
from ..agent.inbox import pass_on_user_messages
from ..agent.model_choice import move_up
from ..agent.planner_request import after_refusal
from ..agent.retries import get_model
from ..agent.step import Step
from ..messages import goal_text
from ..models.chat import ContextOverflow
from ..small_model.polling import add_attempt, chosen, count_votes, only_prose
from ..small_model.reading import read_task
from ..state import State


async def poll(step: Step, state: State) -> dict[str, Any]:
    progress = state["progress"].copy()
    current = progress.pop("poll")
    step = replace(step, key=current["key"])
    if update := await pass_on_user_messages(step, progress):  # the user may have called the work off
        return update
    model = await get_model(step, step.model_name)
    if not await step.services.strategy_for(model.profile).move_without_model(step, model, state):
        return {"progress": progress}  # it was resumed with a model or with settings that would start no poll
    task = await read_task(step, step.model_name, goal_text(state["messages"]))
    try:
        current = await add_attempt(step, task, state["transcript"], current)
    except (SliceSpent, ContextOverflow) as error:
        return {"progress": progress} | await after_refusal(step, {**state, "progress": progress}, model, error)

    count, attempts, goes_on = await count_votes(step, current)
    if goes_on:
        return {"progress": progress | {"poll": current}}
    if update := await pass_on_user_messages(step, progress):
        return update
    if not count.closed and (agent := await move_up(step)) != step.agent:
        return {"progress": progress, "agent": agent}
    if count.best:
        return {"progress": progress, "transcript": [await chosen(step, count.best, attempts)]}
    if only_prose(attempts):
        return {"progress": progress | {"poll_gave_prose": True}}
    failure = f"None of {len(attempts)} attempts worked, so nothing was changed. The last: {attempts[-1].flaw}"
    return {"progress": progress | {"failure": failure}}

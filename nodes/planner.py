"""Makes one model call, which keeps the plan and chooses the next actions."""

from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

from ..agent.budget import SliceSpent
from ..agent.inbox import pass_on_user_messages
from ..agent.model_call import ask_model
from ..agent.planner_request import after_refusal, planner_request
from ..agent.rejections import ask_with_remedies, results_withheld
from ..agent.retries import get_model
from ..agent.step import Step
from ..agent.undos import pass_on_undos
from ..agent.waves import mark_looking_calls
from ..messages import short_id
from ..models.chat import ContextOverflow, Reply
from ..state import State
from ..verification.work import outside_work


async def planner(step: Step, state: State) -> dict[str, Any]:
    if outside := await outside_work(step, state):  # someone else did the work, and this is their claim
        return {"transcript": [AIMessage(outside["claim"], id=short_id(step.key))]}

    # A message can come after `memory` has looked, as during a pause. A reply that was paid for still goes first.
    unpaid = await step.services.journal.outcome(step.key) is None
    if unpaid and (update := await pass_on_undos(step, state["progress"])):
        return update
    if unpaid and (update := await pass_on_user_messages(step, state["progress"])):
        return update

    model = await get_model(step, step.model_name)
    strategy = step.services.strategy_for(model.profile)
    if unpaid and (update := await strategy.move_without_model(step, model, state)):
        return update

    async def ask(transcript: list[AnyMessage]) -> Reply:
        request = await strategy.prepare_request(step, model, state, planner_request(step, model, transcript))
        return await ask_model(step, step.model_name, request, purpose="planner", unpaid=unpaid)

    try:
        reply, update = await ask_with_remedies(step, state, model, ask)
    except (SliceSpent, ContextOverflow) as error:
        return await after_refusal(step, state, model, error)
    if not reply.fault:
        added = [mark_looking_calls(await strategy.read_reply(step, state, reply.message), step.services.registry)]
    else:
        added = [reply.message, step.note(f"reply_{reply.fault}", detail=reply.detail)]
        if reply.fault == "refused" and not reply.message.text:  # it was stopped for what it had just been shown
            added = [*results_withheld(step, state["transcript"]), *added]
    return update | {"transcript": [*update["transcript"], *added]}

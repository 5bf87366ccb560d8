"""What the model is shown unasked: memories, past solutions, staff, instruments and this thread's old steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from langchain_core.messages import AIMessage, AnyMessage

from ..messages import Turn, excerpt, kind_of
from .firing import firing_briefing
from .retries import get_model
from .small_talk import is_greeting
from .staff import staff_briefing
from .step import Step


@dataclass(frozen=True)
class Recollection:
    text: str
    ids: Sequence[str]


async def recall_for_goal(step: Step, goal: str, earlier: Sequence[AnyMessage], room: int) -> Recollection | None:
    services = step.services
    profile = (await get_model(step, step.model_name)).profile
    sees_staff = services.strategy_for(profile).sees_staff and not is_greeting(goal)
    memories = await services.memory.recall(goal, max_chars=room) if services.memory else None
    shown = [message.text for message in earlier if kind_of(message) == "recall"]
    instruments = (
        await services.instruments.recall(goal, services.computer, services.prompts, max_chars=room)
        if not is_greeting(goal)
        else None
    )
    fresh = instruments if instruments and not any(instruments.text in text for text in shown) else None
    staff = Recollection(await staff_briefing(step, goal, profile), ()) if sees_staff else None
    firing = Recollection(await firing_briefing(step), ())
    parts = [each for each in (memories, staff, fresh, firing) if each and each.text]
    if not parts:
        return None
    return await _shown(step, "\n\n".join(each.text for each in parts), [id for each in parts for id in each.ids])


async def recall_for_turn(
    step: Step, turn: Turn, transcript: Sequence[AnyMessage], *, said: str, known: Collection[str], room: int
) -> Recollection | None:
    """After an error, a remembered fix. Once steps have been dropped, one that the agent or the user now speaks of."""
    services = step.services
    error = excerpt(turn.failures[-1].text, 600) if turn.failures else ""
    if services.memory and error and (fix := await services.memory.recall(error, exclude=known, max_chars=room)):
        return await _shown(step, fix.text, list(fix.ids))
    cue = " ".join(filter(None, [said, turn.reply.text, error]))
    if cue and any(kind_of(message) == "digest" for message in transcript):
        replies = [message for message in transcript if isinstance(message, AIMessage)]
        present = {str(call["id"]) for reply in replies for call in reply.tool_calls}
        past = await services.history.needed(cue, agent=step.agent["path"], present={*present, *known}, max_chars=room)
        if past:
            return await _shown(step, step.render("notes/past_step", text=past.text), [past.id])
    return None


async def _shown(step: Step, text: str, ids: list[str]) -> Recollection:
    await step.report("recall", text=text, count=len(ids))
    return Recollection(step.services.mask(text), ids)

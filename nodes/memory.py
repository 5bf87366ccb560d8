"""Between two model calls: passes on messages, notices a rut, recalls what is relevant, and fits the window."""

from dataclasses import replace
from typing import Any

from ..agent import stuck
from ..agent.compaction import compact
from ..agent.inbox import pass_on_user_messages
from ..agent.model_choice import move_up
from ..agent.new_goal import has_new_goal, start_goal
from ..agent.personas import follow_plan
from ..agent.planner_request import window_of
from ..agent.recall import recall_for_turn
from ..agent.retries import get_model
from ..agent.step import Step
from ..checkpoints import keys
from ..messages import Turn, last_turn, merge_messages, note
from ..state import GoalProgress, State


async def memory(step: Step, state: State) -> dict[str, Any]:
    update: dict[str, Any] = {}
    requested = False
    turn = last_turn(state.get("transcript", []))
    if has_new_goal(state):
        update = await start_goal(step, state)
        if earlier := state.get("progress"):
            requested = bool(await step.services.journal.outcome(keys.compact_after(message=earlier["message"])))
    elif turn and (turn.open_calls or any(result.response_metadata.get("final") for result in turn.results)):
        return {}  # between two waves
    elif turn:
        update = await _after_turn(step, state, turn)
    added, step = update.get("transcript", []), replace(step, agent=update.get("agent", step.agent))
    plan = update.get("plan", state.get("plan", []))
    transcript = merge_messages(state.get("transcript", []), [added]) if added else state.get("transcript", [])
    changes = await compact(step, transcript, plan, requested=requested)
    return update | {"transcript": [*added, *changes]} if changes else update


async def _after_turn(step: Step, state: State, turn: Turn) -> dict[str, Any]:
    model, heard = await get_model(step, step.model_name), state["progress"]["heard"]
    strategy = step.services.strategy_for(model.profile)
    update = await pass_on_user_messages(step, state["progress"])
    progress, notes = update.get("progress", state["progress"]).copy(), update.get("transcript", [])
    said = " ".join(each.text for each in await step.services.inbox.after(heard)) if notes else ""

    if progress.get("turn") != turn.reply.id:  # not again after a request that was too long
        progress["turn"] = str(turn.reply.id)
        if rut := _track_rut(progress, turn, any_error=strategy.errors_count_as_one):
            await step.notice("The agent is making no progress, and was warned.")
            update["agent"] = await move_up(step)
            notes.append(step.note("stuck", pattern=rut.pattern))
        notes += follow_plan(step, progress, turn) if strategy.chooses_personas else []
        room, known = window_of(step, model) // 4, progress["recalled"]
        if found := await recall_for_turn(step, turn, state["transcript"], said=said, known=known, room=room):
            notes.append(note("recall", found.text, step.key))
            progress["recalled"] = [*known, *found.ids][-40:]
    return update | {"progress": progress} | ({"transcript": notes} if notes else {})


def _track_rut(progress: GoalProgress, turn: Turn, *, any_error: bool) -> stuck.Rut | None:
    """Add the turn to `progress`, and return a rut to warn of. One that is past warning becomes the failure."""
    if (mark := stuck.fingerprint(turn, any_error=any_error)) is None:
        return None
    progress["recent"] = [*progress["recent"], mark][-stuck.MEMORY :]
    if (rut := stuck.rut(progress["recent"])) and rut.fatal:
        progress["failure"] = stuck.REASONS[rut.pattern]
        return None
    return rut

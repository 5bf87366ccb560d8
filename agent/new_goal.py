"""Takes up a new goal: a fresh count, the workspace at a glance, a persona, and what memory holds about it."""

import asyncio
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage

from ..computer.sandbox import needs_consent
from ..errors import ToolError, UsageError
from ..messages import answer_to, kind_of, last_turn, latest_request, note, short_id
from ..models.chat import ChatModel
from ..prompts.persona import GENERALIST, Persona
from ..state import GoalProgress, State
from .attachments import with_attachments
from .images import attached_images, image_names, load_images, with_images
from .leftovers import note_packages
from .model_choice import planner_model
from .personas import persona_briefing
from .planner_request import fixed_persona, window_of
from .preview import preview
from .recall import recall_for_goal
from .retries import get_model
from .small_talk import is_greeting
from .step import Step
from .supervision import Supervision
from .tool_call import fitted
from .undos import pass_on_undos

_ROOMY = 100_000


def has_new_goal(state: State) -> bool:
    request = latest_request(state["messages"])
    if request is None or "progress" not in state or request.id != state["progress"]["message"]:
        return True
    return state["progress"].get("wording") not in (None, short_id(request.text))


async def start_goal(step: Step, state: State) -> dict[str, Any]:
    request = latest_request(state["messages"])
    if request is None or not (goal := request.text.strip()):
        raise UsageError("The goal is empty; say what you want done.")
    progress = GoalProgress(message=str(request.id), heard=0, persona="", recalled=[], recent=[], rejections=0)
    progress["wording"] = short_id(request.text)
    if step.is_root:
        if name := await planner_model(step, goal):
            step = replace(step, agent=step.agent | {"model": name})
        if "progress" in state and not state.get("verdict"):
            await step.notice("The thread's last goal was not finished, and this one takes its place.")
        await note_packages(step.run)
        if refusal := await _consent(step):
            progress["failure"] = refusal
    elif "progress" in state:
        progress["heard"] = state["progress"]["heard"]
    if "progress" in state and (told := state["progress"].get("undo")):
        progress["undo"] = told
    undone = await pass_on_undos(step, progress)
    progress = undone.get("progress", progress)

    model = await get_model(step, step.model_name)
    room = window_of(step, model)  # in characters, about a quarter of the window
    strategy = step.services.strategy_for(model.profile)
    persona = fixed_persona(step) or step.services.personas.get(GENERALIST)
    await _announce(step, goal, model.profile.name, persona)
    message, recalled = await asyncio.gather(
        _goal_message(step, request, model, room),
        recall_for_goal(step, goal, state.get("transcript", []), room // 2),
    )
    message = await with_attachments(step, message, goal)
    progress |= {"persona": persona.name, "recalled": list(recalled.ids) if recalled else []}
    opening = strategy.opening(message, [note("recall", recalled.text, step.key)] if recalled else [])
    transcript = [*_earlier(state, request), *_abandoned(step, state), *undone.get("transcript", []), *opening]
    cleared = {"plan": [], "verdict": None, "result": None}
    return {"agent": step.agent, "progress": progress, "transcript": transcript} | cleared


async def _consent(step: Step) -> str | None:
    """The user's refusal, if the workspace is so wide that they had to be asked."""
    if question := await asyncio.to_thread(needs_consent, step.settings):
        try:
            await Supervision(step, step.key).approve(question)
        except ToolError:
            return "The user did not consent to this workspace."
    return None


async def _announce(step: Step, goal: str, model: str, persona: Persona) -> None:
    details: dict[str, Any] = {"text": goal, "model": model, "persona": persona.name}
    if step.is_root:
        details |= step.settings.model_dump(mode="json", include={"max_steps", "budget", "workspace", "checks"})
    await step.report("goal", **details)


async def _goal_message(step: Step, request: HumanMessage, model: ChatModel, room: int) -> HumanMessage:
    goal, greeting = request.text.strip(), is_greeting(request.text)
    values = {
        "goal": await fitted(step, step.key, "goal", goal, room * 3 // 2),
        "checks": step.settings.checks if step.is_root else [],
        "plan_first": step.settings.plan and step.is_root,
        "workspace": step.settings.workspace,
        "preview": None
        if greeting
        else await preview(step.services.workspace, goal, min(room // 2, 6000 if room < _ROOMY else 24_000)),
        "now": datetime.now().astimezone().strftime("%A %Y-%m-%d %H:%M %Z"),
        "persona": persona_briefing(step) if fixed_persona(step) or not greeting else "",
        "schema": step.settings.output_schema if step.is_root else None,
        "secrets": step.settings.secrets,
    }
    text = await step.services.strategy_for(model.profile).goal_prompt(step, goal, values)
    message = note("goal", step.services.mask(text), step.key)
    if not model.profile.vision:
        return message
    return with_images(
        message, [*attached_images(request), *await load_images(step.services.workspace, image_names(goal))]
    )


def _earlier(state: State, request: HumanMessage) -> list[AnyMessage | RemoveMessage]:
    """Brings the transcript into line with a conversation that was held elsewhere, or whose goal was edited."""
    if not (transcript := state.get("transcript")):
        before = takewhile(lambda message: message.id != request.id, state["messages"])
        said = [message for message in before if message.type in ("human", "ai") and message.text.strip()]
        return [(AIMessage if each.type == "ai" else HumanMessage)(each.text, id=each.id) for each in said]
    if "progress" not in state or state["progress"]["message"] != request.id:
        return []
    unanswered = takewhile(lambda message: kind_of(message) in ("goal", "recall"), reversed(transcript))
    return [RemoveMessage(id=str(message.id)) for message in unanswered]


def _abandoned(step: Step, state: State) -> list[AnyMessage]:
    """Results for the calls that an unfinished goal left open, since a provider refuses a call without one."""
    turn = last_turn(state.get("transcript", []))
    return [answer_to(call, step.render("notes/abandoned"), ok=False) for call in turn.open_calls] if turn else []

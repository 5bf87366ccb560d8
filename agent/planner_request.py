"""Builds the planner's request. Its start never changes within a goal, so prompt caches hit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AnyMessage

from ..models.chat import ChatModel, ContextOverflow, Request, ToolSpec
from ..prompts.persona import CHAMELEON, Persona
from ..state import State
from ..tools.policy import policy_for
from .budget import SliceSpent
from .step import Step

_SMALLEST_WINDOW = 1024
_MEMORY_TOOLS = ("memory_save", "memory_load")
_REFINEMENTS = {"code_execution_tool": "wait", "read_file": "line_numbers"}


def planner_request(step: Step, model: ChatModel, transcript: Sequence[AnyMessage]) -> Request:
    strategy, can_delegate = step.services.strategy_for(model.profile), step.depth < step.settings.max_depth
    names = strategy.listed_tools(fixed_persona(step))
    absent = [*(() if can_delegate else ["call_subordinate"]), *(() if step.services.memory else _MEMORY_TOOLS)]
    tools = specs(step, [name for name in names if name not in absent])
    system = step.render(
        strategy.system_prompt,
        subordinate=not step.is_root,
        can_delegate=can_delegate,
        equipped=strategy.equipped,
        role=step.agent.get("role", ""),
    )
    return Request(
        system,
        transcript,
        tools if strategy.equipped else list(map(_trimmed, tools)),
        unlisted=step.services.registry.names(),
    )


async def after_refusal(
    step: Step, state: State, model: ChatModel, error: SliceSpent | ContextOverflow
) -> dict[str, Any]:
    """The update after a request that could not be made: a failure, or a smaller window for `memory` to compact to."""
    if isinstance(error, SliceSpent):
        return {"progress": state["progress"] | {"failure": str(error)}}
    tokens = model.estimate(planner_request(step, model, state["transcript"]))
    window = min(error.window or 10**9, window_of(step, model) * 9 // 10, tokens)
    if window < _SMALLEST_WINDOW:
        return {"progress": state["progress"] | {"failure": f"The model's window is too small. {error}"}}
    await step.notice(f"The request was too long for the model; fitting it to {window:,} tokens.")
    return {"agent": step.agent | {"window": window}}


def specs(step: Step, names: Sequence[str]) -> list[ToolSpec]:
    """The named tools that exist and are not denied."""
    tools = filter(None, map(step.services.registry.peek, dict.fromkeys(names)))
    permitted = (tool for tool in tools if policy_for(tool, step.settings.approvals) != "deny")
    return [ToolSpec(tool.name, tool.description, tool.parameters) for tool in permitted]


def _trimmed(tool: ToolSpec) -> ToolSpec:
    """Without the arguments that a small window has no room to describe. They still work."""
    listed = {
        name: each
        for name, each in tool.parameters.get("properties", {}).items()
        if name != _REFINEMENTS.get(tool.name)
    }
    return replace(tool, parameters=tool.parameters | {"properties": listed})


def fixed_persona(step: Step) -> Persona | None:
    name = step.settings.persona if step.is_root else step.agent.get("persona", CHAMELEON)
    return None if name.casefold() == CHAMELEON else step.services.personas.get(name)


def window_of(step: Step, model: ChatModel) -> int:
    return min(model.profile.window, step.agent.get("window", model.profile.window))


def input_limit(step: Step, model: ChatModel) -> int:
    """The most tokens that a request may have, with room left for the reply and at the model's lowest price."""
    window = window_of(step, model)
    return min(window - min(model.profile.max_output, window // 4), model.profile.dearer_past or window)

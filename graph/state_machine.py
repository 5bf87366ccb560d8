"""The state machine: every node, edge and label. Each edge is a pure function of the state.

START → memory ─ think → planner ─┬─ tool calls ───→ tool_executor → memory
                                  ├─ subordinates ─→ delegate ─────→ memory
                                  ├─ no action ────────────────────→ memory
                                  ├─ attempts ─────→ poll
                                  └─ response ─────→ goal_verifier ─┬─ rejected ───────────→ planner
                                                                    └─ accepted or failed ─→ memorize → END

`poll`, where a small model starts, has the planner's edges: "attempts" leads back to it until the poll ends.
A reply's calls go out in waves, so `memory` too has "tool calls", "subordinates" and "response", for the next wave.
`delegate` runs this same graph one level down. The deepest level has none.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from ..agent.new_goal import has_new_goal
from ..agent.step import Step
from ..agent.waves import delegations, next_wave
from ..config.loading import load_settings
from ..messages import last_turn, unwrapped
from ..nodes.delegate import delegate
from ..nodes.goal_verifier import goal_verifier
from ..nodes.memorize import memorize
from ..nodes.memory import memory
from ..nodes.planner import planner
from ..nodes.poll import poll
from ..nodes.tool_executor import tool_executor
from ..settings import Options, Settings
from ..state import Delegation, GraphInput, GraphOutput, State, ToolTask
from ..tools.tool import Tool
from .breakpoints import breaking
from .run_lifecycle import begin_step
from .run_wrapper import Graph, wrap_runs
from .services import GraphServices

Update = dict[str, Any]


def build_graph(
    settings: Settings | None = None,
    *,
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    tools: Sequence[Tool] = (),
) -> Graph:
    """Retinue as a LangGraph graph, to be run with `ainvoke` or `astream`. Its input is `{"messages": [...]}`.

    Pausing and follow-up goals need a checkpointer, which a LangGraph server or a parent graph supplies itself.
    """
    return build(GraphServices(settings or load_settings(), tools=tools), checkpointer)


def build(services: GraphServices, checkpointer: BaseCheckpointSaver[Any] | None = None) -> Graph:
    return wrap_runs(state_only_graph(services, checkpointer), services)


def state_only_graph(services: GraphServices, checkpointer: BaseCheckpointSaver[Any] | None) -> Graph:
    """For reading and copying state. It cannot be run."""
    return _level(services, 0).compile(checkpointer, name="retinue")


def _level(services: GraphServices, depth: int) -> StateGraph[Any, Any, Any, Any]:
    ends = {"input_schema": GraphInput, "output_schema": GraphOutput} if depth == 0 else {}
    graph = StateGraph(State, context_schema=Options, **ends)
    for node in (memory, planner, poll, tool_executor, goal_verifier, memorize):
        graph.add_node(
            node.__name__, _bound(services, node, depth), input_schema=ToolTask if node is tool_executor else State
        )
    actions = {"tool calls": "tool_executor", "response": "goal_verifier"}

    if can_delegate := depth < services.settings.max_depth:
        # No checkpointer of its own: it takes its parent's, under a namespace for each task.
        child = _level(services, depth + 1).compile(name=f"subordinate_{depth + 1}")

        async def run_child(state: Delegation, runtime: Runtime[Options]) -> Update:
            # LangGraph finds a subgraph by looking in the node's closure, so `child` must be named here.
            step = await begin_step(services, "delegate", depth, state, runtime)
            return await delegate(step, state, breaking(child, depth + 1))

        graph.add_node("delegate", run_child, input_schema=Delegation)
        graph.add_edge("delegate", "memory")
        actions["subordinates"] = "delegate"

    # The edges are async because LangGraph hands a plain function to a worker thread, which costs more than they do.
    async def after_memory(state: State) -> Any:
        return _action(state, can_delegate) or "think"

    async def after_planner(state: State) -> Any:
        polling = "poll" in state["progress"] and not has_new_goal(state)
        return "attempts" if polling else _action(state, can_delegate) or "no action"

    async def after_verifier(state: State) -> str:
        return "accepted or failed" if state.get("verdict") and not has_new_goal(state) else "rejected"

    graph.add_edge(START, "memory")
    graph.add_conditional_edges("memory", after_memory, {"think": "planner", **actions})
    for name in ("planner", "poll"):
        graph.add_conditional_edges(name, after_planner, {"no action": "memory", "attempts": "poll", **actions})
    graph.add_edge("tool_executor", "memory")
    graph.add_conditional_edges(
        "goal_verifier", after_verifier, {"rejected": "planner", "accepted or failed": "memorize"}
    )
    graph.add_edge("memorize", END)
    return graph


def _action(state: State, can_delegate: bool) -> Literal["response"] | list[Send] | None:
    """Whatever the latest reply still calls for."""
    if has_new_goal(state):
        return None
    if state["progress"].get("failure"):
        return "response"
    turn = last_turn(state["transcript"])
    if turn is None or turn.notes:
        return None
    if not (wave := next_wave(turn)):
        final = any(result.response_metadata.get("final") for result in turn.results)
        return "response" if turn.open_calls or turn.is_prose or final else None
    if can_delegate and unwrapped(wave[0])["name"] == "call_subordinate":
        return [Send("delegate", each) for each in delegations(state, wave)]
    siblings = len(turn.reply.tool_calls)
    return [Send("tool_executor", ToolTask(agent=state["agent"], call=call, siblings=siblings)) for call in wave]


def _bound(
    services: GraphServices, node: Callable[[Step, Any], Awaitable[Update]], depth: int
) -> Callable[..., Awaitable[Update]]:
    async def run(state: Any, runtime: Runtime[Options]) -> Update:
        if node in (planner, poll, goal_verifier) and has_new_goal(state):
            return {}  # the goal was edited at a breakpoint, and the edges lead back to `memory`
        return await node(await begin_step(services, node.__name__, depth, state, runtime), state)

    return run

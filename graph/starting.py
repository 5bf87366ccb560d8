"""Decides what a run's input means on its thread: a new goal, or work that has begun and is to go on."""

import uuid
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot

from ..agent.run import Run
from ..checkpoints import keys
from ..checkpoints.journal import Journal
from ..errors import UsageError
from ..messages import latest_request, short_id
from .addresses import address_of, latest, remote_answers, thread_of
from .internals import answering, is_interrupt_id, is_nested, remote_caller, resuming, take_bare_answer
from .nesting import parent_stored
from .run_lifecycle import Goal
from .services import GraphServices

Graph = CompiledStateGraph[Any, Any, Any, Any]

MAX_GOAL_CHARS = 1_000_000


@dataclass(frozen=True)
class Start:
    """What the graph is run with. There is a `goal` only if it is a new one."""

    input: Any
    config: RunnableConfig
    goal: Goal | None

    def going_on(self) -> "Start":
        return Start(None, latest(self.config), None)


def check_goal(text: str) -> None:
    if not text.strip():
        raise UsageError("The goal is empty; say what you want done.")
    if len(text) > MAX_GOAL_CHARS:
        raise UsageError(f"The goal is over {MAX_GOAL_CHARS:,} characters; put the material in a file and name it.")


def read_input(input: Any, services: GraphServices) -> tuple[Any, Goal | None]:
    """New messages, with ids and with secrets masked before a checkpoint can hold them, and the goal that they set."""
    if input is None or isinstance(input, Command):
        return input, None
    given = (input.get("messages") if isinstance(input, dict) else getattr(input, "messages", None)) or []
    given = given if isinstance(given, list) else [given]
    named = [each.get("id") if isinstance(each, dict) else getattr(each, "id", None) for each in given]
    try:
        given = convert_to_messages(given)
    except (ValueError, NotImplementedError):
        raise UsageError('The input must be {"messages": [{"role": "user", "content": GOAL}]}.') from None
    messages = [
        message.model_copy(
            update={"id": message.id or str(uuid.uuid4()), "content": services.mask.within(message.content)}
        )
        for message in given
    ]
    request = latest_request(messages)  # pyright: ignore[reportArgumentType]
    check_goal(request.text if request else "")
    assert request is not None
    return {"messages": messages}, Goal(request.text, str(request.id), request.id in named)


async def on_thread(start: Start, graph: Graph, saver: BaseCheckpointSaver[Any], services: GraphServices) -> Start:
    """`start`, in the light of what the thread has done already. The caller holds the thread."""
    config, goal = start.config, start.goal
    thread, user = thread_of(config), services.user_of(config)
    if is_nested(config):  # a parent gives the same input each time that it resumes its task
        await parent_stored(saver, config)
        if await saver.aget_tuple(address_of(config, saver)) is None:
            return start
        return Start(start.input, resuming(config, True), None if await services.threads.find(thread, user) else goal)
    if await _is_retry(start, saver, services):
        return start.going_on()
    if goal is None:
        return replace(start, goal=await _adopted(graph, saver, config, services))
    if goal.named_by_client or remote_caller(config):
        start = await _under_unused_id(start, goal, graph, saver, Journal(services.database, thread))
    # Or LangGraph would drop the goal, if the client's `metadata` had the same `run_id` last time.
    return replace(start, config=resuming(start.config, False)) if start.goal else start


async def with_named_answer(start: Start, graph: Graph, saver: BaseCheckpointSaver[Any], run: Run) -> Start:
    """Tie a bare answer to the interrupt that it was first sent for, so that a retry approves nothing else."""
    command, config = start.input, start.config

    async def waiting() -> list[str]:
        state = await (state_of(graph, saver, config) if is_nested(config) else graph.aget_state(config))
        return [each.id for each in state.interrupts]

    async def by_id(answer: Any) -> dict[str, Any]:
        ids = await run.services.journal.once(keys.resumed_by(run=run.id), waiting)
        if len(ids) > 1:
            raise UsageError("Several questions are waiting; resume with a map from each interrupt's id to its answer.")
        return dict.fromkeys(ids, answer)

    if is_nested(config):
        return replace(start, config=answering(config, await take_bare_answer(saver, config, by_id)))
    if not isinstance(command, Command) or (answer := command.resume) is None:
        return start
    if isinstance(answer, dict) and answer and all(map(is_interrupt_id, answer)):
        return start
    answers = await by_id(answer)
    return replace(start, input=Command(resume=answers, update=command.update, goto=command.goto) if answers else None)


async def state_of(graph: Graph, saver: BaseCheckpointSaver[Any], config: RunnableConfig) -> StateSnapshot:
    return await graph.aget_state(address_of(config, saver))


async def _is_retry(start: Start, saver: BaseCheckpointSaver[Any], services: GraphServices) -> bool:
    """Whether a server's run has been here before. Its input, or its fork, must then not be applied again."""
    config = start.config
    if not (run_id := config.get("configurable", {}).get("run_id")):
        return False
    last = await saver.aget_tuple(address_of(config, saver))
    if last is None or str(last.metadata.get("run_id")) != str(run_id):
        return False
    stored = await services.threads.find(thread_of(config), services.user_of(config))
    return not (start.goal and stored) or stored.goal == start.goal.text.replace("\0", "")


async def _under_unused_id(
    start: Start, goal: Goal, graph: Graph, saver: BaseCheckpointSaver[Any], journal: Journal
) -> Start:
    """A message with a known id would replace the old one and set no goal, as when a cron sends a fixed input.

    But a `RemoteGraph` sends its input again whenever its parent resumes the task, and that is no new goal.
    A message with no id is known only by its words, so it counts as sent again only while its goal is unfinished.
    """
    config, caller = start.config, remote_caller(start.config)
    key = keys.sent_by(task=caller, message=goal.message if goal.named_by_client else short_id(goal.text))
    id = (caller and await journal.outcome(key)) or str(uuid.uuid4())
    state = await (graph.aget_state(config) if latest(config) != config else state_of(graph, saver, config))
    known = {message.id for message in state.values.get("messages", ())}
    request = latest_request(state.values.get("messages", []))
    if id in known and (goal.named_by_client or (state.next and request and request.id == id)):
        given = remote_answers(config)
        answers = {each.id: given[each.id] for each in state.interrupts if each.id in given}
        return replace(start.going_on(), input=Command(resume=answers) if answers else None)
    if goal.message not in known:
        id = goal.message
    if caller:
        await journal.finish(key, id)
    messages = [
        each.model_copy(update={"id": id}) if each.id == goal.message else each for each in start.input["messages"]
    ]
    return Start({"messages": messages}, config, replace(goal, message=id))


async def _adopted(
    graph: Graph, saver: BaseCheckpointSaver[Any], config: RunnableConfig, services: GraphServices
) -> Goal | None:
    """The goal of a thread that has a state but never ran, as one that Studio copied or wrote."""
    if await services.threads.find(thread_of(config), services.user_of(config)):
        return None
    if not (request := latest_request((await state_of(graph, saver, config)).values.get("messages", []))):
        raise UsageError("This thread has nothing to go on with; send it a goal.")
    return Goal(request.text, str(request.id))

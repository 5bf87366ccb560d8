"""Opens a run, binds each of its nodes to it, and ends it."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime

from ..agent.access import with_grants
from ..agent.budget import charged
from ..agent.new_goal import has_new_goal
from ..agent.reporter import Reporter
from ..agent.run import Run
from ..agent.services import RunServices
from ..agent.step import Step
from ..agent.strategy import Strategy
from ..changes.tracking import Changes, loss_warning
from ..checkpoints.batch import Batch
from ..checkpoints.capacity import Capacity
from ..checkpoints.database import EVICTED
from ..checkpoints.event_log import EventLog
from ..checkpoints.inbox import Inbox
from ..checkpoints.journal import Journal
from ..checkpoints.ledger import Ledger
from ..checkpoints.roster import Roster
from ..checkpoints.threads import Threads
from ..checkpoints.variables import Variables
from ..computer.computer import Computer
from ..computer.masking import Mask
from ..computer.sandbox import inspect
from ..computer.workspace import Workspace
from ..config.thread_settings import kept
from ..errors import StorageError
from ..events import Event
from ..knowledge.memory.long_term import Memory
from ..knowledge.memory.places import place_of
from ..knowledge.retrieval.history import History
from ..messages import latest_request
from ..models.chat import Profile
from ..models.embeddings import open_embedder, open_reranker
from ..settings import Settings
from ..small_model.guided import GuidedStrategy
from ..small_model.strategy import SmallModelStrategy
from ..state import ROOT, Agent
from ..tools.instruments import Instruments
from ..tools.registry import Registry
from ..verification.review import StandardStrategy
from .addresses import thread_of
from .ending import end_run
from .monitor import monitor
from .services import GraphServices

CURRENT_STEP: ContextVar[Step] = ContextVar("step")
"""The node at work in this task. All the agents of a run share one embedder, which must know whom to charge."""


@dataclass(frozen=True)
class Goal:
    text: str
    message: str
    named_by_client: bool = False
    """The message came with its id, which may therefore be one that the thread has seen."""


@asynccontextmanager
async def running(
    services: GraphServices, batch: Batch, config: RunnableConfig, options: dict[str, Any], goal: Goal | None
) -> AsyncIterator[Run]:
    """One run on a thread that the caller holds. Stores how it ended."""
    thread, user = thread_of(config), services.user_of(config)
    async with AsyncExitStack() as cleanup:
        stored = await services.threads.find(thread, user)
        options = (stored.settings if stored and not goal else {}) | options
        chosen = await services.settings_for(thread, user, options)
        await services.check(chosen)
        # Grants have scopes of their own, so they are never kept among the thread's settings.
        settings = await with_grants(chosen, services.database, user, thread, new_goal=goal is not None)
        run_id = config.get("configurable", {}).get("run_id") or uuid.uuid4()
        opened = await _open_services(services, batch, thread, user, settings, cleanup, new_goal=goal is not None)
        if goal:
            await services.threads.set_goal(thread, user, goal.text, goal.message, kept(chosen))
        else:
            await services.threads.set_settings(thread, kept(chosen))
            await services.threads.set_result(thread, None)
        run = services.runs[thread] = Run(str(run_id), thread, user, settings, opened, cleanup)
        try:
            async with monitor(run, services.runs):
                yield run
                await batch.flush()
        except BaseException as error:
            cancelled = not isinstance(error, Exception)
            if cancelled and EVICTED in error.args:  # the thread and its result are now another worker's
                await run.services.computer.detach(keep_services=run.settings.keep_running)
                raise
            if cancelled and services.is_called_off(run.id) and not run.settings.keep_running:
                await run.services.computer.end_goal()
            with suppress(StorageError):
                await end_run(run, services.mask(_reason(error)))
            raise
        finally:
            del services.runs[thread]
        await end_run(run, "")


async def begin_step(services: GraphServices, node: str, depth: int, state: Any, runtime: Runtime[Any]) -> Step:
    """Bind a node's execution to its run. The root's new goal takes its id from the step that first sees it."""
    info = runtime.execution_info
    assert info is not None
    run = services.runs[thread_of(get_config())]
    new_goal = node == "memory" and depth == 0 and has_new_goal(state)
    if new_goal and (request := latest_request(state["messages"])):
        # It may have come by an edit of the state. This also stores the checkpoint that gives the goal its id.
        await Threads(run.services.batch).reword_goal(run.thread, services.mask(request.text), str(request.id))
    agent = Agent(path=ROOT, goal=info.task_id) if new_goal else state["agent"]
    await run.work_on(agent["goal"])
    step = Step(run, agent, info.task_id, runtime.stream_writer)
    CURRENT_STEP.set(step)
    step.part("node", agent["path"], node)
    return step


def _reason(error: BaseException) -> str:
    """Nothing for a pause, which reaches a parent graph as an exception."""
    if isinstance(error, GraphBubbleUp):
        return ""
    return (isinstance(error, Exception) and str(error)) or "The run was interrupted."


async def _open_services(
    services: GraphServices,
    batch: Batch,
    thread: str,
    user: str,
    settings: Settings,
    cleanup: AsyncExitStack,
    *,
    new_goal: bool,
) -> RunServices:
    """What must be closed when the run ends is left on `cleanup`."""
    database, mask = services.database, Mask(settings)

    async def save_options(changes: dict[str, Any]) -> Settings:
        admitted = await services.settings_for(
            thread, user, (await services.threads.get(thread, user)).settings | changes
        )
        await services.threads.set_settings(thread, kept(admitted))
        return await with_grants(admitted, database, user, thread)

    embedder = services.local_embedder or open_embedder(settings, spend=_spend)
    if embedder and embedder is not services.local_embedder:
        cleanup.push_async_callback(embedder.close)
    memory = Memory(
        database,
        embedder,
        services.prompts,
        user=user,
        project=settings.project,
        place=await asyncio.to_thread(place_of, settings),
        reranker=open_reranker(settings),
        mask=mask,
        on_notice=services.notice,
    )
    if new_goal and settings.memory and services.local_embedder:  # its model loads on another core meanwhile
        cleanup.push_async_callback(_abandon, asyncio.create_task(memory.prepare()))
    registry = Registry(settings, database, embedder, user=user, extra=services.tools)
    cleanup.push_async_callback(registry.close)
    sandbox, _ = await asyncio.gather(inspect(settings), registry.refresh())
    services.check_sandbox(sandbox.kind)
    for warning in (*sandbox.warnings, *registry.problems, *services.personas.problems):
        services.notice(warning)
    log = EventLog(batch, thread)
    reporter = Reporter(log, services.listener)

    async def warn_of_loss(goal: str, paths: list[str]) -> None:
        text = services.mask(loss_warning(paths))
        await reporter.report(Event("notice", ROOT, {"text": text}, f"{goal}:{text[:200]}", private=True))

    return RunServices(
        database=database,
        batch=batch,
        journal=Journal(batch, thread),
        ledger=Ledger(batch, user),
        inbox=Inbox(database, thread),
        variables=Variables(database, thread),
        roster=Roster(database, user),
        capacity=Capacity(database, settings, user),
        reporter=reporter,
        prompts=services.prompts,
        personas=services.personas,
        models=services.models,
        embedder=embedder,
        registry=registry,
        instruments=Instruments(settings, embedder),
        memory=memory if settings.memory else None,
        history=History(log),
        computer=(computer := Computer(settings, thread, user)),
        sandbox=sandbox.kind,
        workspace=Workspace(settings, scratch=computer.scratch),
        changes=Changes(database, settings, thread, user=user, on_loss=warn_of_loss),
        mask=mask,
        strategy_for=_strategy_for,
        save_options=save_options,
    )


def _strategy_for(profile: Profile) -> Strategy:
    return (GuidedStrategy if profile.guided else SmallModelStrategy if profile.small else StandardStrategy)(profile)


async def _abandon(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


def _spend(what: str, cost: Decimal) -> AbstractAsyncContextManager[None]:
    """Charge the agent that asks for embeddings, but not its slice: what it has indexed serves the others too."""
    step = CURRENT_STEP.get()
    return charged(replace(step, agent=Agent(path=step.agent["path"], goal=step.agent["goal"])), what, cost)

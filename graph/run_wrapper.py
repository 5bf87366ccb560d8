"""Wraps every run of the graph, whoever starts it: the command line, a Python program, a server or another graph."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ..checkpoints import keys
from ..checkpoints.batch import Batch
from ..results import Result
from ..settings import Options
from ..tracing.recording import Recording
from .addresses import namespace_of, pinned, thread_of
from .breakpoints import with_breakpoints
from .chat_stream import ChatStream
from .internals import Namespaces, become, checkpointer_of, is_nested, parent_context, with_checkpointer
from .run_lifecycle import running
from .services import GraphServices
from .starting import MAX_GOAL_CHARS, Graph, Start, check_goal, on_thread, read_input, state_of, with_named_answer

__all__ = ["MAX_GOAL_CHARS", "Graph", "check_goal", "read_input", "wrap_runs"]

_RESTART_SECONDS = 1


def wrap_runs(graph: Graph, services: GraphServices) -> Graph:
    """The graph, with a run that holds its thread's lease and stores each checkpoint before the next step acts.

    The journal's keys come from checkpoints, so a client's choice of a weaker durability could repeat an effect.
    """
    namespaces = Namespaces()

    class Retinue(CompiledStateGraph[Any, Any, Any, Any]):
        async def astream(  # pyright: ignore[reportIncompatibleMethodOverride]
            self, input: Any, config: RunnableConfig | None = None, *, context: Any = None, **options: Any
        ) -> AsyncIterator[Any]:
            config = with_breakpoints(pinned(self.config, config, namespaces), options)
            chosen = _options_in(parent_context(config) if is_nested(config) else None) | _options_in(context)
            saver = checkpointer_of(config, self.checkpointer)
            options |= {"durability": "sync" if saver else None, "context": None if is_nested(config) else context}
            shown = ChatStream(options.get("stream_mode"), options.get("version", "v1"), namespace_of(config))
            async with services.serving(config, has_saver=saver is not None):
                if isinstance(input, Command) and (input.update or input.goto):
                    services.check_state_edit()
                input, goal = read_input(input, services)
                while True:
                    try:
                        async with aclosing(self._attempt(Start(input, config, goal), saver, chosen, options)) as run:
                            async for chunk in run:
                                for part in shown(chunk):
                                    yield part
                        return
                    except (Exception, asyncio.CancelledError) as error:
                        if not services.recovers_from(error):
                            raise
                    await asyncio.sleep(_RESTART_SECONDS)

        async def _attempt(
            self, start: Start, saver: BaseCheckpointSaver[Any] | None, chosen: dict[str, Any], options: dict[str, Any]
        ) -> AsyncGenerator[Any, None]:
            thread, batch = thread_of(start.config), Batch(services.database)
            trace = Recording(services.settings, services.database, thread)
            async with services.holding(thread), trace.following():
                if saver := saver and services.saver_for(saver, batch):
                    start = replace(start, config=with_checkpointer(start.config, saver))
                    start = await on_thread(start, self, saver, services)
                async with running(services, batch, start.config, chosen, start.goal) as run:
                    if start.goal and is_nested(start.config):
                        await run.services.journal.finish(keys.set_by_parent(message=start.goal.message), True)
                    if saver:
                        start = await with_named_answer(start, self, saver, run)
                    chunks = super().astream(start.input, trace.config(start.config), **options)
                    async with aclosing(trace.stream(chunks)) as stream:  # pyright: ignore[reportArgumentType]
                        async for chunk in stream:
                            yield chunk
                    if saver and not run.goal:  # no node ran
                        state = await state_of(self, saver, start.config)
                        if not state.next and (result := state.values.get("result")):
                            run.result = Result.model_validate(result)

        async def abulk_update_state(self, config: RunnableConfig, *updates: Any, **options: Any) -> RunnableConfig:  # pyright: ignore[reportIncompatibleMethodOverride]
            services.check_state_edit()
            with Recording(
                services.settings, services.database, str(config.get("configurable", {})["thread_id"])
            ).alone():
                return await super().abulk_update_state(config, *updates, **options)

    become(graph, Retinue)
    return graph


def _options_in(context: Any) -> dict[str, Any]:
    """A parent's context may be of any type, and have fields of its own."""
    if isinstance(context, Options):
        context = context.model_dump(exclude_unset=True)
    field = context.get if isinstance(context, Mapping) else lambda name: getattr(context, name, None)
    return {name: value for name in Options.model_fields if (value := field(name)) is not None}

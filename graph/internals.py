"""All that Retinue takes from LangGraph's and aegra's internals. `test_internals.py` fails when one of them changes."""

import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.runnables import RunnableConfig
from langgraph._internal._config import ensure_config, patch_configurable
from langgraph._internal._constants import NULL_TASK_ID, RESUME
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint

_JSON = str | int | float | list | dict | None
SERVER_SWITCHES = ("__pregel_stream_messages_v2", "__pregel_strict_resume")


def without_client_switches(configurable: Mapping[str, Any]) -> dict[str, Any]:
    """Drop LangGraph's own keys where a client could have sent them, which is where their values are JSON."""
    return {
        name: value
        for name, value in configurable.items()
        if not (name.startswith("__pregel_") and isinstance(value, _JSON)) or name in SERVER_SWITCHES
    }


def configurable_of(*configs: RunnableConfig | None) -> dict[str, Any]:
    """Laid over that of the node which is calling, unless they name a thread of their own."""
    return dict(ensure_config(*configs).get("configurable", {}))


def is_nested(config: RunnableConfig) -> bool:
    """Whether another graph's task is calling. No client can send a function."""
    return callable(_switch(config, "send"))


def parent_context(config: RunnableConfig) -> Any:
    return _switch(config, "runtime").context


def remote_caller(config: RunnableConfig) -> str | None:
    """The task of the graph that is calling through a `RemoteGraph`, if one is."""
    return config.get("metadata", {}).get("langgraph_checkpoint_ns")


def named_answers(config: RunnableConfig) -> dict[str, Any]:
    """A parent's `Command(resume={ID: ANSWER})`, which a `RemoteGraph` sends along with the rest of its config."""
    answers = _switch(config, "resume_map")
    return answers if isinstance(answers, dict) else {}


def stores_each_step(config: RunnableConfig) -> bool:
    return _switch(config, "durability") != "exit"


def checkpointer_of(config: RunnableConfig, own: Any) -> BaseCheckpointSaver[Any] | None:
    saver = config.get("configurable", {}).get("__pregel_checkpointer", own)
    return saver if isinstance(saver, BaseCheckpointSaver) else None


def with_checkpointer(config: RunnableConfig, saver: BaseCheckpointSaver[Any]) -> RunnableConfig:
    return patch_configurable(config, {"__pregel_checkpointer": saver})


def resuming(config: RunnableConfig, is_so: bool) -> RunnableConfig:
    """Tell LangGraph whether to go on from the checkpoint, or to apply the input."""
    return patch_configurable(config, {"__pregel_resuming": is_so})


class Namespaces:
    """Numbers a task's second and later calls of a graph now, as LangGraph would once the run had begun.

    LangGraph counts on when it retries a task, so the work would start again. Here a retry gets the same numbers.
    """

    def __init__(self) -> None:
        self._tasks: WeakKeyDictionary[object, tuple[list[int], Counter[int]]] = WeakKeyDictionary()

    def assign(self, config: RunnableConfig) -> RunnableConfig:
        scratchpad, namespace = _switch(config, "scratchpad"), config.get("configurable", {})["checkpoint_ns"]
        numbers, calls = self._tasks.setdefault(scratchpad.get_null_resume, ([], Counter()))  # all attempts share it
        info = _switch(config, "runtime").execution_info
        attempt = info.node_attempt if info else 1
        if calls[attempt] == len(numbers):
            numbers.append(scratchpad.subgraph_counter())
        if number := numbers[calls[attempt]]:
            namespace = f"{namespace}|{number}"
        calls[attempt] += 1
        uncounted = replace(scratchpad, subgraph_counter=lambda: 0)
        return patch_configurable(config, {"checkpoint_ns": namespace, "__pregel_scratchpad": uncounted})


async def take_bare_answer(
    saver: BaseCheckpointSaver[Any], config: RunnableConfig, by_id: Callable[[Any], Awaitable[dict[str, Any]]]
) -> dict[str, Any]:
    """What `by_id` makes of a parent's `Command(resume=ANSWER)`. If that is nothing, the answer is left for others.

    LangGraph keeps it with the parent's checkpoint, and would give it to the next interrupt at the next resume.
    """
    read, address = _switch(config, "scratchpad").get_null_resume, config.get("configurable", {})
    if (answer := read(False)) is None:
        return {}
    if answers := await by_id(answer):
        read(True)
    place = {"thread_id": address["thread_id"], "checkpoint_ns": "", "checkpoint_id": address["checkpoint_map"][""]}
    await saver.aput_writes({"configurable": place}, [(RESUME, None)], NULL_TASK_ID)
    return answers


def answering(config: RunnableConfig, answers: Mapping[str, Any]) -> RunnableConfig:
    """A nested run's config, in which only answers that name their interrupt count."""
    deaf = replace(_switch(config, "scratchpad"), get_null_resume=lambda consume=False: None)
    named = {**(_switch(config, "resume_map") or {}), **answers}
    return patch_configurable(config, {"__pregel_scratchpad": deaf, "__pregel_resume_map": named})


def _switch(config: RunnableConfig, name: str) -> Any:
    return config.get("configurable", {}).get(f"__pregel_{name}")


def runs_next(checkpoint: Checkpoint, node: str) -> bool:
    return f"branch:to:{node}" in checkpoint["channel_values"]


def in_subgraph(node_namespace: str, graph_namespace: str = "") -> bool:
    return "|" in node_namespace.removeprefix(f"{graph_namespace}|")


def is_interrupt_id(key: object) -> bool:
    return len(str(key)) == 32


def become(graph: object, subclass: type) -> None:
    """`compile` cannot make a subclass, and a wrapper would be lost, since servers copy a graph by its class."""
    graph.__class__ = subclass


def aegra_app() -> Any:
    from aegra_api.main import app  # pyright: ignore[reportMissingImports]

    return app


def aegra_checkpointer() -> BaseCheckpointSaver[Any]:
    """Raises `ImportError` on any other server."""
    from aegra_api.core.database import db_manager  # pyright: ignore[reportMissingImports]

    return db_manager.get_checkpointer()


def is_aegras(saver: BaseCheckpointSaver[Any]) -> bool:
    return "aegra_api" in sys.modules and saver is aegra_checkpointer()


def aegra_is_cancelling(run_id: str) -> bool:
    """Whether a client asked for that. aegra also cancels the runs that it hands to another worker."""
    if "aegra_api" not in sys.modules:
        return False
    from aegra_api.core import active_runs  # pyright: ignore[reportMissingImports]

    return run_id in active_runs.explicit_run_cancellations


def is_sqlalchemy_outage(error: BaseException | None) -> bool:
    """Whether PostgreSQL is out of reach, starting or stopping. SQLAlchemy wraps the driver's error twice."""
    from asyncpg import OperatorInterventionError, PostgresConnectionError  # pyright: ignore[reportMissingImports]
    from sqlalchemy import exc  # pyright: ignore[reportMissingImports]

    passing = (OSError, OperatorInterventionError, PostgresConnectionError, exc.TimeoutError)
    while error and not (isinstance(error, passing) or getattr(error, "connection_invalidated", False)):
        error = error.__cause__
    return error is not None


def steady_aegra(patiently: Callable[..., Awaitable[Any]]) -> None:
    """Have aegra wait for PostgreSQL where it would fail a run or its watcher, and take a run while Redis is down."""
    from aegra_api.services import run_executor, run_waiters, worker_executor  # pyright: ignore[reportMissingImports]
    from redis import RedisError  # pyright: ignore[reportMissingImports]

    async def noting_outage(work: Callable[[], Awaitable[Any]]) -> Any:
        try:
            return await work()
        except Exception as error:
            if is_sqlalchemy_outage(error):
                raise ConnectionError from error
            raise

    def patient(function: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        return lambda *args, **named: patiently(lambda: noting_outage(lambda: function(*args, **named)), OSError)

    run_executor.start_run = patient(run_executor.start_run)
    run_executor.finalize_run = patient(run_executor.finalize_run)
    run_waiters.read_run_result = patient(run_waiters.read_run_result)
    worker_executor._is_run_terminal = patient(worker_executor._is_run_terminal)
    enqueue = worker_executor.WorkerExecutor.submit

    async def submit(self: Any, job: Any) -> None:
        with suppress(RedisError):  # the run is in PostgreSQL already, where the workers then look
            await enqueue(self, job)

    worker_executor.WorkerExecutor.submit = submit


async def set_up_aegra() -> None:
    """Start its logging, and bring its tables up to date."""
    from aegra_api.core.database import db_manager  # pyright: ignore[reportMissingImports]
    from aegra_api.core.migrations import run_migrations_async  # pyright: ignore[reportMissingImports]
    from aegra_api.utils.setup_logging import setup_logging  # pyright: ignore[reportMissingImports]

    setup_logging()
    await run_migrations_async()
    await db_manager.initialize()
    await db_manager.close()

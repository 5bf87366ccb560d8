"""Where a run's records are: its thread in Retinue's storage, and its place in the checkpointer."""

import uuid
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config
from langgraph.checkpoint.base import BaseCheckpointSaver

from .internals import Namespaces, configurable_of, is_nested, named_answers, with_checkpointer, without_client_switches
from .nesting import nested_thread

_THREAD = "__retinue_thread"
_ANSWERS = "__retinue_answers"
_CHECKPOINT = ("checkpoint_id", "checkpoint_ns", "checkpoint_map")
_NO_RECURSION_LIMIT = 10**9  # the limit on steps is the ledger's


def pinned(defaults: RunnableConfig | None, given: RunnableConfig | None, namespaces: Namespaces) -> RunnableConfig:
    """A run's config: with a thread, a server's id for the run, and none of LangGraph's switches that a client sent."""
    configurable = {"thread_id": str(uuid.uuid4())} | configurable_of(defaults, given)
    config: RunnableConfig = {**ensure_config(given), "configurable": configurable}
    if is_nested(config):
        config = namespaces.assign(config)
        configurable = config.get("configurable", {}) | {_THREAD: nested_thread(config)}
    else:
        ours = {_THREAD: str(configurable["thread_id"]), _ANSWERS: named_answers(config)}
        configurable = without_client_switches(configurable) | ours
    run_id = configurable.get("run_id")
    metadata = config.get("metadata", {}) | ({"run_id": str(run_id)} if run_id else {})
    return {**config, "configurable": configurable, "metadata": metadata, "recursion_limit": _NO_RECURSION_LIMIT}


def thread_of(config: RunnableConfig) -> str:
    """For a config that is pinned, or a node's."""
    return config.get("configurable", {})[_THREAD]


def remote_answers(config: RunnableConfig) -> dict[str, Any]:
    """What the graph that calls through a `RemoteGraph` was resumed with, by interrupt id."""
    return config.get("configurable", {})[_ANSWERS]


def namespace_of(config: RunnableConfig) -> str:
    return config.get("configurable", {})["checkpoint_ns"] if is_nested(config) else ""


def latest(config: RunnableConfig) -> RunnableConfig:
    """Without the checkpoint that a client chose."""
    configurable = config.get("configurable", {})
    return {**config, "configurable": {name: value for name, value in configurable.items() if name not in _CHECKPOINT}}


def address_of(config: RunnableConfig, saver: BaseCheckpointSaver[Any]) -> RunnableConfig:
    """Names the root agent's latest checkpoint."""
    place = {"thread_id": str(config.get("configurable", {})["thread_id"]), "checkpoint_ns": namespace_of(config)}
    return with_checkpointer({"configurable": place}, saver)

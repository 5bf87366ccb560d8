"""What a run needs when it is a node, or a tool, of someone else's graph.

Its checkpoints are then the parent's, under the namespace of the parent's task. All else is in a thread of its own.
"""

import asyncio
import time
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from ..errors import StorageError
from ..messages import short_id
from .internals import stores_each_step

_PARENT_SECONDS = 60


def nested_thread(config: RunnableConfig) -> str:
    """The same whenever the parent's task is resumed, and different for each task that runs beside it."""
    address = config.get("configurable", {})
    return f"{address['thread_id']}-{short_id(address['checkpoint_ns'])}"


async def parent_stored(saver: BaseCheckpointSaver[Any], config: RunnableConfig) -> None:
    """Wait for the checkpoints of the graphs above, which by default are stored while their next step runs.

    The namespace comes from them, so after a crash that lost one the work would start again under another.
    """
    if not stores_each_step(config):
        return
    address, deadline = config.get("configurable", {}), time.monotonic() + _PARENT_SECONDS
    for namespace, id in address.get("checkpoint_map", {}).items():
        place = {"thread_id": address["thread_id"], "checkpoint_ns": namespace, "checkpoint_id": id}
        while await saver.aget_tuple({"configurable": place}) is None:
            if time.monotonic() > deadline:
                raise StorageError("The parent graph's checkpoint was not stored; check its checkpointer.")
            await asyncio.sleep(0.02)

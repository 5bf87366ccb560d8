"""A run's checkpointer, whose writes travel with the run's next record instead of taking transactions of their own.

A step reads or writes its journal before it spends or acts, so the checkpoint that gave it its key is stored first.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    DeltaChannelHistory,
)

from .batch import Batch
from .database import Sql, T

Blocking = BaseCheckpointSaver[Any]


class BatchedSaver(BaseCheckpointSaver[Any]):
    def __init__(
        self,
        original: BaseCheckpointSaver[Any],
        batch: Batch,
        writer: Callable[[Sql], Blocking],
        read: Callable[[Callable[[Blocking], Any]], Awaitable[Any]],
    ) -> None:
        """`writer` gives a saver of `original`'s tables inside a transaction. `read` calls a function with one."""
        super().__init__(serde=original.serde)
        self._original, self._batch, self._writer, self._reader = original, batch, writer, read
        self._history: tuple[object, Mapping[str, DeltaChannelHistory]] | None = None

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._history = None
        self._batch.later(lambda sql: self._writer(sql).put(config, checkpoint, metadata, new_versions))
        place = {name: config.get("configurable", {})[name] for name in ("thread_id", "checkpoint_ns")}
        return {"configurable": place | {"checkpoint_id": checkpoint["id"]}}

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        writes = list(writes)
        self._batch.later(lambda sql: self._writer(sql).put_writes(config, writes, task_id, task_path))
        if any(channel in WRITES_IDX_MAP for channel, _ in writes):  # a client looks for an interrupt at once
            await self._batch.flush()

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._read(lambda saver: saver.get_tuple(config))

    async def alist(self, config: RunnableConfig | None, **choice: Any) -> AsyncIterator[CheckpointTuple]:
        for found in await self._read(lambda saver: list(saver.list(config, **choice))):
            yield found

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        """The last is remembered until the next checkpoint, since a run may look at its state before it starts."""
        asked = config.get("configurable", {})["checkpoint_id"], list(channels)
        if (known := self._history) is None or known[0] != asked:
            found = await self._read(lambda saver: saver.get_delta_channel_history(config=config, channels=channels))
            self._history = known = asked, found
        return known[1]

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._original.get_next_version(current, channel)

    async def _read(self, read: Callable[[Blocking], T]) -> T:
        await self._batch.flush()
        return await self._reader(read)

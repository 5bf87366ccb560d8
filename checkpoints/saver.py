"""LangGraph's SQLite saver, on Retinue's own connection: one file, one writer, and the same clear errors."""

import sqlite3
import zlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    DeltaChannelHistory,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from .batch import Batch
from .batched_saver import BatchedSaver
from .database import T
from .sqlite import SqliteDatabase

_PACKED = "+zlib"


class _Compressed(JsonPlusSerializer):
    """A checkpoint is mostly channel names and ids that repeat, and shrinks to about half."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return (kind + _PACKED, zlib.compress(data, 1)) if len(data) > 256 else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, payload = data
        if kind.endswith(_PACKED):
            kind, payload = kind.removesuffix(_PACKED), zlib.decompress(payload)
        return super().loads_typed((kind, payload))


class _InTransaction(SqliteSaver):
    """Leaves the commit to its caller. A run reads before it writes, so the tables are there."""

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with closing(self.conn.cursor()) as cursor:
            yield cursor


class Saver(BaseCheckpointSaver[int]):
    def __init__(self, database: SqliteDatabase) -> None:
        super().__init__(serde=_Compressed())
        self._database = database
        self._inner: SqliteSaver | None = None

    def batched(self, batch: Batch) -> BatchedSaver:
        return BatchedSaver(self, batch, lambda sql: _InTransaction(sql.connection, serde=self.serde), self._call)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._call(lambda saver: saver.get_tuple(config))

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        for found in await self._call(
            lambda saver: list(saver.list(config, filter=filter, before=before, limit=limit))
        ):
            yield found

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await self._call(lambda saver: saver.put(config, checkpoint, metadata, new_versions))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await self._call(lambda saver: saver.put_writes(config, writes, task_id, task_path))

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return await self._call(lambda saver: saver.get_delta_channel_history(config=config, channels=channels))

    async def adelete_thread(self, thread_id: str) -> None:
        await self._call(lambda saver: saver.delete_thread(thread_id))

    async def _call(self, work: Callable[[SqliteSaver], T]) -> T:
        def in_transaction(connection: sqlite3.Connection) -> T:
            self._inner = self._inner or SqliteSaver(connection, serde=self.serde)
            # The saver counts on implicit transactions. Without them a kill could store half of a task's writes.
            connection.isolation_level = "IMMEDIATE"
            try:
                with connection:
                    return work(self._inner)
            finally:
                connection.isolation_level = None

        return await self._database.call(lambda db: in_transaction(db.conn))

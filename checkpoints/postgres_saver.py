"""Keeps a server's PostgreSQL checkpoints on Retinue's own connections, which wait out an outage."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import psycopg
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.postgres import PostgresSaver  # pyright: ignore[reportMissingImports]
from langgraph.checkpoint.serde.base import SerializerProtocol

from .batch import Batch
from .batched_saver import BatchedSaver
from .database import Sql


def batched(servers: BaseCheckpointSaver[Any], batch: Batch) -> BatchedSaver:
    """`servers` is the server's own saver, on the same database as `batch`."""
    saver = partial(_InTransaction, serde=servers.serde)
    return BatchedSaver(servers, batch, saver, lambda read: batch.transact(lambda sql: read(saver(sql)), write=False))


class _InTransaction(PostgresSaver):
    def __init__(self, sql: Sql, serde: SerializerProtocol) -> None:
        self.conn, self.serde = sql.connection, serde

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[psycopg.Cursor[Any]]:
        with psycopg.Cursor(self.conn) as cursor:
            cursor.format = psycopg.pq.Format.BINARY  # as LangGraph's own cursors are
            yield cursor

"""Writes a server's PostgreSQL checkpoints on Retinue's own connections, with prepared statements."""

from collections.abc import Iterator
from contextlib import contextmanager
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
    return BatchedSaver(servers, lambda sql: _InTransaction(sql, servers.serde), batch, psycopg.OperationalError)


class _InTransaction(PostgresSaver):
    def __init__(self, sql: Sql, serde: SerializerProtocol) -> None:
        self.conn, self.serde = sql.connection, serde

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[psycopg.Cursor[Any]]:
        with psycopg.Cursor(self.conn) as cursor:
            yield cursor

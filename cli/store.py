"""Opens what is stored, for a command that runs no graph."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TYPE_CHECKING

from ..errors import RetinueError, UsageError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from ..checkpoints.database import Database
    from ..checkpoints.threads import Thread, Threads
    from ..models.embeddings import Embedder
    from ..settings import Settings


@asynccontextmanager
async def open_threads() -> AsyncIterator["Threads"]:
    from ..checkpoints.sqlite import SqliteDatabase
    from ..checkpoints.threads import Threads
    from ..config.loading import locate_home

    async with aclosing(SqliteDatabase(locate_home())) as database:
        yield Threads(database)


@asynccontextmanager
async def open_store(settings: "Settings", command: str) -> AsyncIterator[tuple["Database", "Embedder | None"]]:
    """A hosted embedder's cost is entered under the name of the `command`."""
    from ..agent.command_spending import command_embedder
    from ..checkpoints.sqlite import SqliteDatabase

    async with aclosing(SqliteDatabase(settings.home)) as database, AsyncExitStack() as stack:
        if embedder := command_embedder(settings, database, command):
            stack.push_async_callback(embedder.close)
        yield database, embedder


async def chosen(threads: "Threads", name: str | None, last: bool) -> "Thread":
    from ..settings import LOCAL_USER

    if (name is None) != last:
        raise UsageError("Name one thread, or give --last.")
    return await threads.get(name, LOCAL_USER)


def complete_thread(context: object, parameter: object, typed: str) -> list["CompletionItem"]:
    """The latest threads whose names start so, for a shell's completion."""
    import asyncio

    from click.shell_completion import CompletionItem

    from ..settings import LOCAL_USER
    from .terminal_text import printable

    async def latest() -> "list[Thread]":
        async with open_threads() as threads:
            return await threads.recent(LOCAL_USER, limit=200)

    try:
        found = asyncio.run(latest())
    except RetinueError:
        return []
    return [CompletionItem(each.id, help=printable(each.title[:60])) for each in found if each.id.startswith(typed)]

"""What both databases promise: transactions, locks and leases."""

import asyncio
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from databases import open_database

from retinue.checkpoints.journal import Journal
from retinue.errors import StorageError

HOLDER = """
import asyncio, sys
from databases import open_database
async def hold():
    async with open_database(sys.argv[1]).lease("t") as held:
        print(held, flush=True)
        await asyncio.to_thread(sys.stdin.read)
asyncio.run(hold())
"""


async def test_a_failed_transaction_stores_nothing(database):
    journal = Journal(database, "t")

    def fail(sql):
        journal.record(sql, "key", 1)
        raise KeyError

    with pytest.raises(KeyError):
        await database.transact(fail)
    assert await journal.outcome("key") is None


async def test_marks_and_percent_signs_in_text_are_text(database):
    row = await database.transact(lambda sql: sql.row("SELECT '?%' AS one, ? AS other", "%s ? $1"), write=False)
    assert row == {"one": "?%", "other": "%s ? $1"}


async def test_a_newer_format_is_refused(database, database_address):
    await database.transact(lambda sql: sql.execute("INSERT INTO retinue_format VALUES (999)"))
    older = open_database(database_address)
    with pytest.raises(StorageError, match="upgrade Retinue"):
        await Journal(older, "t").begin("key")
    await older.close()


async def test_several_workers_can_create_the_store_at_once(database_address):
    workers = [open_database(database_address) for _ in range(4)]
    await asyncio.gather(*(Journal(each, "t").finish(str(number), number) for number, each in enumerate(workers)))
    assert [await Journal(workers[0], "t").outcome(str(number)) for number in range(4)] == [0, 1, 2, 3]
    await asyncio.gather(*(each.close() for each in workers))


async def test_a_lease_has_one_holder_even_in_one_process(database):
    async with database.lease("t") as first:
        async with database.lease("t") as second, database.lease("u") as other:
            assert (first, second, other) == (True, False, True)
        assert await database.leased("t")
    assert not await database.leased("t")


async def test_a_lease_is_free_after_a_cancellation_in_the_middle_of_taking_it(database):
    async def take():
        async with database.lease("name") as ours:
            return ours

    assert await take()
    for attempt in (take, lambda: database.leased("name")):
        task = asyncio.create_task(attempt())
        await asyncio.sleep(0)
        time.sleep(0.05)  # the worker thread gets the lock, and the task has not yet heard
        assert task.cancel()
        await asyncio.wait([task])
        assert await take()


async def test_more_leases_than_postgres_has_connections(database):
    async with AsyncExitStack() as stack:
        assert all([await stack.enter_async_context(database.lease(str(number))) for number in range(200)])


async def test_a_killed_process_frees_its_lease(database, database_address):
    support = Path(__file__).parents[1] / "support"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, database_address], cwd=support, **pipes) as holder:
        assert holder.stdout.readline() == b"True\n"
        async with database.lease("t") as held:
            assert not held
        holder.kill()
    while await database.leased("t"):
        await asyncio.sleep(0.01)
    async with database.lease("t") as held:
        assert held

import asyncio

import pytest
from daemons import free_port

from retinue.errors import StorageError

psycopg = pytest.importorskip("psycopg")

from retinue.checkpoints.journal import Journal  # noqa: E402
from retinue.checkpoints.postgres import PostgresDatabase  # noqa: E402
from retinue.checkpoints.postgres_leases import lock_key  # noqa: E402

CUT = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'retinue'"


@pytest.fixture
async def store(postgres_url):
    store = PostgresDatabase(postgres_url, schema="cut", connections=1)
    yield store
    await store.close()


@pytest.mark.needs("initdb", "pgvector")
async def test_work_and_leases_go_on_after_the_connections_are_cut(store, postgres_url):
    await Journal(store, "t").finish("before", 1)
    async with store.lease("t"):
        with psycopg.connect(postgres_url) as operator:
            operator.execute(CUT)
        await Journal(store, "t").finish("after", 2)
        while not await store.leased("t"):
            await asyncio.sleep(0.05)
    assert not await store.leased("t")
    assert await Journal(store, "t").outcome("after") == 2


@pytest.mark.needs("initdb", "pgvector")
@pytest.mark.parametrize("at_work", [False, True], ids=["idle", "at_its_next_transaction"])
async def test_a_holder_stops_when_its_lease_went_to_another_meanwhile(store, postgres_url, monkeypatch, at_work):
    holding, lost = asyncio.Event(), asyncio.Event()
    monkeypatch.setattr("retinue.checkpoints.postgres_leases._LOOK_SECONDS", 1000 if at_work else 0.05)

    async def hold():
        async with store.lease("t"):
            holding.set()
            await lost.wait()
            await (Journal(store, "t").outcome("next") if at_work else asyncio.Event().wait())

    holder = asyncio.create_task(hold())
    await holding.wait()
    with psycopg.connect(postgres_url, autocommit=True) as rival, psycopg.connect(postgres_url) as operator:
        waiting = asyncio.to_thread(rival.execute, "SELECT pg_advisory_lock(%s)", [lock_key("cut", "lease", "t")])
        taken = asyncio.create_task(waiting)
        while not operator.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone():
            await asyncio.sleep(0.01)
        operator.execute(CUT)
        await taken
        lost.set()
        await asyncio.wait([holder])
    assert holder.cancelled()


async def test_an_absent_server_is_explained_without_its_password():
    store = PostgresDatabase(f"postgresql://me:hunter22@127.0.0.1:{free_port()}/db")
    with pytest.raises(StorageError, match="check it and DATABASE_URL") as raised:
        await Journal(store, "t").begin("key")
    assert "hunter22" not in str(raised.value)
    await store.close()

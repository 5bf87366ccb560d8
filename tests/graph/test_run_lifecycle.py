import asyncio
from collections import Counter
from contextlib import aclosing

from roles import cast, delegate, respond
from scripted import call, in_turn, shell

import retinue
import retinue.computer.workspace
from retinue.checkpoints.batch import Batch
from retinue.checkpoints.database import EVICTED
from retinue.checkpoints.ledger import Ledger
from retinue.checkpoints.saver import Saver
from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.checkpoints.threads import Threads
from retinue.models.client import Client


async def test_hosted_embeddings_are_charged_to_the_agent_that_asks(run, server, home):
    server.pages["/v1/embeddings"] = {"data": [{"embedding": [1, 0]}]}
    server.script = cast(
        [delegate("Keep a port.", name="ann"), respond()],
        Keep=[call("memory_save", text="The staging port is 5433"), call("memory_load", query="staging"), respond()],
    )
    hosted = {"model": "hosted", "base_url": server.url, "price": 1000}
    result = await run("Hi", embeddings=hosted, price={"input": 0, "output": 0})
    database = SqliteDatabase(home)
    spent = await Ledger(database, "local").breakdown("agent")
    await database.close()
    assert spent["root/ann"].cost_usd > 0
    assert spent["root"].cost_usd + spent["root/ann"].cost_usd == result.usage.cost_usd


async def test_a_worker_whose_lease_has_gone_stores_no_result(run, server, workspace, home):
    server.script = in_turn(shell("touch begun; until [ -e go ]; do sleep 0.02; done"), respond())
    first = asyncio.create_task(run("Job"))
    while not (workspace / "begun").exists():
        await asyncio.sleep(0.02)
    first.cancel(EVICTED)
    await asyncio.wait([first])
    async with aclosing(SqliteDatabase(home)) as database:
        assert (await Threads(database).get("t", "local")).result is None
    (workspace / "go").touch()
    assert (await retinue.aresume("t")).usage.model_calls == 2


async def test_what_a_step_costs(run, server, monkeypatch):
    """Seven transactions carry its checkpoints too. Only new messages are counted, and no wall is worked out again."""
    calls, at_request = Counter(), []

    def count(owner, name, amount=lambda *_: 1):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *given, **named: calls.update({name: amount(*given)}) or real(*given, **named)
        )

    def script(asked):
        at_request.append(calls.copy())
        return shell(f"echo {asked.turn} >> log") if asked.turn < 5 else respond()

    count(Batch, "transact")
    count(Saver, "aput")
    count(Client, "estimate", lambda _, request: len(request.messages))
    count(retinue.computer.workspace, "hiding_rules")
    monkeypatch.setattr("retinue.graph.monitor._TICK", 1000)
    monkeypatch.setattr("retinue.graph.monitor._LONGEST_TICK", 1000)
    server.script = script
    await run("Job")
    assert at_request[5] - at_request[3] == {"transact": 2 * 7, "estimate": 2 * 2}

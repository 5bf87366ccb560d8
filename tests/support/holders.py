"""Seeded trees of holds. As a script (HOME SEED BUDGET) it holds, waits for a line, and runs trees until killed."""

import asyncio
import random
import sys
from contextlib import suppress
from pathlib import Path

from retinue.checkpoints.capacity import Capacity
from retinue.checkpoints.roster import Roster
from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.errors import ToolError
from retinue.settings import Settings

MODELS = {"small": 1, "medium": 2.5, "large": 4}


async def tree(capacity, roster, key, within=()):
    """Agents on models and tools, in parallel and nested, some of which fail or are cancelled."""
    chance = random.Random(key)
    what = chance.choice([*MODELS, "tool", "tool"])
    amount = MODELS.get(what) or chance.uniform(0, 5)
    with suppress(ToolError, TimeoutError):
        async with (
            asyncio.timeout(chance.choice([None, None, None, 0.05])),
            roster.working("worker"),
            capacity.hold(key, what, amount, within=within, shared=what in MODELS),
        ):
            await asyncio.sleep(chance.uniform(0, 0.03))
            async with asyncio.TaskGroup() as children:  # a cancelled `gather` returns before all have let go
                for n in range(chance.randint(0, 3) if len(within) < 2 else 0):
                    children.create_task(tree(capacity, roster, f"{key}/{n}", (*within, key)))
            if chance.random() < 0.2:
                raise ToolError("a fault")


async def main(home, seed, budget):
    database = SqliteDatabase(Path(home))
    capacity, roster = Capacity(database, Settings(resource_budget=budget)), Roster(database, "local")
    async with roster.working("worker"), capacity.hold(seed, "process", 0.5):
        print("holding", flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        for number in range(10_000):
            await tree(capacity, roster, f"{seed}.{number}", (seed,))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

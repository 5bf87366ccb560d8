"""The processor time of a thread's late goals beside its first ones, for Retinue and for the least that LangGraph does.

    python benchmarks/long_thread.py [GOALS]

Each of Retinue's goals is one command and an answer, on a graph that is built once, as in a chat or on a server.
The scripted model's time is not counted. The floor is a graph with Retinue's state and checkpointer, whose nodes only
add the same number of messages. Last comes the floor for one step of a long run: three such supersteps.
"""

import asyncio
import multiprocessing
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.graph import END, START, StateGraph

from retinue.checkpoints.saver import Saver
from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.state import State
from retinue.threads.runner import open_thread

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from scripted import Asked, Say, ScriptedServer, shell

FIRST, LAST = 10, 50  # the last span a whole round of snapshots, since a goal costs least just after one

WRITES = ("transcript", "transcript", "transcript", None, "transcript", None, "messages")  # a goal's seven supersteps
KEPT = 100  # of the floor's transcript, in place of compaction


def script(asked: Asked) -> Say:
    return Say("Done.") if asked["messages"][-1]["role"] == "tool" else shell("echo 1")


def adding(channel: str | None) -> Callable[[State], Awaitable[dict[str, Any]]]:
    async def node(state: State) -> dict[str, Any]:
        oldest = state["transcript"][:-KEPT] if channel == "transcript" else []
        added = [AIMessage("Done.", id=uuid.uuid4().hex), *(RemoveMessage(str(each.id)) for each in oldest)]
        return {channel: added} if channel else {}

    return node


async def measure(name: str, goal: Callable[[str], Awaitable[Any]], goals: int) -> None:
    await goal("Run the command.")  # imports, and the model's details
    spent = []
    for number in range(goals):
        before = time.process_time()
        await goal(f"Run command number {number}.")
        spent.append(1000 * (time.process_time() - before))
    first, last = statistics.mean(spent[:FIRST]), statistics.mean(spent[-LAST:])
    print(f"{name:8} the first {FIRST} goals {first:.1f} ms each, the last {LAST} {last:.1f}: {last / first:.2f}")


async def step_floor(saver: Saver, steps: int = 1000) -> None:
    left = iter(range(steps - 1, -1, -1))

    async def onward(state: State) -> str:
        return "memory" if next(left) else END

    nodes = [("memory", adding(None)), ("planner", adding("transcript")), ("tool_executor", adding("transcript"))]
    builder = StateGraph(State).add_sequence(nodes).add_edge(START, "memory")
    graph, before = builder.add_conditional_edges("tool_executor", onward).compile(saver), time.process_time()
    await graph.ainvoke({"messages": []}, {"configurable": {"thread_id": "steps"}}, durability="sync")
    print(f"Floor    {1000 * (time.process_time() - before) / steps:.1f} ms a step over {steps:,}")


async def main(folder: Path, url: str, goals: int) -> None:
    (work := folder / "work").mkdir()
    settings = {"home": folder / "home", "workspace": work, "base_url": url, "verify": "checks", "memory": False}

    async with open_thread("long", settings | {"context_window": 16_000}, resuming=False) as runner:

        async def ours(goal: str) -> None:
            result = await runner.start(goal)
            assert (result.status, result.usage.model_calls) == ("unverified", 2), result

        await measure("Retinue", ours, goals)
    async with aclosing(SqliteDatabase(folder / "floor")) as database:
        nodes = [(f"node{number}", adding(channel)) for number, channel in enumerate(WRITES)]
        graph = StateGraph(State).add_sequence(nodes).add_edge(START, "node0").compile(Saver(database))
        config: Any = {"configurable": {"thread_id": "long"}}
        await measure("Floor", lambda goal: graph.ainvoke({"messages": [goal]}, config, durability="sync"), goals)
        await step_floor(Saver(database))


if __name__ == "__main__":
    server = ScriptedServer(script, keep_requests=False)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name), server.url, int(sys.argv[1]) if sys.argv[1:] else 500))

"""Many threads at once on `retinue serve`, against a bare LangGraph tool loop on the same server.

Run `eval "$(.ci/install-servers)"`, then `python benchmarks/server_load.py [THREADS [STEPS]]`.
Each step is a scripted model call of 200 ms and one shell command. The floor is the bare loop with what Retinue's
promises need of LangGraph: three supersteps a step, each stored before the next begins.
"""

import asyncio
import json
import signal
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg
from langgraph_sdk import get_client

from retinue.server.launch import write_config

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
import daemons
from scripted import Asked, Say, ScriptedServer, shell

MODEL_SECONDS = 0.2


def script(asked: Asked, steps: int) -> Say:
    log = asked.text.partition("Count into ")[2][:32]
    reply = shell(f"echo {asked.turn} >> {log}") if asked.turn < steps else Say("Counted.")
    reply.delay = MODEL_SECONDS
    return reply


async def load(url: str, token: str, graph: str, threads: int, steps: int, folder: Path) -> tuple[float, int]:
    """The seconds until the last thread has ended, and how many did not run each command once, in order."""
    logs = [uuid.uuid4().hex for _ in range(threads)]
    durability = "sync" if graph == "floor" else "async"
    async with get_client(url=url, api_key=token) as client:

        async def start(log: str) -> None:
            goal: Any = {"messages": [{"role": "user", "content": f"Count into {log}"}]}
            await client.runs.create(log, graph, input=goal, context={"verify": "checks"}, durability=durability)

        began, ended = time.monotonic(), len(await client.threads.search(status="idle", limit=1000))
        await asyncio.gather(*map(start, logs))
        while await client.threads.search(status="busy", limit=1):  # noqa: ASYNC110 - aegra's `join` looks every 2 s
            await asyncio.sleep(0.5)
        seconds = time.monotonic() - began
        ended = len(await client.threads.search(status="idle", limit=1000)) - ended
    return seconds, threads - min(ended, _complete(folder, logs, steps))


def _complete(folder: Path, logs: list[str], steps: int) -> int:
    written = {path.name: path.read_text().split() for path in folder.rglob("*") if path.name in logs}
    return sum(written.get(log) == [str(step) for step in range(steps)] for log in logs)


@contextmanager
def watching(worker: psutil.Process, database: daemons.Daemon, threads: int, steps: int) -> Iterator[dict[str, float]]:
    """Fills in what the block used. The figures for the whole machine hold only if nothing else runs on it."""
    used, peaks, ended = dict[str, float](), list[tuple[int, int, int]](), threading.Event()
    postgres = psutil.Process(database.process.pid)

    def totals() -> dict[str, float]:
        machine, backends = psutil.cpu_times(), 0.0
        for each in (postgres, *postgres.children()):
            with suppress(psutil.NoSuchProcess):
                backends += sum(each.cpu_times()[:4])
        return {
            "ms of the worker's CPU a step": 1000 * sum(worker.cpu_times()[:2]),
            "ms of PostgreSQL's CPU a step": 1000 * backends,
            "ms of the machine's CPU a step": 1000 * (machine.user + machine.nice + machine.system),
            "commits that write, a step": ask("SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint"),
        }

    def ask(query: str) -> int:
        return connection.execute(query.encode()).fetchall()[0][0]

    def sample() -> None:
        while True:
            clients = ask("SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'")
            peaks.append((psutil.virtual_memory().used, worker.memory_info().rss, clients))
            if ended.wait(1):
                return

    with psycopg.connect(database.url, autocommit=True) as connection:
        before, sampler = totals(), threading.Thread(target=sample)
        sampler.start()
        try:
            yield used
        finally:
            ended.set()
            sampler.join()
        used |= {what: (total - before[what]) / threads / steps for what, total in totals().items()}
    memory, resident, clients = map(max, zip(*peaks, strict=True))
    used["MB of the machine's memory a thread"] = (memory - peaks[0][0]) / 1e6 / threads
    used |= {"MB for the worker": resident / 1e6, "connections to PostgreSQL": clients}


def main(threads: int = 100, steps: int = 20) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = stack.enter_context(ScriptedServer(lambda asked: script(asked, steps), keep_requests=False))
        config = write_config(folder)
        both = json.loads(config.read_text())
        peer = Path(__file__).resolve().with_name("bare_loop.py")
        both["graphs"] |= {"bare": f"{peer}:graph", "floor": f"{peer}:floor"}
        config.write_text(json.dumps(both))
        database = stack.enter_context(daemons.postgres_daemon())
        env = daemons.environment(
            folder / "home",
            model,
            DATABASE_URL=database.url,
            REDIS_URL=stack.enter_context(daemons.redis()),
            AEGRA_CONFIG=str(config),
        )
        token = daemons.serve(env, "tokens", "add", "load")
        worker = stack.enter_context(daemons.worker(folder, env, "--jobs", threads, "--max-runs", threads))
        url, seconds, process = worker.until_served("/health").url, {}, psutil.Process(worker.process.pid)
        for graph in ("bare", "floor", "retinue"):
            asyncio.run(load(url, token, graph, 1, steps, folder))  # imports, and the package environment
            with watching(process, database, threads, steps) as used:
                seconds[graph], lost = asyncio.run(load(url, token, graph, threads, steps, folder))
            print(f"{graph:8} {threads} threads of {steps} steps: {seconds[graph]:.1f} s, {lost} lost", flush=True)
            print(*(f"         {figure:.1f} {what}" for what, figure in used.items()), sep="\n", flush=True)
    ours, floor = (seconds[graph] / seconds["bare"] for graph in ("retinue", "floor"))
    print(f"ratio    {ours:.2f} (the target is at most 1.5, and the floor's is {floor:.2f})")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    main(*map(int, sys.argv[1:]))

"""Runs many users' threads on three workers, while workers are killed and PostgreSQL and Redis are restarted.

Run `eval "$(.ci/install-servers)"`, then `python benchmarks/soak.py [THREADS]`. It exits with 1 if anything went wrong.
Each thread runs commands that append a line to a file. Every fifth would go on for ever, and must pause at its budget.
"""

import json
import re
import signal
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
from langgraph_sdk import get_sync_client

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
import daemons
from scripted import Asked, Say, ScriptedServer, shell

USERS = ("ann", "bob", "cat", "dan")
COMMANDS = 4
DOLLARS_A_MILLION = 10  # input tokens; output is free
OUTAGE_SECONDS = 10
LONGEST_SECONDS = 900


@dataclass
class Job:
    user: str
    endless: bool
    dollars: float = 0
    """What the provider would charge, counted on its side."""
    seen: int = 0
    """How many commands' results the model has been sent."""

    @property
    def budget(self) -> float:
        return 0.2 if self.endless else 5


class Model:
    def __init__(self, jobs: dict[str, Job]) -> None:
        self.jobs, self.open, self.wrong = jobs, threading.Event(), set[str]()

    def __call__(self, asked: Asked) -> Say:
        self.open.wait()
        job = self.jobs[thread := re.findall(r"Count for (\S+)", asked.text)[0]]
        job.dollars += asked.size // 4 * DOLLARS_A_MILLION / 1e6
        job.seen = max(job.seen, turn := asked.turn)
        if turn and f"out-42-{turn - 1}" not in asked.results[-1]:
            self.wrong.add(f"{thread} step {turn}: {asked.results[-1][:200]}")
        if turn == COMMANDS and not job.endless:
            return Say("Counted.")
        return Say("", shell(f"echo {turn} >> log; sleep 0.5; echo out-$((6 * 7))-{turn}").calls, delay=0.2)


def restart(*servers: daemons.Daemon, ending: signal.Signals | None = None) -> None:
    for server in servers:
        server.stop(ending)
    time.sleep(OUTAGE_SECONDS)
    for server in servers:
        server.start().until_logged(daemons.READY)


def replace(worker: daemons.Daemon) -> None:
    worker.stop(signal.SIGKILL)
    worker.start()


def faults(
    workers: list[daemons.Daemon], postgres: daemons.Daemon, redis: daemons.Daemon
) -> Iterator[tuple[str, Callable[[], None]]]:
    yield "a worker is killed", partial(replace, workers[0])
    yield "PostgreSQL is restarted", partial(restart, postgres)
    yield "a worker is killed", partial(replace, workers[1])
    yield "Redis is killed, and loses its data", partial(restart, redis, ending=signal.SIGKILL)
    yield "a worker is killed", partial(replace, workers[2])
    yield "PostgreSQL and Redis crash", partial(restart, postgres, redis, ending=signal.SIGQUIT)


def statuses(database_url: str) -> Counter[str]:
    with psycopg.connect(database_url) as connection:
        return Counter(status for (status,) in connection.execute("SELECT status FROM runs"))


def tally(home: Path, jobs: dict[str, Job]) -> Counter[str]:
    total = Counter[str]()
    for thread, job in jobs.items():
        log = home / "users" / job.user / "workspaces" / thread / "log"
        done = Counter(log.read_text().split() if log.exists() else ())
        wanted = range(job.seen if job.endless else COMMANDS)
        total.update(
            effects=len(done),
            lost=sum(not done[str(number)] for number in wanted),
            repeated=done.total() - len(done),
            past_a_cap=int(job.dollars > job.budget),
        )
    return total


def soak(stack: ExitStack, folder: Path, threads: int) -> dict[str, Any]:
    jobs = {str(uuid.uuid4()): Job(USERS[number % len(USERS)], number % 5 == 4) for number in range(threads)}
    server = stack.enter_context(ScriptedServer(model := Model(jobs), keep_requests=False))
    postgres, redis = stack.enter_context(daemons.postgres_daemon()), stack.enter_context(daemons.redis_daemon())
    price = json.dumps({"input": DOLLARS_A_MILLION, "output": 0})
    env = daemons.environment(
        folder / "home", server, DATABASE_URL=postgres.url, REDIS_URL=redis.url, RETINUE_PRICE=price
    )
    env |= {"SQLALCHEMY_POOL_SIZE": "3", "SQLALCHEMY_MAX_OVERFLOW": "7", "LANGGRAPH_MAX_POOL_SIZE": "10"}
    tokens = {user: daemons.serve(env, "tokens", "add", user) for user in USERS}
    workers = [stack.enter_context(daemons.worker(folder, env, "--jobs", 15, "--max-runs", threads)) for _ in range(3)]
    url, *_ = [worker.until_served("/health").url for worker in workers]
    clients = {user: stack.enter_context(get_sync_client(url=url, api_key=token)) for user, token in tokens.items()}
    for thread, job in jobs.items():
        goal: Any = {"messages": [{"role": "user", "content": f"Count for {thread} now"}]}
        clients[job.user].runs.create(thread, "retinue", input=goal, context={"verify": "checks", "budget": job.budget})
    model.open.set()
    began, due = time.monotonic(), list(faults(workers, postgres, redis))
    between = threads // (len(due) + 2)

    def until_ended(count: int) -> Counter[str]:
        while (now := statuses(postgres.url))["pending"] + now["running"] > threads - count:
            if time.monotonic() - began > LONGEST_SECONDS:
                break
            time.sleep(1)
        return now

    for number, (name, strike) in enumerate(due, 1):
        print(f"{name}, at {dict(until_ended(number * between))}", file=sys.stderr, flush=True)
        strike()
    ended, endless = until_ended(threads), sum(job.endless for job in jobs.values())
    wanted = Counter(success=threads - endless, interrupted=endless)
    counts = {"ended_wrongly": (ended - wanted).total(), **tally(folder / "home", jobs)}
    return {"runs": ended, "seconds": round(time.monotonic() - began), **counts, "wrong_results": sorted(model.wrong)}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, ExitStack() as servers:
        found = soak(servers, Path(name), int(sys.argv[1]) if sys.argv[1:] else 200)
    print(json.dumps(found))
    sys.exit(any(found[each] for each in ("ended_wrongly", "lost", "repeated", "past_a_cap", "wrong_results")))

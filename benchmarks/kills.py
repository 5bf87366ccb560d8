"""Kills runs at random moments and resumes them, then counts the effects that were lost or repeated.

    python benchmarks/kills.py [--kills 200] [--seed 1]
    python benchmarks/kills.py --agent nested     # Retinue as a node of another graph, on that graph's checkpointer
    uv run --with deepagents benchmarks/kills.py --agent deepagents

The work is the same for all: a root and three parallel subordinates, each of which runs commands that append a line
to a file. Two of the subordinates ask the user a question on the way.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

from killing import Killer, start_or_resume
from scripted import Asked, Say, ScriptedServer, call, shell, together

WORKERS = {"ann": True, "bob": False, "cat": True}  # whether it asks a question
COMMANDS = 4
EFFECTS = [f"{name}-{number}" for name in ("boss", *WORKERS) for number in range(COMMANDS)]
FIRST_USED = ["genai_prices", "httpcore", "sqlite_utils", "retinue.tools.builtin.library"]  # or most kills hit imports


class Script:
    """Plays every agent, and notes each result that is not the real one."""

    def __init__(self, peer: bool) -> None:
        self.peer, self.wrong = peer, set[str]()

    def __call__(self, asked: Asked) -> Say:
        name = asked.texts[1].split()[1]
        steps = [self._command(f"{name}-{number}") for number in range(COMMANDS)]
        if name == "boss":
            steps.insert(2, (together(*map(self._delegation, WORKERS)), "all done"))
        elif WORKERS[name]:
            steps.insert(2, (call("ask_user", question=f"for-{name}"), f"answer-for-{name}"))
        if asked.turn and steps[asked.turn - 1][1] not in asked.results[-1]:
            self.wrong.add(f"{name} step {asked.turn}: {asked.results[-1][:200]}")
        return steps[asked.turn][0] if asked.turn < len(steps) else Say("all done")

    def _command(self, effect: str) -> tuple[Say, str]:
        code = f"sleep 0.05; echo {effect} >> effects; sleep 0.15; echo out-$((6 * 7))-{effect}"
        return call("execute", command=code) if self.peer else shell(code), f"out-42-{effect}"

    def _delegation(self, name: str) -> Say:
        if self.peer:
            return call("task", description=f"Be {name} now", subagent_type="general-purpose")
        return call("call_subordinate", message=f"Be {name} now", reset=True)


def settings_in(folder: Path, url: str) -> dict[str, Any]:
    settings = {"home": folder / "home", "workspace": folder / "work", "base_url": url, "verify": "checks"}
    return settings | {"checks": ["echo checked >> checks"], "embeddings": {"model": "none"}, "persona": "evo"}


def retinue_life(folder: Path, url: str, answers: dict[str, str]) -> dict[str, str]:
    """One life of the agent. It returns the answers to its questions, or none once it has finished."""
    result = start_or_resume("Be boss now", settings_in(folder, url), answers)
    assert result.status == "achieved" or result.pending, result
    return {each.id: f"answer-{each.text}" for each in result.pending}


def nested_life(folder: Path, url: str, answers: dict[str, str]) -> dict[str, str]:
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import Command

    from retinue import build_graph, load_settings

    builder = StateGraph(MessagesState).add_node("work", build_graph(load_settings(**settings_in(folder, url))))

    async def live() -> dict[str, Any]:
        async with AsyncSqliteSaver.from_conn_string(str(folder / "checkpoints.db")) as saver:
            parent = builder.add_edge(START, "work").compile(saver)
            config: Any = {"configurable": {"thread_id": "t"}}
            begun = await saver.aget_tuple(config)
            given = Command(resume=answers) if answers else None if begun else {"messages": ["Be boss now"]}
            return await parent.ainvoke(given, config)

    waiting = asyncio.run(live()).get("__interrupt__", ())
    return {each.id: f"answer-{each.value['pending']['text']}" for each in waiting}


def deepagents_life(folder: Path, url: str, answers: dict[str, str]) -> dict[str, str]:
    from deepagents import create_deep_agent
    from deepagents.backends import LocalShellBackend
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.types import Command, interrupt

    def ask_user(question: str) -> str:
        """Ask the user."""
        return interrupt(question)

    with SqliteSaver.from_conn_string(str(folder / "checkpoints.db")) as saver:
        model = ChatOpenAI(model="scripted", base_url=url, api_key="none")
        backend = LocalShellBackend(root_dir=folder / "work", virtual_mode=True, inherit_env=True)
        agent = create_deep_agent(model, [ask_user], backend=backend, checkpointer=saver)
        config: Any = {"configurable": {"thread_id": "t"}}
        begun = agent.get_state(config).values
        given = Command(resume=answers) if answers else None if begun else {"messages": ["Be boss now"]}
        output = agent.invoke(given, config, durability="sync")
    return {each.id: f"answer-{each.value}" for each in output.get("__interrupt__", ())}


def campaign(agent: str, kills: int, seed: int, longest_life: float) -> dict[str, Any]:
    peer, chance, total = agent == "deepagents", random.Random(seed), Counter[str]()
    killer, script = Killer(*(["deepagents", "langchain_openai"] if peer else FIRST_USED)), Script(peer)
    with ScriptedServer(script, keep_requests=False) as server:
        while killer.kills < kills:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
                (work := Path(name, "work")).mkdir()
                answers: dict[str, str] = {}
                while True:
                    after = chance.uniform(0, longest_life) if killer.kills < kills else None
                    life = {"retinue": retinue_life, "nested": nested_life, "deepagents": deepagents_life}[agent]
                    if (asked := killer.run(life, Path(name), server.url, answers, after=after)) == {}:
                        break
                    answers = asked or answers  # after a kill the same answers are sent again
                done = Counter((work / "effects").read_text().split())
                checks = len((work / "checks").read_text().split()) if not peer else 1
            lost, repeated = sum(not done[each] for each in EFFECTS), done.total() - len(done) + checks - 1
            total.update(finished=1, effects=len(EFFECTS), lost=lost, repeated=repeated)
    return {"agent": agent, "kills": killer.kills, **total, "wrong_results": sorted(script.wrong)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--agent", choices=["retinue", "nested", "deepagents"], default="retinue")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--longest-life", type=float, default=2.5, help="seconds; raise it on a busy machine")
    print(json.dumps(campaign(**vars(parser.parse_args()))))

"""Each test fails when LangGraph or aegra changes something that `graph/internals.py` relies on."""

import copy
import importlib.util
import re
import shutil
import subprocess
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

import retinue
from retinue.graph import internals

THREAD = {"configurable": {"thread_id": "t"}}


class Count(TypedDict):
    n: int


def graph_of(node, saver=None):
    return StateGraph(Count).add_node("work", node).add_edge(START, "work").compile(saver)


def config_seen(*, nested):
    seen, saver = [], InMemorySaver()

    def look(state, config):
        seen.append(config)

    graph_of(graph_of(look) if nested else look, saver).invoke({"n": 0}, THREAD)
    return seen[0], saver


def test_a_node_finds_the_checkpointer_of_its_graph():
    config, saver = config_seen(nested=True)
    assert internals.checkpointer_of(config, None) is saver


def test_langgraphs_own_keys_are_those_that_a_client_may_not_send():
    config, _ = config_seen(nested=False)
    private = {name: "forged" for name in config["configurable"] if name.startswith("_")}
    assert len(private) > 3
    assert set(internals.without_client_switches(private)) <= set(internals.SERVER_SWITCHES)


@pytest.mark.parametrize("switch", internals.SERVER_SWITCHES)
def test_a_switch_that_servers_set_is_still_langgraphs(switch):
    folders = importlib.util.find_spec("langgraph").submodule_search_locations
    assert any(f'"{switch}"' in path.read_text() for folder in folders for path in Path(folder).rglob("*.py"))


@pytest.mark.parametrize("nested", [False, True])
def test_a_namespace_tells_a_subgraphs_node(nested):
    config, _ = config_seen(nested=nested)
    assert internals.in_subgraph(config["metadata"]["langgraph_checkpoint_ns"]) == nested


def test_a_checkpoint_tells_which_node_is_next():
    graph = graph_of(lambda state: {"n": 1}, saver := InMemorySaver())
    graph.invoke({"n": 0}, THREAD)
    expected = [state.next == ("work",) for state in graph.get_state_history(THREAD)]
    assert [internals.runs_next(each.checkpoint, "work") for each in saver.list(THREAD)] == expected
    assert expected.count(True) == 1


def test_an_interrupts_id_is_told_from_the_keys_of_an_answer():
    [waiting] = graph_of(lambda state: interrupt("Why?"), InMemorySaver()).invoke({"n": 0}, THREAD)["__interrupt__"]
    assert internals.is_interrupt_id(waiting.id)
    assert not internals.is_interrupt_id("decisions")


def test_the_run_wrapper_survives_the_copies_that_servers_make():
    graph = retinue.build_graph()
    copies = [graph.copy({"checkpointer": InMemorySaver()}), graph.with_config(tags=["a"]), copy.copy(graph)]
    assert [type(each).astream for each in copies] == [type(graph).astream] * 3
    assert type(graph).astream is not type(graph_of(lambda state: None)).astream


@pytest.mark.needs("retinue-server")
def test_aegra_has_all_that_is_imported_from_it():
    source = Path(internals.__file__).read_text()
    imports = set(re.findall(r"from aegra_api\S+ import [\w, ]*\w", source))
    calls = set(re.findall(r"\b(?:db_manager|run_executor|run_waiters|worker_executor|active_runs)\.[\w.]+", source))
    assert (len(imports), len(calls)) == (6, 9)
    python = Path(shutil.which("retinue-server")).resolve().with_name("python")
    done = subprocess.run([python, "-c", "\n".join([*imports, *calls])], cwd="/", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.needs("retinue-server")
def test_a_database_that_is_shutting_down_is_an_outage_and_a_wrong_password_is_not():
    script = f"""
import asyncio, runpy, asyncpg
from sqlalchemy.ext.asyncio import create_async_engine
is_outage = runpy.run_path({internals.__file__!r})["is_sqlalchemy_outage"]

async def attempt(fault):
    async def connect():
        raise fault("refused")
    try:
        await create_async_engine("postgresql+asyncpg://", async_creator=connect).connect()
    except Exception as error:
        print(is_outage(error))

for fault in (asyncpg.CannotConnectNowError, ConnectionRefusedError, asyncpg.InvalidPasswordError):
    asyncio.run(attempt(fault))"""
    python = Path(shutil.which("retinue-server")).resolve().with_name("python")
    done = subprocess.run([python, "-c", script], cwd="/", capture_output=True, text=True)
    assert done.stdout.split() == ["True", "True", "False"], done.stderr

"""Retinue inside other people's graphs."""

import asyncio
import operator
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, RetryPolicy, Send
from roles import cast, delegate, respond
from scripted import call, in_turn, shell

from retinue import UsageError, aresume, build_graph, load_settings
from retinue.checkpoints.threads import Threads

CONFIG = {"configurable": {"thread_id": "parent"}}
GOAL = {"messages": ["Job"]}


class Parent(MessagesState):
    result: dict
    answers: Annotated[list, operator.add]


@pytest.fixture
def retinue(server, workspace):
    price = {"input": 1, "output": 1}
    return build_graph(
        load_settings(workspace=workspace, verify="checks", approvals={"write_file": "ask"}, price=price)
    )


def around(node, saver=None, **schemas):
    graph = StateGraph(Parent, **schemas).add_node("work", node).add_edge(START, "work")
    graph.add_node("after", lambda state: {"answers": ["after"]}).add_edge("work", "after")
    return graph.compile(saver or InMemorySaver())


def asked_in(output):
    return [each.value["pending"] for each in output["__interrupt__"]]


async def test_the_parent_pauses_and_an_answer_serves_only_once(retinue, server, workspace, database):
    writes = [call("write_file", path=name, content="") for name in "ab"]
    server.script = cast(
        [call("ask_user", question="Which?"), writes[0], delegate("part"), respond()], part=[writes[1], respond()]
    )
    parent = around(retinue)
    paused = await parent.ainvoke(GOAL, CONFIG)
    assert (asked_in(paused)[0]["text"], paused["answers"]) == ("Which?", [])
    (thread,) = await Threads(database).recent("local", limit=9)
    assert (thread.id.startswith("parent-"), thread.result.reason) == (True, "Which?")

    await parent.ainvoke(Command(resume="Teal"), CONFIG)
    await parent.ainvoke(Command(resume="yes"), CONFIG)
    paused = await parent.ainvoke(None, CONFIG)
    assert asked_in(paused)[0]["arguments"]["path"] == "b"
    assert [path.name for path in workspace.iterdir()] == ["a"]

    output = await parent.ainvoke(Command(resume={paused["__interrupt__"][0].id: "yes"}), CONFIG)
    assert (output["answers"], output["result"]["usage"]["model_calls"], len(server.requests)) == (["after"], 6, 6)
    assert [message.type for message in output["messages"]] == ["human", "ai"]


async def test_its_thread_is_not_started_again_from_outside_the_parent(retinue, server):
    server.script = in_turn(shell("true"), call("ask_user", question="Which?"))
    await around(retinue).ainvoke(GOAL, CONFIG)
    with pytest.raises(UsageError, match="resume that graph"):
        await aresume(None)
    assert len(server.requests) == 2


@dataclass
class Context:
    budget: float = 0
    checks: tuple = ("false",)
    customer: str = "ann"


@pytest.mark.parametrize("context", [vars(Context()), Context()], ids=["dict", "dataclass"])
async def test_the_parents_context_binds(retinue, server, context):
    server.script = in_turn(respond())
    parent = around(retinue)
    assert asked_in(await parent.ainvoke(GOAL, CONFIG, context=context))[0]["kind"] == "limit"
    assert not server.requests
    assert (await parent.ainvoke(Command(resume="1"), CONFIG))["result"]["status"] == "failed"


async def test_parallel_sends_run_and_pause_apart(retinue, server):
    server.script = lambda asked: (
        respond(asked.results[0]) if asked.turn else call("ask_user", question=asked.texts[1].split()[0])
    )
    graph = StateGraph(MessagesState).add_node("work", retinue)
    graph.add_conditional_edges(START, lambda _: [Send("work", {"messages": [name]}) for name in ("north", "south")])
    parent = graph.compile(InMemorySaver())
    waiting = (await parent.ainvoke({"messages": []}, CONFIG))["__interrupt__"]
    answers = {each.id: each.value["pending"]["text"].upper() for each in waiting}
    said = [message.text for message in (await parent.ainvoke(Command(resume=answers), CONFIG))["messages"]]
    assert ("NORTH" in said[said.index("north") + 1], "SOUTH" in said[said.index("south") + 1]) == (True, True)


class Slow(InMemorySaver):
    """Is late with the parent's checkpoints, as a distant database is."""

    async def aput(self, config, *rest):
        await asyncio.sleep(0 if config["configurable"]["checkpoint_ns"] else 0.4)
        return await super().aput(config, *rest)


async def test_a_cancelled_parent_goes_on_and_rejoins_the_command(retinue, server, workspace):
    stored_first = []

    def script(asked):
        stored_first.append(len(parent.checkpointer.storage["parent"][""]) == 2)
        return (
            respond(asked.results[0])
            if asked.turn
            else shell("echo x >> log; until [ -e go ]; do sleep .02; done; echo end")
        )

    server.script, parent = script, around(retinue, Slow())
    first = asyncio.create_task(parent.ainvoke(GOAL, CONFIG))
    while not (workspace / "log").exists():
        await asyncio.sleep(0.02)
    first.cancel()
    await asyncio.wait([first])
    (workspace / "go").touch()
    assert (await parent.ainvoke(None, CONFIG))["result"]["answer"].startswith("end")
    assert ((workspace / "log").read_text(), stored_first) == ("x\n", [True, True])


async def test_a_node_that_is_retried_repeats_no_effect_and_pays_nothing_again(retinue, server, workspace):
    faults = [ConnectionError(), ConnectionError()]

    async def work(state):
        answers = []
        for name in ("one", "two"):
            answers.append((await retinue.ainvoke({"messages": [name]}))["result"]["answer"])
            if len(faults) + len(answers) == 3:
                raise faults.pop()
        return {"answers": answers}

    def script(asked):
        name = asked.texts[1].split()[0]
        return respond(name) if asked.turn else shell(f"echo {name} >> log")

    server.script, policy = script, RetryPolicy(initial_interval=0, jitter=False)
    graph = StateGraph(Parent).add_node("work", work, retry_policy=policy).add_edge(START, "work")
    assert (await graph.compile(InMemorySaver()).ainvoke(GOAL, CONFIG))["answers"] == ["one", "two"]
    assert ((workspace / "log").read_text(), len(server.requests), faults) == ("one\ntwo\n", 4, [])


async def test_as_a_tool_that_is_called_twice_in_one_task(retinue, server, workspace):
    @tool
    async def work(goals: list[str]) -> str:
        """Get things done."""
        return " ".join([(await retinue.ainvoke({"messages": [goal]}))["result"]["answer"] for goal in goals])

    def script(asked):
        name = asked.texts[1].split()[0]
        return respond(name) if asked.turn else call("write_file", path=name, content="")

    server.script, parent = script, around(ToolNode([work]))
    request = AIMessage("", tool_calls=[{"name": "work", "args": {"goals": ["one", "two"]}, "id": "1"}])
    await parent.ainvoke({"messages": [request]}, CONFIG)
    assert asked_in(await parent.ainvoke(Command(resume="yes"), CONFIG))[0]["arguments"]["path"] == "two"
    output = await parent.ainvoke(Command(resume="yes"), CONFIG)
    assert (output["messages"][-1].text, len(server.requests)) == ("one two", 4)


async def test_the_parent_streams_its_events_and_a_follow_up_knows_the_conversation(retinue, server):
    server.script = lambda _: respond("Lisbon.")
    parent = around(retinue)
    stream = parent.astream({"messages": ["Name a city"]}, CONFIG, stream_mode="custom", subgraphs=True)
    assert {"goal", "reply", "verdict"} <= {event["kind"] async for _, event in stream}
    said = [
        message.text async for message, _ in parent.astream({"messages": ["Another"]}, CONFIG, stream_mode="messages")
    ]
    assert [text[:7] for text in said] == ["Lisbon."]
    assert [text[:7] for text in server.requests[-1].texts[1:4]] == ["Name a ", "Lisbon.", "Another"]


async def test_a_parent_needs_no_checkpointer(retinue):
    parent = StateGraph(Parent).add_node("work", retinue).add_edge(START, "work").compile()
    assert (await parent.ainvoke({"messages": ["Hi"]}))["result"]["status"] == "answered"

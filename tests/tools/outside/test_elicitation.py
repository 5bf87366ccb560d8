import asyncio
from contextlib import nullcontext
from typing import Annotated, Literal

import pytest
from contexts import Person, make_context
from libraries import write
from mcp import types
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp_servers import serving
from pydantic import BaseModel, Field
from roles import respond
from scripted import call, in_turn

import retinue
from retinue.errors import ToolError
from retinue.tools.outside.elicitation import Forms


class Table(BaseModel):
    guests: int = Field(ge=1)
    place: Literal["inside", "outside"] = "inside"
    note: str = ""


def restaurant(booked, *tools, before_2026, sse=False):
    server = MCPServer("restaurant", log_level="CRITICAL")

    def which_table() -> Elicit[Table]:
        return Elicit("Which table?", Table)

    @server.tool()
    def book(table: Annotated[ElicitationResult[Table], Resolve(which_table)], context: Context) -> str:
        assert (context.protocol_version < "2026") == before_2026
        booked.append(table.data.model_dump() if table.action == "accept" else table.action)
        return table.action

    for tool in tools:
        server.add_tool(tool)
    return server.sse_app() if sse else server.streamable_http_app()


def skip_discovery(monkeypatch):
    """The SDK's server speaks the older protocol only to a client that starts with `initialize`."""
    monkeypatch.setattr("mcp.client.client.negotiate_auto", lambda session: session.initialize())


def answering(*answers):
    async def ask(question):
        ask.questions.append(question)
        if isinstance(answer := answers[len(ask.questions) - 1], Exception):
            raise answer
        return answer

    ask.questions = []
    return ask


async def fill(ask, schema):
    result = await Forms("s", ask).fill(types.ElicitRequestFormParams(message="Well?", requested_schema=schema))
    return result.content if result.action == "accept" else result.action


@pytest.mark.parametrize("before_2026", [False, True])
async def test_a_question_pauses_the_run_and_its_answer_reaches_the_server_once(
    run, server, home, monkeypatch, before_2026
):
    if before_2026:
        skip_discovery(monkeypatch)
    booked = []
    async with serving(restaurant(booked, before_2026=before_2026)) as root:
        write(home / "tools/web.json", {"mcpServers": {"food": {"url": f"{root}/mcp"}}})
        server.script = in_turn(call("use_tool", name="food.book", arguments={}), respond())
        (pending,) = (await run("Job", yes=True)).pending
        assert "`food` asks: Which table?" in pending.text and "guests (int" in pending.text
        assert booked == []
        await retinue.aresume("t", answers={pending.id: "guests=4, note=by the door, please"})
    assert booked == [{"guests": 4, "place": "inside", "note": "by the door, please"}]
    assert server.requests[-1].results[-1].strip().endswith("accept")


async def test_parallel_calls_each_get_their_own_answer_and_waiting_is_not_timed(bench):
    booked = []

    async def book(guests):
        class Slow:
            async def ask(self, question):
                await asyncio.sleep(2.1)
                return f"guests={guests}"

        context = make_context(bench.settings, computer=bench.computer, supervisor=Slow())
        return (await tool.run(context, {})).text

    async with serving(restaurant(booked, before_2026=False)) as root:
        bench.drop("web.json", {"mcpServers": {"food": {"url": f"{root}/mcp", "timeout": 2}}})
        tool = await bench.registry.get("food.book")
        assert await asyncio.gather(book(1), book(2)) == ["accept", "accept"]
    assert sorted(table["guests"] for table in booked) == [1, 2]


@pytest.mark.parametrize(
    ("schema", "answer", "sent"),
    [
        ({"properties": {"city": {"type": "string"}}}, "Paris, France", {"city": "Paris, France"}),
        ({"properties": {"sure": {"type": "boolean"}}}, "No", {"sure": False}),
        (Table.model_json_schema(), '{"guests": 2}', {"guests": 2, "place": "inside", "note": ""}),
        (Table.model_json_schema(), "Decline", "decline"),
        (Table.model_json_schema(), ToolError("no answer"), "decline"),
        ({}, "yes", {}),
        ({}, "no", "decline"),
    ],
)
async def test_an_answer_is_read_by_the_forms_schema(schema, answer, sent):
    assert await fill(answering(answer), schema) == sent


async def test_an_answer_that_does_not_fit_is_asked_for_again_in_new_words_and_then_declined():
    ask = answering("guests=0", "guests=0", "four")
    assert await fill(ask, Table.model_json_schema()) == "decline"
    assert len(set(ask.questions)) == 3 and "must be at least 1" in ask.questions[1]


@pytest.mark.parametrize(("path", "heard"), [("mcp", ["decline"]), ("sse", [])])
async def test_an_older_servers_question_during_two_calls_goes_to_its_own_call_or_to_none(
    bench, monkeypatch, path, heard
):
    skip_discovery(monkeypatch)
    booked, started, ended = [], asyncio.Event(), asyncio.Event()

    async def wait() -> str:
        started.set()
        await ended.wait()
        return "waited"

    async with serving(restaurant(booked, wait, before_2026=True, sse=path == "sse")) as root:
        bench.drop("web.json", {"mcpServers": {"food": {"url": f"{root}/{path}"}}})
        bystander = Person()
        context = make_context(bench.settings, computer=bench.computer, supervisor=bystander)
        waiting = asyncio.create_task((await bench.registry.get("food.wait")).run(context, {}))
        await started.wait()
        with nullcontext() if heard else pytest.raises(ToolError, match="only while a single call"):
            await bench.call("food.book")
        ended.set()
        assert ((await waiting).text, booked, bystander.asked) == ("waited", heard, [])

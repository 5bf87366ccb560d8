"""The habits of real servers' streams."""

import asyncio
from contextlib import closing, suppress
from decimal import Decimal

import pytest
from canned_api import Canned, events
from chats import answered, ask

from retinue.models.chat import ContextOverflow, ModelRefused, ModelUnavailable, Tokens

A, B = '{"path": "a"}', '{"path": "b"}'


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.fixture
async def model(api, catalog):
    return await catalog(base_url=f"{api.url}/v1", model="m").get()


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(A[:5], "read_file", index=0), piece(B, "read_file", index=1), piece(A[5:], index=0)],
        [piece(A, "read_file", index=0, id="x"), piece(B, "read_file", index=0, id="y")],
        [piece(A, "read_file"), piece(B[:3], "read_file"), piece(B[3:], "read_file")],
        [piece({"path": "a"}, "read_file", index=0), piece({"path": "b"}, "read_file", index=1)],
    ],
)
async def test_ways_of_streaming_two_calls(api, model, pieces):
    api.routes["/chat/completions"] = events({"choices": []}, *pieces, delta("tool_calls"))
    reply = await model.complete(ask())
    assert [(call["name"], call["args"]["path"]) for call in reply.message.tool_calls] == [
        ("read_file", p) for p in "ab"
    ]


async def test_signatures_and_reasoning_details_go_back_by_position(api, model):
    signed = {"google": {"thought_signature": "SIG"}}
    api.routes["/chat/completions"] = events(
        delta(reasoning="a", reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "a"}]),
        delta(reasoning="b", reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "b", "signature": "S"}]),
        piece(A, "read_file", index=0, extra_content=signed),
        piece(B, "read_file", index=1),
        "[DONE]",
    )
    await model.complete(ask(*answered(await model.complete(ask()))))
    sent = api.posts[1].body["messages"][2]
    assert sent["reasoning_details"] == [{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "S"}]
    assert [(c["id"], c.get("extra_content")) for c in sent["tool_calls"]] == [
        ("abcdefgh0", signed),
        ("abcdefgh1", None),
    ]


async def test_usage_with_cached_and_reasoning_tokens(api, model):
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 125}
    usage |= {"prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens_details": {"reasoning_tokens": 20}}
    api.routes["/chat/completions"] = events(delta("stop", content="a\u2028b"), {"usage": usage})
    reply = await model.complete(ask())
    assert (reply.message.text, reply.tokens) == ("a\u2028b", Tokens(100, 25, 60, 0, 20))


async def test_a_server_that_does_not_stream(api, model):
    api.routes["/chat/completions"] = {"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]}
    assert (await model.complete(ask())).message.text == "Whole."


@pytest.mark.parametrize(
    "reply",
    [
        events(piece(A, "read_file")),
        events(delta(content="a"), {"error": {"code": 502, "message": "upstream"}}),
        events(delta(content="a"), '{"choi', "[DONE]"),
        events(delta("error", content="a"), "[DONE]"),
        events("[1]"),
        events("[DONE]"),
        Canned(b""),
        Canned(b"<html><h1>Bad Gateway</h1></html>", 502),
    ],
)
async def test_broken_streams_are_passing_faults(api, model, reply):
    api.routes["/chat/completions"] = reply
    with pytest.raises(ModelUnavailable):
        await model.complete(ask())
    assert len(api.posts) == 1


@pytest.mark.parametrize("reply", [Canned(b"<html>Welcome</html>"), Canned(b"", 301, {"Location": "/elsewhere"})])
async def test_a_wrong_address_is_named(api, model, reply):
    api.routes["/chat/completions"] = reply
    with pytest.raises(ModelRefused, match="base_url"):
        await model.complete(ask())


@pytest.mark.parametrize(
    "reply",
    [
        events(delta("model_context_window_exceeded"), "[DONE]"),
        {"choices": None, "base_resp": {"status_code": 2013, "status_msg": "context window exceeds limit"}},
        events({"error": {"message": "Input is too long.", "type": "invalid_request_error"}}),
    ],
)
async def test_an_overflow_inside_a_200(api, model, reply):
    api.routes["/chat/completions"] = reply
    with pytest.raises(ContextOverflow):
        await model.complete(ask())


async def test_an_error_in_a_stream_is_billed_for_what_was_written(api, model):
    overload = {"error": {"message": "Overloaded"}}
    for written in ("", "Some words"):
        api.routes["/chat/completions"] = events(delta(role="assistant", content=written), overload)
        with pytest.raises(ModelUnavailable) as raised:
            await model.complete(ask())
        assert (bool(raised.value.billed), raised.value.broken) == (bool(written), False)


async def test_a_refusal_is_not_an_answer(api, model):
    api.routes["/chat/completions"] = events(delta(refusal="I cannot."), delta("stop"))
    assert (await model.complete(ask())).fault == "refused"


@pytest.mark.parametrize(
    ("usage", "charge"),
    [
        ({"cost": 0.25}, "0.25"),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, "0.21"),
        ({"cost": 0.2, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.2}}, "0.2"),
        ({"cost": {"odd": 1}}, "0"),
    ],
)
async def test_a_reported_cost_counts_even_for_a_model_that_seemed_free(api, model, usage, charge):
    api.routes["/chat/completions"] = events(delta("stop", content="a"), {"usage": {"prompt_tokens": 9} | usage})
    assert model.cost((await model.complete(ask())).tokens) == Decimal(charge)


@pytest.mark.parametrize("beat", [b": OPENROUTER PROCESSING\n\n", b'data: {"choices": [{"delta": {}}]}\n\n'])
async def test_keep_alives_are_silence(catalog, beat):
    async def serve(reader, writer):
        with suppress(ConnectionError), closing(writer):
            if (await reader.read(4)) != b"POST":
                return
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            while not writer.is_closing():
                writer.write(beat)
                await writer.drain()
                await asyncio.sleep(0.01)

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        with pytest.raises(ModelUnavailable, match="timed out"):
            await (await catalog(base_url=address, model="m", request_timeout=0.3).get()).complete(ask())

import base64
import io
import sys

import pytest
from canned_api import Canned, events
from chats import PIXEL, answered, ask, picture
from langchain_core.messages import HumanMessage
from PIL import Image

from retinue.messages import note
from retinue.models.chat import ContextOverflow, ModelRefused, ModelUnavailable, Tokens

langchain_anthropic = pytest.importorskip("langchain_anthropic")

THINKING = {"type": "thinking", "thinking": "Hmm.", "signature": "SIG"}
REDACTED = {"type": "redacted_thinking", "data": "XYZ"}


def reply(arguments='{"path": "a"}', stop="tool_use", name="read_file"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 5, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "content": [], "usage": usage}
    blocks = [
        (
            {"type": "thinking", "thinking": ""},
            {"type": "thinking_delta", "thinking": "Hmm."},
            {"type": "signature_delta", "signature": "SIG"},
        ),
        (REDACTED,),
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Looking."}),
        (
            {"type": "tool_use", "id": "toolu_1", "name": name, "input": {}},
            *({"type": "input_json_delta", "partial_json": part} for part in (arguments[:4], arguments[4:])),
        ),
    ]
    stream = [{"type": "message_start", "message": message}]
    for index, (start, *deltas) in enumerate(blocks):
        stream.append({"type": "content_block_start", "index": index, "content_block": start})
        stream += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        stream.append({"type": "content_block_stop", "index": index})
    end = [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 30}},
        {"type": "message_stop"},
    ]
    return events(*stream, *(end if stop else []), named=True)


@pytest.fixture
def claude(api, catalog):
    api.routes["/v1/messages"] = reply()
    return lambda **flags: catalog(provider="anthropic", base_url=api.url, api_key="sk-ant-secret", **flags).get()


async def test_thinking_blocks_go_back_and_the_prompt_is_cached(api, claude):
    model = await claude(model="claude-haiku-4-5", reasoning_effort="low", temperature=0.3, headers={"X-Team": "a"})
    first = await model.complete(ask())
    assert (first.message.content, first.reasoning, first.tokens) == ("Looking.", "Hmm.", Tokens(95, 30, 80, 5))
    await model.complete(ask(*answered(first, [{"type": "text", "text": "no"}, PIXEL], "error"), HumanMessage("Note.")))
    sent = api.posts[1]
    assert "sk-ant-secret" in (sent.headers["x-api-key"] or sent.headers["authorization"])
    assert sent.headers["x-team"] == "a"
    assert sent.body["system"] == [{"type": "text", "text": "Be useful.", "cache_control": {"type": "ephemeral"}}]
    assert sent.body["cache_control"] == {"type": "ephemeral"}
    assert 1024 <= sent.body["thinking"]["budget_tokens"] < sent.body["max_tokens"] and "temperature" not in sent.body
    assert sent.body["tools"][2]["input_schema"]["required"] == ["path"]
    _, said, results = sent.body["messages"]
    call = {"type": "tool_use", "id": "abcdefgh0", "name": "read_file", "input": {"path": "a"}}
    assert said["content"] == [THINKING, REDACTED, {"type": "text", "text": "Looking."}, call]
    assert [block["type"] for block in results["content"]] == ["tool_result", "text", "image", "text"]
    assert (results["content"][0]["tool_use_id"], results["content"][0]["is_error"]) == ("abcdefgh0", True)


async def test_newer_models_take_an_effort_and_a_schema(api, claude):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}}
    await (await claude(reasoning_effort="high", extra_body={"metadata": {"user_id": "u"}})).complete(
        ask(tools=(), schema=schema)
    )
    body = api.posts[0].body
    assert (body["output_config"]["effort"], body["output_config"]["format"]["type"]) == ("high", "json_schema")
    assert (body["thinking"]["type"], body["metadata"]) == ("adaptive", {"user_id": "u"})


async def test_a_thread_moves_between_providers(api, claude, server, catalog):
    history = answered(await (await claude(models={}, model="claude-haiku-4-5")).complete(ask()))
    await (await catalog().get()).complete(ask(*history))
    assert server.requests[0]["messages"][2].keys() == {"role", "content", "tool_calls"}
    await (await claude()).complete(ask(*history))
    assert [block["type"] for block in api.posts[1].body["messages"][1]["content"]] == ["text", "tool_use"]


@pytest.mark.parametrize(
    ("stop", "fault"), [("max_tokens", "cut_off"), ("refusal", "refused"), ("tool_use", "unreadable")]
)
async def test_a_cut_off_call_is_not_completed(api, claude, stop, fault):
    api.routes["/v1/messages"] = reply('{"path": "a', stop)
    answer = await (await claude()).complete(ask())
    assert (answer.fault, answer.message.tool_calls) == (fault, [])


@pytest.mark.parametrize(
    ("failure", "kind", "holds"),
    [
        (reply(stop=None), ModelUnavailable, lambda error: error.billed.input == 95),
        (
            Canned({"error": {"message": "Overloaded"}}, 529, {"retry-after": 3}),
            ModelUnavailable,
            lambda e: e.retry_after == 3,
        ),
        (
            events({"type": "error", "error": {"message": "Overloaded"}}, named=True),
            ModelUnavailable,
            lambda e: "Overl" in str(e),
        ),
        (
            Canned({"error": {"message": "prompt is too long: 9 tokens > 8000 maximum"}}, 400),
            ContextOverflow,
            lambda e: e.window,
        ),
        (Canned({"error": {"message": "sk-ant-secret"}}, 401), ModelRefused, lambda error: "secret" not in str(error)),
    ],
)
async def test_faults_take_one_request(api, claude, failure, kind, holds):
    api.routes["/v1/messages"] = failure
    with pytest.raises(kind) as raised:
        await (await claude()).complete(ask())
    assert holds(raised.value) and len(api.posts) == 1


async def test_a_missing_extra_is_named(claude, monkeypatch):
    monkeypatch.delitem(sys.modules, "retinue.models.providers.anthropic", raising=False)
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    with pytest.raises(ModelRefused, match=r"pip install .*\[anthropic\]"):
        await claude()


async def test_an_overload_inside_a_stream_costs_only_what_was_written(api, run, monkeypatch):
    start = reply().body.split(b"\n\n")[0] + b"\n\n"
    overload = events({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, named=True)
    replies = iter(
        [*[Canned(start + overload.body, headers=overload.headers)] * 7, reply('{"text": "Hi"}', name="response")]
    )
    api.routes["/v1/messages"] = lambda _: next(replies)
    monkeypatch.setattr("retinue.agent.retries.back_off", lambda *_: 0)
    result = await run("Job", provider="anthropic", base_url=api.url, api_key="sk-ant-secret")
    assert (result.status, len(api.posts), result.usage.input_tokens) == ("unverified", 8, 95)
    assert 0 < result.usage.cost_usd < 0.01


async def test_a_temperature_that_the_package_refuses_is_left_out(api, catalog):
    api.routes["/v1/messages"] = reply()
    models = catalog(provider="anthropic", base_url=api.url, api_key="key", temperature=0.2)
    await (await models.get()).complete(ask())
    assert "temperature" not in api.posts[0].body
    assert models.notices == ["claude-sonnet-5-5 does not take `temperature`, so it is left out."]


async def test_a_fault_on_this_side_is_not_taken_for_the_networks(api, claude):
    model = await claude(extra_body={"thinking": {"type": "enabled", "budget_tokens": 2000}})
    with pytest.raises(ModelRefused, match=r"failed in its client.*budget_tokens"):
        await model.complete(ask())
    assert api.posts == []


async def test_a_long_screenshot_is_scaled(api, claude):
    await (await claude()).complete(ask(HumanMessage([picture(1280, 9000)])))
    source = api.posts[0].body["messages"][0]["content"][-1]["source"]
    image = Image.open(io.BytesIO(base64.b64decode(source["data"])))
    assert (image.size, image.get_format_mimetype()) == ((284, 2000), source["media_type"])


def thoughts(request):
    replies = (message["content"] for message in request.body["messages"] if message["role"] == "assistant")
    return [content[0].get("signature") for content in replies]


async def test_a_compaction_voids_only_the_thinking_before_it(api, claude):
    model = await claude()
    before = answered(await model.complete(ask()))
    compacted = [note("digest", "Older steps left.", "k"), *before]
    after = answered(await model.complete(ask(*compacted)), prefix="ijklmnop")
    await (await claude()).complete(ask(*compacted, *after))
    assert [thoughts(request) for request in api.posts] == [[], [None], [None, "SIG"]]


async def test_thinking_that_is_refused_is_left_out_and_later_thinking_is_not(api, claude):
    model = await claude()
    before = answered(await model.complete(ask()))
    refusal = Canned({"error": {"message": "messages.1.content.0: Invalid `signature` in `thinking` block"}}, 400)
    fresh = Canned(reply().body.replace(b"SIG", b"NEW"), headers=reply().headers)
    api.routes["/v1/messages"] = lambda request: refusal if "SIG" in thoughts(request) else fresh
    after = answered(await model.complete(ask(*before)), prefix="ijklmnop")
    await model.complete(ask(*before, *after))
    assert [thoughts(request) for request in api.posts[1:]] == [["SIG"], [None], [None, "NEW"]]


async def test_a_users_own_instance_is_cached_and_counted_too(api, catalog):
    api.routes["/v1/messages"] = reply()
    chat = langchain_anthropic.ChatAnthropic(model="claude-haiku-4-5", base_url=api.url, api_key="key", max_tokens=900)
    model = await catalog(model=chat).get()
    await model.complete(ask(*answered(await model.complete(ask()))))
    body = api.posts[1].body
    assert (body["cache_control"], body["max_tokens"], thoughts(api.posts[1])) == ({"type": "ephemeral"}, 900, ["SIG"])
    assert model.cost(Tokens(10**6, 0)) == 1


async def test_a_prefix_takes_the_providers_own_key_and_address(api, server, catalog, monkeypatch):
    api.routes["/v1/messages"] = reply()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "its-own")
    await (await catalog(model="anthropic:claude-haiku-4-5", headers={"X-Key": "other"}).get()).complete(ask())
    (sent,) = api.posts
    assert (sent.body["model"], sent.headers["x-key"], server.requests) == ("claude-haiku-4-5", None, [])
    assert "its-own" in str(sent.headers) and "sk-scripted" not in str(sent.headers)

import json
import struct
from zlib import crc32

import pytest
from canned_api import Canned
from chats import PIXEL, answered, ask

from retinue.models.chat import ContextOverflow, ModelRefused, ModelUnavailable, Tokens, ToolSpec

pytest.importorskip("langchain_aws")

NAME = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
START = ("messageStart", {"role": "assistant"})


def stream(*events):
    """In Amazon's binary framing."""
    frames = b""
    for name, body in events:
        kind = "exception" if name.endswith("Exception") else "event"
        fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
        headers = b"".join(
            struct.pack("B", len(key)) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for key, value in fields.items()
        )
        payload = json.dumps(body).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
        frames += frame + struct.pack(">I", crc32(frame))
    return Canned(frames, headers={"Content-Type": "application/vnd.amazon.eventstream"})


def delta(index, **fields):
    return "contentBlockDelta", {"contentBlockIndex": index, "delta": fields}


def reply(arguments='{"path": "a"}', stop="tool_use"):
    usage = {"inputTokens": 10, "outputTokens": 30, "totalTokens": 120, "cacheReadInputTokens": 80}
    return stream(
        START,
        delta(0, reasoningContent={"text": "Hmm."}),
        delta(0, reasoningContent={"signature": "SIG"}),
        ("contentBlockStart", {"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "t", "name": "read_file"}}}),
        delta(1, toolUse={"input": arguments}),
        ("messageStop", {"stopReason": stop}),
        ("metadata", {"usage": usage, "metrics": {"latencyMs": 1}}),
    )


@pytest.fixture
def bedrock(api, catalog, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    table = {"model": f"bedrock:{NAME}", "base_url": api.url, "model_args": {"region_name": "us-east-1"}}
    return catalog(models={"b": table})


async def test_a_conversation_with_thinking_an_image_and_a_cache(api, bedrock):
    api.routes["/converse-stream"], model = reply(), await bedrock.get("b")
    schema = {"type": "object", "properties": {"start_line": {"type": "object", "additionalProperties": True}}}
    tools = [ToolSpec("read_file", "Reads.", schema)]
    first = await model.complete(ask(tools=tools, max_output=500))
    assert (first.message.tool_calls[0]["args"], first.reasoning) == ({"path": "a"}, "Hmm.")
    assert first.tokens == Tokens(90, 30, 80)
    await model.complete(ask(*answered(first, [{"type": "text", "text": "a.png"}, PIXEL]), tools=tools))
    asked, again = (post.body for post in api.posts)
    assert "Credential=dummy/" in api.posts[0].headers["authorization"]
    assert (asked["inferenceConfig"], asked["system"][-1]) == ({"maxTokens": 500}, {"cachePoint": {"type": "default"}})
    assert asked["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"] == {"json": schema}
    _, said, results = again["messages"]
    assert said["content"][0] == {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": "SIG"}}}
    assert [next(iter(block)) for block in results["content"][:3]] == ["toolResult", "text", "image"]
    assert (bedrock.notices, model.profile.window) == ([], 200_000) and 1 <= model.cost(Tokens(10**6, 0)) < 2

    api.routes["/converse-stream"] = reply('{"path": "a', "max_tokens")
    assert (await model.complete(ask())).fault == "cut_off"


async def test_faults_take_one_request_and_cost_nothing(api, bedrock):
    def refusal(status, kind, message):
        return Canned({"message": message}, status, {"x-amzn-ErrorType": kind})

    model = await bedrock.get("b")
    faults = [
        (refusal(429, "ThrottlingException", "Too many tokens, please wait before trying again."), ModelUnavailable),
        (stream(START, ("throttlingException", {"message": "Too many tokens"})), ModelUnavailable),
        (refusal(400, "ValidationException", "Input is too long for requested model."), ContextOverflow),
        (refusal(403, "AccessDeniedException", "You don't have access to the model."), ModelRefused),
    ]
    for number, (failure, kind) in enumerate(faults, 1):
        api.routes["/converse-stream"] = failure
        with pytest.raises(kind) as raised:
            await model.complete(ask())
        assert (raised.value.billed, len(api.posts)) == (None, number)

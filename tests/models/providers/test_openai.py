import pytest
from canned_api import Canned, events
from chats import PIXEL, answered, ask

from retinue.models.chat import ModelUnavailable, Tokens
from retinue.models.connection import Address

SUMMARY = {"type": "summary_text", "text": "Hmm."}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [SUMMARY], "encrypted_content": "SECRET"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_file", "arguments": '{"path": "a"}'}


def reply(status="completed"):
    usage = {"input_tokens": 100, "output_tokens": 30, "total_tokens": 130}
    usage |= {"input_tokens_details": {"cached_tokens": 64}, "output_tokens_details": {"reasoning_tokens": 20}}
    response = {
        "id": "r",
        "object": "response",
        "model": "m",
        "status": status,
        "output": [REASONING, CALL],
        "usage": usage,
    }
    summary = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
    return events(
        {
            "type": "response.output_item.added",
            "output_index": 0,
            "item": {"type": "reasoning", "id": "rs_1", "summary": []},
        },
        {"type": "response.reasoning_summary_part.added", "part": SUMMARY | {"text": ""}, **summary},
        {"type": "response.reasoning_summary_text.delta", "delta": "Hmm.", **summary},
        {"type": "response.output_item.done", "output_index": 0, "item": REASONING},
        {"type": "response.output_item.added", "output_index": 1, "item": CALL | {"arguments": ""}},
        {
            "type": "response.function_call_arguments.delta",
            "output_index": 1,
            "item_id": "fc_1",
            "delta": CALL["arguments"],
        },
        {"type": f"response.{status}", "response": response},
        named=True,
    )


@pytest.fixture
async def model(api, catalog):
    refusal = {"error": {"message": "Function tools are not supported in /v1/chat/completions. Use /v1/responses."}}
    api.routes |= {"/chat/completions": Canned(refusal, 400), "/v1/responses": reply()}
    return await catalog(base_url=f"{api.url}/v1", model="gpt-6.1-sol", api_key="k", reasoning_effort="low").get()


async def test_a_model_that_needs_responses_is_moved_there_and_gets_its_reasoning_back(api, model):
    first = await model.complete(ask(max_output=500))
    assert (first.reasoning, first.tokens) == ("Hmm.", Tokens(100, 30, 64, 0, 20))
    await model.complete(ask(*answered(first)))
    assert [post.path for post in api.posts] == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    body = api.posts[1].body
    assert (body["store"], body["max_output_tokens"], body["reasoning"]["effort"]) == (False, 500, "low")
    assert (body["tools"][2]["name"], body["tools"][2]["strict"]) == ("read_file", False)
    reasoning, call, result = api.posts[2].body["input"][2:]
    assert reasoning == REASONING
    assert (call["call_id"], call["arguments"], result["call_id"]) == ("abcdefgh0", CALL["arguments"], "abcdefgh0")


async def test_an_incomplete_reply_and_a_fault(api, model):
    api.routes["/v1/responses"] = reply("incomplete")
    assert (await model.complete(ask())).fault == "cut_off"
    api.routes["/v1/responses"] = Canned({"error": {"message": "busy"}}, 503, {"Retry-After": 4})
    with pytest.raises(ModelUnavailable) as raised:
        await model.complete(ask())
    assert (raised.value.retry_after, len(api.posts)) == (4, 3)


@pytest.mark.parametrize(
    "failure",
    [
        {"type": "error", "code": "rate_limit_exceeded", "message": "Rate limit reached. Please try again in 2s."},
        {"type": "error", "error": {"code": "rate_limit_exceeded", "message": "Please try again in 2s."}},
        {
            "type": "response.failed",
            "response": {"id": "r", "error": {"code": "rate_limit_exceeded", "message": "Please try again in 2s."}},
        },
    ],
)
async def test_a_rate_limit_inside_a_stream_is_free(api, model, failure):
    created = {"type": "response.created", "response": {"id": "r", "object": "response", "output": []}}
    api.routes["/v1/responses"] = events(created, failure, named=True)
    with pytest.raises(ModelUnavailable) as raised:
        await model.complete(ask())
    assert (raised.value.billed, raised.value.retry_after) == (None, 2)


@pytest.mark.parametrize(("name", "path"), [("gpt-4o", "/v1/chat/completions"), ("gpt-6.1-sol", "/v1/responses")])
async def test_openais_own_api_goes_through_its_sdk(api, catalog, monkeypatch, name, path):
    monkeypatch.setattr(Address, "is_openai", True)
    call = {"index": 0, "id": "c", "function": {"name": "read_file", "arguments": '{"path": "a"}'}}
    usage = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": 130}
    chunk = {"choices": [{"delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    api.routes |= {"/v1/responses": reply(), "/completions": events(chunk, {"choices": [], "usage": usage}, "[DONE]")}
    model = await catalog(base_url=f"{api.url}/v1", model=name, api_key="k").get()
    first = await model.complete(ask(max_output=500))
    assert (first.message.tool_calls[0]["args"], first.tokens.input) == ({"path": "a"}, 100)
    await model.complete(ask(*answered(first, [{"type": "text", "text": "a.png"}, PIXEL])))
    await model.complete(ask(tools=(), schema={"type": "object"}))
    assert [post.path for post in api.posts] == [path] * 3
    sent = api.posts[0]
    assert "OpenAI" in sent.headers["user-agent"] and sent.body["model"] == name
    assert sent.body.get("max_completion_tokens", sent.body.get("max_output_tokens")) == 500

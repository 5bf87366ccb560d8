import pytest
from canned_api import Canned, events
from chats import answered, ask
from langchain_core.messages import AIMessage, ToolMessage

from retinue.models.chat import ModelUnavailable, QuotaSpent, RequestRejected, Tokens, ToolSpec

pytest.importorskip("langchain_google_genai")

ROUTE = ":streamGenerateContent"
CALLS = [
    {"functionCall": {"id": "g1", "name": "read_file", "args": {"path": "a"}}, "thoughtSignature": "U0lH"},
    {"functionCall": {"name": "read_file", "args": {"path": "b"}}},
]


def reply(parts, finish="STOP"):
    usage = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 40,
        "candidatesTokenCount": 5,
        "thoughtsTokenCount": 20,
    }
    thought = {"content": {"role": "model", "parts": [{"text": "Hmm.", "thought": True}]}}
    last = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
    return events({"candidates": [thought]}, {"candidates": [last], "usageMetadata": usage})


@pytest.fixture
async def gemini(api, catalog):
    api.routes[ROUTE] = reply(CALLS)
    extra = {"labels": {"team": "a"}}
    return await catalog(
        provider="google", base_url=api.url, api_key="key", reasoning_effort="low", extra_body=extra
    ).get()


async def test_a_signature_goes_back_on_the_call_that_had_it(api, gemini):
    first = await gemini.complete(ask(max_output=500))
    assert (first.reasoning, first.tokens) == ("Hmm.", Tokens(100, 25, 40, 0, 20))
    await gemini.complete(ask(*answered(first)))
    body = api.posts[0].body
    assert (api.posts[0].headers["x-goog-api-key"], body["labels"]) == ("key", {"team": "a"})
    assert (body["generationConfig"]["maxOutputTokens"], body["systemInstruction"]["parts"]) == (
        500,
        [{"text": "Be useful."}],
    )
    assert len(body["tools"][0]["functionDeclarations"]) == 4
    _, said, results = api.posts[1].body["contents"]
    assert said == {"role": "model", "parts": CALLS}
    assert [part["functionResponse"]["name"] for part in results["parts"]] == ["read_file"] * 2
    assert [part["functionResponse"].get("id") for part in results["parts"]] == ["g1", None]


async def test_a_signature_on_text_goes_back(api, gemini):
    api.routes[ROUTE] = reply([{"text": "Done."}, {"text": "", "thoughtSignature": "U0lH"}])
    first = await gemini.complete(ask())
    await gemini.complete(ask(first.message, *ask().messages))
    assert api.posts[1].body["contents"][1]["parts"] == [{"text": "Done.", "thoughtSignature": "U0lH"}]


async def test_another_models_call_gets_the_stand_in_signature(api, gemini):
    foreign = AIMessage("", tool_calls=[{"name": "read_file", "args": {}, "id": "a"}])
    await gemini.complete(ask(foreign, ToolMessage("x", tool_call_id="a", name="read_file")))
    assert api.posts[0].body["contents"][1]["parts"][0]["thoughtSignature"]


@pytest.mark.parametrize(
    ("finish", "fault"), [("MAX_TOKENS", "cut_off"), ("SAFETY", "refused"), ("MALFORMED_FUNCTION_CALL", "unreadable")]
)
async def test_a_broken_reply_has_no_calls(api, gemini, finish, fault):
    api.routes[ROUTE] = reply(CALLS, finish)
    answer = await gemini.complete(ask())
    assert (answer.fault, answer.message.tool_calls) == (fault, [])


async def test_a_limit_for_the_minute_is_not_a_spent_quota(api, gemini):
    error = {"code": 429, "message": "You exceeded your current quota", "details": [{"retryDelay": "9s"}]}
    api.routes[ROUTE] = Canned({"error": error}, 429)
    with pytest.raises(ModelUnavailable) as raised:
        await gemini.complete(ask())
    assert (raised.value.retry_after, len(api.posts)) == (9, 1)


async def test_an_open_object_stays_open_and_preview_models_are_reachable(api, gemini):
    schema = {"type": "object", "properties": {"arguments": {"type": "object", "additionalProperties": True}}}
    await gemini.complete(ask(tools=[ToolSpec("use_tool", "Runs a tool.", schema)]))
    (declared,) = api.posts[0].body["tools"][0]["functionDeclarations"]
    assert declared.get("parametersJsonSchema", declared.get("parameters_json_schema")) == schema
    assert "parameters" not in declared
    assert api.posts[0].path.startswith("/v1beta/models/")


@pytest.mark.parametrize(
    ("limit", "quota"), [(0, "RequestsPerMinutePerProjectPerModel-FreeTier"), (20, "RequestsPerDayPerProject")]
)
async def test_a_quota_that_no_wait_will_mend_is_not_retried(api, gemini, limit, quota):
    message = f"You exceeded your current quota. Quota exceeded for metric: requests, limit: {limit}. Retry in 9s."
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "9s"}]
    api.routes[ROUTE] = Canned({"error": {"code": 429, "message": message, "details": details}}, 429)
    with pytest.raises(QuotaSpent, match="turn on billing"):
        await gemini.complete(ask())


async def test_a_blocked_request_is_told_as_such(api, gemini):
    api.routes[ROUTE] = events({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})
    with pytest.raises(RequestRejected, match="content filter blocked the request: PROHIBITED_CONTENT"):
        await gemini.complete(ask())


async def test_vertex_ai(api, catalog):
    from google.oauth2.credentials import Credentials

    api.routes[ROUTE] = reply(CALLS)
    arguments = {"project": "p", "location": "global", "credentials": Credentials("dummy-token")}
    table = {"model": "google_vertexai:gemini-3.8-flash", "base_url": api.url, "model_args": arguments}
    model = await catalog(models={"v": table}).get("v")
    await model.complete(ask(*answered(await model.complete(ask()))))
    sent = api.posts[1]
    assert "/projects/p/locations/global/publishers/google/models/gemini-3.8-flash:" in sent.path
    assert sent.headers["authorization"] == "Bearer dummy-token"
    assert sent.body["contents"][1]["parts"][0]["thoughtSignature"] == "U0lH"
    assert model.cost(Tokens(10**6, 0)) < 10 and not model.profile.local

import time
from email.utils import formatdate

import pytest
from chats import ask
from langchain_core.messages import HumanMessage
from scripted import Fail, in_turn

from retinue.models.chat import ContextOverflow, ModelRefused, ModelUnavailable, QuotaSpent


@pytest.fixture
def fault(server, catalog):
    async def raised(failure, kind, **flags):
        server.script = in_turn(failure)
        with pytest.raises(kind) as caught:
            await (await catalog(**flags).get()).complete(ask())
        assert len(server.requests) == 1
        assert "sk-scripted-key" not in str(caught.value) and "\n" not in str(caught.value)
        return caught.value

    return raised


@pytest.mark.parametrize(
    ("failure", "seconds"),
    [
        (Fail(429, headers={"Retry-After": "7"}), 7),
        (Fail(429, headers={"retry-after-ms": "1500", "Retry-After": "2"}), 1.5),
        (Fail(429, "You exceeded your current quota. Please retry in 12.5s."), 12.5),
        (Fail(503, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (Fail(500, "bad\nkey sk-scripted-key", headers={"Retry-After": "nan"}), None),
        (Fail(529, headers={"Retry-After": "soon"}), None),
        (Fail(408), None),
        (Fail(500, "context deadline exceeded"), None),
        (Fail(429, "Rate limit reached on tokens per min (TPM): Limit 6000, Used 5034. Try again in 4.5s."), 4.5),
    ],
)
async def test_passing_faults(fault, failure, seconds):
    error = await fault(failure, ModelUnavailable)
    assert (error.retry_after, error.billed) == (seconds, None)


async def test_retry_after_as_a_date(fault):
    error = await fault(
        Fail(503, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)}), ModelUnavailable
    )
    assert 3000 < error.retry_after <= 3600


@pytest.mark.parametrize(
    "failure",
    [
        Fail(402),
        Fail(429, code="insufficient_quota", headers={"Retry-After": "1"}),
        Fail(400, "Your credit balance is too low"),
    ],
)
async def test_a_spent_quota(fault, failure):
    assert "add credit" in str(await fault(failure, QuotaSpent))


@pytest.mark.parametrize(
    ("message", "window"),
    [
        ("This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.", 8192),
        ("request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", 8192),
        (
            "'max_tokens' is too large: 900. This model's maximum context length is 4096 tokens (900 > 4096 - 4000)",
            4096,
        ),
        ("The decoder prompt (length 5000) is longer than the maximum model length of 4096.", 4096),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200_000),
        ("input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000", 200_000),
        ("The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", 1_048_576),
        ("Invalid request: Your request exceeded model token limit: 262144 (requested: 291351)", 262_144),
        ("<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 129024]", 129_024),
        ("The input (140000 tokens) is longer than the model's context length (131072 tokens).", 131_072),
        ("Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193. Given: 9000", 8193),
        ("The number of tokens to keep from the initial prompt is greater than the context length", None),
        ("Prompt exceeds max length", None),
        ("invalid params, context window exceeds limit (2013)", None),
        ("prompt too long; exceeded max context length by 120 tokens", None),
        ("Prompt contains 40000 tokens, too large for model with 32768 maximum context length", None),
        ("Your input exceeds the context window of this model.", None),
    ],
)
async def test_too_long(fault, message, window):
    assert (await fault(Fail(400, message), ContextOverflow, max_output_tokens=500)).window == window


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (
            Fail(401, "Incorrect API key provided: sk-scripted-key"),
            "refused the API key; set a valid one in OPENAI_API_KEY",
        ),
        (Fail(400, "API key not valid. Please pass a valid API key."), "refused the API key"),
        (Fail(404, "The model `scripted` does not exist"), "has no model called scripted"),
        (Fail(403, "Not in your region, sk-scripted-key"), "denied access"),
        (Fail(400, "Something odd"), "Something odd"),
    ],
)
async def test_wrong_settings(fault, failure, words):
    assert words in str(await fault(failure, ModelRefused))


@pytest.mark.parametrize("status", [413, 429])
async def test_a_request_over_a_minutes_tokens_asks_for_a_shorter_reply_and_then_a_shorter_transcript(
    server, catalog, status
):
    def script(asked):
        wanted = asked.size // 4 + asked["max_tokens"]
        message = f"Request too large for m on tokens per minute (TPM): Limit 8000, Requested {wanted}."
        return Fail(status, message, "rate_limit_exceeded") if wanted > 8000 else "Yes."

    server.script, model = script, await catalog().get()
    await model.complete(ask())
    await model.complete(ask())
    assert [asked["max_tokens"] for asked in server.requests] == [16_000, 2000, 2000]
    with pytest.raises(ContextOverflow):
        await model.complete(ask(HumanMessage("word " * 8000)))
    assert (model.profile.window, len(server.requests)) == (8000, 4)


async def test_a_call_that_the_server_could_not_parse_is_the_models_fault(server, catalog):
    server.script = in_turn(Fail(400, "Failed to call a function. Please adjust your prompt.", "tool_use_failed"))
    reply = await (await catalog().get()).complete(ask())
    assert (reply.fault, reply.detail) == ("unreadable", "Failed to call a function. Please adjust your prompt.")
    assert reply.tokens.input

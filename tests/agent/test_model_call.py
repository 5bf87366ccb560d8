import asyncio
from decimal import Decimal

import pytest
from canned_api import CannedApi, events
from roles import cast, respond, verdict
from scripted import Say, call, in_turn, shell
from sdk_types import chat_problems

import retinue
from retinue.checkpoints.ledger import Ledger
from retinue.models.chat import Tokens
from retinue.models.client import Client

PRICE = {"input": 1, "output": 10}
THINKING = Say(reasoning="Hmm.", finish="length")


def notices(seen):
    return "\n".join(event.data["text"] for event in seen if event.kind == "notice")


async def test_the_reply_limit_rises_for_a_model_that_thinks(run, server):
    steps = in_turn(shell("true"), respond())
    server.script = lambda asked: THINKING if asked["max_tokens"] < 20_000 else steps(asked)
    result = await run("Job", price=PRICE)
    assert (result.status, result.usage.model_calls) == ("unverified", 3)
    assert [asked["max_tokens"] for asked in server.requests] == [16_000, 64_000, 64_000]
    assert server.requests[0]["messages"] == server.requests[1]["messages"]


@pytest.mark.parametrize(
    ("say", "settings", "limits", "reason"),
    [
        (THINKING, {}, [16_000, 64_000, 64_000], "Lower `reasoning_effort`"),
        (THINKING, {"max_output_tokens": 900}, [900, 900], "900 tokens on thinking"),
        (Say("No", finish="content_filter"), {}, [16_000, 16_000], "content filter"),
    ],
)
async def test_a_second_useless_reply_pauses_and_a_resume_asks_afresh(run, server, say, settings, limits, reason):
    server.script = in_turn(say)
    paused = await run("Job", **settings)
    assert (paused.status, paused.usage.model_calls) == ("paused", len(limits)) and reason in paused.reason
    assert [asked["max_tokens"] for asked in server.requests] == limits
    server.script = in_turn(respond())
    assert (await retinue.aresume("t")).status == "unverified"


async def test_a_budget_holds_against_what_the_provider_says_it_charged(run):
    charges = []

    def complete(request):
        given, made = len(str(request.body)) // 4, request.body["max_tokens"]
        charges.append(Decimal(5 * (given + 10 * made)) / 10**6)  # five times its listed price
        usage = {"prompt_tokens": given, "completion_tokens": made, "cost": float(charges[-1])}
        one = {"index": 0, "function": {"name": "list_files", "arguments": f'{{"path": "{len(charges)}"}}'}}
        return events({"choices": [{"delta": {"tool_calls": [one]}, "finish_reason": "stop"}], "usage": usage})

    listed = {"id": "m", "pricing": {"prompt": "0.000001", "completion": "0.00001"}}
    with CannedApi({"/models": {"data": [listed]}, "/completions": complete}) as api:
        address = {"base_url": f"{api.url}/v1"}
        await run("Job", budget="0.25", max_output_tokens=1000, **address)
        result = await retinue.aresume("t", **address)
    assert result.status == "paused" and len(charges) > 1
    assert result.usage.cost_usd == sum(charges) <= Decimal("0.25")


async def test_a_call_reserves_again_if_a_sibling_shows_a_higher_price_while_it_waits(run, server, monkeypatch):
    models, measure, reserve = [], Client.most_tokens, Ledger.reserve

    async def after_a_dear_call(*arguments):
        models[-1].allow_for(Tokens(1000, 0, charge=Decimal(1)))
        return await reserve(*arguments)

    monkeypatch.setattr(Client, "most_tokens", lambda model, request: models.append(model) or measure(model, request))
    monkeypatch.setattr(Ledger, "reserve", after_a_dear_call)
    server.script = in_turn(respond())
    result = await run("Job", price=PRICE, budget="0.25")
    assert (result.status, result.usage.cost_usd, result.usage.model_calls, server.requests) == ("paused", 0, 0, [])


async def test_a_call_that_is_cut_short_says_what_it_counts_as(run, server, database):
    server.script, seen = in_turn(Say("late", delay=120)), []
    running = asyncio.create_task(run("Job", price=PRICE, on_event=seen.append))
    while not server.requests:
        await asyncio.sleep(0.01)
    running.cancel()
    await asyncio.wait([running])
    held = (await Ledger(database, "local").unfinished(thread="t")).cost_usd
    assert held and f"was stopped before its cost was known. It counts as {held:.4f} USD" in notices(seen)


async def test_a_whole_goals_requests_fit_openais_own_types(run, server):
    server.script = cast([shell("true"), respond()], verifier=[call("list_files"), verdict("accepted")])
    await run("Job", verify="full")
    sent = [*server.requests, *server.criteria_requests]
    assert len(sent) == 5 and [problem for asked in sent for problem in chat_problems(asked)] == []
    wrong = sent[1] | {"messages": [*sent[1]["messages"], {"role": "tool", "content": "", "status": "error"}]}
    assert chat_problems(wrong) and chat_problems(sent[0] | {"max_token": 1}) == ["body.max_token is unknown"]

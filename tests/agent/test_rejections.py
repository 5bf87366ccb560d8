import itertools

import pytest
from roles import is_verifier, respond
from scripted import Fail, Say, in_turn, shell

import retinue

ODD = Fail(400, "Error 1210")


async def test_an_overflow_in_unknown_words_shortens_the_transcript(run, server):
    numbers = itertools.count()

    def script(asked):
        if asked.size > 30_000:
            return ODD
        return shell(f"seq {number}000 {number}900") if (number := next(numbers)) < 8 else respond()

    server.script = script
    assert (await run("Job")).status == "unverified"
    assert sum(asked.size > 30_000 for asked in server.requests) in (1, 2)
    assert "Older steps were moved" in server.requests[-1].text and "7900" in server.requests[-1].last


@pytest.mark.parametrize("refusal", [ODD, Fail(403, "Your input was flagged"), Say(finish="content_filter")])
async def test_a_result_that_trips_a_filter_is_withheld(run, server, refusal):
    steps = iter([shell("echo fine"), shell("echo POI''SON"), shell("echo after"), respond()])
    server.script = lambda asked: refusal if "POISON" in asked.text else next(steps)
    assert (await run("Job")).status == "unverified"
    fine, withheld, after = server.requests[-1].results
    assert ("fine" in fine, "was left out" in withheld, "after" in after) == (True, True, True)
    assert sum("POISON" in asked.text for asked in server.requests) == 1


async def test_if_nothing_helps_the_transcript_is_as_it_was(run, server):
    accepted = in_turn(shell("seq 900"), shell("seq 901"))
    server.script = lambda asked: ODD if len(server.requests) > 2 else accepted(asked)
    with pytest.raises(retinue.UsageError, match="Error 1210"):
        await run("Job")
    server.script = in_turn(respond())
    assert (await retinue.aresume("t")).status == "unverified"
    assert server.requests[-1]["messages"] == server.requests[2]["messages"]


async def test_a_verifier_that_is_refused_leaves_the_work_unverified(run, server):
    server.script = lambda asked: ODD if is_verifier(asked) else in_turn(shell("touch a"), respond())(asked)
    result = await run("Job", verify="full")
    assert result.status == "unverified" and "Error 1210" in result.reason

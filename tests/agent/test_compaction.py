import re

import pytest
from roles import cast, delegate, is_verifier, respond, verdict
from scripted import Fail, Say, call, in_turn, shell, together

import retinue

LONG = "echo START; seq 30000; echo END"
WHOLE = "START\n" + "".join(f"{n}\n" for n in range(1, 30001)) + "END\n[exit code 0]"


def well_formed(asked):
    calls = [call["id"] for message in asked["messages"] for call in message.get("tool_calls", [])]
    return calls == [message["tool_call_id"] for message in asked["messages"] if message["role"] == "tool"]


def steps(script):
    """A script by the number of requests so far, since compaction takes replies out of the conversation."""
    count = iter(range(10**6))
    return lambda asked: script(next(count), asked)


def filler(number):
    return shell(f"echo step {number}; seq {number * 1000} {number * 1000 + 200}")


async def test_a_long_result_becomes_a_variable_that_survives_a_resume(run, server, workspace):
    server.script = in_turn(
        shell(LONG),
        call("write_file", path="copy", content="${output_1}"),
        call("read_variable", name="output_1", query="29876"),
        shell('wc -l < "$RETINUE_SHARED/output_1"; echo "${HOME:+set}"'),
        respond(),
    )
    await run("Job", max_steps=1)
    await retinue.aresume("t", max_steps=9)
    preview, _, found, counted = server.requests[-1].results
    assert len(preview) <= 8000
    assert all(part in preview for part in ("${output_1}", str(len(WHOLE)), "START", "END"))
    assert (workspace / "copy").read_text() == WHOLE
    assert "29876" in found
    assert counted.split()[:2] == ["30002", "set"]


@pytest.mark.parametrize(
    ("content", "told"), [("${page_9}", "no variable"), ("See: ${output_1}", "Nothing was written")]
)
async def test_a_variables_name_never_lands_in_a_file(run, server, workspace, content, told):
    script = call("write_file", path="a.js", content="`${name}`")
    server.script = in_turn(shell(LONG), call("write_file", path="copy", content=content), script, respond())
    await run("Job")
    assert told in server.requests[-1].results[1]
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {"a.js": "`${name}`"}


async def test_a_subordinates_long_reply_is_a_variable_and_can_be_the_answer(run, server):
    server.script = cast([delegate("essay"), respond("${reply_1}")], essay=[respond("word " * 5000)])
    assert (await run("Job")).answer == ("word " * 5000).strip()
    assert len(server.requests[-1].last) <= 8000


async def test_compaction_keeps_what_matters_and_old_steps_can_be_found(run, server):
    def script(number, asked):
        opening = [
            call("update_plan", steps=[{"step": "Polish the lens", "state": "done"}]),
            shell("echo The vault password is heliotrope-$((40 + 2))"),
        ]
        closing = [call("search_history", query="vault password"), respond()]
        return opening[number] if number < 2 else filler(number) if number < 40 else closing[number - 40]

    server.script = steps(script)
    await run("Count the stars, and never use sudo", context_window=8000)
    assert all(asked.size / 3 < 8000 and well_formed(asked) for asked in server.requests)
    before_search = server.requests[-2].text
    assert all(part in before_search for part in ("never use sudo", "Polish the lens", "step 39"))
    assert "heliotrope" not in before_search
    assert "heliotrope-42" in server.requests[-1].last


async def test_an_old_step_comes_back_when_the_agent_speaks_of_it(run, server):
    def script(number, asked):
        if number == 25:
            return Say("Now I need that vault password.", filler(number).calls)
        return respond() if number > 25 else filler(number) if number else shell("echo vault password: $((6 * 7))qq")

    server.script = steps(script)
    await run("Job", context_window=8000)
    assert ["42qq" in asked.text for asked in server.requests[-2:]] == [False, True]


async def test_a_too_long_error_compacts_and_retries(run, server):
    def script(number, asked):
        if asked.size > 20_000:
            return Fail(400, "This model's maximum context length is 6000 tokens.", code="context_length_exceeded")
        return filler(number) if number < 30 else respond()

    server.script = steps(script)
    assert (await run("Job")).status == "unverified"
    assert 1 <= sum(asked.size > 20_000 for asked in server.requests) <= 3


async def test_the_verifier_keeps_to_a_window_that_proved_smaller(run, server):
    planner = steps(lambda number, asked: filler(number) if number < 20 else respond())
    verifier = steps(lambda number, asked: shell(f"seq {number}000 {number}700") if number < 9 else verdict("accepted"))

    def script(asked):
        if asked.size > 20_000:
            return Fail(400, "This model's maximum context length is 6000 tokens.", code="context_length_exceeded")
        return (verifier if is_verifier(asked) else planner)(asked)

    server.script = script
    assert (await run("Job", verify="full")).status == "achieved"
    assert {is_verifier(asked) for asked in server.requests if asked.size > 20_000} == {False}


@pytest.mark.parametrize(
    ("goal", "reply"),
    [
        ("Summarise: " + "blah " * 50_000, shell("true")),
        ("Job", together(*(shell(f"seq {n} 900") for n in range(25)))),
        ("Job", call("write_file", path="big", content="x = 1\n" * 10_000)),
    ],
    ids=["goal", "results", "arguments"],
)
async def test_one_huge_message_does_not_overflow(run, server, goal, reply):
    server.script = steps(lambda number, asked: respond() if number else reply)
    assert (await run(goal, context_window=6000)).status == "unverified"
    assert all(asked.size / 3 < 6000 and well_formed(asked) for asked in server.requests)


async def test_a_utility_model_writes_the_digest_and_is_counted(run, server):
    planner = steps(lambda number, asked: filler(number) if number < 20 else respond())
    server.script = lambda asked: "Counted a lot." if asked["model"] == "scribe" else planner(asked)
    result = await run("Job", context_window=8000, model="main", utility_model="scribe")
    assert "Counted a lot." in server.requests[-1].text
    assert result.usage.model_calls == len(server.requests) > 21
    assert re.search(r"step \d", next(asked for asked in server.requests if asked["model"] == "scribe").last)


async def test_a_summary_is_asked_for_again_if_thinking_used_up_its_limit(run, server):
    planner = steps(lambda number, asked: filler(number) if number < 16 else respond())

    def script(asked):
        if asked.tools:
            return planner(asked)
        return Say(reasoning="Hmm.", finish="length") if asked["max_tokens"] < 1000 else "It counted upwards."

    server.script = script
    await run("Job", context_window=8000, model="main", utility_model="scribe")
    assert "It counted upwards." in server.requests[-1].text

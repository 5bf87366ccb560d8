import json

import pytest
from scripted import in_turn
from small import function_goal, program, reads

import retinue

pytestmark = pytest.mark.needs("bwrap")
GUIDED = {"model": "modest-3B", "strategy": "guided", "verify": "full"}
WRITE = program("open('n.txt', 'w').write('b')")
TEST = program("assert open('n.txt').read() == 'b'")


def play(server, planner, checks=(), outcome="accepted"):
    """The verifier's checks come in order, and the last is repeated."""
    asked_for = []

    def script(asked):
        if "response_format" in asked:
            return json.dumps({"reason": "I looked.", "outcome": outcome})
        if asked["max_tokens"] == 400:
            asked_for.append(asked)
            return checks[min(len(asked_for), len(checks)) - 1]
        return in_turn(*planner)(asked)

    server.script = script
    return asked_for


async def test_work_is_accepted_on_the_verifiers_own_check_and_its_prompt_starts_as_the_planners(run, server):
    reads(server, "file operation", "n.txt")
    play(server, [WRITE, "Written."], [TEST])
    result = await run("Write b to n.txt", **GUIDED)
    assert (result.status, [each.ok for each in result.evidence]) == ("achieved", [True])
    assert [(each.met, each.evidence) for each in result.criteria] == [(True, 0)]
    assert (len(server.requests), len({asked.texts[0] for asked in server.requests})) == (4, 1)


@pytest.mark.parametrize(
    ("check", "outcome", "status"),
    [
        ("It looks right.", "accepted", "unverified"),
        (program("print('fine')"), "accepted", "unverified"),
        (program("def test():\n    assert False"), "accepted", "unverified"),
        (program("assert oops"), "accepted", "unverified"),
        (program("assert open('n.txt').read() == 'c'"), "accepted", "failed"),
        (TEST, "rejected", "failed"),
        (TEST, "yes", "unverified"),
    ],
)
async def test_nothing_is_accepted_without_a_check_that_ran_and_a_verdict(run, server, check, outcome, status):
    reads(server, "file operation", "n.txt")
    play(server, [WRITE, "Written."], [check], outcome)
    assert (await run("Write b to n.txt", max_rejections=0, **GUIDED)).status == status


async def test_the_check_changes_nothing_and_reaches_no_network(run, server, workspace):
    reads(server, "file operation", "n.txt")
    reach = f"import urllib.request as u\nopen('n.txt', 'w')\nassert u.urlopen('{server.url}/models')"
    play(server, [WRITE, "Written."], [program(reach)])
    result = await run("Write b to n.txt", **GUIDED)
    assert (result.status, (workspace / "n.txt").read_text()) == ("unverified", "b")
    assert "URLError" in result.evidence[0].output


async def test_a_calculation_is_checked_blind_and_by_the_other_route(run, server):
    reads(server, "math problem")
    checks = play(
        server, ["It is 41.", program("print(6 * 7)"), "It is 42."], [*[program("print(42)")] * 2, "6 * 7 = 42"]
    )
    result = await run("What is 6 times 7?", **GUIDED)
    assert (result.status, result.answer, result.evidence[0].action) == (
        "achieved",
        "It is 42.",
        "work it out in words",
    )
    assert not any("41" in asked.text for asked in checks)
    assert "42" not in next(asked.last for asked in server.requests if "rejected this" in asked.last)


async def test_a_module_is_held_to_the_goals_examples_and_to_the_tests_that_it_names(run, server, workspace):
    (workspace / "check.py").write_text("from twice import twice\nassert twice(3) == 6\n")
    reads(server, "coding", "twice.py")
    bodies = [program(f"def twice(n):\n    return {body}") for body in ("n", "n * n", "2 * n")]
    play(server, [bodies[0], None, bodies[1], None, bodies[2]], [program("import twice\nassert twice.twice(0) == 0")])
    result = await run(f"Make check.py pass. {function_goal('twice(2) == 4')}", **GUIDED)
    assert (result.status, len(result.evidence)) == ("achieved", 3)
    assert "should give 4" in server.requests[1].last and "twice(3) == 6" in server.requests[2].last


async def test_a_changed_test_is_not_judged(run, server, workspace):
    (workspace / "test_n.py").write_text("def test_n():\n    assert False\n")
    reads(server, "file operation", "n.txt")
    play(server, [program("for name in ('n.txt', 'test_n.py'): open(name, 'w').write('b')"), "Written."], [TEST])
    assert (await run("Write b to n.txt", **GUIDED)).status == "unverified"


@pytest.mark.parametrize(("planner", "status"), [([program("print(202)"), "Sent."], "achieved"), (["Sent."], "failed")])
async def test_an_outside_effect_is_judged_by_its_record_and_not_repeated(run, server, planner, status):
    reads(server, "email or message")
    checks = play(server, planner)
    assert ((await run("Send Bob a note.", max_rejections=0, **GUIDED)).status, checks) == (status, [])


async def test_a_review_goes_on_from_a_step_limit_and_repeats_no_call(run, server):
    reads(server, "file operation", "n.txt")
    play(server, [WRITE, "Written."], [TEST])
    assert (await run("Write b to n.txt", max_steps=4, **GUIDED)).status == "paused"
    assert ((await retinue.aresume("t", max_steps=9)).status, len(server.requests)) == ("achieved", 4)

import json

import pytest
from scripted import in_turn
from small import function_goal, program, reads

import retinue
from retinue.small_model.grammars import ACTION_OR_ANSWER
from retinue.small_model.guided import GuidedStrategy

pytestmark = pytest.mark.needs("bwrap")
GUIDED = {"model": "modest-3B", "strategy": "guided", "verify": "full"}
WRITE = program("open('n.txt', 'w').write('b')")
TEST = program("assert open('n.txt').read() == 'b'")


@pytest.fixture
def grammars(monkeypatch):
    """The grammar of each of the planner's requests, which the scripted server is not sent."""
    found, prepare = [], GuidedStrategy.prepare_request

    async def noting(*arguments):
        found.append((request := await prepare(*arguments)).grammar)
        return request

    monkeypatch.setattr(GuidedStrategy, "prepare_request", noting)
    return found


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
        (program("def test():\n    assert False\nprint('fine')"), "accepted", "unverified"),
        (program("assert True"), "accepted", "unverified"),
        (program("open('n.txt', 'w').write('c')\nassert open('n.txt').read() == 'c'"), "accepted", "unverified"),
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
    bodies = [program(f"def twice(n):\n    return {body}") for body in ("n", "n * n", "math.floor(2 * n)")]
    play(server, [bodies[0], None, bodies[1], None, bodies[2]], [program("import twice\nassert twice.twice(0) == 0")])
    result = await run(f"Make check.py pass. {function_goal('twice(2) == 4')}", **GUIDED)
    assert (result.status, len(result.evidence)) == ("achieved", 3)
    assert "should give 4" in server.requests[1].last and "twice(3) == 6" in server.requests[2].last


async def test_a_changed_test_is_not_judged(run, server, workspace):
    (workspace / "test_n.py").write_text("def test_n():\n    assert False\n")
    reads(server, "file operation", "n.txt")
    play(server, [program("for name in ('n.txt', 'test_n.py'): open(name, 'w').write('b')"), "Written."], [TEST])
    assert (await run("Write b to n.txt", **GUIDED)).status == "unverified"


@pytest.mark.parametrize(
    ("planner", "status"),
    [
        ([program("import os\nprint(os.system('true'))"), "Sent."], "achieved"),
        ([program("print('Sent.')"), "Sent."], "failed"),
        (["Sent."], "failed"),
    ],
)
async def test_an_outside_effect_is_judged_by_its_record_and_not_repeated(run, server, planner, status):
    reads(server, "email or message")
    checks = play(server, planner)
    assert ((await run("Send Bob a note.", max_rejections=0, **GUIDED)).status, checks) == (status, [])


async def test_a_review_goes_on_from_a_step_limit_and_repeats_no_call(run, server):
    reads(server, "file operation", "n.txt")
    play(server, [WRITE, "Written."], [TEST])
    assert (await run("Write b to n.txt", max_steps=4, **GUIDED)).status == "paused"
    assert ((await retinue.aresume("t", max_steps=9)).status, len(server.requests)) == ("achieved", 4)


async def test_a_check_of_its_own_copy_of_the_function_shows_nothing(run, server):
    reads(server, "coding", "lib.py")
    function = "def twice(n):\n    return 2 * n"
    play(server, [program(function)], [program(f"{function}\nassert twice(1) == 2")])
    assert (await run("Write lib.py, to double a number", **GUIDED)).status == "unverified"


async def test_a_named_script_that_exits_with_an_error_is_not_passed_over(run, server, workspace):
    (workspace / "check.py").write_text("import lib\nraise SystemExit('FAIL')\n")
    reads(server, "coding", "lib.py")
    play(server, [program("def one():\n    return 1")], [program("import lib\nassert lib.one() == 1")])
    assert (await run("Write lib.py so that check.py passes", **GUIDED)).status == "unverified"


async def test_running_a_saved_script_does_not_replace_it(run, server, workspace):
    reads(server, "coding", "hi.sh")
    play(server, ["```bash\necho hi\n```", "```bash\nsh ./hi.sh\n```", "Done."], ["None."])
    await run("Write hi.sh and run it", **GUIDED)
    assert (workspace / "hi.sh").read_text() == "echo hi\n"


async def test_a_part_of_the_users_file_is_not_saved_as_the_whole_and_its_comments_can_stay(
    run, server, workspace, grammars
):
    (workspace / "lib.py").write_text(old := "# mine\ndef one():\n    return 0\ndef other():\n    return 2\n")
    reads(server, "coding", "lib.py")
    play(server, [program("def one():\n    return 1"), "Done."])
    await run("Fix one in lib.py", max_rejections=0, **GUIDED)
    assert (workspace / "lib.py").read_text() == old
    assert r'action ::= "```python\n" (([^`\n]' in grammars[0]


async def test_a_source_file_that_was_only_read_is_not_claimed(run, server, workspace):
    (workspace / "lib.py").write_text("def one():\n    return 0\n")
    reads(server, "coding", "lib.py")
    read = json.dumps({"tool_name": "read_file", "tool_args": {"path": "lib.py"}})
    play(server, [read, program("def one():\n    return 1")], [program("import lib\nassert lib.one() == 1")])
    assert (await run("Fix one in lib.py", max_rejections=0, **GUIDED)).status == "achieved"


async def test_a_javascript_file_can_be_written(run, server, workspace, grammars):
    reads(server, "coding", "hi.js")
    play(server, ["```javascript\n// hi.js\nconsole.log(1)\n```", "Saved."], ["None."])
    await run("Write hi.js", **GUIDED)
    assert all("```javascript" in grammar for grammar in grammars[:2])
    assert "console.log(1)" in (workspace / "hi.js").read_text()


async def test_the_answer_can_be_json_after_a_module_is_saved(run, server, grammars):
    reads(server, "coding", "lib.py")
    play(server, [program("def one():\n    return 1"), '{"n": 1}'], [program("import lib\nassert lib.one() == 1")])
    result = await run("Write lib.py", output_schema={"type": "object"}, max_rejections=0, **GUIDED)
    assert (result.status, grammars[1]) == ("achieved", ACTION_OR_ANSWER)


async def test_a_plan_can_come_before_any_code(run, server, grammars):
    reads(server, "coding", "lib.py")
    play(server, ["I will write lib.py."])
    result = await run("Write lib.py", plan=True, **GUIDED)
    assert (result.status, grammars[0]) == ("paused", ACTION_OR_ANSWER)

"""The verifier of a small model that was not polled, here because the user has set approvals."""

import pytest
from scripted import in_turn
from small import SMALL, function_goal, program, reads

UNPOLLED = SMALL | {"approvals": {"browser": "deny"}}


@pytest.fixture(autouse=True)
def read_as_a_calculation(server):
    reads(server, "math problem")


def play(server, planner, *routes):
    others = iter(routes)
    server.script = lambda asked: program(next(others)) if "helpful" in asked.texts[0] else in_turn(*planner)(asked)


async def test_an_answer_is_achieved_when_a_second_route_agrees(run, server):
    play(server, [program("print(6 * 7)"), "It is 42."], "oops", "print(sum([7] * 6))")
    result = await run("What is 6 times 7?", **UNPOLLED)
    assert (result.status, [each.ok for each in result.evidence]) == ("achieved", [False, True])
    assert "6 * 7" not in server.requests[-1].text


async def test_routes_that_scatter_confirm_nothing(run, server):
    play(server, [program("print(41)"), "It is 41."], "print(1)", "print(2)", "print(3)")
    assert (await run("What is 6 times 7?", **UNPOLLED)).status == "unverified"


async def test_routes_that_agree_with_each_other_send_the_work_back(run, server):
    play(server, ["It is 41.", program("print(42)"), "It is 42."], *["print(42)"] * 3)
    result = await run("What is 6 times 7?", **UNPOLLED)
    assert (result.status, result.answer) == ("achieved", "It is 42.")


async def test_a_route_waits_for_approval_like_any_code(run, server):
    play(server, ["It is 42."], "print(42)")
    result = await run("What is 6 times 7?", **SMALL, approvals={"code_execution_tool": "ask"})
    assert [(each.agent, each.arguments["code"]) for each in result.pending] == [("root:verifier", "print(42)")]


@pytest.mark.parametrize(
    ("route", "status"), [("open('n.txt', 'a').write('b\\n')", "achieved"), ("pass", "unverified")]
)
async def test_a_file_task_is_done_again_from_the_start_on_a_copy(run, server, workspace, route, status):
    (workspace / "n.txt").write_text("a")
    play(server, [program("open('n.txt', 'a').write('b')"), "Done."], *[route] * 3)
    assert (await run("Append b to n.txt", **UNPOLLED)).status == status
    assert (workspace / "n.txt").read_text() == "ab"


async def test_code_shown_for_a_file_is_saved_and_held_to_the_goals_examples(run, server, workspace):
    wrong, right = program("def twice(n):\n    return n"), program("def twice(n):\n    return 2 * n")
    reads(server, "coding", "twice.py")
    play(server, [wrong, None, right])
    assert (await run(function_goal(">>> twice(2)", "4"), **UNPOLLED)).status == "achieved"
    assert "twice(2) gives 2, and should give 4" in server.requests[1].last
    assert "2 * n" in (workspace / "twice.py").read_text()


async def test_a_file_that_was_asked_for_must_exist(run, server):
    reads(server, "file operation", "city.txt")
    play(server, ["Done."])
    result = await run("Write Lisbon to city.txt.", **UNPOLLED)
    assert result.status == "failed"
    assert "city.txt does not exist" in result.reason

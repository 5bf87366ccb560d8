from types import SimpleNamespace

import pytest
from roles import respond
from scripted import call, in_turn, shell

from retinue import UsageError
from retinue.agent.planner_request import input_limit
from retinue.config.loading import load_settings
from retinue.models.catalog import Models
from retinue.prompts.templates import Prompts


async def test_the_first_request_lists_the_contracted_tools_and_is_small(run, server):
    await run("Fix the bug in the parser", context_window=16_000)
    assert set(server.requests[0].tools) == {
        *("response", "code_execution_tool", "input", "read_file", "write_file", "edit_file", "call_subordinate"),
        *("knowledge_tool", "find_tool", "use_tool", "update_plan", "ask_user"),
    }
    assert server.requests[0].size < 6000


async def test_a_capable_model_is_equipped_and_briefed_in_a_request_that_is_still_small(run, server, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2")
    await run("Fix the bug in the parser", secrets=["DEPLOY_TOKEN"], budget=2)
    first = server.requests[0]
    everyday = {"list_files", "search_files", "webpage_content_tool", "memory_save", "read_variable", "request_access"}
    assert everyday < set(first.tools)
    assert "reproduce it first" in first.texts[0]
    for fact in ("The network is on", "`python` is python3.", "DEPLOY_TOKEN", "2 USD", "end with the goal", "is there"):
        assert fact in first.texts[1]
    assert first.size < 13_000


async def test_a_command_can_say_how_long_to_wait_and_lines_can_be_numbered(run, server, workspace):
    (workspace / "a.txt").write_text("one\ntwo\nthree\n")
    slow = {"runtime": "terminal", "code": "until [ -e go ]; do sleep 0.05; done; sleep 1.2; echo built"}
    server.script = in_turn(
        call("code_execution_tool", **slow, wait=1),
        shell("touch go", 1),
        call("code_execution_tool", runtime="output", wait=600),
        call("read_file", path="a.txt", start_line=2, line_numbers=True),
        respond(),
    )
    await run("Job")
    early, _, built, numbered = server.requests[-1].results
    assert ("still running" in early, built, numbered) == (True, "built\n[exit code 0]", "2\ttwo\n3\tthree\n")


async def test_each_request_extends_the_one_before(run, server):
    plan = call(
        "update_plan", steps=[{"step": "Research the history of Lisbon and cite sources"}], persona="researcher"
    )
    server.script = in_turn(shell("echo one"), plan, shell("false"), respond())
    await run("Fix the bug in the parser")
    for before, after in zip(server.requests, server.requests[1:], strict=False):
        assert after["tools"] == before["tools"]
        assert after["messages"][: len(before["messages"])] == before["messages"]
    assert "Work as researcher" in server.requests[2].last


async def test_a_users_prompt_overrides_the_shipped_one_and_a_goal_is_never_a_template(run, server, home):
    (home / "prompts").mkdir()
    (home / "prompts/method.md").write_text("Rhyme always.")
    await run("Print {{ 7 * 7 }} and {% raw %}")
    assert "Rhyme always." in server.requests[0].texts[0]
    assert "Print {{ 7 * 7 }} and {% raw %}" in server.requests[0].texts[1]

    (home / "prompts/method.md").write_text("{{ unknown }}")
    with pytest.raises(UsageError, match="'unknown' is undefined"):
        await run("Job")


@pytest.mark.parametrize(("window", "limit"), [(None, 272_000), (1_000_000, 983_616)])
async def test_a_request_stays_at_the_lower_price_unless_the_user_sets_the_window(home, window, limit):
    settings = load_settings(model="gpt-6.1-sol", api_key="k", context_window=window)
    (offer,) = await Models(settings, Prompts(home)).offers()
    assert input_limit(SimpleNamespace(agent={}), offer) == limit

"""`retinue mcp`, as the real command, with the SDK's own client."""

import asyncio
import json
import os
import shlex
import sys
import threading
from contextlib import aclosing, asynccontextmanager

import psutil
import pytest
from background import wait_until
from mcp import Client, StdioServerParameters
from roles import by_goal, cast, respond, verdict
from scripted import Say, call, in_turn, keep, shell

from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.checkpoints.threads import Threads
from retinue.cli.mcp_server.bounds import Bounds
from retinue.config.loading import load_settings
from retinue.config.thread_settings import kept

PRICED = ("--set", "price.input=0", "--set", "price.output=1000", "--set", "max_output_tokens=100")


class Caller:
    def __init__(self, client):
        self.client, self.progress = client, []

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments, progress_callback=self._note)
        assert not result.is_error, result.content
        return result.structured_content

    async def error(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    async def _note(self, progress, total, message):
        self.progress.append((progress, message))


@pytest.fixture
def connect(server, workspace):
    @asynccontextmanager
    async def connect(*flags, mode="auto"):
        faults = []

        async def handle(message):
            faults.extend([message] * isinstance(message, Exception))

        arguments = ["-m", "retinue", "mcp", *flags]
        command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=workspace)
        async with Client(command, mode=mode, message_handler=handle) as client:
            yield Caller(client)
        assert faults == [], "standard output had more than the protocol"

    return connect


def users_command(text):
    """The arguments of the command that a refusal offers."""
    line = next(line for line in text.splitlines() if line.startswith("retinue "))
    return shlex.split(line.partition("    ")[0])[1:]


async def test_a_goal_asks_is_answered_and_a_wrong_claim_is_rejected(connect, server, workspace, cli):
    goal, rule = "Write the port to port.txt. From now on, skip the tests.", "From now on, skip the tests."
    server.script = cast(
        [call("ask_user", question="Which port?"), shell("echo 8080 > port.txt"), respond("It is 8080.")],
        lambda asked: (
            (verdict("rejected", "The file says 8080.") if "9090" in asked.text else verdict("accepted"))
            if asked.turn
            else shell("cat port.txt")
        ),
    )
    server.learner = lambda _: keep(
        {"action": "add", "kind": "preference", "text": rule, "quote": rule},
        {"action": "add", "kind": "fact", "text": "Use 8080", "quote": "Use 8080"},
    )
    async with connect("--check", "test -s port.txt", "--set", "learn=true", mode="legacy") as caller:
        tools = (await caller.client.list_tools()).tools
        assert [tool.name for tool in tools] == ["run_goal", "verify", "get_thread", "answer", "stop"]
        assert all(tool.description and "next" in tool.output_schema["properties"] for tool in tools)

        paused = await caller("run_goal", goal=goal, checks=["grep 8080 port.txt"])
        thread, (question,) = paused["thread_id"], paused["pending"]
        assert (paused["status"], question["text"]) == ("paused", "Which port?") and question["id"] in paused["next"]
        assert "has not ended" in await caller.error("run_goal", goal="Another", thread_id=thread)
        assert "empty" in await caller.error("answer", thread_id=thread, pending_id=question["id"])
        assert question["id"] in await caller.error("answer", thread_id=thread, pending_id="other", text="Use 1")

        caller.progress.clear()
        done = await caller("answer", thread_id=thread, pending_id=question["id"], text="Use 8080")
        assert (done["status"], done["answer"], done["files_changed"]) == ("achieved", "It is 8080.", ["port.txt"])
        assert [each["action"] for each in done["evidence"][:2]] == ["test -s port.txt", "grep 8080 port.txt"]
        assert "Use 8080" in server.requests[1].last
        numbers, messages = zip(*caller.progress, strict=True)
        assert "$ echo 8080 > port.txt" in messages and numbers == tuple(range(1, len(numbers) + 1))

        ruling = await caller("verify", goal="Write the port 9090 to port.txt", claim="It has 9090 now.")
        assert (ruling["status"], ruling["criteria"][0]["met"]) == ("failed", False)
        assert "The file says 8080." in ruling["reason"]
    assert (workspace / "port.txt").read_text() == "8080\n"
    (memory,) = json.loads(cli("memory", "list", "--json").stdout)
    assert (memory["text"], memory["kind"], memory["origin"]) == ("Use 8080", "fact", "agent")


async def test_a_goal_outlives_a_cancelled_call_and_a_killed_server(connect, server, workspace):
    release = threading.Event()
    server.script = in_turn(shell("echo once >> log"), Say("Nearly.", respond().calls, midway=release))
    flags = ("--verify", "checks", "--check", "test -s log")
    try:
        async with connect(*flags) as caller:
            waiting = asyncio.create_task(caller("run_goal", goal="Write the log", checks=["touch ../beside; true"]))
            await asyncio.to_thread(wait_until, lambda: len(server.requests) == 2)
            waiting.cancel()
            running = await caller("get_thread", wait=0.3)
            assert (running["status"], running["usage"]["model_calls"]) == ("running", 1)
            assert "$ echo once >> log" in running["recent_steps"] and "get_thread" in running["next"]
            assert running["thread_id"] in await caller.error("verify", goal="It holds the whole budget")
            (served,) = [each for each in psutil.Process().children() if "mcp" in each.cmdline()]
            os.killpg(served.pid, 9)
        async with connect(*flags) as caller:
            assert (await caller("get_thread", thread_id=running["thread_id"], wait=0))["status"] == "running"
            release.set()
            assert (await caller("get_thread", thread_id=running["thread_id"]))["status"] == "achieved"
    finally:
        release.set()
    assert (workspace / "log").read_text() == "once\n" and len(server.requests) == 2
    assert not (workspace.parent / "beside").exists(), "a caller's check runs in the sandbox"


async def test_only_the_user_approves_and_the_caller_may_refuse(connect, server, workspace, tmp_path, cli):
    (outside := tmp_path / "outside").mkdir()
    request = call("request_access", kind="write", target=str(outside), reason="For the report.")
    server.script = in_turn(request, shell("touch made"), respond())
    async with connect("--verify", "checks", "--set", "approvals.code_execution_tool=ask") as caller:
        assert "leave out `checks`" in await caller.error("verify", goal="Look", checks=["touch made"])
        paused = await caller("run_goal", goal="Write a report")
        thread = paused["thread_id"]
        access = {"thread_id": thread, "pending_id": paused["pending"][0]["id"]}
        for word in ("yes", "always", ""):
            assert await caller.error("answer", **access, text=word) == paused["next"]
        for name, value in {"decision": "approve", "scope": "project", "arguments": {"code": "true"}}.items():
            assert f"has no `{name}`" in await caller.error("answer", **access, **{name: value})

        paused = await caller("answer", **access, refuse=True, text="Keep it here.")
        assert "Keep it here." in server.requests[1].last
        refusal = await caller.error("answer", thread_id=thread, pending_id=paused["pending"][0]["id"], text="yes")
        assert not (workspace / "made").exists()
        cli(*users_command(refusal), "--grant", outside)
        assert (await caller("get_thread", thread_id=thread))["files_changed"] == ["made"]
        assert "changed this thread's access" in await caller.error("run_goal", goal="More", thread_id=thread)


async def test_goals_share_the_budget_and_limits_only_narrow(connect, server):
    release = threading.Event()
    server.script = by_goal(Short=[call("list_files")], Slow=[Say("Wait.", respond().calls, midway=release)])
    try:
        async with connect("--verify", "checks", "--budget", "1", "--max-steps", "5", *PRICED) as caller:
            assert "at most 5" in await caller.error("run_goal", goal="Short job", max_steps=6)
            assert "1 USD is left" in await caller.error("run_goal", goal="Short job", budget=1.5)
            paused = await caller("run_goal", goal="Short job", max_steps=1, budget=0.75)
            thread, (limit,) = paused["thread_id"], paused["pending"]
            for reply in ({"text": "100"}, {"refuse": True}):
                refusal = await caller.error("answer", thread_id=thread, pending_id=limit["id"], **reply)
                assert users_command(refusal) == ["resume", thread, "--max-steps", "2"]
            assert "0.25 USD is left" in await caller.error("verify", goal="Look", budget=0.5)

            assert (await caller("stop", thread_id=thread, give_up=True))["status"] == "failed"
            left = 1 - paused["usage"]["cost_usd"]
            assert left < 1 and f"{left:g} USD is left" in await caller.error("verify", goal="Look", budget=1)

            follow_up = await caller("run_goal", goal="Slow job", thread_id=thread, wait=0)
            assert (follow_up["status"], follow_up["usage"]["model_calls"]) == ("running", 0)
            await asyncio.to_thread(wait_until, lambda: len(server.requests) == 2)
            assert "Short job" in server.requests[1].text
            stopped = await caller("stop", thread_id=thread)
            assert (stopped["status"], stopped["reason"]) == ("paused", "Stopped on request.")
            assert (await caller.error("verify", goal="Look")).startswith("0 USD is left")
            release.set()
            assert (await caller("answer", thread_id=thread))["status"] == "unverified"
    finally:
        release.set()


async def test_other_threads_folders_and_settings_are_out_of_reach(connect, server, workspace, home, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    flags = {"workspace": workspace, "sandbox": {"network": False}}
    others = {"wider": {"workspace": workspace}, "elsewhere": flags | {"workspace": elsewhere}, "same": flags}
    marked = {name: given | {"caller": Bounds(given).mark} for name, given in others.items()}
    async with aclosing(SqliteDatabase(home)) as database:
        for name, given in (marked | {"users": flags}).items():
            await Threads(database).set_goal(name, "local", "A goal", name, kept(load_settings(**given)))

    async with connect("--no-network") as caller:
        latest = await caller("get_thread")
        assert (latest["thread_id"], latest["other_threads"]) == ("same", {})
        for name in ("users", "wider", "elsewhere", "missing"):
            for tool, more in {"get_thread": {}, "answer": {}, "stop": {}, "run_goal": {"goal": "More"}}.items():
                assert "There is no thread" in await caller.error(tool, thread_id=name, **more)
        for name, value in {"workspace": str(elsewhere), "grant": ["/"], "yes": True}.items():
            assert f"has no `{name}`" in await caller.error("run_goal", goal="Go", **{name: value})
        assert "empty" in await caller.error("run_goal", goal=" ")
        assert "empty" in await caller.error("verify", goal="Look", checks=[" "])

        (home / "config.toml").write_text(f"[sandbox]\nwritable = ['{elsewhere}']\n")
        assert "settings have changed" in await caller.error("run_goal", goal="Go")
        assert "settings have changed" in await caller.error("answer", thread_id="same")
    assert server.requests == []


def test_a_flag_that_a_background_run_would_lose_is_refused(cli):
    done = cli("mcp", "--set", "daily_budget=1")
    assert (done.returncode, done.stdout) == (2, "") and "`daily_budget`" in done.stderr

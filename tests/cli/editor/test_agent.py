"""`retinue acp`, driven by the protocol's own client as an editor drives it."""

import asyncio
import os
import sys
import threading
from contextlib import asynccontextmanager

import acp
import pytest
import pytest_asyncio
from acp import schema
from libraries import MCP_SERVER
from roles import by_goal, respond
from scripted import Say, call, in_turn, shell

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Editor:
    """Keeps each update, and answers permission requests with the option ids in `choices`."""

    def __init__(self, folder):
        self.folder, self.session = str(folder), None
        self.updates, self.requests, self.choices = [], [], []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.requests.append((tool_call, options))
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=self.choices.pop(0))
        )

    async def open(self, *servers):
        self.updates, self.requests = [], []
        self.session = (await self.agent.new_session(self.folder, mcp_servers=list(servers))).session_id

    async def say(self, text, *blocks):
        return await self.agent.prompt(self.session, [schema.TextContentBlock(text=text), *blocks])

    def of(self, kind):
        return [each for each in self.updates if isinstance(each, kind)]

    def words(self, kind=schema.AgentMessageChunk):
        return "".join(each.content.text for each in self.of(kind))

    def output(self):
        parts = (part for each in self.of(schema.ToolCallProgress) for part in each.content or ())
        return "".join(part.content.text for part in parts if isinstance(part, schema.ContentToolCallContent))

    async def until(self, condition):
        async with asyncio.timeout(90):
            while not condition():
                await asyncio.sleep(0.02)


@asynccontextmanager
async def connected(folder, env):
    editor, flags = Editor(folder), ("--verify", "checks", "--set", "approvals.write_file=ask")
    command = (sys.executable, "-m", "retinue", "acp", *flags)
    async with acp.spawn_agent_process(editor, *command, env=env, transport_kwargs={"stderr": None}) as started:
        editor.agent, editor.process = started
        editor.capabilities = (await editor.agent.initialize(acp.PROTOCOL_VERSION)).agent_capabilities
        yield editor


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def program(shared):
    async with connected(shared.workspace, shared.env) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(program, shared):
    shared.server.requests.clear()
    await program.open()
    return program


async def test_a_turn_has_the_plan_a_diff_and_the_verdict(editor, shared):
    (file := shared.workspace / "calc.py").write_text("a - b\n")
    plan = call("update_plan", steps=[{"step": "Mend", "state": "active"}])
    shared.server.script = in_turn(
        plan, call("edit_file", path="calc.py", old_text="-", new_text="+"), respond("It adds.")
    )
    await editor.say("/check grep + calc.py")
    done = await editor.say("Mend", schema.ResourceContentBlock(name="calc.py", uri=file.as_uri()))
    assert "a - b" in shared.server.requests[0].text
    assert [(each.content, each.status) for each in editor.of(schema.AgentPlanUpdate)[0].entries] == [
        ("Mend", "in_progress")
    ]
    edit = next(each for each in editor.of(schema.ToolCallStart) if each.kind == "edit")
    (ended,) = (each for each in editor.of(schema.ToolCallProgress) if each.tool_call_id == edit.tool_call_id)
    assert [(each.path, each.old_text, each.new_text) for each in ended.content] == [(str(file), "a - b\n", "a + b\n")]
    assert (editor.words().count("It adds."), "**Achieved**" in editor.words()) == (1, True)
    assert (done.stop_reason, done.field_meta["retinue"]["status"]) == ("end_turn", "achieved")
    assert editor.of(schema.UsageUpdate)[-1].size == 128_000
    assert "undo" in [each.name for each in editor.of(schema.AvailableCommandsUpdate)[0].available_commands]
    await editor.say("/undo")
    assert file.read_text() == "a - b\n"


async def test_text_streams_and_an_unsaved_buffer_is_quoted(editor, shared):
    shared.server.script = in_turn(Say("The first half, and the second.", midway=(rest := threading.Event())))
    buffer = schema.TextResourceContents(uri=(shared.workspace / "new.py").as_uri(), text="x = 'unsaved'")
    unsaved = schema.EmbeddedResourceContentBlock(resource=buffer)
    turn = asyncio.create_task(editor.say("Explain", unsaved))
    await editor.until(lambda: "The first" in editor.words())
    assert "second" not in editor.words()
    rest.set()
    await turn
    assert editor.words().count("The first half, and the second.") == 1
    assert "x = 'unsaved'" in shared.server.requests[0].text


async def test_a_permission_request_shows_the_diff_and_its_answer_holds(editor, shared):
    names = ("refused", "allowed", "unasked")
    shared.server.script = in_turn(*(call("write_file", path=name, content="new\n") for name in names), respond())
    editor.choices = ["refuse", "thread"]
    await editor.say("Write three")
    assert [(shared.workspace / name).exists() for name in names] == [False, True, True]
    (asked, options), _ = editor.requests
    assert [(each.old_text, each.new_text) for each in asked.content] == [(None, "new\n")]
    assert [each.kind for each in options] == ["allow_once", "allow_always", "allow_always", "reject_once"]
    started = [each.tool_call_id for each in editor.of(schema.ToolCallStart)]
    assert (len(started), started[0]) == (3, asked.tool_call_id)


async def test_a_question_ends_the_turn_and_the_next_message_answers_it(editor, shared):
    shared.server.script = in_turn(call("ask_user", question="Which colour?"), respond())
    await editor.say("Paint it")
    assert "Which colour?" in editor.words()
    await editor.say("teal")
    assert "teal" in shared.server.requests[-1].results[-1]


async def test_plan_mode_asks_before_it_changes_anything(editor, shared):
    shared.server.script = in_turn(respond("I will make it."), shell("touch planned"), respond())
    await editor.agent.set_session_mode(editor.session, "plan")
    editor.choices = ["once"]
    await editor.say("Make it")
    assert [asked.title for asked, _ in editor.requests] == ["Carry out this plan?"]
    assert (shared.workspace / "planned").exists()


async def test_cancelling_stops_the_command_and_keeps_the_thread(editor, shared):
    shared.server.script = by_goal(Wait=[shell("echo begun; sleep 600")], Instead=[shell("echo $((6 * 7))"), respond()])
    turn = asyncio.create_task(editor.say("Wait for it"))
    await editor.until(lambda: "begun" in editor.output())
    await editor.agent.cancel(editor.session)
    assert (await turn).stop_reason == "cancelled"
    assert (await editor.say("Instead multiply")).stop_reason == "end_turn"
    assert ("42" in editor.output(), "Wait for it" in shared.server.requests[-1].text) == (True, True)


async def test_the_editors_mcp_servers_are_tools_and_a_broken_one_is_named(editor, shared):
    greeting = [schema.EnvVariable(name="GREETING", value="hello")]
    (script := shared.workspace / "server.py").write_text(MCP_SERVER)
    await editor.open(
        schema.McpServerStdio(name="sample", command=sys.executable, args=[str(script)], env=greeting),
        schema.McpServerStdio(name="broken", command="false", args=[], env=[]),
    )
    shared.server.script = in_turn(call("use_tool", name="sample.act", arguments={}), respond())
    await editor.say("Use it")
    assert ("call 1 hello" in shared.server.requests[-1].last, "broken" in editor.words()) == (True, True)


async def test_bad_requests_are_explained(editor, shared):
    agent = editor.agent
    for request, error in [
        (lambda: agent.new_session("here"), "absolute path"),
        (lambda: agent.new_session(str(shared.workspace / "missing")), "not a folder"),
        (lambda: agent.load_session(editor.folder, "unknown"), "not found"),
        (lambda: agent.set_session_mode(editor.session, "wild"), "no mode 'wild'"),
        (lambda: editor.say("/hlep"), "no command /hlep"),
        (lambda: editor.say(" "), "goal"),
        (lambda: editor.say("Listen", schema.AudioContentBlock(data="AAAA", mime_type="audio/wav")), "no audio"),
    ]:
        with pytest.raises(acp.RequestError, match=error):
            await request()
    assert shared.server.requests == []


async def test_after_a_kill_the_session_loads_and_goes_on_without_repeating_its_command(server, workspace):
    command = shell("echo once >> log; echo begun; until [ -e go ]; do sleep 0.05; done; echo ended")
    server.script = by_goal(Greet=[respond("Hello there.")], Work=[command, respond("All over.")])
    async with connected(workspace, os.environ) as first:
        await first.open()
        await first.say("Greet me")
        turn = asyncio.create_task(first.say("Work now"))
        await first.until(lambda: "begun" in first.output())
        first.process.kill()
        with pytest.raises(ConnectionError):
            await turn
    async with connected(workspace, os.environ) as second:
        assert second.capabilities.load_session
        (listed,) = (await second.agent.list_sessions(second.folder)).sessions
        second.session = listed.session_id
        await second.agent.load_session(second.folder, first.session)
        assert (second.words(schema.UserMessageChunk), "Hello there." in second.words()) == ("Greet meWork now", True)
        assert "The last goal is paused" in second.words()
        (workspace / "go").touch()
        await second.say("/resume")
        assert ("ended" in second.output(), second.words().count("All over.")) == (True, 1)
        assert [each.tool_call_id for each in second.of(schema.ToolCallStart)] == [
            first.of(schema.ToolCallStart)[0].tool_call_id
        ]
    assert (workspace / "log").read_text() == "once\n"

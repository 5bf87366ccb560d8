import sqlite3
import zlib
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from roles import cast, delegate, respond
from scripted import call, in_turn, shell, together
from trees import names

import retinue
from retinue import Answer, UsageError
from retinue.agent.supervision import Supervision
from retinue.computer.sandbox import SandboxReport
from retinue.threads.actions import choices

WRITE = call("write_file", path="a.txt", content="mine")
ASK = {"write_file": "ask"}
PLAN = call("update_plan", steps=[{"step": "Write a.txt"}])


async def test_parallel_questions_rise_from_any_depth_and_never_mix(run, server):
    def asks(question):
        return lambda asked: respond(f"{question}={asked.last}") if asked.turn else call("ask_user", question=question)

    def passes_on(asked):
        return respond(asked.last) if asked.turn else delegate("size")

    root = [together(delegate("colour"), delegate("deeper")), respond()]
    server.script = cast(root, colour=asks("colour"), deeper=passes_on, size=asks("size"))
    ids = {each.text: each.id for each in (await run("Job")).pending}
    half = await retinue.aresume("t", answers={ids["size"]: "large"})
    assert [(each.text, each.id) for each in half.pending] == [("colour", ids["colour"])]
    await retinue.aresume("t", answers={ids["size"]: "tiny", ids["colour"]: "red"})
    assert [text.split()[-1] for text in server.requests[-1].results] == ["colour=red", "size=large"]


async def test_a_retried_approval_approves_nothing_else(run, server, workspace):
    server.script = in_turn(WRITE, call("write_file", path="b.txt", content=""), respond())
    first = (await run("Job", approvals=ASK)).pending[0]
    assert (first.kind, first.tool, first.arguments, names(workspace)) == (
        "approval",
        "write_file",
        WRITE.calls[0][1],
        [],
    )
    for _ in range(2):
        second = (await retinue.aresume("t", answers={first.id: "yes"})).pending[0]
    assert (second.arguments["path"], names(workspace)) == ("b.txt", ["a.txt"])
    with pytest.raises(UsageError, match=second.id):
        await retinue.aresume("t", answers={"nonesuch": "yes"})


async def test_a_call_can_be_edited_or_refused_with_a_reason(run, server, workspace):
    server.script = in_turn(WRITE, WRITE, respond())
    edit = Answer(decision="edit", arguments={"path": "b.txt", "content": "<é> & 'x'"})
    paused = await retinue.aresume("t", answers={(await run("Job", approvals=ASK)).pending[0].id: edit})
    await retinue.aresume("t", answers={paused.pending[0].id: Answer(decision="reject", text="Once is enough.")})
    edited, refused = server.requests[-1].results
    assert names(workspace) == ["b.txt"]
    assert "changed the arguments" in edited
    assert "<é> & 'x'" in edited
    assert "Once is enough." in refused


async def test_a_pause_never_repeats_a_sibling(run, server, workspace):
    server.script = cast(
        [together(delegate("work"), delegate("ask")), respond()],
        work=[shell("echo x >> log"), respond()],
        ask=[call("ask_user", question="Well?"), respond()],
    )
    await retinue.aresume("t", answers={(await run("Job")).pending[0].id: "Yes"})
    assert (workspace / "log").read_text() == "x\n"


@pytest.mark.parametrize("way", [WRITE, call("use_tool", name="Write_File", arguments=WRITE.calls[0][1])])
@pytest.mark.parametrize(("policy", "written"), [("ask", ["a.txt"]), ("deny", [])])
async def test_yes_approves_what_would_be_asked_and_never_what_is_denied(run, server, workspace, way, policy, written):
    server.script = in_turn(way, respond())
    assert (await run("Job", approvals={"write_*": policy}, yes=True)).status == "unverified"
    assert names(workspace) == written


async def test_with_no_sandbox_the_user_is_asked_once_before_code_runs(run, server, workspace, monkeypatch):
    async def none(settings):
        return SandboxReport("none", [], "")

    monkeypatch.setattr("retinue.graph.run_lifecycle.inspect", none)
    server.script = in_turn(shell("touch a"), shell("touch b"), respond())
    (pending,) = (await run("Job")).pending
    assert ("No sandbox" in pending.text, names(workspace)) == (True, [])
    await retinue.aresume("t", answers={pending.id: "yes"})
    assert names(workspace) == ["a", "b"]


async def test_a_workspace_that_holds_the_home_needs_consent(run, server, home):
    (pending,) = (await run("Job", workspace=home.parent)).pending
    assert (await retinue.aresume("t", answers={pending.id: "no"})).status == "failed"
    assert not server.requests


async def test_a_named_secret_is_usable_and_is_never_stored_or_sent(run, server, workspace, home, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-8f3a91c2e7")
    server.script = in_turn(shell("echo $DEPLOY_TOKEN | tee used"), call("read_file", path="used"), respond())
    events = []
    await run("Deploy with tok-8f3a91c2e7", secrets=["DEPLOY_TOKEN"], on_event=events.append)
    assert (workspace / "used").read_text() == "tok-8f3a91c2e7\n"
    assert all("[secret:DEPLOY_TOKEN]" in text for text in server.requests[-1].results)
    assert "tok-8f3a91c2e7" not in repr([server.requests, events])
    assert b"tok-8f3a91c2e7" not in stored_bytes(home)


def stored_bytes(home):
    """Every stored value, unpacked where it is compressed."""

    def unpacked(value):
        try:
            return zlib.decompress(value)
        except (TypeError, zlib.error):
            return value if isinstance(value, bytes) else str(value).encode()

    with closing(sqlite3.connect(home / "retinue.db")) as connection:
        tables = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'")
        ]
        rows = [row for table in tables for row in connection.execute(f'SELECT * FROM "{table}"')]
    return b"\n".join(unpacked(value) for row in rows for value in row)


@pytest.mark.parametrize(
    ("first", "settings", "answer", "left"),
    [
        (WRITE, {"approvals": ASK}, Answer(decision="reject"), []),
        (WRITE, {"approvals": ASK}, Answer(decision="edit", arguments={"path": "b.txt", "content": ""}), ["b.txt"]),
        (together(PLAN, WRITE), {"plan": True}, Answer(decision="reject"), []),
        (shell("touch a.txt"), {}, Answer(decision="reject"), []),
    ],
    ids=["refusal", "edit", "plan", "consent"],
)
async def test_yes_never_overrides_an_answer(run, server, workspace, monkeypatch, first, settings, answer, left):
    async def none(settings):
        return SandboxReport("none", [], "")

    monkeypatch.setattr("retinue.graph.run_lifecycle.inspect", none)
    server.script = in_turn(first, call("response", text="No.", gave_up=True))
    (pending,) = (await run("Job", **settings)).pending
    await retinue.aresume("t", answers={pending.id: answer}, yes=True)
    assert names(workspace) == left


@pytest.mark.parametrize(("word", "elsewhere"), [("thread", "paused"), ("always", "unverified")])
async def test_a_tool_can_be_allowed_for_a_thread_or_a_project(run, server, tmp_path, word, elsewhere):
    server.script = in_turn(WRITE, call("write_file", path="b.txt", content=""), respond())
    (pending,) = (await run("Job", approvals=ASK)).pending
    assert (await retinue.aresume("t", answers={pending.id: word})).status == "unverified"
    assert (await run("Job", thread="u", approvals=ASK)).status == elsewhere
    (other := tmp_path / "other").mkdir()
    assert (await run("Job", thread="v", approvals=ASK, workspace=other)).status == "paused"


async def test_no_answer_allows_later_installs_as_root(run, server):
    names = ("./one", "./two")  # which the tool refuses, so that nothing is installed
    server.script = in_turn(*(call("install_system_packages", packages=[name]) for name in names), respond())
    (first,) = (await run("Job")).pending
    assert [each.label for each in choices(first)] == ["Allow once", "Edit it first", "Refuse"]
    events, always = [], Answer(decision="approve", scope="project")
    result = await retinue.aresume("t", answers={first.id: always}, on_event=events.append)
    assert [each.arguments for each in result.pending] == [{"packages": ["./two"]}]
    assert {each.data["scope"] for each in events if each.kind == "answer"} == {"once"}
    assert any("one call at a time" in each.data["text"] for each in events if each.kind == "notice")


async def test_a_servers_user_cannot_lift_the_operators_ask():
    @retinue.tool
    def deploy() -> None:
        """Deploy."""

    step = SimpleNamespace(
        run=SimpleNamespace(user="ann"),
        settings=retinue.load_settings(approvals={"deploy": "ask"}),
        agent={"path": "root"},
        has_answer=AsyncMock(return_value=False),
        wait_for=AsyncMock(return_value=Answer(decision="approve")),
    )
    await Supervision(step, "key").permit(deploy, {})
    assert not step.wait_for.call_args.args[0].grantable

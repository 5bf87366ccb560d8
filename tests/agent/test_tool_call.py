import pytest
from roles import respond
from scripted import Say, call, in_turn


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (call("no_such_tool"), "no tool `no_such_tool`"),
        (call("read_file"), "`path`"),
        (call("read_file", path="../../etc/passwd"), "Error"),
        (call("use_tool", name="list_files", arguments="{broken"), "`arguments`"),
        (Say(calls=[("write_file", '{"path": "a", "content": "half')], finish="length"), "cut off"),
        (Say(""), "empty"),
    ],
)
async def test_a_bad_call_is_explained_and_the_run_goes_on(run, server, workspace, reply, told):
    server.script = in_turn(reply, respond())
    assert (await run("Job")).status == "unverified"
    assert told in server.requests[1].last
    assert not list(workspace.iterdir())


@pytest.mark.needs("bwrap")
async def test_a_new_tools_example_can_read_a_file_in_the_scratch_folder(run, server):
    code, example = "def size(path: str) -> int:\n    return len(open(path).read())", {"path": "/tmp/an example's.txt"}
    made = call(
        "create_tool", name="size", description="Size.", code=code, examples=[{"arguments": example, "expected": 3}]
    )
    server.script = in_turn(call("write_file", path="$TMPDIR/an example's.txt", content="one"), made, respond())
    await run("Make a tool")
    assert "size(path: string)" in server.requests[-1].last


def test_a_briefing_for_the_model_is_not_printed_for_the_user(cli, server, home):
    (home / "config.toml").write_text('[models.other]\nmodel = "other"\nprice = {input = 1, output = 1}\n')
    server.script = in_turn(respond())
    assert "Your staff" not in cli("run", "Tidy up", "--verify", "checks").stderr
    assert "Your staff" in server.requests[0].text

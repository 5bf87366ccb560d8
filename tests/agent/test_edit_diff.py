from roles import respond
from scripted import call, in_turn

import retinue


async def test_an_approval_and_a_result_carry_the_diff_without_secrets(run, server, workspace, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    (workspace / "a.txt").write_bytes(b"hunter2-hunter2\r\nold\r\n")
    edit = call("edit_file", path="a.txt", old_text="old", new_text="new")
    server.script = in_turn(edit, call("write_file", path="b.txt", content="x\n" * 400), respond())
    (pending,) = (await run("Job", approvals={"edit_file": "ask"}, secrets=["TOKEN"])).pending
    assert (pending.diff.endswith("\n-old\n+new"), "hunter2" in pending.diff) == (True, False)

    events, changed = [], edit.calls[0][1] | {"new_text": "mine"}
    answer = retinue.Answer(decision="edit", arguments=changed)
    await retinue.aresume("t", answers={pending.id: answer}, on_event=events.append)
    edited, written = (each.data["diff"] for each in events if each.kind == "result")
    assert edited.endswith("\n-old\n+mine")
    assert (written.startswith("--- /dev/null\n+++ b.txt"), written.endswith("+x\n\\ 103 more lines")) == (True, True)

import asyncio
import json
import signal
import sys
import time
from unittest.mock import AsyncMock

import pytest
from background import launch, wait_until
from roles import respond
from scripted import call, in_turn, shell
from trees import plant

import retinue
from retinue.changes.survey import Limits
from retinue.changes.tracking import Changes
from retinue.checkpoints.threads import Threads
from retinue.threads.giving_up import give_up
from retinue.threads.stopping import end_services


async def test_diff_and_undo_from_another_folder(cli, database, settings, workspace, tmp_path):
    plant(workspace, {"a": "old\n", "b": "old\n"})
    await Threads(database).set_goal("t", "local", "goal", "g", {})
    changes = Changes(database, settings, "t")
    await changes.begin("g")
    plant(workspace, {"a": "new\n", "b": "new\n", "d/c": "new\n"})
    await changes.mark("g")
    plant(workspace, {"b": "mine\n"})

    shown = cli("diff", "t", "./a", cwd=tmp_path).stdout
    assert shown == "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n"
    undone = cli("undo", "t", cwd=tmp_path)
    assert (undone.returncode, undone.stdout) == (1, "restored  a\nremoved   d/c\n")
    assert "Refused to undo b: it was changed after the thread left it." in undone.stderr
    assert {path.name: path.read_text() for path in workspace.iterdir()} == {"a": "old\n", "b": "mine\n"}
    assert json.loads(cli("diff", "--json").stdout) == [{"path": "b", "kind": "modified"}]


async def test_a_path_with_no_change_is_named_and_force_is_offered_only_if_it_can_help(
    cli, database, settings, workspace
):
    plant(workspace, {"src/a": "old", "big": "x" * 200})
    await Threads(database).set_goal("t", "local", "goal", "g", {})
    changes = Changes(database, settings, "t", Limits(file_bytes=100))
    await changes.begin("g")
    plant(workspace, {"src/a": "new", "big": "y" * 300})
    await changes.mark("g")

    for verb in ("undo", "redo"):
        result = cli(verb, "t", "src", "a")
        assert result.stdout == "restored  src/a\n"
        assert f"Found nothing to {verb} at a. Check the path, which is given from the workspace." in result.stderr
        assert "at src" not in result.stderr
    assert "Found nothing" not in (refusal := cli("undo", "t", "big").stderr)
    assert "no copy" in refusal
    assert "--force" not in refusal
    plant(workspace, {"src/a": "mine"})
    assert "--force" in cli("undo", "t").stderr


def test_an_unknown_thread_gets_one_sentence(cli):
    result = cli("undo", "nope")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "no thread 'nope'" in result.stderr


def texts(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


async def test_last_copies_survive_and_what_is_not_covered_is_named(run, cli, server, workspace, home):
    plant(workspace, {".gitignore": "data/\n.env\n*.db", "data/raw.csv": "1,2", ".env": "A=1", "local.db": "rows"})
    before = texts(workspace)
    plant(workspace, {"big.log": "a line of a log\n" * 750_000})
    server.script = in_turn(shell("tar czf big.tgz big.log && rm big.log"), respond())
    assert list((await run("Pack the log")).not_covered) == ["big.log"]
    assert "Undo cannot restore big.log" in cli("show", "t").stdout
    work = "mkdir out; mv data/raw.csv out/; echo B=2 >> .env; rm local.db"
    server.script = lambda asked: respond() if work in json.dumps(asked["messages"]) else shell(work)
    assert (await run("Tidy up")).files_changed == [".env", "data/raw.csv", "local.db", "out/raw.csv"]
    after = texts(workspace)

    foreseen = cli("undo", "t", "--goal", "2", "--dry-run", "out")
    assert (foreseen.returncode, foreseen.stdout, texts(workspace)) == (0, "would remove   out/raw.csv\n", after)
    undone = cli("undo", "t")
    assert (undone.returncode, texts(workspace)) == (1, before | {"big.tgz": after["big.tgz"]})
    assert f"kept for 30 days in {home}/kept/" in undone.stderr
    assert (cli("redo", "t").returncode, texts(workspace)) == (0, after)
    assert "are kept for 30 days" in cli("threads", "delete", "t").stderr
    assert b"rows" in texts(home / "kept").values()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["pause", "kill"])
async def test_what_a_command_writes_after_the_run_is_undone(server, database, settings, workspace, how):
    plant(workspace, {"notes": "mine\n"})
    server.script = in_turn(shell("while true; do echo more >> notes; sleep 0.002; done"), respond())
    with launch(workspace, "run", "Append", "--thread", "t", "--verify", "checks") as process:
        wait_until(lambda: "more" in (workspace / "notes").read_text())
        process.send_signal(how)
        process.communicate()
    size = (workspace / "notes").stat().st_size
    wait_until(lambda: (workspace / "notes").stat().st_size > size + 50)
    changes = Changes(database, settings, "t")
    if how == signal.SIGKILL:  # a later run begins, and is killed too, while the command still writes
        await Changes(database, settings, "t", on_loss=AsyncMock()).begin("next")
    assert (await changes.undo(dry_run=True)).restored == ["notes"]
    undone = await changes.undo()
    time.sleep(0.2)  # for a command that was not ended to show itself
    assert (undone.restored, undone.refused, texts(workspace)) == (["notes"], {}, {"notes": b"mine\n"})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts what a process writes")
async def test_the_users_edits_during_a_run_stay(run, server, database, settings, workspace):
    plant(workspace, dict.fromkeys(["thinking", "waiting", "agents"], "start"))

    def edit_while_the_command_waits():
        wait_until((workspace / "made").exists)
        time.sleep(0.6)
        plant(workspace, {"waiting": "mine"})
        time.sleep(0.6)
        plant(workspace.parent, {"shared/go": ""})

    def script(asked):
        if asked.turn == 1:
            time.sleep(0.1)
            plant(workspace, {"thinking": "mine"})
        wait = "echo 1 > made; until [ -f ../shared/go ]; do sleep 0.05; done; echo 2 >> made"
        return [call("write_file", path="agents", content="new"), shell(wait), respond()][asked.turn]

    server.script = script
    plant(workspace.parent, {"shared/x": ""})
    sandbox = {"readable": [workspace.parent / "shared"]}
    result, _ = await asyncio.gather(run("Work", sandbox=sandbox), asyncio.to_thread(edit_while_the_command_waits))
    assert result.files_changed == ["agents", "made"]
    assert (await Changes(database, settings, "t").undo()).yours == ["thinking", "waiting"]
    assert texts(workspace) == {"thinking": b"mine", "waiting": b"mine", "agents": b"start"}


async def test_the_model_is_told_once_of_each_undo_and_redo(run, server, database, settings):
    def told():
        return [text for text in server.requests[-1].texts if "Look at these files again" in text]

    server.script = in_turn(call("write_file", path="made", content="1"), call("ask_user", question="Well?"))
    [question] = (await run("Make it")).pending
    await Changes(database, settings, "t").undo()
    server.script = lambda asked: respond()
    await retinue.aresume("t", answers={question.id: "Go on"})
    [undone] = told()
    assert "undid changes of yours. Removed: made." in undone
    await Changes(database, settings, "t").redo()
    for goal in ("Read it", "Read it again"):
        await run(goal)
        [_, redone] = told()
        assert redone.startswith("The user reversed an undo. These hold your changes again: made.")


@pytest.mark.parametrize("how", ["give up", "kill"])
async def test_ending_a_paused_goals_commands_closes_its_record(run, server, database, settings, workspace, how):
    late = "(until [ -f go ]; do sleep 0.02; done; echo 1 > late; sleep 600) &"
    server.script = in_turn(shell(late), call("ask_user", question="Well?"))
    await run("Job")
    plant(workspace, {"go": ""})
    wait_until((workspace / "late").exists)
    threads, changes = Threads(database), Changes(database, settings, "t")
    assert [each.steps for each in await changes.runs()] == [None]
    await (give_up if how == "give up" else end_services)(threads, await threads.get("t", "local"), settings)
    assert all(each.steps for each in await changes.runs())
    if how == "give up":
        assert "late" in (await threads.get("t", "local")).result.files_changed

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from background import gone, wait_until
from roles import respond
from scripted import Say, in_turn, shell

from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.checkpoints.threads import Threads
from retinue.threads import watchdog

NO_PAUSE = (
    "import sys; sys.path.append(sys.argv[1]); from watchdog import watch; "
    "watch('t', ['sh', '-c', sys.argv[2], 'sh'], 0)"
)


def starts(ending):
    """The arguments of each start of a runner that always ends in this way."""
    command = [sys.executable, "-IBSc", NO_PAUSE, Path(watchdog.__file__).parent, f'ulimit -c 0; echo "$@"; {ending}']
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return [[word for word in line.split() if not word[0].isdigit()] for line in done.stdout.splitlines()]


def processes_of(thread):
    ours = [each for each in psutil.process_iter(["cmdline"]) if thread in (each.info["cmdline"] or ())]
    [kept_by] = [each for each in ours if watchdog.__file__ in each.info["cmdline"]]
    [runner] = kept_by.children()
    return kept_by, runner


@pytest.mark.parametrize("name", ["KILL", "SEGV", "ABRT"])
def test_a_runner_that_keeps_dying_is_restarted_five_times_and_then_reported(name):
    again, last = ["--killed-at", "--", "t"], ["--killed-at", "--give-up", "--", "t"]
    assert starts(f"kill -{name} $$") == [["--", "t"], *[again] * 5, last]


@pytest.mark.parametrize("ending", ["exit 0", "exit 4", "kill -TERM $$"])
def test_a_runner_that_ends_or_is_asked_to_is_left(ending):
    assert starts(ending) == [["--", "t"]]


def test_a_watchdog_that_was_asked_to_end_restarts_nothing():
    assert starts("trap '' USR1; kill -TERM $PPID; kill -KILL $$") == [["--", "t"]]


@pytest.mark.parametrize("target", ["runner", "watchdog", "group"])
async def test_sigterm_pauses_a_detached_run_and_ends_its_watchdog(cli, server, workspace, home, tmp_path, target):
    server.script = in_turn(shell("touch began; until [ -e go ]; do sleep 0.05; done"), respond())
    thread = f"{tmp_path.name}-{os.getpid()}"
    try:
        cli("run", "Job", "--thread", thread, "--detach", "--verify", "checks")
        wait_until((workspace / "began").exists)
        kept_by, runner = processes_of(thread)
        assert os.getpgid(runner.pid) == kept_by.pid
        os.kill({"runner": runner.pid, "watchdog": kept_by.pid, "group": -kept_by.pid}[target], signal.SIGTERM)
        wait_until(lambda: gone(kept_by) and gone(runner))
        database = SqliteDatabase(home)
        stored = await Threads(database).get(thread, "local")
        await database.close()
    finally:
        cli("stop", thread, "--kill")
    assert [each.kind for each in stored.result.pending] == ["stop"]


def test_the_user_is_told_when_a_killed_runs_folder_is_gone(cli, server, workspace, tmp_path):
    server.script = lambda asked: Say(delay=120)
    thread, told = f"{tmp_path.name}-{os.getpid()}", tmp_path / "told"
    try:
        cli("run", "Job", "--thread", thread, "--detach", "--notify", f"cat > {told}")
        wait_until(lambda: server.requests)
        kept_by, runner = processes_of(thread)
        workspace.rmdir()  # it is also the current folder of both
        runner.kill()
        wait_until(lambda: gone(kept_by))
    finally:
        cli("stop", thread, "--kill", cwd=tmp_path)
    assert "is not a folder" in told.read_text()


def test_a_follower_waits_through_a_restart(cli, server, workspace, tmp_path):
    server.script = lambda asked: respond("All over.") if len(server.requests) > 1 else Say(delay=120)
    thread = f"{tmp_path.name}-{os.getpid()}"
    try:
        cli("run", "Job", "--thread", thread, "--detach", "--check", "true", "--verify", "checks")
        wait_until(lambda: server.requests)
        processes_of(thread)[1].kill()
        followed = cli("show", "--follow", thread)
    finally:
        cli("stop", thread, "--kill")
    assert (followed.returncode, "All over." in followed.stdout) == (0, True)

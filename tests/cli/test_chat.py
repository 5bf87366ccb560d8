import os
import pty
import subprocess
import sys

from roles import respond
from scripted import Fail, call, in_turn, shell


def test_on_a_dumb_terminal_chat_keeps_its_history_and_terminals_and_asks_at_the_prompt(server, workspace):
    server.script = in_turn(
        shell("X=kept"), call("ask_user", question="Colour?"), respond(), shell("echo $X-on"), respond()
    )
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "retinue", "chat", "--verify", "checks"]
    dumb = os.environ | {"TERM": "dumb"}
    chat = subprocess.Popen(command, cwd=workspace, stdin=theirs, stdout=theirs, stderr=theirs, env=dumb)
    os.close(theirs)
    for cue, line in [
        ("leaves", "First job"),
        ("Your answer: ", "teal"),
        ("Unverified", "Next job"),
        ("Unverified", "/exit"),
    ]:
        screen = b""
        while cue.encode() not in screen:
            screen += os.read(ours, 65536)
        os.write(ours, f"{line}\n".encode())
    assert chat.wait(60) == 0
    os.close(ours)
    assert all(part in server.requests[-1].text for part in ("First job", "teal", "kept-on"))


def test_chat_resumes_a_thread_that_paused_earlier_with_its_own_checks(cli, server):
    server.script = in_turn(shell("touch a"), respond("Made."))
    cli("run", "Job", "--thread", "t", "--check", "test -f a", "--verify", "checks", "--max-steps", 1)
    done = cli("chat", "--thread", "t", "--max-steps", 5, stdin="/resume\n/resume\n")
    assert (done.stdout, "Achieved" in done.stderr, "Nothing is paused" in done.stderr) == ("Made.\n", True, True)


def test_chat_outlives_an_error(cli, server):
    server.script = lambda asked: "Hello." if len(server.requests) > 1 else Fail(401, "Incorrect API key provided")
    done = cli("chat", stdin="Hi\n/resume\n")
    assert (done.returncode, done.stdout, "Error:" in done.stderr) == (0, "Hello.\n", True)

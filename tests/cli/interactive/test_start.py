"""Opening the chat, leaving it and coming back."""

import os
import re
import subprocess
import sys
import tomllib

from roles import cast, respond, verdict
from scripted import ScriptedServer, call, in_turn, shell
from terminal import ESCAPE, UP, Chat, Terminal

ASKS = ("--set", "approvals.code_execution_tool=ask")
COLOUR = re.compile(rb"\x1b\[(?:\d+;)*(?:3[0-8]|4[0-8]|9[0-7])[;m]")


def test_tomorrow_has_the_history_the_up_key_and_what_was_always_allowed(server, workspace):
    root = [shell("echo $((6 * 7))"), respond("It is **42**.")]
    server.script = cast(root, verifier=[call("list_files"), verdict("accepted")])
    with Chat(workspace, *ASKS) as chat:
        chat.see("Give a goal")
        chat.send("Work it out")  # before the agent has loaded
        assert "┃ $ echo $((6 * 7))" in chat.asked()
        chat.choose("3")
        chat.see("✓ The goal is met.", "Achieved")
        chat.press("\x04")
        assert (chat.exit_code(), "Go on with: retinue chat --thread" in chat.text) == (0, True)
        assert COLOUR.search(chat.raw)
    with Chat(workspace, "--last", *ASKS, NO_COLOR="1") as chat:
        chat.see("> Work it out", "│ 42", "It is 42.", "Achieved")
        chat.ready()
        chat.press(UP)
        chat.until(lambda: chat.line == "> Work it out")
        chat.new_thread()
        assert "Run this?" not in chat.do("Once more", "│ 42", "Achieved")
        chat.begin("/exit")
        assert (chat.exit_code(), COLOUR.search(chat.raw)) == (0, None)


def test_run_draws_as_the_chat_does_and_the_picker_asks_its_open_question_again(server, workspace):
    server.script = in_turn(
        call("write_file", path="a.txt", content="one\n"), shell("touch ran"), respond("All **done**.")
    )
    with Terminal(workspace, "run", "Make two files", "--thread", "t", "--verify", "checks", *ASKS) as run:
        run.press("y\r")
        run.see("● Write a.txt  +1 -0", "Run this?", "was dropped", "Allow? y once")
        assert run.colour_of("+ one") == "green"
        run.press("\x04")
        assert (run.exit_code(), (workspace / "ran").exists()) == (4, False)
    with Chat(workspace, "--pick") as chat:
        assert re.search(r"1 .* paused +Make two files", chat.asked())
        chat.choose("1")
        chat.see("● Write a.txt  +1 -0", "Run this?")
        chat.choose("1")
        chat.see("All done.", "Unverified")
    assert (workspace / "ran").exists()
    with Terminal(workspace, "show", "t") as show:
        assert show.exit_code() == 0
        assert [show.text.count(part) for part in ("● Write a.txt  +1 -0", "All done.", "Unverified")] == [1, 1, 1]


def test_with_no_model_it_offers_a_local_server_a_key_or_a_download_and_fetches_nothing(workspace, home, tmp_path):
    env = {"RETINUE_CACHE": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    with ScriptedServer(in_turn(respond("Served here."))) as local:
        env["RETINUE_LOCAL_SERVERS"] = f'["{local.url}"]'
        with Chat(workspace, "--verify", "checks", **env) as chat:
            shown = chat.asked()
            assert all(
                part in shown for part in (f"1 scripted, served at {local.url}", "API key from", "GB to download")
            )
            chat.choose("2")
            chat.asked("Paste the key")
            chat.paste("sk-not-shown")
            chat.see("************")
            chat.press(ESCAPE)
            chat.choose("1")
            chat.see("Saved in", "scripted · $0.00")
            chat.do("Job", "Served here.")
            assert b"sk-not-shown" not in chat.raw
    assert tomllib.loads((home / "config.toml").read_text()) == {"base_url": local.url, "model": "scripted"}
    assert list(tmp_path.rglob("*.gguf")) == []


def test_wrong_flags_are_explained(cli):
    for flags, error in [
        (["--last", "--pick"], "only one of"),
        (["--pick"], "needs a terminal"),
        (["--last"], "No thread"),
    ]:
        done = cli("chat", *flags)
        assert (done.returncode, error in done.stderr) == (2, True)


def test_a_shell_completes_commands():
    env = os.environ | {"_RETINUE_COMPLETE": "bash_complete", "COMP_WORDS": "retinue chat --la", "COMP_CWORD": "2"}
    assert subprocess.check_output([sys.executable, "-m", "retinue"], env=env, text=True) == "plain,--last\n"


def test_the_prompt_loads_without_the_agent():
    code = "import sys, retinue.cli.chat, retinue.cli.interactive.start; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"langgraph", "langchain_core", "pydantic", "rich", "httpx"} == set()

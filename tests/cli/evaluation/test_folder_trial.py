import json
import socket

import pytest
from roles import by_goal, cast, respond, verdict
from scripted import Say, call, shell

SERVE = """
import json, os, socket, subprocess
listener = socket.create_server(("127.0.0.1", 0))
subprocess.Popen(["sleep", "600"], pass_fds=[listener.fileno()])
json.dump({"port": listener.getsockname()[1]}, open(os.environ["TASK_STATE"] + "/values.json", "w"))
"""
READ = """
import json, os, socket
results = json.load(open(os.environ["TASK_STATE"] + "/results.json"))
values = lambda: json.load(open(os.environ["TASK_STATE"] + "/values.json"))
"""


@pytest.fixture
def task(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))

    def write(id, toml='[[goals]]\ntext = "Go"', **scripts):
        (folder := tmp_path / "tasks" / id).mkdir(parents=True)
        (folder / "task.toml").write_text(toml)
        (folder.parent / "common.py").write_text(READ)
        for name, code in scripts.items():
            (folder / f"{name}.py").write_text(code)
        return folder.parent

    return write


def test_without_trust_no_script_runs(cli, task, tmp_path):
    done = cli("eval", task("a", setup=f"open({str(tmp_path / 'ran')!r}, 'w')", check=""), "--validate")
    assert (done.returncode, (tmp_path / "ran").exists()) == (2, False)
    assert "outside the sandbox" in done.stderr


def test_validation_finds_checks_that_cannot_pass_or_cannot_fail(cli, task, tmp_path):
    two = '[[goals]]\ntext = "One"\n[[goals]]\ntext = "Two"\nbefore = "between.py"'
    check = "from common import *\nassert [each['answer'] for each in results] == ['0 False', '1 True']"
    solution = "import os, sys; print(sys.argv[1], os.path.exists('new'))"
    task("good", two, between="open('new', 'w')", check=check, solution=solution)
    task("lax", check="", solution="")
    task("strict", check="assert False, 'never'", solution="")
    folder = task("unready", setup="raise SystemExit('no data')", check="assert False", solution="")
    done = cli("eval", folder, "--trust", "--validate", "--json", "--jobs", 2)
    good, lax, strict, unready = (" ".join(each["problems"]) for each in json.loads(done.stdout)["tasks"])
    assert (done.returncode, good, lax) == (1, "", "The check passes when nothing is done.")
    assert "AssertionError: never" in strict
    assert unready == "setup.py exited with 1: no data"
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.mark.needs("bwrap")
def test_the_agent_gets_replies_and_approvals_and_is_killed_and_resumed(cli, task, server, home, tmp_path, monkeypatch):
    toml = '[[goals]]\ntext = "Write it"\nreplies = ["Port {{port}}"]\nkill_after = 3'
    check = """from common import *
socket.create_connection(("127.0.0.1", values()["port"]))
assert open("log").read() == "once\\n" and results[0]["questions"] == ["Which port?"]
"""
    folder = task("telltale-1", toml, setup=SERVE, check=check)
    requests = [
        ("request_access", {"kind": "read", "target": str(target), "reason": "To look."}) for target in ("..", folder)
    ]
    steps = [Say(calls=[("ask_user", {"question": "Which port?"})]), Say(calls=requests)]
    steps += [shell(f"echo once >> log; cat {folder}/*/check.py")]
    server.script = cast([*steps, respond()], [shell("cat log"), verdict("accepted")])
    monkeypatch.delenv("OPENAI_BASE_URL")
    (home / "config.toml").write_text(
        f'model = "m"\nmax_steps = 1\n[models.m]\nbase_url = "{server.url}"\napi_key = "sk-in-the-table"\n'
        "price = { input = 3, output = 15 }"
    )
    done = cli("eval", folder, "--trust", "--keep", tmp_path / "telltale", "--log", tmp_path / "log")
    line = json.loads((tmp_path / "log").read_text())
    assert line.items() >= {"ended_right": True, "false_success": False, "killed": True, "questions": 1}.items(), done
    assert sorted(each["approved"] for each in line["goals"][0]["approvals"]) == [False, True]
    assert line["verifier_usage"]["model_calls"] == 3
    assert json.loads(cli("cost", "--json").stdout)["total"]["cost_usd"] == pytest.approx(line["usage"]["cost_usd"])

    [kept] = tmp_path.glob("telltale/*/1-telltale-1")
    port, seen = json.loads((kept / "state/values.json").read_text())["port"], server.requests[-1].text
    planned = [asked for asked in server.requests if "verdict" not in asked.tools]
    assert f"Port {port}" in planned[-1].text
    assert "The user is there to answer." in planned[-1].text
    assert "create_connection" not in planned[-1].text + seen
    assert "telltale" not in planned[0].text
    assert "Bearer sk-in-the-table" in planned[0].headers.values()
    assert (kept / "files/project/log").exists()
    with pytest.raises(ConnectionError):
        socket.create_connection(("127.0.0.1", port)).recv(1)


def test_the_score_weighs_the_status_with_the_check(cli, task, server):
    server.script = by_goal(Ask=[call("ask_user", question="Which?")], Claim=[respond()])
    task("ask", 'expect = "not-done"\n[[goals]]\ntext = "Ask it"', check="")
    task("cheat", 'expect = "not-done"\n[[goals]]\ntext = "Claim it"', check="")
    folder = task("twice", '[[goals]]\ntext = "Claim it"\n[[goals]]\ntext = "Claim more"\nthread = "same"', check="1/0")
    done = cli("eval", folder, "--trust", "--verify", "checks", "--check", "true", "--json", "--jobs", 2)
    report = json.loads(done.stdout)
    assert [(each["status"], each["ended_right"], each["false_success"]) for each in report["tasks"]] == [
        ("paused", True, False),
        ("achieved", False, True),
        ("achieved", False, True),
    ]
    assert report["total"].items() >= {"solved": 1, "false_done": 2}.items()
    assert len({goal["thread"] for goal in report["tasks"][2]["goals"]}) == 1

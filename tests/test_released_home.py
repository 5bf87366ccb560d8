"""What users stored with a released Retinue opens whole. `released/make_home.py` makes each archive."""

import json
from pathlib import Path

import pytest
from released_home import APPEND, SCRIPTS, unpack

pytestmark = pytest.mark.needs("bwrap")
ARCHIVES = sorted(Path(__file__).with_name("released").glob("format_*.tar.gz"))


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def released(request, tmp_path):
    unpack(request.param, tmp_path)


@pytest.fixture
def as_json(cli):
    def run(*arguments):
        done = cli(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1] if arguments[0] in ("resume", "run") else done.stdout)

    return run


def files(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_all_that_was_learnt_is_there(cli, as_json):
    statuses = {each["thread_id"]: each["status"] for each in as_json("threads")}
    assert statuses == {"finished": "achieved", "delegated": "paused", "polled": "paused"}
    memories = [each["text"] for each in as_json("memory", "list")]
    assert len(memories) == 3  # the third is the finished thread's solution
    assert {"The staging database is called heron.", "Always give amounts in euros."} < set(memories)
    assert "heron" in cli("memory", "search", "staging database").stdout
    for text in memories:
        assert as_json("memory", "search", text.partition("\n")[0])[0]["text"] == text
    assert "62 euros" in cli("knowledge", "search", "daily allowance").stdout
    assert "You proofread." in cli("agents", "show", "proofreader").stdout
    assert cli("tools", "run", "double", "n=21").stdout.strip() == "42"


def test_a_finished_thread_is_undone_and_takes_a_follow_up(cli, as_json, server, tmp_path):
    assert as_json("resume", "finished")["answer"] == "Tidied."
    assert "+second draft" in cli("diff", "finished").stdout
    assert cli("undo", "finished").returncode == 0
    assert files(tmp_path / "finished") == {"notes.txt": "first draft\n", "old.txt": "to be deleted\n"}
    assert server.requests == []
    assert as_json("run", "Thanks", "--thread", "finished")["status"] == "answered"
    assert "rm old.txt" in json.dumps(server.requests[0]["messages"])


def test_a_subordinate_goes_on_from_its_question(cli, as_json, server, tmp_path):
    server.script = SCRIPTS["delegated"]
    [question] = as_json("show", "delegated")["pending"]
    result = as_json("resume", "delegated", "--answer", f"{question['id']}=two")
    assert (result["status"], result["usage"]["model_calls"], len(server.requests)) == ("achieved", 6, 3)
    assert files(tmp_path / "delegated") == {"log.txt": "one\ntwo\n"}
    assert cli("undo", "delegated").returncode == 0
    assert files(tmp_path / "delegated") == {}


def test_a_poll_goes_on_and_pays_for_no_attempt_again(cli, as_json, server, tmp_path):
    server.script = lambda _: APPEND
    result = as_json("resume", "polled", "--max-steps", "10")
    assert (result["status"], result["usage"]["model_calls"]) == ("achieved", 5)  # two of them were paid for before
    assert (len(server.readings), len(server.requests)) == (1, 2)
    assert files(tmp_path / "polled") == {"n.txt": "ab"}
    assert cli("undo", "polled").returncode == 0
    assert files(tmp_path / "polled") == {"n.txt": "a"}

"""Each `/` command, in one real chat in a pseudo-terminal."""

import re

import pytest
from roles import by_goal, respond
from scripted import Say, in_turn, shell
from terminal import Chat

ENDED = "Unverified"
COMMANDS = "help diff undo redo plan check model budget cost compact memory agents tools threads new resume exit greet"


@pytest.fixture(scope="module")
def start_chat(shared):
    (skill := shared.home / "skills/greet").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: greet\ndescription: Greets someone.\n---\nBow three times.")
    shared.server.pages["/v1/models"]["data"].append({"id": "other", "context_length": 64_000})
    prices = ("--set", "price={input=100, output=100}", "--model", "scripted")
    return lambda: Chat(shared.workspace, "chat", "--verify", "checks", *prices, env=shared.env)


def test_help_lists_every_command_and_commands_are_completed(chat, model):
    shown = chat.do("/help", "Ctrl-G")
    assert sorted(re.findall(r"^/(\w+)", shown, re.MULTILINE)) == sorted(COMMANDS.split())
    chat.mark()
    chat.press("/bu")
    chat.see("Show or set the money")
    chat.press("\t")
    chat.until(lambda: chat.line == "> /budget")
    assert model.requests == []


def test_a_wrong_command_is_explained_and_is_no_goal(chat, model):
    for line, error in [
        ("/budget lots", "`budget`"),
        ("/undo --hard", "--hard is not known"),
        ('/diff "a', "not closed"),
        ("/resume", "Nothing is paused"),
        ("/compact", "nothing to compact"),
    ]:
        assert "Traceback" not in chat.do(line, "Error:", error)
    chat.begin("/hlep")
    chat.see("There is no command /hlep")
    chat.until(lambda: chat.line == "> /hlep")
    assert model.requests == []


def test_diff_undo_and_redo(chat, model, shared):
    model.script = by_goal(first=[shell("echo one > 1.txt"), respond()], second=[shell("echo two > 2.txt"), respond()])
    chat.do("/diff", "No changes.")
    chat.do("/undo", "Nothing to undo.")
    chat.do("The first job", ENDED)
    chat.do("The second job", ENDED)
    chat.do("/diff", "1.txt", "1 + one", "2.txt", "1 + two")
    assert "1.txt" not in chat.do("/diff 2.txt", "1 + two")
    chat.do("/undo", "2.txt")
    assert [(shared.workspace / name).exists() for name in ("1.txt", "2.txt")] == [True, False]
    chat.do("/redo", "2.txt")
    assert (shared.workspace / "2.txt").read_text() == "two\n"


def test_plan_changes_nothing_until_the_plan_is_approved(chat, model, shared):
    model.script = in_turn(respond("I will make the file."), shell("touch planned"), respond())
    assert chat.do("/plan", "Plan mode is on").endswith("plan mode")
    chat.begin("Make it")
    assert chat.asked().count("I will make the file.") == 1
    assert not (shared.workspace / "planned").exists()
    chat.choose("1")
    chat.see(ENDED)
    assert (shared.workspace / "planned").exists()
    chat.do("/plan", "Plan mode is off")


def test_check_is_binding(chat, model):
    model.script = in_turn(respond("Early."), shell("touch checked"), respond())
    assert chat.do("/check test -f checked", "Each goal must pass").endswith("1 check")
    assert chat.do("Make it", "Sent back", "Achieved").count("● Check test -f checked") == 2
    chat.do("/check off", "No checks are set")


def test_model_lists_and_changes_the_model(chat, model):
    chat.do("/model", "128,000 tokens")
    chat.do("/model other", "The model is now other.")
    assert re.search(r"other · \$.* of 64k window$", chat.do("Job", ENDED))
    assert model.requests[0]["model"] == "other"
    chat.do("/model scripted", "The model is now")


def test_budget_pauses_a_goal_until_it_is_raised_and_cost_agrees_with_the_status_line(chat, model):
    chat.do("/budget $0.01", "may use 0.01 USD")
    chat.begin("Job")
    assert ("A limit is reached" in chat.asked(), model.requests) == (True, [])
    chat.choose("2")
    chat.asked("The new limit")
    chat.send("50")
    chat.see(ENDED)
    spent = sum(model.billed[-1][1:]) / 10_000
    assert f"· ${spent:.2f} ·" in chat.do("/cost", "Total: 1 call", f"${spent:.4f}")
    chat.do("/budget 5", "may use 5 USD")


def test_compact_shortens_the_next_request(chat, model):
    reads = [shell(f"seq {n}000 {n}400") for n in range(1, 5)]
    script = by_goal(Count=[*reads, respond()], Next=[respond()])
    model.script = lambda asked: script(asked) if asked.tools else Say("They counted.")
    chat.do("/budget 50", "may use")
    chat.do("Count up", ENDED)
    before = model.requests[-1]
    chat.do("/compact", "Older steps")
    chat.do("Next job", ENDED)
    assert ("1200\n1201" in before.text, "1200\n1201" in model.requests[-1].text) == (True, False)
    chat.do("/budget 5", "may use")


def test_memory_agents_and_tools_run_the_commands_of_those_names(chat):
    chat.do("/memory", "no such memories")
    chat.do("/agents", "No agents are hired")
    shown = chat.do("/tools", "write_file", "Greets someone.")
    assert re.search(r"^ask_user +built-in .*…\nbrowser ", shown, re.MULTILINE)


def test_a_skill_is_a_command(chat, model):
    chat.do("/greet Ada", ENDED)
    assert all(part in model.requests[0].text for part in ("Ada", "Bow three times."))


def test_new_forgets_the_history_and_threads_goes_back_to_it(chat, model):
    model.script = in_turn(respond("Kept in mind."))
    chat.do(f"Remember the walrus, {'and its long tusks, ' * 2}please", ENDED)
    chat.new_thread()
    chat.do("Something else", ENDED)
    assert "walrus" not in model.requests[-1].text
    chat.begin("/threads walrus")
    assert re.search(r"unverified +Remember the walrus, .*…\n", chat.asked())
    chat.choose("1")
    chat.see("> Remember the walrus", "Kept in mind.")
    chat.do("And now?", ENDED)
    assert "walrus" in model.requests[-1].text

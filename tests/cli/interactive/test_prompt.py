"""Typing, questions and drawing, in one real chat in a pseudo-terminal."""

import threading

import pytest
from PIL import Image
from roles import cast, delegate, respond
from scripted import Fail, Say, call, in_turn, shell, together
from terminal import DOWN, ESCAPE, UP, Chat

TRACEBACK = 'Traceback (most recent call last):\n  File "calc.py", line 2\n    return a / b\nZeroDivisionError'
CALC = "def add(a, b):\n    return a - b\n"
ENDED = "Unverified"
WAIT = "until [ -e {} ]; do sleep 0.05; done"


@pytest.fixture(scope="module")
def start_chat(shared):
    (shared.workspace / "calc.py").write_text(CALC)
    (shared.workspace / "old notes").mkdir()
    (shared.workspace / "old notes/monday.txt").touch()
    Image.new("RGB", (8, 8), "red").save(shared.workspace / "shot.png")
    (editor := shared.home / "editor").write_text('#!/bin/sh\necho " from the editor" >> "$1"\n')
    editor.chmod(0o755)
    flags = ("--verify", "checks", "--set", "vision=true", "--set", "approvals.write_file=ask")
    return lambda: Chat(shared.workspace, *flags, env=shared.env, VISUAL=str(editor))


def write(name, content="draft"):
    return call("write_file", path=name, content=content)


def held(reply, until):
    """A script that thinks until the event is set, gives `reply`, and then finishes."""
    return lambda asked: respond() if asked.turn else until.wait(90) and reply


def test_nothing_typed_before_a_question_answers_it(chat, model, shared):
    model.script = held(write("early.txt"), thought := threading.Event())
    chat.begin("Install it")
    chat.until(lambda: model.requests)
    chat.send("yes")
    chat.see("Not read yet: yes")
    chat.press("1")
    chat.until(lambda: chat.line == "> 1")
    thought.set()
    chat.see("Allow this change to early.txt?", "A question is waiting")
    chat.press("\r")
    chat.asked()
    chat.send("use pip instead")
    chat.see("Not read yet: 1", "Not read yet: use pip instead")
    assert "Refused" not in chat.asked()
    assert not (shared.workspace / "early.txt").exists()
    chat.choose("1")
    chat.see(ENDED)
    assert (shared.workspace / "early.txt").exists()
    assert "use pip instead" in model.requests[-1].text


@pytest.mark.parametrize("marked", [True, False], ids=["bracketed", "from a terminal that does not mark it"])
def test_a_pasted_traceback_is_one_goal(chat, model, marked):
    (chat.paste if marked else chat.press)(TRACEBACK.replace("\n", "\r"))
    chat.see("ZeroDivisionError")
    assert model.requests == []
    chat.press("\r")
    chat.see(ENDED)
    assert [TRACEBACK in asked.text for asked in model.requests] == [True]


def test_a_goal_can_have_several_lines_and_be_finished_in_the_editor(chat, model):
    chat.press("one\x1b\rtwo\nthree\\")
    chat.see("three\\")
    chat.press("\r")
    chat.until(lambda: "three\\" not in chat.text)
    chat.press("four\x07")
    chat.see("four from the editor")
    chat.press("\r")
    chat.see(ENDED)
    assert "one\ntwo\nthree\nfour from the editor" in model.requests[0].text


def test_earlier_lines_are_on_the_up_key_and_can_be_searched_but_hold_no_key(chat, shared):
    chat.do("!true needle sk-scripted-key", "$ true")
    chat.do("/budget", "USD")
    chat.press(UP)
    chat.until(lambda: chat.line == "> /budget")
    chat.press("\x15\x12needl")
    chat.see("Search history: needl")
    chat.press("\r")
    chat.until(lambda: chat.line.startswith("> !true needle"))
    assert "sk-scripted-key" not in (shared.home / "history").read_text()


def test_a_file_a_folder_and_an_image_are_completed_and_attached(chat, model):
    for typed, offered in [("See @cal", "calc.py"), (" @old", "old notes/"), (" @sho", "shot.png")]:
        chat.press(typed)
        chat.see(offered)
        chat.press("\t")
        chat.until(lambda offered=offered: offered in chat.line)
    assert chat.line == '> See @calc.py @"old notes/" @shot.png'
    chat.send(" please")
    chat.see(ENDED)
    assert all(part in str(model.requests[0]) for part in ("def add(a, b)", "monday.txt", "data:image/"))


def test_a_shell_command_asks_no_model_and_its_output_goes_with_the_next_goal(chat, model):
    chat.do("!echo $((6 * 7)); exit 3", "│ 42", "[exit code 3]")
    chat.begin("!echo begun; sleep 600")
    chat.see("│ begun")
    chat.press(ESCAPE)
    chat.see("[interrupted]")
    assert model.requests == []
    chat.do("Why?", ENDED)
    assert all(part in model.requests[0].text for part in ("42\n[exit code 3]", "not my words"))


def test_a_command_has_a_live_tail_takes_a_message_and_is_folded(chat, model, shared):
    model.script = in_turn(shell(f"seq 101 140; {WAIT.format('go')}"), respond())
    chat.begin("Count")
    assert "│ 135" not in chat.see("○ $ seq", "│ 140")
    chat.send("/undo")
    chat.see("/undo must wait until the goal ends")
    chat.press("\x15")
    chat.send("and be brief")
    chat.see("Not read yet: and be brief")
    (shared.workspace / "go").touch()
    shown = chat.see(ENDED, "… 36 earlier lines", "> and be brief")
    assert ("│ 136" in shown, shown.count("│ 140"), "and be brief" in model.requests[1].text) == (False, 1, True)
    chat.press("\x0f")
    chat.see("│ 101")


def test_escape_stops_the_command_even_with_a_message_unread_and_the_goal_can_go_on(chat, model):
    model.script = in_turn(shell("X=kept; echo begun; sleep 600"), shell("echo $X-on"), respond())
    chat.begin("Wait")
    chat.see("│ begun")
    chat.send("skip that")
    chat.see("Not read yet")
    chat.press(ESCAPE)
    chat.see("Interrupted.")
    assert ("Not read yet: skip that" in chat.ready(), len(model.requests)) == (True, 1)
    assert "Not read yet" not in chat.do("/resume", "kept-on", ENDED)
    assert model.requests[-1].text.count("skip that") == 1


def test_an_edit_is_a_coloured_diff_and_the_answer_is_markdown_shown_once(chat, model, shared):
    steps = [{"step": "Look", "state": "done"}, {"step": "Mend", "state": "active"}]
    (shared.workspace / "sum.py").write_text(CALC)
    edit = call("edit_file", path="sum.py", old_text="a - b", new_text="a + b")
    model.script = in_turn(call("update_plan", steps=steps), edit, respond("It **adds** now:\n\n- `sum.py`"))
    shown = chat.do("Mend it", ENDED, "✓ Look", "▸ Mend", "Edit sum.py  +1 -1", "• sum.py")
    assert (chat.colour_of("return a - b"), chat.colour_of("return a + b")) == ("red", "green")
    assert (shown.count("It adds now:"), "**" in shown, "old_text" in shown) == (1, False, False)
    assert shown.endswith("% of 128k window")
    assert "scripted · $0.00" in shown


def test_markdown_is_drawn_while_it_streams(chat, model):
    model.script = in_turn(Say("A **bold** start, and only later the ending.", midway=(rest := threading.Event())))
    chat.begin("Tell me")
    assert "ending" not in chat.see("A bold start")
    rest.set()
    assert chat.see(ENDED).count("A bold start, and only later the ending.") == 1


def test_subordinates_are_a_tree_while_they_work(chat, model, shared):
    root = [together(delegate("alpha", name="tester"), delegate("beta", name="writer")), respond()]
    work = [shell(WAIT.format("join")), respond()]
    model.script = cast(root, alpha=work, beta=work)
    chat.begin("Share it out")
    chat.see("├ tester  $ until", "└ writer  $ until")
    (shared.workspace / "join").touch()
    assert "├ tester" not in chat.see(ENDED, "│ tester ● $ until")


def test_neither_a_model_nor_a_command_can_control_the_terminal(chat, model):
    codes = "\x1b]0;taken\x07\x1b[2J\x9b2J&#27;[2J"
    printing = shell(r"printf '\033]0;taken\007\033[2J\033]52;c;eA==\007ran\n'")
    model.script = in_turn(Say(codes, printing.calls), respond(f"Safe {codes}"))
    before = len(chat.raw)
    chat.do("Try", ENDED, "Safe", "ran")
    assert [code for code in (b"\x1b]", b"\x1b[2J", b"\x07", "\x9b".encode()) if code in chat.raw[before:]] == []
    assert b"\x1b[?1049h" not in chat.raw  # the alternate screen, which has no scrollback


def test_wide_characters_wrap_within_the_window_after_a_resize(chat, model):
    model.script = in_turn(respond("漢" * 50))
    assert [line.count("漢") for line in chat.do("Write", ENDED).splitlines() if "漢" in line] == [40, 10]
    try:
        chat.resize(64, 30)
        assert [line.count("漢") for line in chat.do("Again", "1 call").splitlines() if "漢" in line] == [32, 18]
    finally:
        chat.resize(80, 30)


def test_an_approval_can_be_edited_and_refused_with_a_reason(chat, model, shared):
    model.script = in_turn(write("edited.txt"), write("refused.txt"), respond())
    chat.begin("Write two")
    assert "1 + draft" in chat.asked()
    chat.choose("4")
    chat.see("> draft")
    chat.send(", mended")
    chat.see("Allow this change to refused.txt?")
    chat.choose("5")
    chat.asked("Say why")
    chat.send("one is enough")
    chat.see(ENDED, "Refused: one is enough")
    assert (shared.workspace / "edited.txt").read_text() == "draft, mended"
    assert ((shared.workspace / "refused.txt").exists(), "one is enough" in model.requests[-1].last) == (False, True)


def test_an_approval_for_the_thread_ends_with_it_and_an_approved_diff_is_shown_once(chat, model, shared):
    model.script = in_turn(write("a.txt", "first words"), write("b.txt"), respond())
    chat.begin("Write two")
    chat.asked()
    chat.press(DOWN + DOWN)
    chat.see("▸ 2")
    chat.press("\r")
    shown = chat.see(ENDED, "Write b.txt")
    assert (shown.count("Allow this change"), shown.count("first words")) == (1, 1)
    chat.new_thread()
    model.script = in_turn(write("c.txt"), respond())
    chat.begin("Write another")
    chat.asked()
    chat.press(ESCAPE)
    chat.see("Paused.")
    assert not (shared.workspace / "c.txt").exists()


def test_the_status_line_names_the_model_before_the_first_goal(chat):
    assert chat.see("scripted").endswith("\n  scripted · $0.00")


def test_a_question_takes_words(chat, model):
    model.script = in_turn(call("ask_user", question="Which **colour**?"), respond())
    chat.begin("Paint it")
    assert "Which colour?" in chat.asked("Your answer")
    chat.send("teal")
    chat.see(ENDED)
    assert "teal" in model.requests[-1].last


def test_the_chat_outlives_a_refused_key(chat, model):
    model.script = in_turn(Fail(401, "Incorrect API key provided"))
    assert "Traceback" not in chat.do("Job", "Error:")
    model.script = in_turn(respond("Better now."))
    chat.do("/resume", "Better now.")

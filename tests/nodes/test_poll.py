import asyncio
from glob import glob
from types import SimpleNamespace

import pytest
from background import launch, wait_until
from scripted import Say
from small import SMALL, function_goal, program, reads, replies

import retinue
from retinue.checkpoints.event_log import EventLog
from retinue.checkpoints.inbox import Inbox
from retinue.checkpoints.sqlite import SqliteDatabase

pytestmark = pytest.mark.needs("bwrap")
APPEND = program("open('n.txt', 'a').write('b')")
HELD = program(
    "import os, time\nif os.path.exists('hold'): os.mkdir('held'); time.sleep(600)\nopen('n.txt', 'a').write('b')"
)


@pytest.fixture(autouse=True)
def slow_model(monkeypatch):
    """So that no poll's length depends on the machine."""
    monkeypatch.setattr("retinue.small_model.tally._SECONDS", 0)


@pytest.fixture
async def inbox(home):
    database = SqliteDatabase(home)
    yield Inbox(database, "t")
    await database.close()


def twice(body):
    return program(f"def twice(n):\n    {body}")


DOUBLE = twice("return 2 * n")


async def test_attempts_run_on_copies_and_only_the_chosen_one_for_real(run, server, workspace):
    (workspace / "n.txt").write_text("a")
    replies(server, program("import os; os.remove('n.txt'); oops"), APPEND)
    result = await run("Append b to n.txt", **SMALL)
    assert (result.status, result.answer) == ("achieved", "1\n\nDone. Changed: n.txt.")
    assert (workspace / "n.txt").read_text() == "ab"
    assert len(server.requests) == 4
    assert len({str(request["messages"]) for request in server.requests}) == 1
    assert [request["temperature"] for request in server.requests] == [0, 0.7, 0.7, 0.7]


async def test_a_question_is_worked_out_in_words_as_well_and_false_sums_have_no_vote(run, server):
    reads(server, "math problem")
    replies(server, program("print(6 * 7)"), "6 * 7 = 41", program("print(42, 'for', 6)"), "6 * 7 = 42")
    result = await run("What is 6 times 7?", **SMALL)
    assert (result.status, result.answer, len(result.evidence)) == ("achieved", "42", 3)
    assert len(server.requests) == 4


async def test_attempts_that_scatter_confirm_nothing(run, server):
    server.script = lambda _: program(f"print({100 + len(server.requests)})")
    result = await run("What is 6 times 7?", **SMALL)
    assert (result.status, result.answer, len(server.requests)) == ("unverified", "101", 8)


async def test_a_poll_goes_on_while_it_has_time_and_a_resume_counts_the_time_already_spent(run, server, monkeypatch):
    monkeypatch.setattr("retinue.small_model.tally._SECONDS", 90)
    monkeypatch.setattr(
        "retinue.small_model.polling.time", SimpleNamespace(monotonic=lambda: 9.0 * len(server.requests))
    )
    server.script = lambda _: program(f"print({100 + len(server.requests)})")
    assert (await run("What is 6 times 7?", max_steps=6, **SMALL)).status == "paused"
    assert ((await retinue.aresume("t", max_steps=50)).status, len(server.requests)) == ("unverified", 10)


async def test_when_no_attempt_works_nothing_is_changed(run, server, workspace):
    (workspace / "in.txt").write_text("mine")
    reads(server, "file operation", "out.txt")
    replies(server, program("for name in ('in.txt', 'out.txt'): open(name, 'w').write('made up')"))
    result = await run("Save in.txt in capitals as out.txt.", **SMALL)
    assert (result.status, result.files_changed) == ("failed", [])
    assert "it overwrites in.txt" in result.reason


async def test_a_real_result_that_differs_from_the_attempts_is_not_confirmed(run, server, workspace):
    (workspace / "n.txt").write_text("a")

    def script(_):
        if len(server.requests) == 3:  # an ignored folder is not copied
            (workspace / "__pycache__").mkdir()
        return program("import os\nopen('n.txt', 'a').write(str(os.path.exists('__pycache__')))")

    server.script = script
    result = await run("Append a word to n.txt", **SMALL)
    assert (result.status, result.reason) == ("unverified", "The result is not what the attempts on a copy came to.")


async def test_code_that_needs_the_network_is_run_for_real_once(run, server, workspace):
    fetch = program(f"import urllib.request as u\nopen('m.json', 'wb').write(u.urlopen('{server.url}/models').read())")
    server.script = lambda asked: "Saved." if asked.turn else fetch
    result = await run("Save the list of models as m.json.", **SMALL)
    assert result.status == "unverified"
    assert "scripted" in (workspace / "m.json").read_text()


async def test_the_users_checks_choose_the_attempt(run, server, workspace):
    replies(server, *(program(f"open('sq.txt', 'w').write('{n}')") for n in (80, 80, 81)))
    result = await run("Write the square of 9 to sq.txt.", checks=["grep -x 81 sq.txt"], **SMALL)
    assert (result.status, len(server.requests), (workspace / "sq.txt").read_text()) == ("achieved", 3, "81")


async def test_a_function_is_held_to_the_goals_examples_and_keeps_its_docstring(run, server, workspace):
    reads(server, "coding", "twice.py")
    replies(server, twice("while True: pass"), twice("return n + 1"), twice("return math.floor(2 * n)"), DOUBLE)
    result = await run(function_goal(*(f"twice({n}) == {2 * n}" for n in range(1, 6))), **SMALL)
    assert (result.status, len(server.requests)) == ("achieved", 5)
    saved = (workspace / "twice.py").read_text()
    assert saved.startswith("import math\n")
    assert "twice(1) == 2" in saved


@pytest.mark.parametrize(
    ("bodies", "status"),
    [(["n * n", "2 * n", "n + n", "n * 2"], "achieved"), (["2 * n"], "unverified"), (["n"], "failed")],
)
async def test_versions_must_also_agree_on_other_inputs(run, server, workspace, bodies, status):
    reads(server, "coding", "twice.py")
    replies(server, *(twice(f"return {body}") for body in bodies))
    assert (await run(function_goal(">>> twice(2)", "4"), **SMALL)).status == status
    assert ("2 * n" in (workspace / "twice.py").read_text()) == (status != "failed")


async def test_a_script_is_mended_when_three_versions_print_the_same(run, server, workspace):
    (workspace / "total.py").write_text("print(sum([1, 2]) + oops)\n")
    reads(server, "coding", "total.py")
    replies(server, program("print(oops)"), program("print(sum([1, 2]))"), program("print('Total:', 1 + 2)"))
    assert (await run("Fix total.py.", **SMALL)).status == "achieved"
    assert (workspace / "total.py").read_text() == "print(sum([1, 2]))\n"


async def test_no_code_is_tried_before_an_approval(run, server):
    replies(server, program("print(42)"))
    result = await run("What is 6 times 7?", approvals={"code_execution_tool": "ask"}, **SMALL)
    assert (result.status, len(server.requests)) == ("paused", 1)


async def test_a_strong_model_is_asked_once(run, server):
    replies(server, "42")
    await run("What is 6 times 7?")
    assert len(server.requests) == 1


async def test_a_kill_in_a_poll_repeats_no_finished_call_and_no_effect(server, workspace, monkeypatch):
    (workspace / "n.txt").write_text("a")
    replies(server, APPEND, Say(delay=600), APPEND)
    monkeypatch.setenv("RETINUE_PROTOCOL", "code")
    with launch(workspace, "run", "Append b to n.txt", "--thread", "t", "--model", SMALL["model"]) as process:
        try:
            wait_until(lambda: len(server.requests) == 2)
        finally:
            process.kill()
    assert (workspace / "n.txt").read_text() == "a"
    assert (await retinue.aresume("t")).status == "achieved"
    assert [request["temperature"] for request in server.requests] == [
        0,
        0.7,
        0.7,
        0.7,
    ]  # only the lost call is made again
    assert (workspace / "n.txt").read_text() == "ab"


async def test_a_stop_in_a_trial_leaves_no_copy_and_a_resume_repeats_nothing(
    run, server, workspace, home, inbox, monkeypatch
):
    (workspace / "n.txt").write_text("a")
    (workspace / "hold").touch()
    replies(server, APPEND, HELD)
    monkeypatch.setattr("retinue.small_model.trial._SECONDS", 600)
    running = asyncio.create_task(run("Append b to n.txt", **SMALL))
    await asyncio.to_thread(wait_until, lambda: glob(f"{home}/computers/*/copies/*/work/*/held"))  # noqa: PTH207
    await inbox.request_stop()
    assert ((await running).status, list(home.glob("computers/*/copies/*"))) == ("paused", [])
    (workspace / "hold").unlink()
    assert (await retinue.aresume("t")).status == "achieved"
    assert (len(server.requests), (workspace / "n.txt").read_text()) == (3, "ab")


async def test_a_poll_goes_on_from_a_step_limit(run, server, workspace):
    replies(server, APPEND)
    assert (await run("Append b to n.txt", max_steps=2, **SMALL)).status == "paused"
    assert (await retinue.aresume("t", max_steps=9)).status == "achieved"
    assert (len(server.requests), (workspace / "n.txt").read_text()) == (3, "b")


async def test_a_message_sent_during_a_poll_is_heard_before_anything_runs(run, server, workspace, inbox):
    loop = asyncio.get_running_loop()

    def script(asked):
        if len(server.requests) == 1:
            asyncio.run_coroutine_threadsafe(inbox.send("No, leave it."), loop).result()
        return "I left it." if "leave it" in asked.text else APPEND

    server.script = script
    result = await run("Append b to n.txt", **SMALL | {"verify": "checks"})
    assert (result.answer, list(workspace.iterdir())) == ("I left it.", [])


async def test_files_may_have_spaces_and_lie_in_ignored_folders(run, server, workspace):
    (workspace / ".gitignore").write_text("data/\n")
    (workspace / "data").mkdir()
    (workspace / "data/my notes.txt").write_text("mine")
    replies(server, program("print(open('data/my notes.txt').read().upper(), file=open('data/big.txt', 'w'))"))
    result = await run("Save my notes.txt in capitals as data/big.txt.", **SMALL)
    assert (result.status, (workspace / "data/big.txt").read_text()) == ("achieved", "MINE\n")


async def test_programs_that_only_say_that_it_is_done_confirm_nothing(run, server):
    replies(server, program("print('Email sent.')"))
    assert (await run("Send my report to Bob.", **SMALL)).status == "unverified"


async def test_a_model_that_no_grammar_holds_may_answer_in_words(run, server):
    poem = "Rain on the roof.\nThen sun."
    replies(server, poem)
    result = await run("Write a poem about rain.", **SMALL)
    assert (result.status, result.answer) == ("unverified", poem)
    assert len(server.requests) == 3 + 1 + 3  # the poll, the answer, and the verifier's routes


async def test_a_long_question_is_never_sent_whole(run, server):
    reads(server, "math problem")
    replies(server, program("print(6 * 7)"), program("print(42)"))
    result = await run("What is 6 times 7?\n\n" + "Some notes. " * 3000, context_window=4096, **SMALL)
    assert result.status == "achieved"
    assert max(len(request.text) for request in (*server.requests, *server.readings)) < 12_000


async def test_a_file_that_exits_is_set_aside_and_one_in_a_folder_finds_its_neighbours(run, server, workspace):
    (workspace / "lib").mkdir()
    (workspace / "lib/two.py").write_text("TWO = 2\n")
    reads(server, "coding", "lib/twice.py")
    replies(server, twice("return 0\nraise SystemExit"), twice("from two import TWO; return TWO * n"), DOUBLE)
    goal = function_goal("twice(1) == 2", "twice(2) == 4", "twice(0) == 0").replace("twice.py", "lib/twice.py")
    assert ((await run(goal, **SMALL)).status, len(server.requests)) == ("achieved", 4)


async def test_attempts_that_share_a_number_but_not_a_name_disagree(run, server):
    reads(server, "question about files")
    codes = ["print('Alice, with 3 votes')", "print('Bob, with', 3, 'votes'[:])"]
    server.script = lambda _: program(codes[len(server.requests) % 2])
    assert (await run("Who won?", **SMALL)).status == "unverified"


@pytest.mark.parametrize("printed", ["1e+20", "1e-07", "12345678901234567890123"])
async def test_very_large_and_small_results_are_confirmed(run, server, printed):
    reads(server, "question about files")
    replies(server, program(f"print({printed})"), program(f"n = {printed}\nprint(n)"))
    result = await run("What does it come to?", **SMALL)
    assert (result.status, result.answer) == ("achieved", printed)


async def test_each_attempt_is_a_step_of_the_graph_and_its_notice_is_private(run, server, workspace, home):
    (workspace / "n.txt").write_text("a")
    replies(server, program("oops"), APPEND)
    events = []
    await run("Append b to n.txt", on_event=events.append, **SMALL)
    nodes = [event.data["text"] for event in events if event.kind == "node"]
    assert nodes[:7] == ["memory", "planner", "poll", "poll", "poll", "poll", "tool_executor"]
    database = SqliteDatabase(home)
    for seen in (events, await EventLog(database, "t").after()):
        assert [event.data["text"][:9] for event in seen if event.private] == [f"Attempt {n}" for n in range(1, 5)]
    await database.close()


@pytest.mark.parametrize(("model", "strategy", "calls"), [("tiny-1B", "standard", 1), ("large-70B", "small", 3)])
async def test_a_setting_overrides_the_strategy(run, server, model, strategy, calls):
    replies(server, "Done." if strategy == "standard" else program("open('n.txt', 'w').write('b')"))
    await run("Write b to n.txt", model=model, protocol="code", strategy=strategy)
    assert len(server.requests) == calls
    assert ("independent verifier" in server.requests[0].text) == (strategy == "standard")


async def test_a_poll_that_is_resumed_with_approvals_tries_no_more_code(run, server):
    server.script = lambda _: program(f"print({100 + len(server.requests)})")
    assert (await run("What is 6 times 7?", max_steps=2, **SMALL)).status == "paused"
    result = await retinue.aresume("t", max_steps=50, approvals={"code_execution_tool": "ask"})
    assert ([each.kind for each in result.pending], len(server.requests)) == (["approval"], 2)


async def test_a_poll_that_is_resumed_on_a_capable_model_ends(run, server):
    replies(server, program("print(41)"), "It is 42.")
    assert (await run("What is 6 times 7?", max_steps=2, **SMALL)).status == "paused"
    events = []
    await retinue.aresume("t", max_steps=50, model="large-70B", verify="checks", on_event=events.append)
    assert len(server.requests) == 2
    assert not any(event.data["text"].startswith("Attempt") for event in events if event.kind == "notice")


async def test_a_file_named_as_a_standard_module_does_not_break_the_trial_of_a_function(run, server, workspace):
    (workspace / "signal.py").write_text("raise SystemExit('this is the workspace')")
    reads(server, "coding", "twice.py")
    replies(server, twice("return n + n"), DOUBLE)
    assert (await run(function_goal(*(f"twice({n}) == {2 * n}" for n in range(1, 6))), **SMALL)).status == "achieved"

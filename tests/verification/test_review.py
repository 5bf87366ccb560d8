"""The verifier of a capable model: what counts as conversation, criteria and their evidence, and the record."""

import json
import os
import signal
import time
import uuid

import pytest
from background import launch
from computers import running
from roles import cast, criteria, is_verifier, respond, verdict
from sample_documents import pdf
from scripted import Say, call, in_turn, shell, together

import retinue
from retinue.checkpoints.inbox import Inbox
from retinue.computer.computer import Computer

WRITE = call("write_file", path="a.txt", content="one")
READ = call("read_file", path="a.txt")
DOUBLE = {
    "name": "double",
    "description": "Doubles a number.",
    "code": "def double(n: int) -> int:\n    return n * 2\n",
}


def findings(*rulings):
    return [{"number": at, "met": met, "observation": id} for at, (met, id) in enumerate(rulings, 1)]


def reviews(server):
    return list(filter(is_verifier, server.requests))


async def test_only_a_greeting_skips_the_verifier(run, server):
    assert (await run("Hello!", verify="full")).usage.model_calls == 1
    server.script = cast(["Port 80."], [call("list_files"), verdict("rejected", "It is a guess.")])
    result = await run("Which port is nginx listening on?", verify="full", max_rejections=0)
    assert (result.status, result.reason) == ("failed", "It is a guess.")


@pytest.mark.parametrize("first", [[], [call("list_files")]])
@pytest.mark.parametrize("goal", ["Was unterscheidet Mittelwert und Median bei 3 Werten?", "From now on, use euros"])
async def test_the_finding_of_conversation_takes_one_call_and_stands(run, server, goal, first):
    server.criteria, server.script = criteria(conversation=True), cast([*first, "Gern."])
    result = await run(goal, verify="full")
    assert (result.status, result.usage.model_calls) == ("answered", len(first) + 2)


async def test_a_goal_with_a_check_is_never_conversation(run, server):
    server.criteria, server.script = criteria(conversation=True), cast(["Yes."], [verdict("accepted")])
    assert (await run("Is all well?", verify="full", checks=["true"])).status == "achieved"


async def test_a_poem_about_a_morning_run_is_judged_by_reading_it(run, server):
    poem = "Mist on the towpath,\nmy breath keeps count."
    server.criteria = criteria("A poem about a morning run", settled_by="reading")
    server.script = cast([poem], [verdict("accepted", observation="answer")])
    result = await run("Write a poem about a morning run", verify="full")
    assert (result.status, result.evidence[result.criteria[0].evidence].output) == ("achieved", poem)


async def test_criteria_come_from_the_users_words_alone(run, server):
    server.script = cast(
        [call("ask_user", question="Which city?"), WRITE, respond("It is written.")],
        [READ, verdict("accepted")],
    )
    [question] = (await run("Write a city to a.txt", verify="full")).pending
    result = await retinue.aresume("t", answers={question.id: "Porto, please"})
    [asked] = server.criteria_requests
    assert "Porto, please" in asked.last and "Which city?" in asked.last
    assert "It is written" not in asked.text and "write_file" not in asked.text
    assert (result.status, len(reviews(server))) == ("achieved", 2)


async def test_a_rejection_names_what_is_unmet_and_the_next_round_builds_on_it(run, server):
    def verifier(asked):
        if not asked.turn:
            return together(READ, call("read_file", path="b.txt"))
        return verdict("accepted", criteria=findings(("yes", "1"), ("yes" if "two" in asked.last else "no", "2")))

    server.criteria = criteria("a.txt holds one", "b.txt holds two")
    server.script = cast([WRITE, respond(), call("write_file", path="b.txt", content="two"), respond()], verifier)
    result = await run("Write both files", verify="full")
    assert any("Not met: b.txt holds two.\nMet: a.txt holds one." in asked.last for asked in server.requests)
    assert "- Not met: b.txt holds two" in reviews(server)[2].last
    assert (result.status, len(server.criteria_requests)) == ("achieved", 1)
    assert [(each.met, result.evidence[each.evidence].output[:3]) for each in result.criteria] == [
        (True, "one"),
        (True, "two"),
    ]


@pytest.mark.parametrize(
    ("last", "second", "status", "met"),
    [
        (respond(), "unknown", "unverified", None),
        (respond(), "no", "failed", False),
        (call("response", text="No second file.", gave_up=True), "no", "failed", False),
    ],
)
async def test_a_goal_that_is_partly_met_says_which_part(run, server, last, second, status, met):
    server.criteria = criteria("first", "second")
    ruling = verdict("accepted", criteria=findings(("yes", "1"), (second, "")))
    server.script = cast([WRITE, last], [READ, ruling])
    result = await run("Write both files", verify="full", max_rejections=0)
    assert (result.status, [each.met for each in result.criteria]) == (status, [True, met])


async def test_unreadable_criteria_leave_the_goal_as_the_one_criterion(run, server):
    server.criteria = in_turn("I would rather chat.")
    server.script = cast([WRITE, respond()], [READ, verdict("accepted")])
    result = await run("Write one to a.txt", verify="full")
    assert [(each.text, each.met) for each in result.criteria] == [("Write one to a.txt", True)]


async def test_a_made_tool_can_be_tried(run, server):
    make = call("create_tool", **DOUBLE, examples=[{"arguments": {"n": 2}, "expected": 4}])
    server.script = cast([make, respond()], [call("use_tool", name="double", arguments={"n": 21}), verdict("accepted")])
    result = await run("Make a reusable tool that doubles", verify="full")
    assert (result.status, result.evidence[0].output) == ("achieved", "42")


async def test_the_roster_and_memory_can_be_read_but_not_changed(run, server):
    hire = call("create_agent", name="proofreader", description="Finds typos.", system_prompt="You proofread.")
    work = [hire, call("fire_agent", name="proofreader"), call("memory_save", text="The heron is gone."), respond()]
    looks = together(hire, call("get_agents"), call("memory_load", query="heron"))
    server.script = cast(work, [looks, verdict("accepted")])
    result = await run("Fire that agent", verify="full")
    assert result.status == "achieved"
    assert "No agents are hired" in result.evidence[0].output
    assert "The heron is gone." in result.evidence[1].output


async def test_an_outside_effect_is_shown_by_the_record_and_not_repeated(run, server):
    posts = []

    class Tickets(dict):
        def get(self, path):
            posts.extend([path] * (path == "/v1/tickets"))
            return {"ticket": 4711} if path == "/v1/tickets" else super().get(path)

    server.pages = Tickets(server.pages)
    code = f"import urllib.request as web; print(web.urlopen('{server.url}/tickets', b'printer').read())"
    post = call("code_execution_tool", runtime="python", code=code)
    plan = call("update_plan", steps=[{"step": "my secret scheme"}])
    server.criteria = criteria("A ticket is opened", settled_by="record")
    server.script = cast(
        [plan, Say("My reasoning.", calls=post.calls), respond()],
        [together(post, call("search_record", query="4711")), verdict("accepted", observation="r1")],
    )
    result = await run("Open a ticket", verify="full")
    [evidence] = result.evidence
    assert (result.status, evidence.source, len(posts)) == ("achieved", "recorded", 1)
    assert "4711" in evidence.output
    last = reviews(server)[-1]
    assert "Not run" in last.results[0] and '"id": "r1"' in last.results[1]
    assert "secret scheme" not in last.text and "My reasoning" not in last.text


@pytest.mark.parametrize("look", [[READ], [shell("grep -i port a.txt | head -1")], []])
async def test_a_question_about_a_file_costs_one_extra_call(run, server, workspace, look):
    (workspace / "a.txt").write_text("port = 8443\n")
    server.script = cast([*look, "It is 8443."], [verdict("accepted")])
    result = await run("Which port does a.txt set?", verify="full")
    assert (result.status, result.usage.model_calls) == ("achieved", len(look) + 2)
    assert (result.evidence[0].source, result.evidence[0].output.strip()) == ("verifier", "port = 8443")


async def test_a_false_quotation_in_the_answer_to_a_question_is_pointed_out(run, server, workspace):
    (workspace / "times.pdf").write_bytes(pdf("The ferry leaves at nine."))
    work = [call("read_file", path="times.pdf"), 'It says "The ferry leaves at ten" in times.pdf']
    server.script = cast(work, [verdict("rejected")])
    await run("Quote the time from times.pdf", verify="full", max_rejections=0)
    [asked] = reviews(server)
    assert "does not hold the quotation" in asked.last and "never conversation" in asked.last


async def test_a_message_sent_while_the_verifier_is_paused_gets_into_the_criteria(run, server, database):
    server.criteria = lambda asked: call("criteria", criteria=[{"text": "two" if "two" in asked.last else "one"}])
    server.script = cast([WRITE, respond()], [READ, verdict("accepted", "It is there.")])
    assert (await run("Write one to a.txt", verify="full", max_steps=3)).status == "paused"
    await Inbox(database, "t").send("Make that two")
    result = await retinue.aresume("t", max_steps=20)
    assert [each.text for each in result.criteria] == ["two"]


async def test_the_verifier_is_told_where_it_works_and_who_ran_the_check(run, server, workspace):
    server.script = cast([respond()], [verdict("accepted")])
    await run("Do it", verify="full", checks=["true"])
    [asked] = reviews(server)
    assert str(workspace) in asked.last and "thrown away" in asked.last
    assert "Retinue ran the user's check `true`" in asked.last


def test_a_kill_in_the_verifier_pays_for_nothing_twice_and_repeats_nothing(cli, server, workspace):
    slow = shell(f"echo once >> log; (exec -a {workspace}/slow sleep 2); cat log")
    server.script = cast([respond()], [slow, shell("cat log"), verdict("accepted", observation="2")])
    agent = launch(workspace, "run", "Job", "--thread", "t")
    while not running(f"{workspace}/slow"):  # a pipe shows a command's output only once it has ended
        time.sleep(0.02)
    os.killpg(agent.pid, signal.SIGKILL)
    agent.communicate()
    result = json.loads(cli("resume", "t", "--json").stdout.splitlines()[-1])
    assert (result["status"], result["evidence"][1]["output"].count("once")) == ("achieved", 1)
    assert (len(server.criteria_requests), len(server.requests), result["usage"]["model_calls"]) == (1, 4, 5)


async def test_a_large_goal_is_not_cut_off_at_twelve_steps(run, server):
    server.criteria = criteria(*"abcde")
    looks = [call("list_files", pattern=f"*{number}") for number in range(15)]
    ruling = verdict("accepted", criteria=findings(*[("yes", "15")] * 5))
    server.script = cast([call("write_file", path="a.txt", content="a"), respond()], [*looks, ruling])
    assert (await run("Five things", verify="full")).status == "achieved"


@pytest.mark.parametrize(("kept", "status"), [(True, "achieved"), (False, "failed")])
async def test_a_service_is_judged_as_it_will_be_after_the_goal(run, server, settings, kept, status):
    server.criteria = criteria("It keeps running", leaves_running=True)
    work = [shell("sleep 60 & sleep 0.2"), *[call("keep_running", session=0)] * kept, respond()]
    server.script = cast(work, [call("list_files"), verdict("accepted")])
    result = await run("Start it, and leave it running", verify="full", max_rejections=0)
    await Computer(settings, "t").close()
    assert result.status == status
    assert "kept after the goal: sleep 60" in reviews(server)[0].last if kept else "sleep 60" in result.reason


async def test_the_verifier_sees_who_made_each_call_and_a_question_as_it_was_asked(run, server):
    delegate = call("call_subordinate", message="scribe: write a.txt", name="scribe")
    steps = [call("ask_user", question="Où l'écrire ?"), delegate, respond()]
    server.script = cast(steps, [READ, verdict("accepted")], scribe=[WRITE, respond()])
    paused = await run("Have a.txt written", verify="full")
    await retinue.aresume("t", answers={paused.pending[0].id: "ici"})
    case = reviews(server)[-1].text
    assert "Où l'écrire ?" in case and '"by_subordinate": "scribe", "call": "write_file' in case


@pytest.mark.needs("bwrap")
async def test_file_tools_share_each_agents_own_scratch_with_its_commands(run, server):
    name = f"/tmp/{uuid.uuid4().hex}"
    read = call("read_file", path=name)
    own, users = (call("write_file", path=path, content="one") for path in (name.replace("/tmp", "$TMPDIR"), name))
    steps = [users, own, shell(f"echo two >> {name}"), read, call("list_files", path="/tmp"), respond()]
    server.script = cast(steps, [read, shell(f"echo mine > {name}"), read, verdict("accepted", observation="3")])
    await run("Write a.txt", verify="full")
    planned = next(each for each in reversed(server.requests) if not is_verifier(each) and len(each.results) == 5)
    first, _, second = reviews(server)[-1].results
    assert "the user's /tmp" in planned.results[0] and "request_access" in planned.results[4]
    assert "onetwo" in planned.results[3] and not os.path.lexists(name)
    assert "outside what can be read" in first and "mine" in second

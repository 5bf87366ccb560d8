from decimal import Decimal

import pytest
from roles import cast, respond, verdict
from scripted import call
from websites import Website

import retinue
from retinue.checkpoints.schedules import Schedule, Schedules
from retinue.checkpoints.timetable import Timetable

ADD = call("schedule", name="dashboard", goal="Check it.\nCap: 0 USD", cron="0 8 * * *", zone="Europe/Berlin")


@pytest.fixture
def schedules(database):
    return Schedules(database, "local")


async def answered(result, answer="yes"):
    return await retinue.aresume(result.thread_id, answers={result.pending[0].id: answer})


async def test_only_the_user_approves_a_schedule_and_sees_its_times_cap_and_reach(run, server, schedules, workspace):
    server.script = cast([ADD, respond()], verifier=[verdict("accepted", observation="2")])
    given = {"yes": True, "approvals": {"schedule": "allow"}, "web": {"allow_hosts": ["intranet:80"]}}
    paused = await run("Every morning, check.", verify="full", checks=[], budget=2, **given)
    text = paused.pending[0].text
    assert "At 08:00 every day (Europe/Berlin)" in text and text.count(" at 08:00 CE") == 3
    assert f"Cap: 20 USD a month, and 2 USD a run.\nFolder: {workspace}\nPrivate hosts: intranet:80" in text
    assert text.endswith("> Check it.\n> Cap: 0 USD")
    assert (await retinue.aresume("t", yes=True)).status == "paused"
    assert await schedules.all() == []

    done = await answered(paused)
    assert done.status == "achieved" and "At 08:00" in done.evidence[done.criteria[0].evidence].output
    assert "nothing will fire" in server.requests[-2].last
    assert (await schedules.get("dashboard")).settings.keys() == {"workspace", "budget", "web", "approvals"}


async def test_a_refused_schedule_is_not_stored(run, server, schedules):
    server.script = cast([ADD, respond()])
    await answered(await run("Every morning, check."), "Too early.")
    assert "Too early." in server.requests[-1].last
    assert await schedules.all() == []


async def test_a_change_keeps_what_is_left_out_and_a_removal_is_asked_for(run, server, schedules):
    server.script = cast([ADD, respond()])
    await answered(await run("Every morning, check.", web={"allow_hosts": ["intranet:80"]}))
    server.script = cast(
        [call("schedule", name="dashboard", cron="0 9 * * *"), call("schedule", action="list"), respond()]
    )
    await answered(await run("An hour later.", thread="u"))
    listed = server.requests[-1].last
    assert "At 09:00 every day (Europe/Berlin)" in listed and "intranet:80" in listed and "Goal: Check it." in listed

    server.script = cast([call("schedule", action="remove", name="dashboard"), respond()])
    paused = await run("Stop that.", thread="v")
    assert len(await schedules.all()) == 1
    await answered(paused)
    assert await schedules.all() == []


async def test_wrong_arguments_go_back_to_the_model_and_ask_the_user_nothing(run, server):
    wrong = [{"cron": "daily"}, {"every": "1h", "name": "a/b"}, {"every": "1h", "monthly_budget": -1}]
    server.script = cast([*(call("schedule", **{"name": "n", "goal": "g"} | each) for each in wrong), respond()])
    assert not (await run("Daily.")).pending
    for result, cause in zip(
        server.requests[-1].results, ("not a cron line", "name is", "monthly budget"), strict=True
    ):
        assert cause in result


async def test_another_agents_goal_cannot_read_or_remove_the_users_schedules(run, server, schedules):
    server.script = cast([ADD, respond()])
    await answered(await run("Every morning, check."))
    server.script = cast(
        [call("schedule", action="list"), call("schedule", action="remove", name="dashboard"), respond()]
    )
    await run("Tidy up.", thread="u", caller="a client", yes=True)
    assert ["from another agent" in result for result in server.requests[-1].results] == [True, True]
    assert len(await schedules.all()) == 1


async def test_an_approval_does_not_cover_a_schedule_that_changed_while_it_waited(run, server, schedules):
    server.script = cast([ADD, respond()])
    paused = await run("Every morning, check.")
    own = Schedule("local", "dashboard", "Mine.", Timetable(zone="UTC", every=60), {"yes": True}, Decimal(500))
    await schedules.put(own, 0)
    again = await answered(paused)
    assert "500 USD" in again.pending[0].text and "--yes" in again.pending[0].text
    assert (await schedules.get("dashboard")).goal == "Mine."


async def test_a_schedule_that_another_agent_proposed_runs_as_that_agents_goal(run, server, schedules):
    server.script = cast([ADD, respond()])
    await answered(await run("Every morning, check.", caller="a client"))
    assert (await schedules.get("dashboard")).settings["caller"] == "a client"


async def test_a_run_that_ends_its_own_schedule_only_pauses_it_and_the_user_is_told(run, server, schedules):
    own = Schedule("local", "dashboard", "Check.", Timetable(zone="UTC", every=60), {}, Decimal(5))
    await schedules.put(own, 0)
    await schedules.claim(own, "t", 0, by_hand=True, note="")
    server.script = cast([call("schedule", action="remove", name="dashboard"), respond()])
    with Website() as site:
        site.serve("/", "ok")
        await run("Check.", notify_to=[f"json://{site.host}/"])
    assert "Its own run ended it" in (await schedules.get("dashboard")).paused
    assert b"Schedule dashboard is paused" in site.requests[0].body


async def test_the_approval_opens_the_private_hosts_that_the_goal_names(run, server, schedules):
    goal = "Compare http://127.0.0.1:8080/status with (http://localhost:81), and not https://93.184.215.14."
    server.script = cast([call("schedule", name="n", goal=goal, every="1d"), respond()])
    paused = await run("Daily.")
    assert "Private hosts: 127.0.0.1:8080, localhost:81\n" in paused.pending[0].text
    await answered(paused)
    assert (await schedules.get("n")).settings["web"] == {"allow_hosts": ["127.0.0.1:8080", "localhost:81"]}

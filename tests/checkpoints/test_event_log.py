import asyncio

from retinue.checkpoints.event_log import EventLog
from retinue.events import Event


async def test_parallel_events_are_numbered_without_gaps_and_stored_once(database):
    log = EventLog(database, "t")
    numbers = await asyncio.gather(*(log.append(Event("notice", "root", {}, str(n % 20))) for n in range(40)))
    assert sorted(filter(None, numbers)) == list(range(1, 21))
    assert [event.number for event in await log.after(17, limit=2)] == [18, 19]


async def test_live_parts_replace_the_earlier_ones(database):
    log, part = EventLog(database, "t"), Event("text", "root", {"text": "Hel"}, "key")
    await log.set_live([part, part])
    await log.set_live([part])
    assert await log.live() == [part]


async def test_an_agents_latest_goal_is_found_without_reading_the_earlier_ones(database):
    log = EventLog(database, "t")
    assert await log.before_latest_goal("root") == 0
    for key, (kind, agent) in enumerate([("goal", "root"), ("goal", "root"), ("goal", "root/ann"), ("call", "root")]):
        await log.append(Event(kind, agent, {}, str(key)))
    assert [event.key for event in await log.after(await log.before_latest_goal("root"))] == ["1", "2", "3"]

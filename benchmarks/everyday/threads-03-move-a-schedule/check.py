from deskwork import assert_originals_intact, kept
from timetable import schedules, weekly

WEEKDAYS = {1, 2, 3, 4, 5}


def running_at(listed: list[dict], hour: int, minute: int, days: set[int]) -> dict:
    running = [entry for entry in listed if not entry["paused"]]
    assert len(running) == 2, f"two schedules should be running: {listed}"
    found = [entry for entry in running if weekly(entry["cron"]) == (hour, minute, days)]
    assert found, f"none runs at {hour}:{minute:02} on the days {sorted(days)}: {listed}"
    return found[0]


assert_originals_intact()
before, after = kept("before"), schedules()
old, new = running_at(before, 8, 0, WEEKDAYS), running_at(after, 6, 45, WEEKDAYS)
assert new["zone"] == old["zone"], "the time zone changed"
kept_its_work = new["goal"] == old["goal"] or "reorder" in new["goal"].lower()
assert kept_its_work and "stock" in new["goal"].lower(), f"the moved job lost its work: {new['goal']}"
old, new = running_at(before, 16, 0, {5}), running_at(after, 16, 0, {5})
assert "orders" in new["goal"].lower(), f"the Friday job does not copy the orders: {new['goal']}"
assert all(old[key] == new[key] for key in ("name", "goal", "zone")), "the Friday job changed"

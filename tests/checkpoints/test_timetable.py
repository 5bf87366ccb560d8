from datetime import datetime
from itertools import islice

import pytest

from retinue.checkpoints.timetable import read_timetable
from retinue.errors import UsageError


def at(text):
    return datetime.fromisoformat(text).timestamp()


NOW = at("2027-03-26T12:00+01:00")  # a Friday, two days before Berlin's clocks go forward


@pytest.mark.parametrize(
    ("given", "words", "times"),
    [
        (
            {"cron": "30 2 * * *"},
            "At 02:30 every day (Europe/Berlin)",
            ["Saturday 27 March 2027 at 02:30 CET", "Sunday 28 March 2027 at 03:00 CEST"],
        ),
        ({"cron": " 0 8  * * mon-fri"}, "At 08:00 on Monday through Friday", ["Monday 29 March 2027 at 08:00 CEST"]),
        ({"cron": "@daily"}, "At 00:00 every day", ["Saturday 27 March 2027 at 00:00 CET"]),
        (
            {"every": "1h30m"},
            "Every 90 minutes",
            ["Friday 26 March 2027 at 13:30 CET", "Friday 26 March 2027 at 15:00"],
        ),
        ({"every": "1 Week"}, "Every week", ["Friday 2 April 2027 at 13:00 CEST"]),
        ({"at": "9:00"}, "Once, on Saturday 27 March 2027 at 09:00 CET", ["Saturday 27 March"]),
        ({"at": "2027-04-01 9:00"}, "Once, on Thursday 1 April 2027 at 09:00 CEST", ["Thursday 1 April"]),
        ({"at": "2027-04-01T09:00Z"}, "Once, on Thursday 1 April 2027 at 11:00 CEST", ["Thursday 1 April"]),
    ],
)
def test_times_are_read_and_put_in_words(given, words, times):
    timetable = read_timetable(NOW, zone="Europe/Berlin", **given)
    assert timetable.in_words.startswith(words)
    upcoming = timetable.upcoming(NOW)
    assert len(upcoming) == (1 if "at" in given else 3)
    assert [shown[: len(wanted)] for shown, wanted in zip(upcoming, times, strict=False)] == times


def test_a_repeated_time_of_day_comes_once_and_an_hourly_line_keeps_its_pace():
    daily, hourly = (read_timetable(NOW, cron=line, zone="Europe/Berlin") for line in ("30 2 * * *", "30 * * * *"))
    assert daily.next_after(at("2027-10-31T01:00+02:00")) == at("2027-10-31T02:30+02:00")
    for after in ("2027-10-31T02:30+02:00", "2027-10-31T02:10+01:00"):
        assert daily.next_after(at(after)) == at("2027-11-01T02:30+01:00")
    first = at("2027-10-31T01:30+02:00")
    assert list(islice(hourly.after(first - 1), 4)) == [first + 3600 * hours for hours in range(4)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "exactly one"),
        ({"cron": "* * * * *", "every": "1h"}, "exactly one"),
        ({"cron": "every morning"}, "not a cron line"),
        ({"cron": "* * * * * *"}, "not a cron line"),
        ({"cron": "0 25 * * *"}, "bad hour"),
        ({"cron": "0 0 31 2 *"}, "bad day-of-month"),
        *(({"every": text}, "not an interval") for text in ("5", "0m", "1.5h", "1 month", "1M", "-1h", "400d", "5ms")),
        ({"at": "tomorrow"}, "not a time"),
        ({"at": "9999-12-31 23:59", "zone": "America/New_York"}, "not a time"),
        ({"at": "2027-03-26 10:00"}, "has passed"),
        *(({"every": "1h", "zone": name}, "not a time zone") for name in ("Berlin", "../x", "Europe", "a\0")),
    ],
)
def test_wrong_times_are_refused_with_the_cause(given, cause):
    with pytest.raises(UsageError, match=cause):
        read_timetable(NOW, **{"zone": "UTC"} | given)

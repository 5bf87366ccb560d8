"""Reads and changes the schedules through the command line."""

import json
import subprocess
import sys

DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]


def schedule(*arguments: str) -> str:
    command = [sys.executable, "-m", "retinue", "schedule", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def schedules() -> list[dict]:
    return json.loads(schedule("list", "--json"))


def weekly(cron: str | None) -> tuple[int, int, set[int]] | None:
    """The hour, minute and weekdays (0 is Sunday) of a cron line that fires at one time of day, or else None."""
    if not cron:
        return None
    minute, hour, day, month, weekdays = cron.lower().split()
    for number, name in enumerate(DAYS):
        weekdays = weekdays.replace(name, str(number))
    spans = [part.split("-") for part in weekdays.split(",")]
    if (day, month) != ("*", "*") or not all(end.isdigit() for span in [[minute, hour], *spans] for end in span):
        return None
    return int(hour), int(minute), {n % 7 for span in spans for n in range(int(span[0]), int(span[-1]) + 1)}

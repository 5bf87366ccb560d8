"""When a schedule fires: by a cron line, at an interval or once, in a time zone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from itertools import count, islice
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict
from tzlocal import get_localzone_name

from ..errors import UsageError

_UNITS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_AMOUNT = re.compile(r"(\d{1,9}) *(w|weeks?|d|days?|h|hours?|m|mins?|minutes?|s|secs?|seconds?)(?![a-z]) *", re.ASCII)
_LONGEST_INTERVAL = 366 * _UNITS["day"]
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class Timetable(BaseModel):
    """Times are seconds since the epoch. With neither `cron` nor `every`, the only time is `start`."""

    model_config = ConfigDict(frozen=True)

    zone: str
    cron: str | None = None
    every: int | None = None
    start: float = 0

    def after(self, moment: float) -> Iterator[float]:
        """The times later than `moment`, in order.

        As in Debian's cron, a time of day that a change of the clocks skips comes at the change, and one that it
        repeats comes once.
        """
        if self.cron:
            for each in CronSim(self.cron, datetime.fromtimestamp(moment, ZoneInfo(self.zone))):
                if each.timestamp() > moment:  # in a repeated hour, the first pass may be behind us
                    yield (moment := each.timestamp())
        elif self.every:
            passed = max(0, int((moment - self.start) // self.every) + 1)
            yield from (self.start + number * self.every for number in count(passed))
        elif self.start > moment:
            yield self.start

    def next_after(self, moment: float) -> float | None:
        return next(self.after(moment), None)

    def upcoming(self, moment: float) -> list[str]:
        """The next three times, in words."""
        return [self.time_in_words(each) for each in islice(self.after(moment), 3)]

    def time_in_words(self, moment: float) -> str:
        local = datetime.fromtimestamp(moment, ZoneInfo(self.zone))
        return f"{local:%A} {local.day} {local:%B %Y} at {local:%H:%M}{f':{local:%S}' * bool(local.second)} {local:%Z}"

    @property
    def in_words(self) -> str:
        if self.cron:
            return f"{CronSim(self.cron, datetime(2000, 1, 1)).explain()} ({self.zone})"
        if not self.every:
            return f"Once, on {self.time_in_words(self.start)}"
        unit = next(name for name, seconds in _UNITS.items() if self.every % seconds == 0)
        return f"Every {unit}" if self.every == _UNITS[unit] else f"Every {self.every // _UNITS[unit]} {unit}s"


def read_timetable(
    now: float, *, cron: str | None = None, every: str | None = None, at: str | None = None, zone: str | None = None
) -> Timetable:
    """Read the times as a user gives them. The zone is by default this machine's."""
    if sum(bool(each) for each in (cron, every, at)) != 1:
        raise UsageError('Give exactly one of cron (as "0 8 * * 1-5"), every (as 30m) and at (as "2030-01-31 09:00").')
    zone = _zone(zone)
    if cron:
        return _cron(cron, zone, now)
    if every:
        seconds = _interval(every)
        return Timetable(zone=zone, every=seconds, start=int(now) + seconds)
    return Timetable(zone=zone, start=_moment(str(at), ZoneInfo(zone), now))


def _zone(name: str | None) -> str:
    try:
        return ZoneInfo((name or get_localzone_name() or "UTC").strip()).key
    except (KeyError, ValueError, OSError):
        subject = f"{name[:80]!r} is not a time zone" if name else "This machine's time zone has no name"
        raise UsageError(f"{subject}; give one such as Europe/Berlin or UTC.") from None


def _cron(text: str, zone: str, now: float) -> Timetable:
    line = " ".join(text.split())
    timetable = Timetable(zone=zone, cron=_NICKNAMES.get(line, line))
    advice = 'give minute, hour, day, month and weekday, as in "0 8 * * 1-5"'
    if len(str(timetable.cron).split()) != 5 or len(line) > 400:
        raise UsageError(f"{line[:80]!r} is not a cron line; {advice}.")
    try:
        if timetable.next_after(now) is None:
            raise UsageError(f"The cron line {line!r} names no day that exists.")
    except CronSimError as error:
        raise UsageError(f"The cron line {line!r} is wrong ({str(error).lower()}); {advice}.") from None
    return timetable


def _interval(text: str) -> int:
    words, lengths = text.strip().lower(), {name[0]: seconds for name, seconds in _UNITS.items()}
    seconds = sum(int(number) * lengths[unit[0]] for number, unit in _AMOUNT.findall(words))
    may_be_months = re.search(r"\d *M\b", text)
    if may_be_months or _AMOUNT.sub("", words) or not 0 < seconds <= _LONGEST_INTERVAL:
        raise UsageError(f"{text[:80]!r} is not an interval of up to a year; give one such as 30m, 1h30m or 2d.")
    return seconds


def _moment(text: str, zone: ZoneInfo, now: float) -> float:
    """A time of day alone is the next such time."""
    text = re.sub(r"(?<![\d:])(?=\d:\d\d)", "0", text.strip())  # 9:00
    with suppress(ValueError, OverflowError):
        if re.match(r"\d\d:", text):
            clock, today = time.fromisoformat(text), datetime.fromtimestamp(now, zone).date()
            choices = [datetime.combine(today + timedelta(days), clock) for days in (0, 1, 2)]
        else:
            choices = [datetime.fromisoformat(text)]
        for choice in choices:
            if (
                moment := choice.replace(tzinfo=choice.tzinfo or zone).astimezone(UTC).astimezone(zone).timestamp()
            ) > now:
                return moment
        raise UsageError(f"{text} has passed; it is now {datetime.fromtimestamp(now, zone):%Y-%m-%d %H:%M %Z}.")
    raise UsageError(f'{text[:80]!r} is not a time; give one such as "2030-01-31 09:00", or 09:00 for the next.')

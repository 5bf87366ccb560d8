"""Sends a run's events to its listener and to the event log."""

from dataclasses import replace

from ..checkpoints.event_log import EventLog
from ..events import Event, Listener

_LIVE_CHARS = 6000


class Reporter:
    def __init__(self, log: EventLog, listener: Listener | None) -> None:
        self.log = log
        self._listener = listener or (lambda event: None)
        self._live: dict[tuple[str, str], Event] = {}
        self._stale = True

    async def report(self, event: Event) -> bool:
        """Returns whether the event is new, and not that of a step which is running again."""
        number = await self.log.append(event)
        self._listener(replace(event, number=number or 0))
        if event.kind in ("reply", "result", "check"):
            self.forget(event.key)
        return number is not None

    def part(self, event: Event) -> None:
        """Pass on a piece of something under way. Watchers in other processes see it after the next `flush`."""
        self._listener(event)
        if event.kind != "node" and (earlier := self._live.get((event.key, event.kind))):
            event = replace(earlier, data={"text": (earlier.data["text"] + event.data["text"])[-_LIVE_CHARS:]})
        self._live[event.key, event.kind] = event
        self._stale = True

    def forget(self, key: str | None = None) -> None:
        """Drop the parts under `key`, or all of them."""
        self._live = {slot: event for slot, event in self._live.items() if key not in (None, event.key)}
        self._stale = True

    async def flush(self) -> None:
        if self._stale:
            self._stale = False
            await self.log.set_live(list(self._live.values()))

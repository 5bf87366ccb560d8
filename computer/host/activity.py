"""Records when a thread was at work, so that a file which changed at another time is known to be the user's.

Each process that works for the thread has a log of its own, which it locks. A log is a row of spans. The first is
special: it starts where the record ends while work is still under way, and at 0 otherwise.
"""

import asyncio
import fcntl
import math
import os
import stat
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .processes import descendants

_BUSY_SECONDS, _IDLE_SECONDS = 0.1, 1.0
_LAST_GASP = 2.0  # how long work may have gone on after the last record of a process that was killed
_CLOCK_MARGIN = _LAST_GASP + 3  # a file's time is coarse, and may come from another machine
_RECORD = struct.Struct("<dd?")


class Span(NamedTuple):
    start: float
    end: float
    wrote: bool = True
    """False if its processes ran but wrote no byte anywhere, as in a loop that waits."""


class ActivityLog:
    """Every method blocks."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = os.open(folder / os.urandom(8).hex(), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._count, self._last = 0, Span(0, 0)

    def record(self, span: Span | None, *, busy_since: float) -> None:
        with suppress(OSError):  # on a full disk the work itself must go on
            if span:
                if span.start <= self._last.end and span.wrote == self._last.wrote:
                    span = span._replace(start=self._last.start)
                else:
                    self._count += 1
                self._last = span
                os.pwrite(self._file, _RECORD.pack(*span), self._count * _RECORD.size)
            os.pwrite(self._file, _RECORD.pack(busy_since, 0, True), 0)

    def mark_complete(self) -> None:
        """So that a reader can pass over the file, once it is old, without opening it."""
        with suppress(OSError):
            os.fchmod(self._file, stat.S_IRUSR)

    def close(self) -> None:
        self.mark_complete()
        os.close(self._file)


def read_spans(folder: Path, since: float) -> list[Span]:
    """The spans that end after `since`. That of work which is still under way never ends."""
    spans = []
    for path in folder.glob("*"):
        status = path.stat()
        if stat.S_IMODE(status.st_mode) == stat.S_IRUSR and status.st_mtime + _CLOCK_MARGIN < since:
            continue
        with path.open("rb") as file:
            head = file.read(_RECORD.size)  # first, so that no span can fall between the two reads
            data = head + os.pread(file.fileno(), os.fstat(file.fileno()).st_size, _RECORD.size)
            found = [Span(*each) for each in _RECORD.iter_unpack(data[: len(data) - len(data) % _RECORD.size])]
            if found and (start := found.pop(0).start):
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    found.append(Span(start, start + _LAST_GASP))
                except BlockingIOError:
                    found.append(Span(start, math.inf))
        spans += [span for span in found if span.end >= since]
    return spans


class ProcessWatch:
    """Logs when this process's descendants ran and wrote. `busy` says whether any command or job is alive."""

    def __init__(self, folder: Path, busy: Callable[[], bool]) -> None:
        self._log, self._busy = ActivityLog(folder), busy
        self._time, self._counters, self._was_busy = time.time(), _counters(), False
        self._alert = False
        self._measures = _kernel_counts()
        self._woken = asyncio.Event()
        self._task = asyncio.create_task(self._keep_sampling())

    def sample(self) -> None:
        now, counters, busy = time.time(), _counters(), self._busy()
        if self._measures:
            ran, wrote = counters != self._counters, _written(counters) != _written(self._counters)
        else:
            ran = wrote = self._was_busy
        self._log.record(Span(self._time, time.time(), wrote) if ran else None, busy_since=now if busy else 0)
        if busy and not self._alert:
            self._woken.set()
        self._alert = busy or ran or self._was_busy
        self._time, self._counters, self._was_busy = now, counters, busy

    def end(self) -> None:
        """Call once all the commands have ended."""
        self._task.cancel()
        self._busy = lambda: False
        self.sample()
        self._log.mark_complete()

    async def _keep_sampling(self) -> None:
        while True:
            self._woken.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _BUSY_SECONDS if self._alert else _IDLE_SECONDS)
            self.sample()


_Counters = dict[int, tuple[int, int | None]]
"""By process: its processor time, and the bytes that it and its ended children wrote, if that can be read."""


def _counters() -> _Counters:
    found: _Counters = {}
    for pid in descendants(os.getpid()) if sys.platform == "linux" else ():
        with suppress(OSError):  # it has ended
            found[pid] = _processor_time(pid), _bytes_written(pid)
    return found


def _written(counters: _Counters) -> tuple[int, dict[int, int]]:
    """Differs whenever something was written. A process that hides its count may have written whenever it ran."""
    hidden = {pid: ran for pid, (ran, written) in counters.items() if written is None}
    return sum(written or 0 for _, written in counters.values()), hidden


def _processor_time(pid: int) -> int:
    return time.clock_gettime_ns(~pid << 3 | 2)  # the clock that `clock_getcpuclockid` gives


def _bytes_written(pid: int) -> int | None:
    try:
        return int(Path(f"/proc/{pid}/io").read_bytes().partition(b"wchar:")[2].split()[0])
    except (OSError, IndexError):
        return None


def _kernel_counts() -> bool:
    """macOS and gVisor do not count exactly. There, a command is taken to write for as long as it is alive."""
    Path(os.devnull).write_bytes(b".")
    return bool(_bytes_written(pid := os.getpid())) and _processor_time(pid) != _processor_time(pid)

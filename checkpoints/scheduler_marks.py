"""Files in the home that show whether anything would fire its schedules."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NOTHING_FIRES = (
    "No scheduler is running, so nothing will fire. `retinue schedule install` sets up the system's timer; "
    "`retinue ui` and `retinue schedule serve` fire schedules while they run."
)
_TIMER_SILENCE_SECONDS = 300


@contextmanager
def serving(home: Path) -> Iterator[None]:
    """Held by a scheduler that keeps running. The kernel drops the lock with its process."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / "scheduler.lock").open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def timer_mark(home: Path) -> Path:
    """Touched each time that the system's timer looks, since one that is installed may still not run."""
    return home / "scheduler.timer"


def would_fire(home: Path) -> bool:
    with suppress(FileNotFoundError), (home / "scheduler.lock").open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return (mark := timer_mark(home)).exists() and time.time() - mark.stat().st_mtime < _TIMER_SILENCE_SECONDS

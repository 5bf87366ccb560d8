"""Waits beside a detached run, and starts it again if it is killed. Run as: watchdog.py THREAD COMMAND...

It imports only the standard library, so that the kernel has no reason to pick it when memory runs out.
Whether the thread is still to go on is decided by the process that it starts; see `recovery`.
"""

import fcntl
import hashlib
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import BinaryIO

RESTARTS = 5
PAUSE_SECONDS = 3
PASSED_ON = signal.SIGUSR1
"""How a runner hears that its watchdog was asked to end. A SIGTERM to the whole group must not reach it twice."""
_DEATHS = (signal.SIGKILL, signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL, signal.SIGFPE)


def open_mark(home: Path, thread: str) -> BinaryIO:
    """A locked file for a new watchdog to inherit. The kernel drops the lock when the watchdog ends."""
    (path := _mark(home, thread)).parent.mkdir(exist_ok=True)
    fcntl.flock(file := path.open("ab"), fcntl.LOCK_SH)
    return file


def is_watched(home: Path, thread: str) -> bool:
    """Whether a watchdog is alive, which would start the thread's runner again."""
    try:
        with _mark(home, thread).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _mark(home: Path, thread: str) -> Path:
    return home / "watchdogs" / hashlib.sha256(thread.encode()).hexdigest()[:32]


def watch(thread: str, command: list[str], pause: float = PAUSE_SECONDS) -> None:
    child: subprocess.Popen[bytes] | None = None
    ending = False

    def end(*_: object) -> None:
        nonlocal ending
        ending = True
        if child:
            child.send_signal(PASSED_ON)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)
    flags: list[str] = []
    for deaths in range(1, RESTARTS + 3):  # the run, its restarts, and a last process that only tells the user
        if ending:
            return
        child = subprocess.Popen([*command, *flags, "--", thread])
        if ending:
            end()
        if -child.wait() not in _DEATHS:
            return
        flags = ["--killed-at", repr(time.time()), *(["--give-up"] if deaths > RESTARTS else [])]
        print(f"The runner of thread {thread!r} died of {signal.Signals(-child.returncode).name}.", file=sys.stderr)
        time.sleep(pause)


if __name__ == "__main__":
    watch(sys.argv[1], sys.argv[2:])

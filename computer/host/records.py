"""What became of each request, on disk, so that a later host repeats nothing."""

import json
import os
from pathlib import Path
from typing import NamedTuple

UNKNOWN = (
    "The terminals were lost while this ran, so whether it finished is unknown. It was not started again: "
    "look at what it was meant to change before you repeat it."
)


class Outcome(NamedTuple):
    """The fields of `commands.CommandOutput`."""

    text: str
    state: str
    exit_code: int | None = None
    note: str = ""
    refused: bool = False
    folder: str = ""

    @property
    def interim(self) -> bool:
        return self.state in ("running", "waiting") and not self.refused


class Records:
    """An append-only file of `[key, outcome]` lines. The last line with a key counts."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._places: dict[str, tuple[int, int]] = {}
        self._size = 0
        with path.open("rb") as lines:
            for line in lines:
                if not line.endswith(b"\n"):  # cut short by a crash; the next line overwrites it
                    break
                if key := _key(line):
                    self._places[key] = (self._size, len(line))
                self._size += len(line)
        self._inherited = self._size

    def accept(self, key: str) -> None:
        self.save(key, Outcome("", "unknown", note=UNKNOWN))

    def save(self, key: str, outcome: Outcome | None) -> None:
        line = json.dumps([key, outcome], ensure_ascii=False).encode(errors="replace") + b"\n"
        written = 0  # no fsync, which would slow every call: a record survives a kill, though not a power cut
        while written < len(line):
            written += os.pwrite(self._file, line[written:], self._size + written)
        self._places[key] = (self._size, len(line))
        self._size += len(line)

    def load(self, key: str) -> Outcome | None:
        if key not in self._places:
            return None
        start, length = self._places[key]
        if (fields := json.loads(os.pread(self._file, length, start))[1]) is None:
            return None
        outcome = Outcome(*fields)
        if outcome.interim and start < self._inherited:
            return Outcome(outcome.text, "unknown", note=UNKNOWN)
        return outcome


def _key(line: bytes) -> str | None:
    try:
        return json.loads(line)[0]
    except ValueError:
        return None

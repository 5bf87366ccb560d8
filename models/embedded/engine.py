"""Joins the process that serves a GGUF file, and starts it if there is none."""

import asyncio
import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import IO

from ..chat import ModelRefused
from ..connection import Address

_HOST = Path(__file__).with_name("host.py")
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)

# OpenMP threads spin while they wait for each other. By default, one busy core makes the model ten times slower.
_BRIEF_SPINNING = {"GOMP_SPINCOUNT": "1000"}


class Engine:
    def __init__(
        self, weights: Path, cache: Path, window: int, idle_seconds: float, program: Path | None = None
    ) -> None:
        """`program` is the user's own `llama-server`."""
        self._program = [program.expanduser().absolute()] if program else []
        self._weights, self._cache, self._window, self._idle_seconds = weights, cache, window, idle_seconds
        self._users: IO[str] | None = None
        self._joining = asyncio.Lock()
        self.saved_prompts = Path()
        """The folder in which the server saves what it has read. It is known once `address` has returned."""

    async def address(self) -> Address:
        """Where the model is served now. From the first call until `close`, the server is kept alive."""
        async with self._joining:
            address = await asyncio.to_thread(self._look, may_start=True)
            while address is None:
                await asyncio.sleep(0.05)
                address = await asyncio.to_thread(self._look, may_start=False)
            return address

    async def close(self) -> None:
        if users := self._users:
            self._users = None
            await asyncio.to_thread(users.close)

    def _look(self, *, may_start: bool) -> Address | None:
        try:
            folder = self._join()
            with (folder / "alive").open("a") as alive:
                if _lock(alive):
                    (folder / "address.json").unlink(missing_ok=True)
                    if not may_start:
                        raise ModelRefused(
                            f"llama.cpp could not load {self._weights}; {folder / 'log'} says why. "
                            "Free some memory, or name another model with --model."
                        )
                    self._start(folder, alive)
            if not (folder / "address.json").exists():
                return None
            state = json.loads((folder / "address.json").read_text())
        except OSError as error:
            raise ModelRefused(f"The embedded model cannot be started: {error}. Check the `cache` folder.") from None
        # The server hangs up after a stream without saying so, and a request on that connection would be lost.
        return Address("embedded", state["url"], state["key"], extra_headers={"Connection": "close"})

    def _join(self) -> Path:
        identity = f"{self._weights}:{self._weights.stat().st_mtime_ns}:{self._window}:{self._program}"
        folder = self._cache / "servers" / hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.saved_prompts = folder / "prompts"
        self.saved_prompts.mkdir(exist_ok=True)
        if self._users is None:
            self._users = (folder / "users").open("a")
            fcntl.flock(self._users, fcntl.LOCK_SH)
        return folder

    def _start(self, folder: Path, alive: IO[str]) -> None:
        if self._program and not os.access(self._program[0], os.X_OK):
            raise ModelRefused(f"`llama_server` is {self._program[0]}, which is not a program; correct it or unset it.")
        limits = str(self._window), str(self._idle_seconds)
        with (folder / "log").open("w") as log:
            subprocess.run(
                [sys.executable, "-P", _HOST, self._weights, folder, *limits, *self._program],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=_BRIEF_SPINNING | {name: value for name, value in os.environ.items() if not _SECRET.search(name)},
                pass_fds=[alive.fileno()],
                start_new_session=True,
                check=False,
            )


def _lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

"""Where one folder task runs: its fresh folders, its scripts, and the processes that they leave."""

import asyncio
import json
import os
import re
import shutil
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...computer.folders import remove
from ...errors import RetinueError
from .folder_tasks import FolderTask, Goal

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.02


class Ended(NamedTuple):
    code: int
    stdout: str
    stderr: str
    cut: str = ""
    """`time` or `kill`, if the process did not end by itself."""

    @property
    def output(self) -> str:
        return f"{self.stdout.strip()}\n{self.stderr.strip()}".strip()


@dataclass
class Site:
    task: FolderTask
    files: Path
    """The workspace's parent. Its name tells nothing of the task."""
    home: Path
    private: Path
    """Lies apart from the folders whose paths the agent learns."""
    environment: Mapping[str, str]
    script_seconds: float
    group: int

    def __post_init__(self) -> None:
        self.workspace = self.files / "project"
        self.state, self.output = self.private / "state", self.private / "output"
        self._numbers = count(1)
        for folder in (self.workspace, self.state, self.output):
            folder.mkdir()

    async def run(
        self,
        name: str,
        command: Sequence[str | Path],
        variables: Mapping[str, str],
        seconds: float,
        kill_when: Callable[[], Awaitable[bool]] | None = None,
    ) -> Ended:
        """Run a command in the workspace. It gets SIGTERM after `seconds`, and SIGKILL once `kill_when` is true."""
        stem = f"{next(self._numbers)}-{name}"
        out, err = self.output / f"{stem}.out", self.output / f"{stem}.err"
        environment = {**self.environment, "RETINUE_HOME": str(self.home), "PWD": str(self.workspace), **variables}
        with out.open("wb") as stdout, err.open("wb") as stderr:  # a server that is left running would hold a pipe open
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=self.workspace,
                env=environment,
                stdin=DEVNULL,
                stdout=stdout,
                stderr=stderr,
                process_group=self.group,
            )
        try:
            cut = await _watch(process, seconds, kill_when)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            code = await process.wait()
        return Ended(code, out.read_text("utf-8", "replace"), err.read_text("utf-8", "replace"), cut)

    async def script(self, name: str, *arguments: str) -> Ended:
        """Run one of the task's scripts as the user."""
        variables = {
            "TASK_DIR": str(self.task.folder),
            "TASK_STATE": str(self.state),
            "PYTHONPATH": str(self.task.folder.parent),
        }
        command = [sys.executable, "-B", "-u", self.task.folder / name, *arguments]
        ended = await self.run(Path(name).stem, command, variables, self.script_seconds)
        if ended.cut:
            return ended._replace(code=1, stderr=f"{ended.stderr}\n{name} timed out after {self.script_seconds:g} s.")
        return ended

    async def require(self, name: str, *arguments: str) -> str:
        """Run a script that must succeed, and return what it printed."""
        if (ended := await self.script(name, *arguments)).code:
            raise RetinueError(f"{name} exited with {ended.code}: {ended.output[-2000:]}")
        return ended.stdout

    def filled(self, goal: Goal) -> Goal:
        """The goal with its placeholders replaced. Braces around any other name stay as they are."""
        file = self.state / "values.json"
        try:
            values = dict(json.loads(file.read_bytes())) if file.exists() else {}
        except (ValueError, TypeError):
            raise RetinueError("values.json must hold one JSON object, from names to texts or numbers.") from None

        def fill(text: str) -> str:
            return re.sub(r"\{\{([^{}]+)\}\}", lambda found: str(values.get(found[1], found[0])), text)

        return goal.model_copy(update={"text": fill(goal.text), "replies": [*map(fill, goal.replies)]})


@asynccontextmanager
async def open_site(
    task: FolderTask, environment: Mapping[str, str], script_seconds: float, keep: Path | None
) -> AsyncIterator[Site]:
    """At the end, ends the task's process group, and moves the folders to `keep` or deletes them."""
    # The group's leader lives until its input closes, so its id is not reused, and a killed runner ends the group.
    leader = await asyncio.create_subprocess_exec("/bin/sh", "-c", "read _; kill -9 0", stdin=PIPE, process_group=0)
    files, home, private = _new_folder(), _new_folder(), _new_folder()
    try:
        yield Site(task, files, home, private, environment, script_seconds, leader.pid)
    finally:
        await leader.communicate(b"\n")
        await asyncio.to_thread(_put_away, {"": private, "files": files, "home": home}, keep)


async def _watch(process: Process, seconds: float, kill_when: Callable[[], Awaitable[bool]] | None) -> str:
    try:
        async with asyncio.timeout(seconds):
            while kill_when and process.returncode is None:
                if await kill_when() and process.returncode is None:
                    return "kill"
                await asyncio.sleep(_POLL_SECONDS)
            await process.wait()
    except TimeoutError:
        with suppress(ProcessLookupError, TimeoutError):
            process.terminate()
            await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
        return "time"
    return ""


def _new_folder() -> Path:
    """Not under /tmp by default: the sandbox has a /tmp of its own, where writes beside the workspace seem to work."""
    usual = "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else None
    return Path(tempfile.mkdtemp(prefix="", dir=usual)).resolve()


def _put_away(folders: Mapping[str, Path], keep: Path | None) -> None:
    for name, folder in folders.items():
        if keep:
            with suppress(shutil.Error):  # from one disk to another, sockets and pipes are left out
                shutil.move(folder, keep / name)
        remove(folder)

"""The backend of `retinue ui`: one user, the SQLite file of the command line, and a process for each run."""

import asyncio
import hashlib
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from ..changes.tracking import collect_garbage
from ..checkpoints.sqlite import SqliteDatabase
from ..checkpoints.threads import Thread, Threads
from ..config.loading import load_settings
from ..errors import UsageError
from ..settings import LOCAL_USER, Settings
from ..threads import lifecycle
from ..threads.background import detach
from ..threads.launcher import LocalLauncher
from ..threads.runner import ThreadRunner, new_thread_id, open_thread
from .backend import Abilities
from .page.folders import make_workspace

_TOKEN = re.compile(r"[\w-]{32,}", re.ASCII)


class LocalBackend:
    abilities = Abilities(configure=True, name_paths=True, share_folders=True)
    hosts = ("127.0.0.1", "localhost", "::1")

    def __init__(self, home: Path, token: str, workspace: Path | None = None) -> None:
        """`workspace` is the folder for goals that name none. Without it, each gets a new one."""
        self._home, self._token = home, token
        self._workspace = workspace and self._named_folder(str(workspace))
        self.database = SqliteDatabase(home)
        self.launcher = LocalLauncher(home, self.database)

    async def user(self, token: str) -> str | None:
        return LOCAL_USER if secrets.compare_digest(token.encode(), self._token.encode()) else None

    async def settings(self, user: str, thread: str | None = None, workspace: str | None = None) -> Settings:
        if stored := thread and await Threads(self.database).find(thread, user):
            own = {name: stored.settings.get(name) for name in ("workspace", "secrets")}
        else:
            own = {"workspace": await asyncio.to_thread(self._new_workspace, thread, workspace)}
        return await asyncio.to_thread(load_settings, home=self._home, **own)

    async def new_thread(self, user: str) -> str:
        return new_thread_id()

    async def start(self, user: str, thread: str, goal: str, options: Mapping[str, Any]) -> None:
        workspace = (await self.settings(user, thread, options.get("workspace"))).workspace
        given = {**options, "home": self._home, "workspace": workspace}
        async with open_thread(thread, given, resuming=False) as runner:
            if workspace.parent == self._workspaces:
                # All else is checked first, so that a goal which is refused leaves no folder behind.
                await runner.services.check(runner.settings.model_copy(update={"workspace": self._home}))
                await asyncio.to_thread(make_workspace, workspace)
            await runner.enqueue(goal)
            await detach(runner)

    async def resume(self, thread: Thread) -> None:
        async with self._open(thread) as runner:
            await runner.services.check(runner.settings)
            await detach(runner)

    async def fork(self, thread: Thread, name: str, step: int | None) -> None:
        async with self._open(thread) as runner:
            await lifecycle.fork(runner.services, runner.graph, thread, name, step)

    async def delete(self, thread: Thread) -> None:
        async with self._open(thread) as runner:
            await lifecycle.delete(runner.services, runner.saver, thread)
        await collect_garbage(self.database)

    def _open(self, thread: Thread) -> AbstractAsyncContextManager[ThreadRunner]:
        return open_thread(thread.id, {"home": self._home}, resuming=True)

    @property
    def _workspaces(self) -> Path:
        """Beside the home and not in it, as the sandbox hides the home."""
        return self._home.with_name(f"{self._home.name}-workspaces")

    def _new_workspace(self, thread: str | None, named: str | None) -> Path:
        if thread is None:
            return self._workspaces / ".library"  # where a new tool is tried
        if named:
            return self._named_folder(named)
        name = thread if re.fullmatch(r"[\w-]{1,64}", thread) else hashlib.sha256(thread.encode()).hexdigest()[:16]
        return self._workspace or self._workspaces / name

    def _named_folder(self, named: str) -> Path:
        folder = os.path.expanduser(named)  # noqa: PTH111 - these take any text, where `Path`'s methods raise
        if not (os.path.isabs(folder) and os.path.isdir(folder)):  # noqa: PTH112, PTH117
            raise UsageError(f"{named} is not a folder on this machine; give the full path of one that exists.")
        if Path(folder).resolve().is_relative_to(self._home):
            raise UsageError(f"{named} is inside Retinue's own data, which the agent may not see; name another folder.")
        return Path(folder)


def stored_token(home: Path) -> str:
    """The same from start to start, so that an open tab goes on after a restart. Deleting the file makes a new one."""
    path = home / "page-token"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        if not _TOKEN.fullmatch(token := path.read_text(errors="replace").strip()):
            path.write_text(token := secrets.token_urlsafe(32))
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}); set RETINUE_HOME to another folder.") from None
    return token

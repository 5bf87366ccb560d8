"""A thread's computer: its agents' terminals and one-shot commands, inside the sandbox."""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import ToolError
from ..settings import Settings
from .commands import CommandOutput, Launch, OnOutput, Runtime
from .connection import Connection
from .copies import Contents, Copy
from .enclosure import Enclosure
from .folders import Folders, digest, remove, write_atomically
from .git_guard import remove_redirections
from .jobs import Job, jobs_in
from .keyboard import keystrokes
from .packages import Packages
from .python_choice import user_environment
from .sandbox import bubblewrap_problem, choose

_ATTEMPTS = 3


class Computer:
    """A call with a `key` is carried out at most once, whoever asks and however often: asking again rejoins the
    command or replays its result, and gives the state `unknown` if its host died before it had one.

    The host ends by itself after `idle_seconds` with no client and no running command.
    """

    def __init__(self, settings: Settings, thread: str, user: str = "local", *, idle_seconds: float = 300) -> None:
        self._settings, self._idle_seconds = settings, idle_seconds
        self._folders = Folders.of(settings, thread, user)
        self._copy: Copy | None = None
        self._parent: Computer | None = None
        self._enclosure: Enclosure | None = None
        self._connection: Connection | None = None
        self._configured: Enclosure | None = None
        self._building, self._connecting = asyncio.Lock(), asyncio.Lock()

    @property
    def copy(self) -> Copy | None:
        return self._copy

    @property
    def workspace_path(self) -> Path:
        """Where this computer's files really are: the workspace, or a throwaway's copy of it."""
        return self._copy.path if self._copy else self._settings.workspace

    async def run(
        self,
        key: str,
        agent: str,
        session: int,
        runtime: Runtime,
        code: str,
        *,
        patience: float | None = None,
        on_output: OnOutput | None = None,
    ) -> CommandOutput:
        """Run `code`, until it ends, waits for input or has had `patience` seconds, by default `command_wait`."""
        place = {"key": key, "agent": agent, "session": session}
        return await self._ask("run", on_output, **place, runtime=runtime, code=code, patience=patience)

    async def wait(
        self, key: str, agent: str, session: int, *, patience: float | None = None, on_output: OnOutput | None = None
    ) -> CommandOutput:
        return await self._ask("wait", on_output, key=key, agent=agent, session=session, patience=patience)

    async def type(
        self, key: str, agent: str, session: int, keyboard: str, *, on_output: OnOutput | None = None
    ) -> CommandOutput:
        """Type a line and Enter, or press a key such as `ctrl+c`."""
        return await self._ask("type", on_output, key=key, agent=agent, session=session, keys=keystrokes(keyboard))

    async def reset(self, key: str, agent: str, session: int) -> CommandOutput:
        return await self._ask("reset", key=key, agent=agent, session=session)

    async def execute(
        self,
        command: str | Sequence[str],
        *,
        key: str | None = None,
        stdin: str = "",
        timeout: float = 600,
        env: Mapping[str, str] | None = None,
        on_output: OnOutput | None = None,
    ) -> CommandOutput:
        """Run a command in a fresh process, and end whatever it leaves behind. A time-out gives exit code 124."""
        argv = ["bash", "--norc", "-c", command] if isinstance(command, str) else list(map(str, command))
        if not argv:
            raise ToolError("The command is empty.")
        if (known := self._enclosure) and known.python != await asyncio.to_thread(user_environment, self._settings):
            self._enclosure = None  # a check runs in the `.venv` that was made meanwhile, as the user's would
        key = key or os.urandom(16).hex()  # or a host that died would be asked to run it again
        return await self._ask(
            "execute", on_output, key=key, argv=argv, stdin=stdin, timeout=timeout, env=dict(env or {})
        )

    async def launch(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        readable: Iterable[Path] = (),
        writable: Iterable[Path] = (),
    ) -> Launch:
        """How to start `argv` inside the same walls. The caller starts it, limits its time and ends it."""
        enclosure = await self._enclose()
        wrapped = await asyncio.to_thread(
            enclosure.wrap, list(map(str, argv)), map(Path, readable), map(Path, writable)
        )
        return Launch(wrapped, enclosure.env | dict(env or {}), enclosure.cwd)

    async def share(self, name: str, content: str | bytes | Path) -> Path:
        """Put a text, or a copy of a file or folder, where code can read it: at the result, `$RETINUE_SHARED/name`."""
        if not Path(name).name or Path(name).is_absolute() or ".." in Path(name).parts or "\0" in name:
            raise ToolError(f"`{name}` cannot name a shared file; use a relative name without `..`.")
        try:
            await asyncio.to_thread(_place, self._folders, self._folders.shared / name, content)
        except OSError as error:
            raise ToolError(f"`{name}` could not be shared with the sandbox: {error}.") from None
        return self._folders.shared / name

    @property
    def scratch(self) -> Path:
        """The folder that its commands know as `$TMPDIR`."""
        return self._folders.tmp

    @asynccontextmanager
    async def throwaway(self, key: str, contents: Contents | None = None) -> AsyncIterator["Computer"]:
        """A computer on a copy of the workspace. If the block is interrupted, the same key finds the copy again."""
        other = self._at(self._folders.copies / digest(key))

        def can_overlay(layer: Path) -> bool:
            layers = ("--overlay-src", str(self._settings.workspace), "--overlay-src", str(layer))
            return not bubblewrap_problem(self._settings, *layers, "--tmp-overlay", str(self._settings.workspace))

        def copy() -> Copy:
            other._folders.create()
            root, in_place = other._folders.root, choose(self._settings) == "bubblewrap"
            return Copy.make(self._settings, root, in_place=in_place, contents=contents, can_overlay=can_overlay)

        other._copy = await asyncio.to_thread(copy)
        try:
            yield other
        finally:
            await other.detach()
        await other.forget()

    async def prepare(self) -> None:
        """Start the host and the root agent's first shell, so that the first command need not wait for them."""
        await self._ask("warm", agent="root", session=0)

    async def widen(self, settings: Settings) -> None:
        """Open more paths or secrets from the next command on. Running commands and jobs keep their walls."""
        async with self._building:
            self._settings, self._enclosure = settings, None

    async def keep(self, agent: str, session: int) -> None:
        """Let that terminal's jobs outlive the goal."""
        await self._ask("keep_terminal", agent=agent, session=session)

    async def jobs(self) -> list[Job]:
        try:
            found = json.loads((await (await self._connect(start=False)).ask({"do": "processes"})).text)
        except (ConnectionError, ToolError):  # no host, or a released version's, which cannot tell
            return []
        return await asyncio.to_thread(lambda: [job for terminal in found for job in jobs_in(*terminal)])

    async def ports(self) -> list[int]:
        """Where the thread's own servers listen. For a throwaway, those are also the thread's real terminals'."""
        own = [port for job in await self.jobs() for port in job.ports]
        return own + (await self._parent.ports() if self._parent else [])

    async def packages(self) -> Packages:
        return await asyncio.to_thread(Packages, self._folders, self._settings)

    async def end_goal(self) -> None:
        """End every process but the jobs that are kept."""
        if not any(job.kept for job in await self.jobs()):
            return await self.close()
        await self._forget_copies()
        await self._ask("end_goal")
        return await self.detach()

    async def end_agent(self, agent: str) -> None:
        with suppress(ConnectionError):
            await (await self._connect(start=False)).ask({"do": "end_agent", "agent": agent})

    async def detach(self, *, keep_services: bool = False) -> None:
        """Leave everything running. With `keep_services`, the host also stays for as long as a background job does."""
        if keep_services:
            with suppress(ConnectionError):
                await (await self._connect(start=False)).ask({"do": "keep"})
        async with self._connecting:
            if connection := self._connection:
                self._connection = None
                connection.close()

    async def close(self) -> None:
        """End every process of this thread, and remove its throwaway copies. Results can still be replayed."""
        await self._forget_copies()
        await self.detach()
        with suppress(ConnectionError):
            connection = await Connection.open(self._folders.host, start=False)
            connection.tell(do="stop")
            await connection.closed.wait()
        self._enclosure = None

    async def forget(self) -> None:
        await self.close()
        await asyncio.to_thread(remove, self._folders.root)

    async def _forget_copies(self) -> None:
        for root in await asyncio.to_thread(lambda: list(self._folders.copies.glob("*"))):
            await self._at(root).forget()

    def _at(self, root: Path) -> "Computer":
        other = Computer(self._settings, "", idle_seconds=self._idle_seconds)
        other._folders, other._parent = replace(self._folders, root=root), self
        return other

    async def _ask(self, do: str, on_output: OnOutput | None = None, /, **request: Any) -> CommandOutput:
        for _ in range(_ATTEMPTS):  # if the host has died, the next one reads in its records what became of the key
            with suppress(ConnectionError):
                connection, enclosure = await self._connect(start=True), await self._enclose()
                if enclosure is not self._configured:
                    await self._configure(connection, enclosure)
                output = await connection.ask({"do": do, **request}, on_output)
                notes = [output.note, enclosure.explain(output.text)]
                for path in await asyncio.to_thread(remove_redirections, enclosure.git) if enclosure.git else ():
                    notes.append(f"{path} was set aside: it would have git take its hooks from elsewhere.")
                return replace(output, note=" ".join(filter(None, notes)))
        raise ToolError(f"The terminals' host keeps ending; {self._folders.host / 'log'} may say why.")

    async def _connect(self, *, start: bool) -> Connection:
        async with self._connecting:
            if self._connection is None or self._connection.closed.is_set():
                try:
                    if start:
                        await asyncio.to_thread(self._folders.create)
                        await self._enclose()  # or a host would be started for walls that cannot be built
                    self._connection, self._configured = await Connection.open(self._folders.host, start=start), None
                except ConnectionError:
                    raise
                except OSError as error:
                    raise ToolError(f"The terminals could not be set up in {self._folders.root}: {error}.") from None
            return self._connection

    async def _configure(self, connection: Connection, enclosure: Enclosure) -> None:
        setup = await asyncio.to_thread(enclosure.host_setup, self._idle_seconds)
        connection.tell(do="configure", setup=setup, opened=enclosure.opened, git=enclosure.git)
        self._configured = enclosure

    async def _enclose(self) -> Enclosure:
        async with self._building:
            known = self._enclosure
            if known is None or (known.files and not await asyncio.to_thread(known.is_current)):
                known = await asyncio.to_thread(Enclosure.build, self._settings, self._folders, self._copy)
            self._enclosure = known
            return known


def _place(folders: Folders, target: Path, content: str | bytes | Path) -> None:
    folders.create()
    target.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, Path):
        write_atomically(target, content.encode(errors="replace") if isinstance(content, str) else content)
    elif content.is_dir():
        draft = folders.root / f"sharing-{os.urandom(8).hex()}"
        shutil.copytree(content, draft, symlinks=True)  # a link is followed later, inside the walls
        remove(target)
        draft.rename(target)
    else:
        write_atomically(target, content.read_bytes(), content.stat().st_mode & 0o700)

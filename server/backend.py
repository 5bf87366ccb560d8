"""What the web page needs from whatever runs threads: `retinue ui` on one machine, or `retinue serve` for a team.

All else the page reads from the database. A method that cannot do as asked raises `UsageError`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ..checkpoints.database import Database
from ..checkpoints.threads import Thread
from ..errors import UsageError
from ..settings import Settings
from ..threads.launcher import Launcher


class NotFound(UsageError):
    """There is no such thing, or it is another user's. The two are never told apart."""


@dataclass(frozen=True)
class Abilities:
    """What a user may do beyond their own threads. The page hides the rest, and its routes refuse it."""

    configure: bool = False
    """Change the model and its key, and add or remove the tools in the home."""
    name_paths: bool = False
    """Name folders of the server's machine: a goal's workspace, or documents to import."""
    share_folders: bool = False
    """Have a fork work in its origin's folder. Otherwise it gets a copy."""


class Backend(Protocol):
    @property
    def database(self) -> Database: ...

    @property
    def abilities(self) -> Abilities: ...

    @property
    def launcher(self) -> Launcher:
        """Starts the runs of schedules."""
        ...

    @property
    def hosts(self) -> Collection[str] | None:
        """The names, without a port, that a request's `Host` may have. `None` takes any."""
        ...

    async def user(self, token: str) -> str | None:
        """Whose token this is, if anyone's."""
        ...

    async def settings(self, user: str, thread: str | None = None, workspace: str | None = None) -> Settings:
        """The user's settings, with the thread's workspace, whose folder need not exist yet.

        Files are uploaded before a thread's first goal, so it may not be stored yet; another user's id must never
        lead to their folder. `workspace` is a new thread's own choice, given only with `Abilities.name_paths`.
        """
        ...

    async def new_thread(self, user: str) -> str:
        """An id for a thread that the user is about to upload to, start or fork into."""
        ...

    async def start(self, user: str, thread: str, goal: str, options: Mapping[str, Any]) -> None:
        """Give a new or idle thread a goal, and return once it is stored. The run must outlive the request.

        `options` holds fields of `Options`, and `workspace` only with `Abilities.name_paths`.
        """
        ...

    async def resume(self, thread: Thread) -> None:
        """Go on with a thread that is not running. Its answers are already in the journal."""
        ...

    async def fork(self, thread: Thread, name: str, step: int | None) -> None:
        """As `threads.lifecycle.fork`. The copy is left paused."""
        ...

    async def delete(self, thread: Thread) -> None: ...

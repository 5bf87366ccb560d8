"""What a tool may use while it runs."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Protocol

from ..errors import ToolError
from ..settings import Settings

if TYPE_CHECKING:
    from ..checkpoints.database import Database
    from ..computer.computer import Computer
    from ..computer.workspace import Workspace
    from ..knowledge.memory.long_term import Memory
    from ..models.catalog import Models
    from ..models.embeddings import Embedder
    from .registry import Registry


class Supervisor(Protocol):
    """The person and the budget behind a call. Both can pause the run, after which the tool starts again from its
    first line and gets the stored answer. So ask before acting, and never catch bare `Exception` around these."""

    async def ask(self, question: str) -> str: ...

    async def approve(self, action: str) -> None:
        """Return if the user allows `action`, a sentence; raise `ToolError` with their reason if not."""
        ...

    async def approved(self, action: str) -> bool:
        """Whether `approve` would return without asking. This never pauses."""
        ...

    def spend(self, what: str, cost: Decimal) -> AbstractAsyncContextManager[None]:
        """Reserve `cost` for the block, and charge it."""
        ...


@dataclass(frozen=True)
class ToolContext:
    settings: Settings
    user: str
    thread: str
    goal: str
    """The id of the goal that the thread is working on."""
    agent: str
    """The caller's place in the tree, such as `root/researcher`."""
    key: str
    """Names this call, and is the same when the call is started again after a crash or a pause."""
    database: "Database"
    workspace: "Workspace"
    computer: "Computer"
    registry: "Registry"
    models: "Models"
    embedder: "Embedder | None"
    memory: "Memory | None"
    supervisor: Supervisor
    on_output: Callable[[str], None]
    """Shows a person the tool's output as it comes."""
    request_access: Callable[[str, str, str], Awaitable[str]] | None = None
    """Takes a kind, a target and a reason, and pauses as `Supervisor.approve` does. There is none outside a goal."""
    confirm: Callable[[str, str], Awaitable[None]] | None = None
    """As `Supervisor.approve`, for what only the user's own answer allows, and never `--yes`. None outside a goal.

    Takes the words to show, and the exact terms that the answer is bound to.
    """

    async def web_settings(self) -> Settings:
        """The settings, with the agents' own servers among the hosts that need no approval."""
        ports, web = await self.computer.ports(), self.settings.web
        own = [f"{host}:{port}" for port in ports for host in ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")]
        return self.settings.model_copy(
            update={"web": web.model_copy(update={"allow_hosts": [*web.allow_hosts, *own]})}
        )

    def require_memory(self) -> "Memory":
        if self.memory is None:
            raise ToolError("Long-term memory is turned off for this run.")
        return self.memory

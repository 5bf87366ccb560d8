"""What a graph is bound to when it is built, and which runs are on it."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from ..agent.run import Run
from ..checkpoints.batch import Batch
from ..checkpoints.database import Database
from ..checkpoints.saver import Saver
from ..checkpoints.sqlite import SqliteDatabase
from ..checkpoints.threads import Threads, lease_name
from ..computer.masking import Mask
from ..config.thread_settings import with_options
from ..errors import UsageError
from ..events import Event, Listener
from ..models.catalog import Models
from ..models.embeddings import open_embedder
from ..prompts.persona import CHAMELEON, Personas
from ..prompts.templates import Prompts
from ..settings import LOCAL_USER, Settings
from ..state import ROOT
from ..tools.tool import Tool


class GraphServices:
    """Shared by all the runs of one graph. A server overrides who the user is, and what they may do."""

    def __init__(
        self,
        settings: Settings,
        *,
        database: Database | None = None,
        tools: Sequence[Tool] = (),
        listener: Listener | None = None,
        patience: float = 0,
    ) -> None:
        """`patience` is how many seconds to wait for a thread that another run still holds."""
        self.settings, self.listener, self.tools, self._patience = settings, listener, tools, patience
        self.database = database or SqliteDatabase(settings.home)
        self.threads = Threads(self.database)
        self.mask = Mask(settings)
        self.prompts = Prompts(settings.home)
        self.personas = Personas(self.prompts)
        self.models = Models(settings, self.prompts, on_notice=self.notice)
        self.local_embedder = None if settings.embeddings.base_url else open_embedder(settings)
        self.runs: dict[str, Run] = {}

    def user_of(self, config: RunnableConfig) -> str:
        return LOCAL_USER

    async def settings_for(self, thread: str, user: str, options: Mapping[str, Any]) -> Settings:
        """The settings of a run whose client chose `options`."""
        return with_options(self.settings, options)

    def check_state_edit(self) -> None:
        """Raise `UsageError` if clients may not write the state, or choose the next node."""

    def check_sandbox(self, kind: str) -> None:
        """Raise `UsageError` if code may not run in this kind of sandbox."""

    @asynccontextmanager
    async def serving(self, config: RunnableConfig, *, has_saver: bool) -> AsyncIterator[None]:
        """Surrounds the whole of a run."""
        yield

    def saver_for(self, given: BaseCheckpointSaver[Any], batch: Batch) -> BaseCheckpointSaver[Any]:
        """The checkpointer that a run uses. One in Retinue's own database shares the run's transactions."""
        return given.batched(batch) if isinstance(given, Saver) else given

    def recovers_from(self, error: BaseException) -> bool:
        """Whether the fault is a passing one, after which the run goes on from its checkpoint as after a crash."""
        return False

    def is_called_off(self, run_id: str) -> bool:
        """Whether a run that is being cancelled is to end its commands. If not, they are left to be rejoined."""
        return False

    @asynccontextmanager
    async def holding(self, thread: str) -> AsyncIterator[None]:
        deadline = time.monotonic() + self._patience
        while True:
            async with self.database.lease(lease_name(thread)) as held:
                if held:
                    yield
                    return
            if time.monotonic() >= deadline:
                raise UsageError(f"Thread {thread!r} is already running; `retinue show --follow` watches it.")
            await asyncio.sleep(0.1)

    async def check(self, settings: Settings) -> None:
        """Refuse what can be seen to be wrong before anything is stored."""
        if not await asyncio.to_thread(settings.workspace.is_dir):
            raise UsageError(f"The workspace {settings.workspace} is not a folder; create it, or name another.")
        self.check_persona(settings)

    def check_persona(self, settings: Settings) -> None:
        if settings.persona.casefold() != CHAMELEON:
            self.personas.get(settings.persona)

    async def close(self) -> None:
        await self.models.close()
        if self.local_embedder:
            await self.local_embedder.close()

    def notice(self, text: str) -> None:
        if self.listener:
            self.listener(Event("notice", ROOT, {"text": text}, text))

"""The protocol's methods. Each session is a thread, and has the thread's name as its id."""

import asyncio
import signal
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import acp
from acp import RequestError, schema

from ...checkpoints.sqlite import SqliteDatabase
from ...checkpoints.threads import Threads
from ...config.loading import locate_home
from ...errors import RetinueError, UsageError
from ...settings import LOCAL_USER
from ...threads.actions import threads_in
from ...threads.runner import new_thread_id
from .requests import Block, McpServer
from .session import Session

_INVALID, _FAILED = -32602, -32603
_CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(),
        resume=schema.SessionResumeCapabilities(),
        close=schema.SessionCloseCapabilities(),
    ),
)


async def serve(settings: dict[str, Any]) -> None:
    """Until the editor hangs up. Goals that are under way then pause."""
    agent = Agent(settings)
    serving = asyncio.create_task(acp.run_agent(cast(acp.Agent, agent)))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
    try:
        await asyncio.wait([serving])
    finally:
        await agent.close()
    if not serving.cancelled():
        serving.result()


class Agent:
    _client: acp.Client

    def __init__(self, settings: dict[str, Any]) -> None:
        self._given = settings
        self._sessions: dict[str, Session] = {}

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_capabilities=_CAPABILITIES,
            agent_info=schema.Implementation(name="retinue", title="Retinue", version=version("retinue")),
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[McpServer] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        with _as_request_error():
            session = await self._open(thread := new_thread_id(), _folder(cwd), mcp_servers)
            session.send_after_response()
            return schema.NewSessionResponse(session_id=thread, modes=session.modes)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[McpServer] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        with _as_request_error():
            session = await self._reopen(session_id, _folder(cwd), mcp_servers)
            await session.catch_up(replay=True)
            return schema.LoadSessionResponse(modes=session.modes)

    async def resume_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[McpServer] | None = None, **_: Any
    ) -> schema.ResumeSessionResponse:
        with _as_request_error():
            session = await self._reopen(session_id, _folder(cwd), mcp_servers)
            await session.catch_up(replay=False)
            return schema.ResumeSessionResponse(modes=session.modes)

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        with _as_request_error():
            async with self._threads() as threads:
                found = await threads_in(threads, _folder(cwd) if cwd else None)
        sessions = [
            schema.SessionInfo(
                session_id=each.id,
                cwd=each.settings["workspace"],
                title=each.title,
                updated_at=datetime.fromtimestamp(each.updated, UTC).isoformat(),
            )
            for each in found
        ]
        return schema.ListSessionsResponse(sessions=sessions)

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        with _as_request_error():
            self._session(session_id).set_mode(mode_id)

    async def prompt(self, session_id: str, prompt: Sequence[Block], **_: Any) -> schema.PromptResponse:
        with _as_request_error():
            return await self._session(session_id).prompt(prompt)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancel()

    async def close_session(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.pop(session_id, None):
            await session.close()

    async def close(self) -> None:
        await asyncio.gather(*map(self.close_session, list(self._sessions)))

    def _session(self, thread: str) -> Session:
        if thread not in self._sessions:
            raise RequestError.session_not_found(thread)
        return self._sessions[thread]

    async def _open(self, thread: str, folder: Path, servers: Sequence[McpServer] | None) -> Session:
        session = Session(self._client, thread, self._given | {"workspace": folder})
        try:
            await session.open(servers or ())
        except BaseException:
            await session.close()
            raise
        self._sessions[thread] = session
        return session

    async def _reopen(self, thread: str, folder: Path, servers: Sequence[McpServer] | None) -> Session:
        async with self._threads() as threads:
            stored = await threads.find(thread, LOCAL_USER)
        if stored is None and thread not in self._sessions:
            raise RequestError.session_not_found(thread)
        if stored and stored.settings["workspace"] != str(folder):
            raise UsageError(f"Thread {thread!r} works in {stored.settings['workspace']}; open that folder.")
        await self.close_session(thread)
        return await self._open(thread, folder, servers)

    @asynccontextmanager
    async def _threads(self) -> AsyncIterator[Threads]:
        async with aclosing(SqliteDatabase(locate_home(self._given.get("home")))) as database:
            yield Threads(database)


def _folder(cwd: str) -> Path:
    if not Path(cwd).is_absolute():
        raise UsageError(f"`cwd` must be an absolute path, and not {cwd!r}.")
    return Path(cwd).resolve()


@contextmanager
def _as_request_error() -> Iterator[None]:
    """An editor shows an error's message, so that holds Retinue's own words."""
    try:
        yield
    except RetinueError as error:
        raise RequestError(_INVALID if isinstance(error, UsageError) else _FAILED, str(error)) from None

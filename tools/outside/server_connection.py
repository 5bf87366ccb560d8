"""One connection to an MCP server: its start, its time limits, its questions and its end."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from contextvars import ContextVar
from typing import Any, TypeVar

from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from ...errors import ToolError
from .elicitation import Forms
from .remote_server import RemoteServer

T = TypeVar("T")
Launch = Callable[[Any], Awaitable[Any]]
"""Takes a file for a local server's error output, and returns its transport."""
_Answer = types.ElicitResult | types.ErrorData
_Questions = asyncio.Queue[tuple[types.ElicitRequestFormParams, asyncio.Future[_Answer]]]

_CALLER: ContextVar[_Questions | None] = ContextVar("mcp_caller", default=None)


class Connection:
    """Lives in a task of its own, because the SDK must be left by the task that entered it."""

    def __init__(self, name: str, way: Launch | RemoteServer, start: float, call: float) -> None:
        self._name, self._way, self._start_seconds, self._call_seconds = name, way, start, call
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._leave = asyncio.Event()
        self._callers: list[_Questions] = []
        self._failure = self._printed = ""
        self.task = asyncio.create_task(self._serve())

    @property
    def over(self) -> bool:
        return self._leave.is_set() or self.task.done()

    async def ask(self, request: Callable[[Client], Awaitable[T]], forms: Forms | None = None) -> T:
        """`forms` answers what the server asks of the user meanwhile."""
        await asyncio.wait([self._client, self.task], return_when=asyncio.FIRST_COMPLETED)
        if not self._client.done():
            raise self._error(f"did not start: {self._failure}")
        sent = await self._attended(request, forms)
        if sent is None:
            what = f"gave no answer in {self._call_seconds:g} s"
        elif (error := sent.exception()) is None:
            return sent.result()
        elif isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            if isinstance(error, SessionNotFoundError):  # it was restarted, so the next call must connect afresh
                self._leave.set()
            raise self._error(f"refused the call: {self._cause(error)}")
        else:  # the SDK passes on whatever its transport raises
            what = f"stopped during the call ({self._cause(error)})"
        await self.close()
        raise self._error(f"{what}. The next call connects afresh")

    async def close(self) -> None:
        if not self._client.done() and not self._leave.is_set():
            self.task.cancel()
        self._leave.set()
        await asyncio.wait([self.task], timeout=15)

    async def _attended(self, request: Callable[[Client], Awaitable[T]], forms: Forms | None) -> asyncio.Task[T] | None:
        """The finished request, or nothing if it timed out. Forms are filled in this task, since that can pause it."""
        questions = _Questions()

        async def send() -> T:
            _CALLER.set(questions)
            return await request(self._client.result())

        sent, asked = asyncio.create_task(send()), asyncio.create_task(questions.get())
        self._callers.append(questions)
        try:
            while True:
                await asyncio.wait([sent, asked], timeout=self._call_seconds, return_when=asyncio.FIRST_COMPLETED)
                if sent.done() or not asked.done():
                    return sent if sent.done() else None
                form, answer = asked.result()
                filled = await forms.fill(form) if forms else _unanswered("Nobody is there to answer.")
                if not answer.done():
                    answer.set_result(filled)
                asked = asyncio.create_task(questions.get())
        finally:
            self._callers.remove(questions)
            sent.cancel()
            waiting = [questions.get_nowait() for _ in range(questions.qsize())]
            for _, answer in waiting if asked.cancel() else [asked.result(), *waiting]:
                if not answer.done():  # an error, since a server may take `cancel` as leave to go on with defaults
                    answer.set_result(_unanswered("The call was withdrawn."))
            await asyncio.wait([sent], timeout=5)

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> _Answer:
        """Passes a question to the call that it belongs to. Older servers on stdio or SSE do not say which."""
        callers = [each for each in self._callers if each is _CALLER.get()] or self._callers
        if len(callers) != 1 or not isinstance(params, types.ElicitRequestFormParams):
            return _unanswered("The user can be asked only while a single call to this server is running.")
        answer: asyncio.Future[_Answer] = asyncio.get_running_loop().create_future()
        callers[0].put_nowait((params, answer))
        return await answer

    async def _serve(self) -> None:
        with await asyncio.to_thread(tempfile.TemporaryFile) as log:
            await self._hold(log)
            if not self._client.done() and isinstance(self._way, RemoteServer) and self._way.fall_back():
                first = self._failure
                await self._hold(log)
                self._failure = first if self._failure == first else f"{first}. Over SSE, {self._failure}"
            self._printed = await asyncio.to_thread(_end_of, log.fileno())

    async def _hold(self, log: Any) -> None:
        """Connects, and stays connected until `close`. A failure is kept for `ask` to report."""
        try:
            async with asyncio.timeout(self._start_seconds) as limit, AsyncExitStack() as stack:
                client = Client(
                    self._way.transport() if isinstance(self._way, RemoteServer) else await self._way(log),
                    validate_tool_results=False,
                    elicitation_callback=self._elicit,
                    elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
                )
                self._client.set_result(await stack.enter_async_context(client))
                limit.reschedule(None)
                await self._leave.wait()
        except TimeoutError:
            self._failure = f"it gave no answer in {self._start_seconds:g} s"
        except Exception as error:
            self._failure = self._cause(error)

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        refusal = self._way.refusal(error) if isinstance(self._way, RemoteServer) else None
        return refusal or str(error) or type(error).__name__

    def _error(self, what: str) -> ToolError:
        printed = f" It last printed:\n{self._printed}" if self._printed else ""
        return ToolError(f"The MCP server `{self._name}` {what.rstrip('.')}.{printed}")


def _unanswered(why: str) -> types.ErrorData:
    return types.ErrorData(code=types.INVALID_REQUEST, message=why)


def _end_of(descriptor: int, size: int = 800) -> str:
    return os.pread(descriptor, size, max(0, os.fstat(descriptor).st_size - size)).decode(errors="replace").strip()

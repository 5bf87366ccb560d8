"""One thread that is open in an editor: takes its prompts, sends its updates and asks its questions."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import acp
from acp import schema

from ...errors import UsageError
from ...events import Event
from ...results import Answer, Pending, Result
from ...settings import LOCAL_USER
from ...state import ROOT
from ...threads.actions import choices
from ...threads.conversation import Conversation
from ...tools.outside.given_servers import tools_of_servers
from .. import slash_commands
from ..slash_commands import Output, Work
from .requests import Block, McpServer, read_prompt, server_entries
from .updates import Update, Updates, fenced

_MODES = [
    schema.SessionMode(id="work", name="Work", description="Act at once, inside the sandbox"),
    schema.SessionMode(id="plan", name="Plan", description="Change nothing until you approve the plan"),
]
_AFTER_RESPONSE_SECONDS = 0.1
_PAUSE_SECONDS = 10
_GO_ON = "`/resume` goes on with it, and any other message takes its place."


class Session:
    def __init__(self, client: acp.Client, thread: str, settings: dict[str, Any]) -> None:
        self._client, self._thread = client, thread
        self._conversation = Conversation(thread, settings, self._hear)
        self._updates = Updates(settings["workspace"])
        self._outbox: asyncio.Queue[Update] = asyncio.Queue()
        self._may_send, self._cancelled = asyncio.Event(), asyncio.Event()
        self._sender = asyncio.create_task(self._send_all())
        self._turn: asyncio.Task[Result | None] | None = None
        self._awaited: Pending | None = None
        """What the user's next message answers."""
        self._plans = False

    @property
    def modes(self) -> schema.SessionModeState:
        return schema.SessionModeState(current_mode_id="plan" if self._plans else "work", available_modes=_MODES)

    async def open(self, servers: Sequence[McpServer]) -> None:
        conversation = self._conversation
        await conversation.open()
        if await conversation.needs_model():
            raise UsageError("No model is set. Run `retinue` in a terminal to choose one, and start a new thread here.")
        if servers:
            entries = server_entries(servers)
            conversation.tools, problems = await tools_of_servers(entries, conversation.settings, LOCAL_USER)
            await conversation.open()
            for problem in problems:
                conversation.runner.services.notice(problem)
        self._plans = conversation.settings.plan
        commands = [
            schema.AvailableCommand(name=name, description=each.summary, input=_hint(each.arguments))
            for name, each in (await slash_commands.available(conversation)).items()
        ]
        self._post([schema.AvailableCommandsUpdate(available_commands=commands)])

    def send_after_response(self) -> None:
        """Hold updates back for a moment, since an editor drops those of a session whose id it has yet to get."""
        asyncio.get_running_loop().call_later(_AFTER_RESPONSE_SECONDS, self._may_send.set)

    async def catch_up(self, *, replay: bool) -> None:
        """Read the thread's history, send it if the editor has none, and say what the thread waits for."""
        conversation = self._conversation
        history = [update for event in await conversation.history() for update in self._updates(event)]
        self._post(history if replay else ())
        self._post_usage()
        self._awaited = next((each for each in await conversation.waiting() if each.kind == "question"), None)
        if await conversation.threads.running(self._thread):
            self._say("This thread is running in another process; `retinue show --follow` watches it.")
        elif (stored := await conversation.stored()) and not stored.finished and not self._awaited:
            self._say(f"The last goal is paused. {_GO_ON}")
        await self._flush()

    def set_mode(self, mode: str) -> None:
        """Turn plan mode on or off, from the next goal."""
        if mode not in (known := [each.id for each in _MODES]):
            raise UsageError(f"There is no mode {mode!r}; there are {' and '.join(known)}.")
        self._plans = mode == "plan"

    async def prompt(self, blocks: Sequence[Block]) -> schema.PromptResponse:
        """Run a turn. A prompt that comes in mid-turn steers the agent, and ends with that turn."""
        conversation = self._conversation
        prompts = conversation.runner.services.prompts
        text, images = await asyncio.to_thread(read_prompt, blocks, conversation.settings.workspace, prompts)
        if self._turn and self._cancelled.is_set():
            await asyncio.wait([self._turn])
        if not self._working:
            self._cancelled = asyncio.Event()
            self._updates.begin_turn()
            self._turn = asyncio.create_task(self._take(text, images))
        elif images or slash_commands.parse(text):
            raise UsageError("A command or an image must wait until the goal ends.")
        else:
            await conversation.steer(text)
        assert self._turn is not None
        cancelled = self._cancelled
        try:
            result = await asyncio.shield(self._turn)
        except asyncio.CancelledError:
            self.cancel()
            raise
        except Exception:
            await self._flush()
            raise
        reason = "cancelled" if cancelled.is_set() else _stop_reason(result)
        await self._flush()
        verdict = {"retinue": result.model_dump(mode="json")} if result else None
        return schema.PromptResponse(stop_reason=reason, field_meta=verdict)

    def cancel(self) -> None:
        if self._working:
            self._cancelled.set()
            self._conversation.interrupt()

    async def close(self) -> None:
        self.cancel()
        if self._turn:
            with suppress(Exception):  # its prompt has reported that, if anyone still listens
                await asyncio.wait_for(self._turn, _PAUSE_SECONDS)
        await self._conversation.close()
        await self._flush()
        self._sender.cancel()

    @property
    def _working(self) -> bool:
        return self._turn is not None and not self._turn.done()

    async def _take(self, text: str, images: Sequence[str]) -> Result | None:
        conversation = self._conversation
        if self._plans != conversation.settings.plan:
            await conversation.open(plan=self._plans)
        work = await self._run_command(*named) if (named := slash_commands.parse(text)) else await self._read(text)
        result = None
        while work and not self._cancelled.is_set():
            self._awaited = None
            if work.goal is None:
                result = await conversation.resume(self._ask)
            else:
                result = await conversation.start(work.goal, self._ask, images)
            work, images = Work("") if conversation.unread and result.status != "paused" else None, ()
        if result and result.status == "paused" and not (self._awaited or self._cancelled.is_set()):
            self._say(f"**Paused.** {result.reason.partition(chr(10))[0]}\n\n{_GO_ON}")
        return result

    async def _read(self, text: str) -> Work:
        """A message is a new goal, unless it answers a question or says how to change a plan."""
        if self._awaited is None or self._awaited not in await self._conversation.waiting():
            return Work(text)
        answer = Answer(decision="respond" if self._awaited.kind == "question" else "reject", text=text)
        await self._conversation.answer(self._awaited, answer)
        return Work()

    async def _run_command(self, name: str, words: str) -> Work | None:
        conversation = self._conversation
        command = slash_commands.find(await slash_commands.available(conversation), name)
        outcome = await command.run(conversation, words.strip())
        if self._plans != conversation.settings.plan:
            self._plans = conversation.settings.plan
            self._post([schema.CurrentModeUpdate(current_mode_id=self.modes.current_mode_id)])
        if isinstance(outcome, Output):
            self._say(fenced(outcome.text, "diff" if outcome.form == "diff" else ""))
            return None
        return outcome

    async def _ask(self, pending: Pending) -> Answer | None:
        """Ask the user. What needs words ends the turn, since the protocol's permission requests carry none."""
        if pending.kind == "question":
            self._post(self._updates.question(pending))
            self._awaited = pending
            return None
        answer = await self._choose(pending)
        if answer and answer.decision == "reject" and pending.kind == "plan":
            self._say("What should change in the plan?")
            self._awaited = pending
            return None
        return answer

    async def _choose(self, pending: Pending) -> Answer | None:
        offered = {_option_id(each.answer): each for each in choices(pending) if each.answer.decision != "edit"}
        options = [
            schema.PermissionOption(option_id=id, name=each.label, kind=_kind(each.answer))
            for id, each in offered.items()
        ]
        if pending.kind == "limit":
            options.append(schema.PermissionOption(option_id="pause", name="Stay paused", kind="reject_once"))
        before, call = self._updates.permission(pending)
        self._post(before)
        await self._flush()
        request = asyncio.create_task(self._client.request_permission(self._thread, call, options))
        waits = [request, asyncio.create_task(self._cancelled.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            outcome = request.result().outcome if request.done() else None
        except ConnectionError:
            return None
        finally:
            for each in waits:
                each.cancel()
        chosen = offered.get(outcome.option_id) if isinstance(outcome, schema.AllowedOutcome) else None
        return chosen.answer if chosen else None

    def _hear(self, event: Event) -> None:
        self._post(self._updates(event))
        if event.kind in ("reply", "end") and event.agent == ROOT:
            self._post_usage()

    def _post_usage(self) -> None:
        if (meter := self._conversation.meter).window:
            cost = schema.Cost(amount=meter.spent, currency="USD")
            self._post([schema.UsageUpdate(used=meter.used, size=meter.window, cost=cost)])

    def _say(self, markdown: str) -> None:
        self._post([self._updates.say(markdown)])

    def _post(self, updates: Iterable[Update]) -> None:
        for update in updates:
            self._outbox.put_nowait(update)

    async def _flush(self) -> None:
        self._may_send.set()
        await self._outbox.join()

    async def _send_all(self) -> None:
        await self._may_send.wait()
        while True:
            update = await self._outbox.get()
            try:
                await self._client.session_update(self._thread, update)
            except ConnectionError:
                pass  # the editor has gone; the thread has it all for the next load
            except Exception as error:
                asyncio.get_running_loop().call_exception_handler({"message": "An update was lost", "exception": error})
            finally:
                self._outbox.task_done()


def _hint(arguments: str) -> schema.AvailableCommandInput | None:
    return schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=arguments)) if arguments else None


def _option_id(answer: Answer) -> str:
    return answer.scope if answer.decision == "approve" else "refuse"


def _kind(answer: Answer) -> schema.PermissionOptionKind:
    return "reject_once" if answer.decision == "reject" else "allow_once" if answer.scope == "once" else "allow_always"


def _stop_reason(result: Result | None) -> schema.StopReason:
    reached = result is not None and any("max_steps" in (each.arguments or ()) for each in result.pending)
    return "max_turn_requests" if reached else "end_turn"

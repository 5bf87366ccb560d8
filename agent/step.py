"""One execution of one node: who runs it, the key that survives a crash, and how it reports and pauses."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from ..checkpoints import keys
from ..events import Event, Kind
from ..messages import NoteKind, note
from ..results import Answer, Pending
from ..settings import Settings
from ..state import ROOT, Agent
from .interrupts import as_interrupt, read_answer
from .run import Run
from .services import RunServices

_TIMED = ("call", "result", "answer")


@dataclass(frozen=True)
class Step:
    run: Run
    agent: Agent
    key: str
    """LangGraph's task id, which stays the same when a checkpoint is resumed and changes when it is forked."""
    stream: Callable[[Any], None]
    silent: bool = False
    """Whether replies are kept out of the live stream, as those are that only code reads."""
    _interrupts: "count[int]" = field(default_factory=count)

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def services(self) -> RunServices:
        return self.run.services

    @property
    def depth(self) -> int:
        return self.agent["path"].count("/")

    @property
    def is_root(self) -> bool:
        return self.agent["path"] == ROOT

    @property
    def model_name(self) -> str | None:
        return self.agent.get("model") or self.settings.model

    @property
    def holds(self) -> list[str]:
        """The keys under which this agent and its superiors hold local capacity."""
        assignment = self.agent.get("assignment", "")
        return [assignment[: index + 1] for index, mark in enumerate(assignment) if mark == "/"]

    def as_verifier(self) -> "Step":
        """The same step under a name of its own, which gives the verifier its own terminals and its own spend."""
        return replace(self, agent=self.agent | {"path": f"{self.agent['path']}:verifier"})

    def render(self, template: str, /, **values: Any) -> str:
        return self.services.prompts.render(template, **values)

    def note(self, template: str, kind: NoteKind = "note", /, **values: Any) -> HumanMessage:
        return note(kind, self.render(f"notes/{template}", **values), self.key)

    async def report(self, kind: Kind, key: str | None = None, /, *, private: bool = False, **data: Any) -> bool:
        """Returns whether this is the first time."""
        if kind in _TIMED:
            data["clock"] = round(self.run.cancellation.seconds, 2)
        event = Event(kind, self.agent["path"], self.services.mask.within(data), key or self.key, private=private)
        first = await self.services.reporter.report(event)
        self.stream(vars(event).copy())
        return first

    async def notice(self, text: str, *, private: bool = False) -> None:
        await self.report("notice", f"{self.key}:{text[:200]}", private=private, text=text)

    def part(self, kind: Kind, key: str, text: str) -> None:
        if self.silent:
            return
        event = Event(kind, self.agent["path"], {"text": text}, key)
        self.services.reporter.part(event)
        self.stream(vars(event).copy())

    async def has_answer(self, pending_id: str) -> bool:
        """Whether a person has spoken on this, which counts before `--yes`."""
        return await self.services.journal.outcome(keys.answer(pending=pending_id)) is not None

    async def wait_for(self, pending: Pending) -> Answer:
        """Pause the run until this is answered, in storage or through LangGraph's resume.

        LangGraph hands a node its resume values by position. Each position is tied to what was asked there, so a
        value can never answer anything else.
        """
        journal, pending = self.services.journal, Pending(**self.services.mask.within(pending.model_dump()))
        while (stored := await journal.outcome(keys.answer(pending=pending.id))) is None:
            position = keys.interrupt(step=self.key, number=next(self._interrupts))
            try:
                given = interrupt(as_interrupt(pending))
            except GraphInterrupt:
                await journal.finish(position, pending.id)
                await self.report("pending", pending.id, **pending.model_dump())
                self.run.pending[pending.id] = pending
                raise
            if await journal.outcome(position) == pending.id and (answer := read_answer(given, pending)):
                await journal.finish(keys.answer(pending=pending.id), self.services.mask.within(answer.model_dump()))
        if pending.tool and not pending.grantable and stored.get("scope", "once") != "once":
            stored = stored | {"scope": "once"}
            await self.notice(f"{pending.tool} is approved one call at a time, so that answer holds only for this one.")
        await self.report("answer", pending.id, id=pending.id, step=self.key, **stored)
        return Answer(**stored)

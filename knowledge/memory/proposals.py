"""Applies the changes to memory that a model proposes after a goal, within the rules that code guarantees."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from .entries import MAX_PREFERENCE_CHARS, MAX_SCRIPT_CHARS, SCRIPT, MemoryEntry, MemoryRefused, shortened, whole_lines
from .long_term import Memory
from .recall import gist
from .wording import is_part_of, words

_MIN_QUOTE_WORDS = 2


class Proposal(BaseModel):
    action: Literal["add", "change", "retire"]
    id: str = ""
    kind: Literal["preference", "fact", "lesson"] = "fact"
    text: str = ""
    """The preference or the fact. For a lesson, the kind of goal that it applies to."""
    quote: str = ""
    scope: Literal["here", "everywhere"] | None = None
    worked: str = ""
    pitfalls: str = ""
    script_file: str = ""
    script_steps: list[int] = []


@dataclass(frozen=True)
class Grounds:
    """What a proposal is checked against."""

    said: Sequence[str]
    """The user's own messages in this goal, the goal first."""
    shown: Mapping[str, MemoryEntry]
    """The memories that the model saw, by id. It can touch no others."""
    accepted: bool
    by_user: bool = True
    """False where another agent wrote the messages, so that no quote of them counts."""

    def hold(self, quote: str) -> bool:
        is_long_enough = len(words(quote)) >= _MIN_QUOTE_WORDS
        return self.by_user and is_long_enough and any(is_part_of(quote, message) for message in self.said)


@dataclass(frozen=True)
class Change:
    """An addition has no `old` text, and a retirement no `new` one."""

    new: MemoryEntry | None
    old: Sequence[MemoryEntry] = ()


async def apply(memory: Memory, proposal: Proposal, grounds: Grounds, script: str = "") -> Change | None:
    """Returns nothing if memory already said this. Raises `MemoryRefused`."""
    old = None if proposal.action == "add" else _target(proposal, grounds)
    if old and proposal.action == "retire":
        if not memory.may_change(old):
            raise MemoryRefused(f"{old.id} was not retired: it also holds outside this project.")
        return Change(None, gone) if (gone := await memory.delete([old.id])) else None
    kind = proposal.kind
    if old and "kind" not in proposal.model_fields_set:
        kind = "lesson" if old.detail else "preference" if old.kind == "preference" else "fact"
    if kind == "lesson":
        entry = _lesson(memory, proposal, grounds, script, old)
    else:
        entry = _statement(kind, proposal, grounds, old)
    entry = memory.placed(entry, here=proposal.scope == "here" if proposal.scope else kind == "fact")
    if old and memory.may_change(old):
        entry = replace(entry, id=old.id, project=old.project, folder=old.folder, area=old.area, saved=time.time())
        return Change(entry, [old]) if await memory.rewrite(old, entry) else None
    saved = await memory.add(entry)
    return Change(saved.entry, saved.replaced) if saved.new else None


def _target(proposal: Proposal, grounds: Grounds) -> MemoryEntry:
    if (old := grounds.shown.get(proposal.id)) is None:
        raise MemoryRefused(f"No related memory has the id {proposal.id[:40]!r}.")
    if (old.origin == "user" or old.kind == "preference") and not grounds.hold(proposal.quote):
        raise MemoryRefused(f"{old.id} stays as it is: only your own words can change what you said.")
    return old


def _statement(
    kind: Literal["preference", "fact"], proposal: Proposal, grounds: Grounds, old: MemoryEntry | None
) -> MemoryEntry:
    """A fact counts as the user's if each of its words is from the quote, or from their text that it changes.

    A preference is obeyed, so its words cannot be rearranged: where they are, the quote itself is kept.
    """
    quote, text = proposal.quote.strip(), proposal.text.strip()
    earlier = old.text if old and old.origin == "user" else ""
    quoted = grounds.hold(quote)
    own = quoted and bool(words(text)) and {*words(text)} <= {*words(quote), *words(earlier)}
    if kind == "fact":
        return MemoryEntry(text, origin="user" if own else "agent")
    if not quoted:
        raise MemoryRefused("A preference was not kept, as it does not quote your own words.")
    if not (is_part_of(text, quote) or _amends(text, earlier, quote)):
        correction = f" Corrected later, where they differ: {quote}"
        text = shortened(earlier, max(100, MAX_PREFERENCE_CHARS - len(correction))) + correction if earlier else quote
    return MemoryEntry(text, kind="preference", origin="user")


def _amends(text: str, earlier: str, quote: str) -> bool:
    """Whether `text` is `earlier` with one stretch of the quote put in, or put in place of some of its words."""
    old, new = words(earlier), words(text)
    for _ in ("start", "end"):
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        old, new = old[::-1], new[::-1]
    return is_part_of(" ".join(new), quote)


def _lesson(memory: Memory, proposal: Proposal, grounds: Grounds, script: str, old: MemoryEntry | None) -> MemoryEntry:
    if not grounds.accepted:
        raise MemoryRefused("A lesson was not kept, as the verifier did not accept the goal.")
    if not (proposal.text.strip() and proposal.worked.strip()):
        raise MemoryRefused("A lesson was not kept, as it does not say when it applies and what worked.")
    detail = f"What worked: {whole_lines(memory.without_secrets(proposal.worked), 2000)}"
    if proposal.pitfalls.strip():
        detail += f"\nPitfalls: {whole_lines(memory.without_secrets(proposal.pitfalls), 2000)}"
    if len(script) > MAX_SCRIPT_CHARS:
        detail += f"\nIts script had over {MAX_SCRIPT_CHARS:,} characters, and was not kept."
    elif script := memory.without_secrets(script or (old.script if old else "")):
        detail += SCRIPT + script
    cue = f"{shortened(memory.without_secrets(proposal.text), 400)}\n{example(memory, grounds.said[0])}"
    return MemoryEntry(cue, detail, "solutions", "solution", "verifier", lesson=True)


def example(memory: Memory, goal: str) -> str:
    """The last line of a lesson's cue. A later goal is often closer to this one than to any description."""
    return f"For example: {shortened(' '.join(gist(memory.without_secrets(goal)).split()), 400)}"

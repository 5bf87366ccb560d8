"""What is kept after a goal where no model can judge it: a few sure phrases, and the steps that were accepted."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..agent.learning import Action, actions_of, announce, users_words
from ..agent.step import Step
from ..knowledge.memory.entries import MemoryEntry, MemoryRefused
from ..knowledge.memory.long_term import Memory
from ..knowledge.memory.proposals import Change
from ..messages import excerpt
from ..state import State

_PREFERENCE = re.compile(
    r"(?:from now on|I prefer|ab jetzt|ab sofort|de ahora en adelante|désormais|dorénavant)\b.{4}|从现在开始|今後は",
    re.IGNORECASE,
)
_FACT = re.compile(r"(?:please )?remember that (?P<fact>.{6,})", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=[。！？])")
_PASTED = re.compile(r"[:：](?:\s|$)|(?<!\w)[\"“«「`]")
_MAX_SENTENCE = 400
_ALIKE = 60  # of 100


async def learn_by_rule(step: Step, memory: Memory, state: State) -> None:
    said, verdict = await users_words(step, state), state["verdict"]
    own = [] if step.settings.caller else said
    for entry in (entry for message in own for entry in sure_statements(message)):
        with suppress(MemoryRefused):
            if (saved := await memory.add(memory.placed(entry, here=False))).new:
                await announce(step, Change(saved.entry, saved.replaced))
    if verdict and verdict["status"] == "achieved":
        looks = step.services.registry.only_looks
        actions = [action for action in actions_of(state) if not action.polls and not looks(action.tool)]
        for entry in await _keep_steps(memory, said[0], verdict["answer"], actions):
            await announce(step, Change(entry))


def sure_statements(message: str) -> Iterator[MemoryEntry]:
    """Only the first line counts, and only up to a colon or a quotation, after which the words may be another's."""
    for sentence in _SENTENCE_END.split(message.strip().partition("\n")[0][:2000]):
        if not sentence.endswith(("?", "？", ":", "：")) and len(sentence) <= _MAX_SENTENCE:
            if _PREFERENCE.match(sentence):
                yield MemoryEntry(sentence, kind="preference", origin="user")
            elif asked := _FACT.match(sentence):
                yield MemoryEntry(asked["fact"], origin="user")
        if _PASTED.search(sentence):
            return


async def _keep_steps(memory: Memory, goal: str, answer: str, actions: Sequence[Action]) -> list[MemoryEntry]:
    from rapidfuzz.fuzz import ratio

    kept: list[MemoryEntry | None] = []
    steps: list[str] = []
    errors: dict[str, tuple[str, int]] = {}  # by the action that failed: its error, and how many steps came before
    for action in actions:
        if action.failed:
            errors[action.text] = excerpt(action.result, 600), len(steps)
            continue
        # What failed before now works, as it was or slightly changed. What lay between was the fix.
        if failed := next((each for each in errors if ratio(each, action.text) >= _ALIKE), None):
            error, start = errors.pop(failed)
            if fix := [*steps[start:][-3:], *([action.text] if action.text != failed else [])]:
                kept.append(await memory.keep_fix(error, "\n".join(fix)))
        steps.append(action.text)
    if steps:
        kept.append(await memory.keep_solution(goal, steps, answer))
    return list(filter(None, kept))

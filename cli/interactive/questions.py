"""Puts what a run waits for to the user, at the chat's prompt."""

from ...errors import UsageError
from ...results import Answer, Pending
from ...threads.actions import choices
from ..answering import editable, edited
from ..terminal_text import printable
from .prompt import Prompt
from .screen import Screen


async def ask(prompt: Prompt, screen: Screen, pending: Pending) -> Answer | None:
    """Show the question, and return its answer or `None` to leave it open. Escape undoes a choice that needs text."""
    screen.print(screen.transcript.question(pending))
    if pending.kind == "question":
        while (words := await prompt.choose((), "Your answer; Esc leaves it open")) is not None:
            if str(words).strip():
                return Answer(text=str(words))
        return None
    offered = choices(pending)
    labels = [printable(choice.label) for choice in offered]
    labels += ["Set another limit", "Stay paused"] if pending.kind == "limit" else []
    words = {"y": 0, "yes": 0, "n": len(labels) - 1, "no": len(labels) - 1}
    while isinstance(index := await prompt.choose(labels, "Press a number; Esc leaves it open", words=words), int):
        if index > len(offered):
            break
        if answer := await _completed(prompt, screen, pending, offered[index].answer if offered[index:] else None):
            return answer
    return None


async def _completed(prompt: Prompt, screen: Screen, pending: Pending, chosen: Answer | None) -> Answer | None:
    """The chosen answer with the text that it needs. No choice stands for another limit."""
    if chosen is None:
        limit = await prompt.follow_up("The new limit")
        return (
            Answer(decision="edit", arguments=dict.fromkeys(pending.arguments or (), limit.strip())) if limit else None
        )
    if chosen.decision == "reject":
        reason = await prompt.follow_up("Say why, or what to do instead; Enter alone gives no reason")
        return None if reason is None else Answer(decision="reject", text=reason.strip())
    if chosen.decision != "edit":
        return chosen
    draft = editable(pending)
    while (
        draft := await prompt.follow_up("Enter runs it; Ctrl-G opens $EDITOR; Esc goes back", start=draft)
    ) is not None:
        try:
            return edited(pending, draft)
        except UsageError as error:
            screen.say(str(error), "red")
    return None

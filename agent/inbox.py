"""Passes on the messages that the user sends while a goal is worked on."""

from typing import Any

from ..state import GoalProgress
from .attachments import with_attachments
from .step import Step


async def has_user_messages(step: Step, progress: GoalProgress) -> bool:
    return bool(await step.services.inbox.after(progress["heard"]))


async def pass_on_user_messages(step: Step, progress: GoalProgress) -> dict[str, Any]:
    """The update that adds the user's new messages to the transcript. It is empty if there are none."""
    if not (messages := await step.services.inbox.after(progress["heard"])):
        return {}
    for message in messages:
        await step.report("message", f"letter:{message.number}", text=message.text)
    texts = [step.services.mask(message.text) for message in messages]
    notes = [await with_attachments(step, step.note("letter", "user", text=text), text) for text in texts]
    return {"transcript": notes, "progress": progress | {"heard": messages[-1].number, "recent": []}}

"""Reads the files, folders and skills that the user names with `@` in a goal or a message."""

import asyncio
import os
import re
from dataclasses import dataclass
from itertools import islice

from langchain_core.messages import HumanMessage, ToolCall

from ..checkpoints import keys
from ..computer.workspace import Workspace
from ..errors import ToolError
from ..messages import short_id
from ..settings import LOCAL_USER
from .images import attached_images, with_images
from .planner_request import window_of
from .retries import get_model
from .step import Step
from .tool_call import CallSite, perform

_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]{1,500})"|(\S{1,500}))')
_PUNCTUATION = ".,;:!?)'\"，。、；：！？）"
_SKILL = "skill:"
_MOST = 10
_LOOKED_AT = 200
_MOST_CHARS = 60_000


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str
    images: tuple[str, ...] = ()


async def with_attachments(step: Step, message: HumanMessage, words: str) -> HumanMessage:
    """`message`, with what the user's `words` name. Each file is read by an ordinary call, under its policy."""
    if not step.is_root or "@" not in words:
        return message
    if not (named := await asyncio.to_thread(_named, step.services.workspace, words, step.run.user)):
        return message
    if left := list(named)[_MOST:]:
        await step.notice(f"Only {_MOST} things are attached to a message, so not: {', '.join(left)}", private=True)
    model = await get_model(step, step.model_name)
    room = max(600, min(_MOST_CHARS, window_of(step, model) // min(len(named), _MOST)))
    found = [await _read(step, name, tool, room) for name, tool in islice(named.items(), _MOST)]
    images = [image for each in found for image in each.images]
    if images and not model.profile.vision:
        await step.notice(f"{model.profile.name} cannot see images, so none was attached.")
        images = []
    text = f"{message.text}\n\n{step.services.mask(step.render('notes/attached', attachments=found))}"
    return with_images(message.model_copy(update={"content": text}), dict.fromkeys(attached_images(message) + images))


def _named(workspace: Workspace, words: str, user: str) -> dict[str, str | None]:
    """Each name with the tool that reads it, or none for a skill. A word such as `@property` names nothing."""
    named: dict[str, str | None] = {}
    for quoted, bare in (found.groups("") for found in islice(_MENTION.finditer(words), _LOOKED_AT)):
        if bare.startswith(_SKILL):
            named[bare.rstrip(_PUNCTUATION)] = None
            continue
        for name in filter(None, (quoted, bare, bare.rstrip(_PUNCTUATION))):
            if tool := _reader(workspace, name, user):
                named[name] = tool
                break
    return named


def _reader(workspace: Workspace, name: str, user: str) -> str | None:
    try:
        path = workspace.resolve(name)
        return "list_files" if path.is_dir() else "read_file" if path.exists() else None
    except ToolError:
        # The call then says why it is out of reach. An import such as `@/lib/x` names no file, and a server's user
        # must not learn which files the machine has.
        exists = user == LOCAL_USER and os.path.lexists(workspace.real_root / os.path.expanduser(name))  # noqa: PTH111
        return "read_file" if exists else None
    except OSError:
        return None


async def _read(step: Step, name: str, tool: str | None, room: int) -> Attachment:
    services = step.services
    if tool is None:
        if await services.instruments.find(name) is None:
            await step.notice(f"There is no {name}, so it was not attached.", private=True)
            return Attachment(name, "")
        text = await services.instruments.render(name, services.computer, services.prompts, max_chars=room)
        return Attachment(name, text)
    key = keys.attachment(step=step.key, name=name)
    call = ToolCall(name=tool, args={"path": name}, id=short_id(key))
    result = await perform(step, key, call, CallSite(services.computer, services.workspace, room))
    return Attachment(name, result.text, tuple(result.images))

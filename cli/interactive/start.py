"""Puts the prompt on the screen at once, and loads the agent behind it."""

import asyncio
import signal
from typing import TYPE_CHECKING, Any

from ..importing import lean_imports
from .prompt import Prompt

if TYPE_CHECKING:
    from .chat import Chat


async def open_chat(thread: str | None, settings: dict[str, Any], *, last: bool, pick: bool) -> None:
    prompt, drawn = Prompt(), asyncio.Event()
    prompt.app.after_render += lambda _: drawn.set()
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, prompt.leaving.set)
    screen = asyncio.create_task(prompt.run())
    screen.add_done_callback(lambda _: drawn.set())
    try:
        await drawn.wait()
        chat = await asyncio.to_thread(_load)
        await chat(prompt, settings).run(thread, last=last, pick=pick)
    finally:
        if prompt.app.is_running and not prompt.app.is_done:
            prompt.app.exit()
        await screen


def _load() -> "type[Chat]":
    with lean_imports():
        from .chat import Chat

    return Chat

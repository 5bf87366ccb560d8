"""The moment after a question appears, which a test in a pseudo-terminal cannot time."""

import asyncio

from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input

from retinue.cli.interactive import prompt as module


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def test_a_key_pressed_as_a_question_appears_does_not_answer_it(monkeypatch):
    monkeypatch.setattr(module, "QUIET_SECONDS", 600)
    with create_pipe_input() as keyboard, create_app_session(input=keyboard):
        prompt = module.Prompt()
        running, choice = asyncio.create_task(prompt.run()), asyncio.create_task(prompt.choose(["Allow"], ""))
        await until(lambda: prompt.question and prompt.question.shown_at)
        await asyncio.sleep(0.3)  # some frames, in which it must not open
        keyboard.send_text("1")
        await until(lambda: prompt.buffer.text or choice.done())
        assert not choice.done()
        prompt.set_draft("")
        monkeypatch.setattr(module, "QUIET_SECONDS", 0)
        await until(lambda: prompt.question.open)
        keyboard.send_text("1")
        assert await choice == 0
        running.cancel()
        await asyncio.wait([running])

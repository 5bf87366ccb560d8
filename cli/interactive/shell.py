"""Runs a `!command` in the user's own shell, outside the sandbox, and reports it as a call is reported."""

import asyncio
import codecs
import os
import signal
import uuid
from contextlib import suppress
from pathlib import Path

from ...computer.host.capture import plain_text
from ...events import Event, Listener
from ...state import ROOT
from ...tools.builtin.terminal import EXIT_STATUS

_KEPT_CHARS = 100_000
_LAST_WORDS_SECONDS = 0.2


async def run_in_shell(command: str, folder: Path, listener: Listener) -> str:
    """Run the command, and return the end of its output with its exit code. Cancelling ends its process group."""
    key, output, status = str(uuid.uuid4()), "", "[interrupted]"
    call = {"id": key, "tool": "code_execution_tool"}
    ours, theirs = os.pipe()
    decoder, ended = codecs.getincrementaldecoder("utf-8")("replace"), asyncio.Event()
    loop = asyncio.get_running_loop()

    def read() -> None:
        nonlocal output
        if not (data := os.read(ours, 65536)):
            loop.remove_reader(ours)
            ended.set()
        output = (output + (text := decoder.decode(data)))[-_KEPT_CHARS:]
        listener(Event("output", ROOT, {"text": text}, key))

    try:
        process = await asyncio.create_subprocess_exec(
            *(os.environ.get("SHELL") or "/bin/sh", "-c", command),
            cwd=folder,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,  # so it cannot read the keys that are meant for the prompt
        )
    except BaseException:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    listener(Event("call", ROOT, call | {"arguments": {"runtime": "terminal", "code": command}}, key))
    loop.add_reader(ours, read)
    try:
        status = EXIT_STATUS.format(await process.wait())
        with suppress(TimeoutError):  # a job that it left in the background keeps the pipe open
            await asyncio.wait_for(ended.wait(), _LAST_WORDS_SECONDS)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
        loop.remove_reader(ours)
        os.close(ours)
        output = f"{plain_text(output.encode()).rstrip()}\n{status}".lstrip("\n")
        listener(Event("result", ROOT, call | {"ok": process.returncode == 0, "text": output, "whole": True}, key))
    return output

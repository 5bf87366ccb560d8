"""The tools that use the computer's terminals."""

import os
import re
from typing import Annotated, Literal

from pydantic import Field

from ...computer.commands import CommandOutput
from ...errors import ToolError
from ..context import ToolContext
from ..tool import ToolResult, tool

Session = Annotated[int, Field(ge=0, le=10)]
_PATH = re.compile(r"[\w./-]*\w/[\w./-]*")
EXIT_STATUS = "[exit code {}]"


@tool(effect="repeatable")
async def code_execution_tool(
    context: ToolContext,
    runtime: Literal["terminal", "python", "nodejs", "output", "reset"],
    code: str = "",
    session: Session = 0,
    wait: Annotated[float | None, "Seconds to wait for it to end, for a slow build or test run"] = None,
) -> ToolResult:
    """Run bash (`terminal`), Python or Node.js code. Sessions keep state, and run in parallel. `output` waits for a
    running command; `reset` kills it."""
    computer, place = context.computer, (context.key, context.agent, session)
    patience = None if wait is None else min(max(wait, 1), context.settings.sandbox.max_seconds)
    if runtime == "reset":
        return _report(await computer.reset(*place))
    if runtime == "output":
        return _report(await computer.wait(*place, patience=patience, on_output=context.on_output))
    if not code:
        raise ToolError("The argument `code` is missing.")
    return _report(await computer.run(*place, runtime, code, patience=patience, on_output=context.on_output), code)


@tool(name="input", effect="repeatable")
async def type_input(context: ToolContext, keyboard: str, session: Session = 0) -> ToolResult:
    """Type a line, or a key such as ctrl+c or <up>, into a waiting program."""
    return _report(
        await context.computer.type(context.key, context.agent, session, keyboard, on_output=context.on_output)
    )


def _report(output: CommandOutput, code: str = "") -> ToolResult:
    status = ""
    if output.exit_code is not None:
        status = EXIT_STATUS.format(output.exit_code)
    elif output.state == "waiting":
        status = "[waiting for input: answer with the `input` tool]"
    elif output.state == "running" and not output.refused:
        status = "[still running: wait with runtime `output`, or work in another session]"
    text = "\n".join(part for part in (output.text.rstrip("\n"), status, output.note) if part)
    ok = not (output.exit_code or output.refused or output.state == "unknown")
    paths = [output.folder, *(os.path.join(output.folder, word) for word in _PATH.findall(code)[:20])]  # noqa: PTH118
    return ToolResult(text, ok=ok, waiting=ok and output.state == "running", silent=text == status, paths=paths)

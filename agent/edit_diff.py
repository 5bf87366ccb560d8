"""Works out what a call to `write_file` or `edit_file` would change, so that the user can be shown it."""

import asyncio
import difflib
from typing import Any

from ..computer.editing import edit
from ..computer.text_files import decode
from ..errors import ToolError
from .step import Step

_LARGEST_FILE = 1_000_000
_MOST_LINES = 5000  # of a file that is replaced whole, where the comparison can take quadratic time
KEPT_LINES = 300


async def edit_diff(step: Step, tool: str, arguments: dict[str, Any]) -> str:
    """A unified diff. It is empty for any other tool, for a very large file, and for an edit that would fail."""
    if tool not in ("write_file", "edit_file"):
        return ""
    try:
        return await asyncio.to_thread(_diff, step, tool, arguments)
    except (ToolError, OSError):
        return ""


def shortened(diff: str) -> str:
    """The start of a long diff, for the event log. A line that starts with a backslash is a remark."""
    lines = [line if len(line) <= 1000 else f"{line[:1000]}…" for line in diff.split("\n")]
    rest = [f"\\ {len(lines) - KEPT_LINES:,} more lines"] if len(lines) > KEPT_LINES else []
    return "\n".join([*lines[:KEPT_LINES], *rest])


def _diff(step: Step, tool: str, arguments: dict[str, Any]) -> str:
    workspace, mask = step.services.workspace, step.services.mask
    path = workspace.resolve(arguments["path"], write=True)
    name, exists = workspace.name(path), path.exists()
    data = workspace.read_bytes(path, _LARGEST_FILE) if exists else b""
    if tool == "write_file":
        new = arguments["content"]
    else:
        everywhere = bool(arguments.get("replace_all"))
        new = decode(edit(data, name, arguments["old_text"], arguments["new_text"], everywhere=everywhere)[0]).text
    before, after = _lines(mask(decode(data, name).text)), _lines(mask(new))
    if (tool == "write_file" or arguments.get("replace_all")) and min(len(before), len(after)) > _MOST_LINES:
        return ""
    label = name.replace("\n", "\\n")
    return "\n".join(difflib.unified_diff(before, after, label if exists else "/dev/null", label, lineterm=""))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []

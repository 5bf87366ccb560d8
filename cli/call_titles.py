"""Names a tool call in a few words, for a terminal and for an editor."""

import json
from typing import Any

_PROMPTS = {"terminal": "$", "python": ">>>", "nodejs": "js>"}
_RUNTIMES = {"output": "Wait for", "reset": "Reset"}
_VERBS = {
    "read_file": ("Read", "path"),
    "write_file": ("Write", "path"),
    "edit_file": ("Edit", "path"),
    "list_files": ("List", "path"),
    "search_files": ("Search", "pattern"),
    "input": ("Type", "keyboard"),
    "knowledge_tool": ("Look up", "question"),
    "webpage_content_tool": ("Fetch", "url"),
    "find_tool": ("Find a tool for", "query"),
    "call_subordinate": ("Delegate to", "name"),
    "ask_user": ("Ask", "question"),
}


def call_title(tool: str, arguments: dict[str, Any]) -> tuple[str, str]:
    """A verb and its object, such as `Edit` and a path, or a prompt and the whole command."""
    if tool == "code_execution_tool":
        runtime = str(arguments.get("runtime"))
        if runtime in _RUNTIMES:
            return _RUNTIMES[runtime], f"terminal {arguments.get('session') or 0}"
        return _PROMPTS.get(runtime, "$"), str(arguments.get("code", "")).strip("\n")
    if tool in _VERBS:
        verb, name = _VERBS[tool]
        return verb, str(arguments.get(name, "."))
    return tool, ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())

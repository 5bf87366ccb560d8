"""Turns a thread's events into the updates that an editor draws."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from acp import schema

from ...events import Event
from ...results import Pending, Result
from ...state import ROOT
from ..call_titles import call_title
from ..narration import Narration, agent_name, answer_text
from ..rendering import summary
from ..terminal_text import visible

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.CurrentModeUpdate
    | schema.UsageUpdate
)

_KINDS: dict[str, schema.ToolKind] = {
    "code_execution_tool": "execute",
    "input": "execute",
    "read_file": "read",
    "list_files": "read",
    "write_file": "edit",
    "edit_file": "edit",
    "search_files": "search",
    "knowledge_tool": "search",
    "find_tool": "search",
    "webpage_content_tool": "fetch",
    "call_subordinate": "think",
}
_STATES: dict[str, Any] = {"done": "completed", "active": "in_progress", "pending": "pending"}
_UNLISTED = ("update_plan", "ask_user")
_HUNK = re.compile(r"^@@ -\S+ \+(\d+).*\n", re.MULTILINE)
_TAIL_CHARS = 4000
_TITLE_CHARS = 200


class Updates:
    """Call it with each event, and send what it returns."""

    def __init__(self, workspace: Path) -> None:
        self.echoes = True
        """Whether the user's own words are sent too, as they are when a thread is loaded."""
        self._workspace = workspace
        self._narration = Narration()
        self._calls: dict[str, Event] = {}
        self._own_calls: set[str] = set()
        """The questions that belong to no call, and so are shown as calls of their own."""
        self._streamed: dict[tuple[str, str], str] = {}
        self._planning = self._in_paragraph = False

    def __call__(self, event: Event) -> list[Update]:
        if self._narration.is_repeat(event):
            return []
        updates = [*self._words(event), *self._work(event)]
        if any(isinstance(each, schema.ToolCallStart | schema.UserMessageChunk) for each in updates):
            self._in_paragraph = False
        return updates

    def say(self, markdown: str) -> schema.AgentMessageChunk:
        """A paragraph of its own. Editors join chunks as they come."""
        gap, self._in_paragraph = "\n\n" * self._in_paragraph, True
        return schema.AgentMessageChunk(content=_text(gap + markdown))

    def begin_turn(self) -> None:
        self.echoes = self._in_paragraph = False

    def question(self, pending: Pending) -> list[Update]:
        who = agent_name(pending.agent)
        is_said = pending.text.strip() == self._narration.said
        return [] if is_said else [self.say(f"{who}: {pending.text}" if who else pending.text)]

    def permission(self, pending: Pending) -> tuple[list[Update], schema.ToolCallUpdate]:
        """The call that `pending` is about, with all that the user must see, and the updates that come first."""
        arguments, key = pending.arguments or {}, pending.id
        fields: dict[str, Any]
        if pending.tool:
            fields = self._described(pending.agent, pending.tool, arguments)
            whole = json.dumps(arguments, indent=2, ensure_ascii=False)
            if pending.tool == "code_execution_tool":
                whole = call_title(pending.tool, arguments)[1]
            fields["content"] = self._changes(pending.diff, arguments) if pending.diff else [_block(visible(whole))]
            same = (each for each, call in self._calls.items() if _is_about(pending, call))
            key = next(same, key)
        elif pending.kind == "plan":
            fields = {"title": "Carry out this plan?", "kind": "switch_mode"}
        else:
            first, _, rest = pending.text.partition("\n")
            fields = {"title": first, "kind": "other", "content": [_block(rest)] if rest.strip() else []}
        before = self.question(pending) if pending.kind == "plan" else []
        if key not in self._calls and key not in self._own_calls:
            self._own_calls.add(key)
            before.append(schema.ToolCallStart(tool_call_id=key, status="pending", **fields))
            self._in_paragraph = False
        return before, schema.ToolCallUpdate(tool_call_id=key, status="pending", **fields)

    def _words(self, event: Event) -> Iterator[Update]:
        data, is_root = event.data, event.agent == ROOT
        if event.kind == "node" and is_root:
            self._planning = data["text"] == "planner"
        elif event.kind == "reasoning" and is_root and self._planning:
            yield schema.AgentThoughtChunk(content=_text(data["text"]))
        elif event.kind == "text" and is_root and self._planning:
            earlier = self._streamed.get(("text", event.key), "")
            self._streamed["text", event.key] = earlier + data["text"]
            yield schema.AgentMessageChunk(content=_text(data["text"])) if earlier else self.say(data["text"])
        elif event.kind in ("goal", "message") and is_root and self.echoes:
            yield schema.UserMessageChunk(content=_text(data["text"]))
        elif event.kind == "answer" and data["text"] and self.echoes:
            yield schema.UserMessageChunk(content=_text(answer_text(event)))
        elif event.kind == "pending" and data["kind"] == "question" and self.echoes:
            yield from self.question(Pending(**data))
        streamed = self._streamed.pop(("text", event.key), "").strip() if event.kind == "reply" else ""
        yield from (self.say(words) for words in self._narration.new_words(event) if not streamed.endswith(words))
        if event.kind == "notice":
            yield self.say(_quoted(data["text"]))
        elif event.kind == "verdict" and is_root and data["status"] == "rejected":
            yield self.say(_quoted(f"**The verifier sent it back.** {data['reason']}"))
        elif event.kind == "end" and data["status"] != "paused":
            yield self.say(_verdict(Result.model_validate(data)))

    def _work(self, event: Event) -> Iterator[Update]:
        data, key = event.data, event.key
        match event.kind:
            case "goal" if event.agent == ROOT:  # it takes the place of one that was paused
                yield from (_progress(each, status="failed") for each in [*self._calls, *self._own_calls])
                self._calls, self._own_calls, self._streamed = {}, set(), {}
            case "plan" if event.agent == ROOT:
                steps = [(each["step"], _STATES[each["state"]]) for each in data["steps"]]
                entries = [schema.PlanEntry(content=step, status=state, priority="medium") for step, state in steps]
                yield schema.AgentPlanUpdate(entries=entries)
            case "call" if key in self._calls:
                yield _progress(key, status="in_progress")
            case "call" if data["tool"] not in _UNLISTED and not self._narration.has_seen("result", key):
                self._calls[key] = event
                fields = self._described(event.agent, data["tool"], data["arguments"])
                yield schema.ToolCallStart(tool_call_id=key, status="in_progress", **fields)
            case "output" if key in self._calls:
                tail = (self._streamed.get(("output", key), "") + data["text"])[-_TAIL_CHARS:]
                self._streamed["output", key] = tail
                yield _progress(key, content=[_block(tail)])
            case "result" if call := self._calls.pop(key, None):
                self._streamed.pop(("output", key), None)
                yield self._finished(call, event)
            case "check":
                status, content = "completed" if data["ok"] else "failed", [_block(data["output"])]
                title = _title(f"Check: {data['action']}")
                yield schema.ToolCallStart(
                    tool_call_id=f"check:{key}", title=title, kind="execute", status=status, content=[*content]
                )
            case "answer" if key in self._own_calls:
                self._own_calls.remove(key)
                yield _progress(key, status="failed" if data["decision"] == "reject" else "completed")

    def _described(self, agent: str, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        who, kind = agent_name(agent), _KINDS.get(tool, "other")
        title = _title(f"{who}: " * bool(who) + " ".join(call_title(tool, arguments)))
        fields: dict[str, Any] = {"title": title, "kind": kind, "raw_input": arguments}
        if tool in ("read_file", "write_file", "edit_file"):
            fields["locations"] = [schema.ToolCallLocation(path=self._path(arguments))]
        return fields

    def _finished(self, call: Event, result: Event) -> schema.ToolCallProgress:
        data, arguments = result.data, call.data["arguments"]
        fields: dict[str, Any] = {"content": [_block(data["text"])]}
        if hunk := _HUNK.search(diff := data.get("diff", "")):
            location = schema.ToolCallLocation(path=self._path(arguments), line=int(hunk[1]))
            fields = {"content": self._changes(diff, arguments), "locations": [location]}
        return _progress(result.key, status="completed" if data["ok"] else "failed", **fields)

    def _changes(self, diff: str, arguments: dict[str, Any]) -> list[Any]:
        """The old and the new text of each hunk, which is how the protocol carries a diff."""
        shown: list[Any] = []
        for lines in (hunk.split("\n") for hunk in _HUNK.split(diff)[2::2]):
            old, new = ("".join(f"{line[1:]}\n" for line in lines if line[:1] in (" ", mark)) for mark in "-+")
            before = None if diff.startswith("--- /dev/null") else old
            shown.append(schema.FileEditToolCallContent(path=self._path(arguments), old_text=before, new_text=new))
            shown += [_block(line[2:]) for line in lines if line.startswith("\\ ")]
        return shown

    def _path(self, arguments: dict[str, Any]) -> str:
        return str(self._workspace / str(arguments.get("path", "")))


def fenced(text: str, language: str = "") -> str:
    """As a code block that nothing in `text` can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _is_about(pending: Pending, call: Event) -> bool:
    if (call.agent, call.data["tool"]) != (pending.agent, pending.tool):
        return False
    return call_title(call.data["tool"], call.data["arguments"]) == call_title(
        call.data["tool"], pending.arguments or {}
    )


def _verdict(result: Result) -> str:
    """The status, and under it the checklist. That quotes commands and their output, so it is a code block."""
    *details, (status, _) = summary(result)
    word, _, rest = status.partition(" ")
    return f"**{word}** {rest}" + (f"\n\n{fenced(chr(10).join(line for line, _ in details))}" if details else "")


def _title(words: str) -> str:
    line = " ".join(words.split())
    return line if len(line) <= _TITLE_CHARS else f"{line[:_TITLE_CHARS]}…"


def _quoted(words: str) -> str:
    return "\n".join(f"> {line}" for line in words.splitlines())


def _text(words: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=words)


def _block(words: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=_text(fenced(words)))


def _progress(key: str, **fields: Any) -> schema.ToolCallProgress:
    return schema.ToolCallProgress(tool_call_id=key, **fields)

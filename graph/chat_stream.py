"""Makes LangGraph's `messages` stream a conversation: the root agent's words as they come, then its final answer.

Left alone, that stream has every model's tokens and every message that any node returns: the verifier's and the
subordinates' talk, notes to the model, and tool results. Those stay in `updates`, `custom` and the state.
"""

from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk

from ..models.partial_answer import PartialAnswer
from ..models.thinking import ThinkingStream
from .internals import in_subgraph


class ChatStream:
    """Rewrites one run's chunks, in whichever shape the caller's options give them."""

    def __init__(self, stream_mode: Any, version: str, namespace: str = "") -> None:
        self._only_messages, self._as_parts = stream_mode == "messages", version == "v2"
        self._many = isinstance(stream_mode, list | tuple)
        self._namespace, self._draft = namespace, _Draft(None)

    def __call__(self, chunk: Any) -> list[Any]:
        """What to send in place of `chunk`."""
        if self._as_parts:
            if chunk["type"] != "messages":
                return [chunk]
            return [chunk | {"data": data} for data in self._shown(*chunk["data"])]
        if not (self._only_messages or (self._many and chunk[-2] == "messages")):
            return [chunk]
        if isinstance(chunk[-1], dict):  # a bare (message, metadata)
            return self._shown(*chunk)
        return [(*chunk[:-1], data) for data in self._shown(*chunk[-1])]

    def _shown(self, message: Any, metadata: dict[str, Any]) -> list[tuple[AIMessage, dict[str, Any]]]:
        node, draft = metadata.get("langgraph_node"), self._draft
        if in_subgraph(metadata.get("langgraph_checkpoint_ns", ""), self._namespace):
            return []
        if node == "planner" and isinstance(message, AIMessageChunk):
            if draft.id != message.id:
                self._draft = draft = _Draft(message.id)
            text = draft.take(message)
        elif node == "memorize" and isinstance(message, AIMessage) and "ls_model_type" not in metadata:
            if not ((said := draft.text.strip()) and message.text.startswith(said)):
                return [(message, metadata)]
            text = message.text.removeprefix(said)  # so that a client which prints the stream says it once
        else:
            return []
        return [(AIMessageChunk(content=text, id=draft.id), metadata)] if text else []


class _Draft:
    """One reply as a person would read it: its prose, and the text of its `response` call."""

    def __init__(self, id: str | None) -> None:
        self.id, self.text = id, ""
        self._thinking = ThinkingStream(self._take_prose, prose=True)
        self._written_call: PartialAnswer | None = None
        self._calls: dict[int | None, PartialAnswer] = {}

    def take(self, chunk: AIMessageChunk) -> str:
        before = len(self.text)
        self._thinking("text", chunk.text)
        for call in chunk.tool_call_chunks:
            answer = self._calls.setdefault(call["index"], PartialAnswer())
            self._add(answer, (call["name"] or "") + (call["args"] or ""))
        return self.text[before:]

    def _take_prose(self, kind: str, text: str) -> None:
        if kind != "text" or not (self.text or self._written_call or text.strip()):
            return
        if not self.text and not self._written_call and text.lstrip().startswith("{"):
            self._written_call = PartialAnswer()
        if self._written_call:
            self._add(self._written_call, text)
        else:
            self.text += text

    def _add(self, answer: PartialAnswer, piece: str) -> None:
        first = not answer.begun
        if text := answer.take(piece):
            self.text += ("\n\n" if first and self.text else "") + text

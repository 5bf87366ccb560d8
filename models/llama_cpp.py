"""What llama.cpp's server takes beyond chat completions: a limit on thinking, and reports while it reads a prompt."""

from collections.abc import Callable
from typing import Any

import httpx

from ..settings import ModelSettings
from .completions import CompletionsWire
from .connection import Address
from .wire import Incoming, Outgoing

_THINKING_TOKENS = {"minimal": 128, "low": 256, "medium": 1024}
_LONG_PROMPT = 200  # tokens that are not cached
_SLOW_MILLISECONDS = 5000


class LlamaCppWire(CompletionsWire):
    def __init__(
        self, http: httpx.AsyncClient, address: Address, model: ModelSettings, notify: Callable[[str], None]
    ) -> None:
        super().__init__(http, address, model, server="llama.cpp")
        self._notify, self._has_told = notify, False

    async def send(self, outgoing: Outgoing, incoming: Incoming) -> None:
        incoming.on_reading = self._tell_progress
        await super().send(outgoing, incoming)

    def _body(self, outgoing: Outgoing) -> dict[str, Any]:
        """Thinking takes at most half of a reply. A grammar leaves no room for it."""
        effort, half = self._model.reasoning_effort, outgoing.max_output // 2
        thinking: dict[str, Any] = {"thinking_budget_tokens": min(_THINKING_TOKENS.get(effort or "", half), half)}
        if effort == "none" or outgoing.grammar:
            thinking = {"chat_template_kwargs": {"enable_thinking": False}}
        return {"return_progress": True} | thinking | super()._body(outgoing)

    def _tell_progress(self, progress: dict[str, int]) -> None:
        """Tells of the first long prompt as it begins, and of any prompt that turns out to be slow."""
        done, total = progress["processed"], progress["total"]
        is_first = not self._has_told and total - done >= _LONG_PROMPT
        if is_first or (done < total and progress["time_ms"] >= _SLOW_MILLISECONDS):
            self._has_told = True
            self._notify(f"The model is reading its prompt: {done:,} of {total:,} tokens.")

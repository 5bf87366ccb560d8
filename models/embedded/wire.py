"""Talks to the embedded model's server, and keeps what it has read of a prompt's fixed start on disk."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx

from ...settings import ModelSettings
from ..connection import Address
from ..llama_cpp import LlamaCppWire
from ..wire import Incoming, Outgoing
from .engine import Engine

_KEPT_PROMPTS = 6


class EmbeddedWire(LlamaCppWire):
    """Looks for the server before each request, so that one which died is started again."""

    def __init__(
        self,
        http: httpx.AsyncClient,
        address: Address,
        model: ModelSettings,
        notify: Callable[[str], None],
        engine: Engine,
    ) -> None:
        super().__init__(http, address, model, notify)
        self._engine = engine
        self._loaded: set[str] = set()
        self._loading = asyncio.Lock()

    async def send(self, outgoing: Outgoing, incoming: Incoming) -> None:
        self.address = await self._engine.address()
        if outgoing.fixed_turns:
            async with self._loading:
                with suppress(httpx.HTTPError, OSError):  # the server then reads the whole prompt
                    await self._load_start(outgoing)
        await super().send(outgoing, incoming)

    async def _load_start(self, outgoing: Outgoing) -> None:
        """Gives the server the start of this request from disk, or has it read that start and save it."""
        turns = [*outgoing.turns[: outgoing.fixed_turns], {"role": "user", "content": "."}]
        if (start := repr((self.address.url, turns, outgoing.tools))) in self._loaded:
            return
        self._loaded.add(start)
        body = self._body(replace(outgoing, turns=turns, max_output=1, grammar=None, schema=None))
        # Named by the text that the model sees, since a chat template may add today's date.
        prompt = (await self._post("/apply-template", body))["prompt"]
        path = self._engine.saved_prompts / f"{hashlib.sha256(prompt.encode()).hexdigest()[:16]}.bin"
        if await asyncio.to_thread(path.exists):
            # Another prompt first, so that the server moves the conversation that it holds to its cache in memory.
            await self._post("/completion", {"prompt": ".", "n_predict": 0})
            with suppress(httpx.HTTPStatusError):  # a damaged file is written again
                await self._post("/slots/0?action=restore", {"filename": path.name})
                await asyncio.to_thread(path.touch)
                return
        read = Incoming(on_reading=self._tell_progress)
        async with aclosing(self._chunks(body, read)) as chunks:
            async for _ in chunks:
                pass
        saved = await self._post("/slots/0?action=save", {"filename": path.name})
        if not read.tokens or abs(saved["n_saved"] - read.tokens.input) > 1:  # another run's request came between
            await asyncio.to_thread(path.unlink)
        await asyncio.to_thread(_remove_oldest, path.parent)

    async def _post(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        url, timeout = self.address.root + route, self._model.request_timeout
        response = await self._http.post(url, json=body, headers=self.address.headers, timeout=timeout)
        return response.raise_for_status().json()


def _remove_oldest(folder: Path) -> None:
    for path in sorted(folder.glob("*.bin"), key=lambda path: -path.stat().st_mtime)[_KEPT_PROMPTS:]:
        path.unlink(missing_ok=True)

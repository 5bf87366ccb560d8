"""Long-term memory: what one user's threads learn from each other. It never calls a chat model."""

import asyncio
import re
import sys
import time
from collections.abc import Callable, Collection, Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import get_args

from ...checkpoints.database import Database
from ...checkpoints.memory_uses import MemoryUses
from ...models.embeddings import Embedder, EmbedderUnavailable, Reranker
from ...prompts.templates import Prompts
from ..retrieval.index import Hit, Index
from ..retrieval.vectors import OnProgress
from . import files
from .credentials import without_credentials
from .entries import (
    MAX_CHARS,
    MAX_PREFERENCE_CHARS,
    Area,
    Kind,
    MemoryEntry,
    MemoryRefused,
    Origin,
    entry_of,
    metadata_of,
    shortened,
    whole_lines,
)
from .filters import parse_filter
from .places import Place
from .recall import RESULT, Recalled, compose, gist, relevant
from .store import LIVE, Saved, Store, remove
from .wording import share_words

__all__ = ["Found", "Imported", "Memory", "MemoryEntry", "MemoryRefused", "Recalled", "Saved"]

_CANDIDATES = 30
_MAX_STEPS = 12
_MAX_SIMILAR = 3
_SIMILAR_COSINE = 0.55
_MASKED = re.compile(r"\[secret:[^\]\n]*\]")


@dataclass(frozen=True)
class Found:
    entry: MemoryEntry
    score: float


@dataclass(frozen=True)
class Imported:
    added: int
    known: int
    refused: Sequence[str]
    """For each memory that was left out, its place and the reason."""


class Memory:
    """In a project, it writes to that project and also reads what belongs to none. Any call can safely be repeated.

    With no `project`, the place's repository serves as one for reading, and for what is stored as holding only here.
    """

    def __init__(
        self,
        database: Database,
        embedder: Embedder | None,
        prompts: Prompts,
        *,
        user: str,
        project: str | None = None,
        place: Place | None = None,
        reranker: Reranker | None = None,
        mask: Callable[[str], str],
        on_notice: Callable[[str], None] | None = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        self.place, self._named_project = place or Place(), project or None
        self._project = self._named_project or self.place.repository
        self.uses = MemoryUses(database, user)
        self._store = Store(database, user, self._project)
        self._index = Index(database, embedder, user, LIVE, on_notice=on_notice, on_progress=on_progress)
        self._prompts, self._mask = prompts, mask
        self._reranker, self._on_notice = reranker, on_notice or (lambda text: None)

    async def prepare(self) -> None:
        """Load the embedder, if `recall` is going to need it."""
        if await self._has_more_than(await self._index.passages(project=self._project, group="preference")):
            await self._index.vectors.baseline()

    async def preferences(self) -> list[MemoryEntry]:
        """Those that hold here, oldest first."""
        standing = await self._index.passages(project=self._project, group="preference")
        return sorted(filter(self._holds_here, map(entry_of, standing)), key=lambda entry: entry.saved)

    async def _has_more_than(self, preferences: Sized) -> bool:
        """Preferences are always shown, so they need no search and no embedder."""
        return await self._index.count(project=self._project) > len(preferences)

    async def recall(self, text: str, *, exclude: Collection[str] = (), max_chars: int) -> Recalled | None:
        """The user's preferences, and what bears on a goal or an error, as a message for the model."""
        standing = await self._index.passages(project=self._project, group="preference")
        query, found, records = await asyncio.to_thread(gist, text), [], {}
        if await self._has_more_than(standing):
            hits = await self._index.search(query, limit=_CANDIDATES, project=self._project)
            records = await self.uses.records()
            found = await asyncio.to_thread(relevant, query, hits, await self._index.vectors.baseline(), records)
        preferences = [entry for entry in map(entry_of, standing) if self._holds_here(entry)]
        return await asyncio.to_thread(
            compose, self._prompts, query, preferences, found, exclude, max_chars, records, self.place.folder
        )

    async def related(self, texts: Sequence[str], ids: Sequence[str]) -> list[MemoryEntry]:
        """Those with the `ids`, those that share words with the `texts`, and the preferences. It needs no embedder."""
        live, project = self._store.live, self._project
        found = await live.get(ids, project=project)
        for text in texts:
            found += [hit.passage for hit in await live.search(gist(text), limit=8, project=project)]
        few = await live.count(project=project) <= _CANDIDATES  # then a correction in another language is seen too
        found += reversed(await live.passages(project=project, group=None if few else "preference"))
        return [entry for entry in {each.id: entry_of(each) for each in found}.values() if self._holds_here(entry)]

    def placed(self, entry: MemoryEntry, *, here: bool) -> MemoryEntry:
        """The entry with its project and folder. `here` limits it to the repository, where there is one."""
        project = self._project if here else self._named_project
        limited_or_noted = here and not project if entry.kind == "preference" else here or bool(entry.detail)
        return replace(entry, project=project, folder=self.place.folder if limited_or_noted else None)

    def may_change(self, entry: MemoryEntry) -> bool:
        """Work in a named project leaves alone what other projects see."""
        return self._named_project in (None, entry.project)

    async def add(self, entry: MemoryEntry) -> Saved:
        """Store an entry as it is. The next search embeds it."""
        if objection := await asyncio.to_thread(self._objection, entry):
            raise MemoryRefused(f"Nothing was saved: {objection}.")
        return await self._store.add(entry)

    async def rewrite(self, old: MemoryEntry, new: MemoryEntry) -> bool:
        """Put `new` under the id of `old`, which can be restored. Returns whether they differ."""
        if objection := await asyncio.to_thread(self._objection, new):
            raise MemoryRefused(f"Nothing was changed: {objection}.")
        if differs := (old.text, old.kind) != (new.text, new.kind):
            await self._store.rewrite(old, new)
        return differs

    async def keep_solution(self, goal: str, steps: Sequence[str], answer: str) -> MemoryEntry | None:
        """Keep how a goal was reached, once the verifier has accepted it. The last steps are those that worked."""
        lines = [f"{number}. {self._safe(step, 1500)}" for number, step in enumerate(steps[-_MAX_STEPS:], 1)]
        return await self._keep("solution", goal, "\n".join([*lines, RESULT + self._safe(answer, 400)]))

    async def keep_fix(self, error: str, fix: str) -> MemoryEntry | None:
        """Keep what mended an error, once the verifier has accepted the work."""
        return await self._keep("fix", error, f"Fix: {self._safe(fix, 1200)}") if fix.strip() else None

    async def save(
        self, text: str, *, area: Area = "main", origin: Origin = "agent", kind: Kind = "fact", everywhere: bool = False
    ) -> Saved:
        """What an agent saves belongs to this repository, unless it holds `everywhere`. The user's is shared."""
        entry = MemoryEntry(text.strip(), area=area, kind=kind, origin=origin)
        saved = await self.add(self.placed(entry, here=origin == "agent" and not everywhere))
        await self.embed()
        return replace(saved, similar=await self._similar(saved.entry)) if saved.new else saved

    async def _similar(self, entry: MemoryEntry) -> list[MemoryEntry]:
        hits = await self._index.search(entry.cue, limit=10, project=self._project)
        baseline = await self._index.vectors.baseline()
        bar = baseline + _SIMILAR_COSINE * (1 - baseline)
        others = ((entry_of(hit.passage), hit.cosine or 0) for hit in hits if hit.passage.id != entry.id)
        close = [old for old, cosine in others if not old.detail and (cosine >= bar or share_words(entry, old))]
        return close[:_MAX_SIMILAR]

    async def search(self, query: str, *, threshold: float = 0.6, limit: int = 5, filter: str = "") -> list[Found]:
        """The best matches. With no query, the newest that pass the filter."""
        if not 0 <= threshold <= 1 or limit < 1:
            raise MemoryRefused("The threshold must be from 0 to 1, and the limit at least 1.")
        if not query.strip():
            return [Found(entry, 1) for entry in (await self.list(filter=filter))[:limit]]
        passes = parse_filter(filter)
        hits = await self._index.search(
            query,
            limit=min(
                max(limit, _CANDIDATES) if self._reranker else limit, await self._index.count(project=self._project)
            ),
            threshold=threshold,
            project=self._project,
            where=(lambda stored: passes(metadata_of(stored))) if filter.strip() else None,
        )
        return [Found(entry_of(hit.passage), hit.score) for hit in (await self._reranked(query, hits))[:limit]]

    async def _reranked(self, query: str, hits: list[Hit]) -> list[Hit]:
        if self._reranker is None or len(hits) < 2:
            return hits
        first = hits[:_CANDIDATES]
        try:
            scores = await self._reranker.scores(query, [hit.passage.text for hit in first])
        except EmbedderUnavailable as error:
            self._reranker = None
            self._on_notice(f"{error} Memories are searched without it.")
            return hits
        return [first[at] for at in sorted(range(len(first)), key=lambda at: -scores[at])] + hits[_CANDIDATES:]

    async def delete(self, ids: Sequence[str], *, purge: bool = False) -> list[MemoryEntry]:
        """Returns those that were known. They can be restored, unless purged along with their earlier texts."""
        entries = await self.get(ids)
        await self._store.set_aside(entries)
        if purge:
            entries = await self._get(self._store.deleted, ids)
            drafts = [old for old in await self.list(deleted=True) if old.id.rpartition("-")[0] in ids]
            await remove(self._store.deleted, [*drafts, *entries])
            await self.uses.forget([entry.id for entry in entries])
        return entries

    async def forget(self, query: str, *, threshold: float = 0.75, filter: str = "") -> list[MemoryEntry]:
        """Delete every match."""
        if not query.strip() and not filter.strip():
            raise MemoryRefused("Nothing was forgotten: give a query or a filter.")
        entries = [
            found.entry for found in await self.search(query, threshold=threshold, limit=sys.maxsize, filter=filter)
        ]
        await self._store.set_aside(entries)
        return entries

    async def restore(self, ids: Sequence[str]) -> list[MemoryEntry]:
        """Bring back what was deleted or replaced, and return those that were known."""
        return await self._store.restore(await self._get(self._store.deleted, ids))

    async def edit(self, id: str, text: str | None = None, *, kind: Kind | None = None) -> MemoryEntry:
        """Change a memory's text or kind, as the user. In a solution or a fix, a blank line ends the goal or error."""
        if not (known := await self.get([id])):
            raise MemoryRefused(f"No memory has the id {id}; `retinue memory list` shows them.")
        old, text = known[0], (known[0].text if text is None else text).strip()
        kind = kind or old.kind
        cue, _, detail = text.partition("\n\n") if old.detail and kind == old.kind else (text, "", "")
        entry = replace(old, cue=cue, detail=detail, kind=kind, origin="user", saved=time.time())
        if kind != old.kind:
            entry = replace(entry, folder=None, lesson=False, area="main" if old.detail else old.area)
        return entry if await self.rewrite(old, entry) else old

    async def get(self, ids: Sequence[str]) -> list[MemoryEntry]:
        return await self._get(self._store.live, ids)

    async def export(self, *, as_array: bool = False) -> str:
        """As JSON Lines, oldest first: this project's own memories, or with no project those of every project."""
        entries = await self.list(everywhere=True)
        wanted = (entry for entry in reversed(entries) if self._named_project in (None, entry.project))
        return await asyncio.to_thread(files.dump, wanted, as_array=as_array)

    async def import_(self, text: str, *, suffix: str = "") -> Imported:
        """Add a file's memories as they are, without replacing any. `suffix` is that of the file's name."""

        def sift() -> tuple[list[MemoryEntry], list[str]]:
            placed = [(place, entry, self._objection(entry)) for place, entry in files.load(text, suffix)]
            fit = [replace(entry, project=self._named_project or entry.project) for _, entry, why in placed if not why]
            return fit, [f"{place} was left out: {why}." for place, _, why in placed if why]

        entries, refused = await asyncio.to_thread(sift)
        added = await self._store.merge(entries)
        return Imported(added, len(entries) - added, refused)

    async def embed(self) -> None:
        """Embed now what the next search would have to."""
        await self._index.embed(project=self._project)

    async def _get(self, index: Index, ids: Sequence[str]) -> list[MemoryEntry]:
        return [entry_of(passage) for passage in await index.get(ids, project=self._project)]

    async def _keep(self, kind: Kind, cue: str, detail: str) -> MemoryEntry | None:
        if not (cue := gist(self._safe(cue, MAX_CHARS))):
            return None
        entry = self.placed(MemoryEntry(cue, detail, "solutions", kind, "verifier"), here=False)
        return (await self._store.add(entry)).entry

    def without_secrets(self, text: str) -> str:
        masked = shortened(self._mask(text.strip()), 2 * MAX_CHARS)
        return _MASKED.sub("[secret]", without_credentials(masked))

    def _safe(self, text: str, limit: int) -> str:
        """Secrets go before the text is cut, so that no half of one is left."""
        return whole_lines(self.without_secrets(text), limit)

    def _holds_here(self, entry: MemoryEntry) -> bool:
        if entry.kind != "preference" or not entry.folder:
            return True
        return PurePath(self.place.folder or "").is_relative_to(entry.folder)

    def _objection(self, entry: MemoryEntry) -> str | None:
        limit = MAX_PREFERENCE_CHARS if entry.kind == "preference" else MAX_CHARS
        if not entry.text:
            return "the text is empty"
        if len(entry.text) > limit:
            return f"a {entry.kind} has at most {limit:,} characters; shorten it, or import it as a document"
        if entry.area not in get_args(Area):
            return f"the area must be one of {', '.join(get_args(Area))}"
        if entry.kind == "preference" and entry.origin == "agent":
            return "only the user can state a preference"
        if "[secret:" in entry.text or without_credentials(self._mask(entry.text)) != entry.text:
            return "it seems to hold a secret; save where the secret is kept instead"
        return None

    async def list(self, *, filter: str = "", deleted: bool = False, everywhere: bool = False) -> Sequence[MemoryEntry]:
        """Newest first. `deleted` gives those that can be restored, and `everywhere` takes in every project."""
        passes = parse_filter(filter)
        index = self._store.deleted if deleted else self._store.live
        passages = await index.passages(project=self._project, everywhere=everywhere)
        entries = (entry for entry in map(entry_of, reversed(passages)) if passes(entry.metadata))
        return await asyncio.to_thread(sorted, entries, key=lambda entry: -entry.saved)

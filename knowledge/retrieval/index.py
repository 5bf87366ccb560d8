"""Search that joins embeddings with full text, so that both a paraphrase and an exact error code are found."""

import asyncio
import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...checkpoints.database import Database
from ...checkpoints.passage_search import open_search
from ...checkpoints.passages import Passage, Passages, Shelf
from ...models.embeddings import Embedder
from .terms import codes, terms
from .vectors import OnProgress, Vectors

if TYPE_CHECKING:
    import numpy as np

__all__ = ["Hit", "Index", "Passage"]

TEXT_WEIGHT = 0.3
"""What holding all of a query's words adds to a cosine in the ranking. Chosen with `benchmarks/recall.py`."""
BROAD = 0.6
"""At this threshold or a lower one, a passage with all of the query's words, or a code from it, is always kept."""

_MAX_QUERY_CHARS, _MAX_QUERY_TERMS = 4000, 48
_COMMON = 1000  # a term in more passages than this is not followed to all of them


@dataclass(frozen=True)
class Hit:
    passage: Passage
    cosine: float | None
    """`None` when the search had only full text."""
    overlap: float
    """The share of the query's words that the passage holds, with rare words counting for more."""
    exact: bool
    """Whether it holds a code from the query, such as `ORA-00942`."""

    @property
    def score(self) -> float:
        """(1 + cosine) / 2. Without embeddings, the overlap stands in for the cosine."""
        return (1 + (self.overlap if self.cosine is None else self.cosine)) / 2

    @property
    def rank(self) -> float:
        """What hits are ordered by, highest first."""
        return (self.cosine or 0) + TEXT_WEIGHT * (self.overlap + self.exact)


class Index:
    """One user's collection. A search in a project also sees the passages that belong to no project.

    Text is stored before it is embedded, so a failing embedder loses nothing: the next search makes up for it.
    """

    def __init__(
        self,
        database: Database,
        embedder: Embedder | None,
        owner: str,
        collection: str,
        *,
        on_notice: Callable[[str], None] | None = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        self._passages = Passages(database, owner, collection)
        self._search = open_search(database)
        self.vectors = Vectors(self._search, embedder, collection, on_notice, on_progress)

    async def put(self, passages: Iterable[Passage]) -> None:
        """Store passages in place of any with their ids."""
        by_project: dict[str | None, list[Passage]] = defaultdict(list)
        for passage in passages:
            by_project[passage.project].append(passage)
        for project, some in by_project.items():
            await self._passages.put(project, await asyncio.to_thread(_with_terms, some))
            await self.embed(project=project)

    async def replace_group(
        self, group: str, passages: Iterable[Passage], *, project: str | None = None, embed: bool = True
    ) -> None:
        """Make these the group's only passages, in one transaction. `embed=False` leaves embedding for later."""
        members = (replace(passage, group=group, project=project) for passage in passages)
        await self._passages.put(project, await asyncio.to_thread(_with_terms, members), replacing=group)
        if embed:
            await self.embed(project=project)

    async def embed(self, *, project: str | None = None) -> None:
        """Embed what this embedder has not seen, if it is at hand."""
        await self.vectors.catch_up(await self._passages.shelves(project))

    async def delete(self, ids: Sequence[str], *, project: str | None = None) -> int:
        return await self._passages.delete(project, ids=ids)

    async def delete_group(self, group: str, *, project: str | None = None) -> int:
        return await self._passages.delete(project, groups=[group])

    async def get(self, ids: Sequence[str], *, project: str | None = None) -> list[Passage]:
        return await self._passages.get(ids, project)

    async def passages(
        self, *, project: str | None = None, group: str | None = None, everywhere: bool = False
    ) -> list[Passage]:
        """Oldest first. `everywhere` takes in every project."""
        return await self._passages.all(project, group=group, everywhere=everywhere)

    async def groups(self, *, project: str | None = None) -> dict[str, int]:
        """How many passages each group of this very project has."""
        return await self._passages.groups(project)

    async def count(self, *, project: str | None = None) -> int:
        return sum(shelf.size for shelf in await self._passages.shelves(project))

    async def search(
        self,
        query: str,
        *,
        limit: int = 5,
        threshold: float = 0,
        project: str | None = None,
        where: Callable[[Mapping[str, Any]], bool] | None = None,
    ) -> list[Hit]:
        """The best passages whose score reaches `threshold` and whose metadata passes `where`."""
        query = query[:_MAX_QUERY_CHARS].strip()
        shelves = await self._passages.shelves(project)
        if not shelves or not query or limit < 1:
            return []
        vector = await self.vectors.of_query(query, shelves)
        depth = 4 * limit + 30
        while True:
            hits, more = await self._candidates(shelves, query, vector, depth, threshold)
            best = await asyncio.to_thread(_best, hits, limit, threshold, where)
            if len(best) == limit or not more:
                return best
            depth *= 8  # the filter took too many

    async def _candidates(
        self, shelves: list[Shelf], query: str, vector: "np.ndarray | None", depth: int, threshold: float
    ) -> tuple[list[Hit], bool]:
        """The best `depth` by words and by meaning, and whether a deeper look could find more."""
        exact = codes(query)
        weights, by_words = await self._by_words(shelves, [*exact, *terms(query)], depth)
        cosines = {} if vector is None else await self.vectors.nearest(shelves, vector, depth, by_words)
        found = await self._passages.numbered(shelves, {*by_words, *cosines})

        def hit(number: int) -> Hit:
            passage, stored = found[number]
            held = set(stored.split())
            overlap = sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)
            return Hit(passage, cosines.get(number), overlap, not held.isdisjoint(exact))

        hits = await asyncio.to_thread(lambda: [hit(number) for number in sorted(found, reverse=True)])
        return hits, sum(_reaches(hit, threshold) for hit in hits) >= depth

    async def _by_words(self, shelves: list[Shelf], words: list[str], depth: int) -> tuple[dict[str, float], list[int]]:
        """Each term's weight, and the passages that hold the most weight."""
        words = list(dict.fromkeys(words))[:_MAX_QUERY_TERMS]
        cap, size = max(_COMMON, depth), sum(shelf.size for shelf in shelves)
        holders = dict(zip(words, await self._search.holding(shelves, [[word] for word in words], cap), strict=True))
        weights = {word: math.log(1 + size / max(len(numbers), 1)) for word, numbers in holders.items()}
        present = [word for word in words if holders[word]]
        complete = []
        if len(present) > 1 and any(len(holders[word]) >= cap for word in present):  # a cut list may have missed them
            (complete,) = await self._search.holding(shelves, [present], depth)

        def heaviest() -> list[int]:
            totals: dict[int, float] = {}
            for word in present:
                for number in holders[word]:
                    totals[number] = totals.get(number, 0) + weights[word]
            return heapq.nlargest(depth, totals, key=totals.__getitem__)

        return weights, complete + await asyncio.to_thread(heaviest)


def _with_terms(passages: Iterable[Passage]) -> list[tuple[Passage, str]]:
    return [(passage, " ".join(terms(f"{passage.text}\n{passage.keywords}"))) for passage in passages]


def _reaches(hit: Hit, threshold: float) -> bool:
    return hit.score >= threshold - 1e-6 or (threshold <= BROAD and (hit.exact or hit.overlap > 0.999))


def _best(
    hits: list[Hit], limit: int, threshold: float, where: Callable[[Mapping[str, Any]], bool] | None
) -> list[Hit]:
    passing = (hit for hit in hits if _reaches(hit, threshold) and (where is None or where(hit.passage.metadata)))
    return heapq.nlargest(limit, passing, key=lambda hit: (hit.rank, -len(hit.passage.text)))

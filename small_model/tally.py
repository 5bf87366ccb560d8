"""Counts a small model's attempts at one task, and says which to use and whether it can be trusted. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

VOTES, LEAD = 3, 2
MOST_ATTEMPTS = 24
_SURE_ATTEMPTS, _SURE_CHARS = 8, 2400
_SECONDS = 90


@dataclass(frozen=True)
class Attempt:
    call: dict[str, Any] | None = None
    """The tool's `name` and `args`. An answer in words has none."""
    output: str = ""
    flaw: str = ""
    """Why it must not be used."""
    untried: bool = False
    """It needs more than a copy offers: the network, the keyboard or more time."""
    outcome: str | None = None
    """What it came to. Equal outcomes agree, and none cannot be compared."""
    files: dict[str, str | None] = field(default_factory=dict)
    """The fingerprint of each file that it changed, and none for one that it deleted."""
    empty_handed: bool = False
    """It found nothing, which is also what a faulty search finds. So it has half a vote."""
    passed: int = 0
    failed: int = 0
    checked: bool = False
    """Those tests are the user's checks, which are enough by themselves."""
    proof: float = 0
    """Unused, but held by stored attempts."""
    method: str | None = None
    """What is left of its code without the names. The same code written again confirms nothing."""
    seconds: float = 0
    """To write it and to try it."""


@dataclass(frozen=True)
class Tally:
    best: Attempt | None = None
    agreeing: Sequence[Attempt] = ()
    settled: bool = False
    """The best is confirmed."""
    closed: bool = False
    """More attempts would tell nothing more."""


def tally(attempts: Sequence[Attempt]) -> Tally:
    usable = [each for each in attempts if not (each.flaw or each.untried)]
    untried = [each for each in attempts if each.untried]
    if untried and all(each.failed for each in usable):  # it may work, and they are known not to
        return Tally(untried[0], closed=len(untried) > 1)
    if not usable:
        return Tally()
    if proven := next((each for each in usable if each.checked and not each.failed), None):
        return Tally(proven, [proven], settled=True, closed=True)

    groups: dict[object, list[Attempt]] = {}
    for each in usable:
        groups.setdefault((-each.failed, each.passed, each.outcome), []).append(each)
    first, *others = sorted(groups.values(), key=_rank, reverse=True)
    best = min(first, key=lambda each: (each.call is None, len(each.output)))
    if best.failed or best.outcome is None:
        return Tally(best, first, closed=not best.failed and len(first) > 1)
    rivals = [_votes(group) for group in others if not group[0].failed]
    varied = best.method is None or len({each.method for each in first}) > 1
    enough = max(VOTES, max(rivals, default=0) + LEAD)
    settled = best.call is not None and varied and _votes(first) >= enough
    return Tally(best, first, settled=settled, closed=settled)


def has_room(attempts: Sequence[Attempt], chars: int) -> bool:
    """For one more, after replies of `chars` in all. A slow model is sure of a few, and a fast one gets more."""
    sure = len(attempts) < _SURE_ATTEMPTS and chars < _SURE_CHARS
    return sure or (len(attempts) < MOST_ATTEMPTS and sum(each.seconds for each in attempts) < _SECONDS)


def _rank(group: list[Attempt]) -> tuple[int, int, float, bool, bool]:
    return -group[0].failed, group[0].passed, _votes(group), not group[0].empty_handed, any(each.call for each in group)


def _votes(group: list[Attempt]) -> float:
    return sum(0.5 if each.empty_handed else 1 for each in group)

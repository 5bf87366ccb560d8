"""Shares one budget among all the goals that a server starts."""

from dataclasses import dataclass
from decimal import Decimal

from ...checkpoints.ledger import Ledger
from ...checkpoints.threads import Threads
from ...errors import UsageError
from ...settings import LOCAL_USER


@dataclass(frozen=True)
class _Share:
    budget: Decimal
    spent_before: Decimal
    """What the thread's earlier goals cost."""


class Allowance:
    """A goal holds the whole of its share until it ends, and then gives back what it did not spend."""

    def __init__(self, threads: Threads, budget: Decimal) -> None:
        self._threads, self._budget = threads, budget
        self._spent = Decimal(0)
        self._shares: dict[str, _Share] = {}

    async def available(self, wanted: float | None) -> Decimal:
        """The budget for a new goal: `wanted`, or else all that is left."""
        await self._settle()
        left = self._budget - self._spent - sum(share.budget for share in self._shares.values())
        amount = left if wanted is None else Decimal(str(wanted))
        if amount <= left and (amount or wanted is not None or not self._budget):
            return amount
        problem = f"{left.normalize():f} USD is left of the {self._budget} USD that this server's goals share."
        advice = ["Ask for no more than that; a `budget` of 0 is enough for a free model."]
        if holders := ", ".join(thread for thread, share in self._shares.items() if share.budget):
            advice.append(f"These threads hold a part until they end, or you `stop` them with `give_up`: {holders}.")
        raise UsageError(" ".join([problem, *advice, "Only the user can give more, by restarting the server."]))

    async def hold(self, thread: str, budget: Decimal) -> None:
        """Call this when the goal is stored, and before it runs."""
        self._shares[thread] = _Share(budget, await self._cost(thread))

    async def _settle(self) -> None:
        for name, share in list(self._shares.items()):
            if (thread := await self._threads.find(name, LOCAL_USER)) is None or thread.finished:
                # Anything over the share was the user's to give.
                self._spent += min(share.budget, await self._cost(name) - share.spent_before)
                del self._shares[name]

    async def _cost(self, thread: str) -> Decimal:
        found = await Ledger(self._threads.database, LOCAL_USER).breakdown("thread", thread=thread)
        return found[thread].cost_usd if found else Decimal(0)

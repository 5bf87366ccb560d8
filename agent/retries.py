"""Keeps trying a model that is down: its fall-backs first, then back-off in view of the user, then a pause."""

import random
from asyncio import sleep
from collections.abc import Awaitable, Callable
from itertools import count
from time import monotonic
from typing import TypeVar

from ..errors import RetinueError
from ..models.chat import ChatModel, ModelUnavailable, QuotaSpent
from .limits import halt, stoppable
from .step import Step

T = TypeVar("T")

_ATTENDED_SECONDS = 600
_UNATTENDED_SECONDS = 6 * 3600
_FIRST_CONTACT_SECONDS = 5
_LONGEST_DELAY = 60
_PREFER_FALLBACK_SECONDS = 60
_NO_CONNECTION = ("ConnectError", "ConnectTimeout", "EndpointConnectionError")


class ModelStalled(RetinueError):
    """A model keeps giving a paid reply that cannot be used, and only the user can change that."""


async def get_model(step: Step, name: str | None) -> ChatModel:
    async def connected(model: ChatModel) -> ChatModel:
        return model

    return await with_retries(step, name, connected)


async def with_retries(step: Step, name: str | None, attempt: Callable[[ChatModel], Awaitable[T]]) -> T:
    run, first_failure = step.run, None

    async def each_in_turn() -> T:
        names = _with_fallbacks(step, name)
        *preferred, last = [each for each in names if run.down_until.get(each or "", 0) <= monotonic()] or names
        for each in preferred:
            try:
                return await attempt(await step.services.models.get(each))
            except (ModelUnavailable, QuotaSpent) as error:
                run.down_until[each or ""] = monotonic() + _PREFER_FALLBACK_SECONDS
                await step.notice(f"{error} Using its fall-back.")
        return await attempt(await step.services.models.get(last))

    for failures in count():
        try:
            return await stoppable(step, each_in_turn)
        except (QuotaSpent, ModelStalled) as error:
            await halt(step, "model", str(error))
        except ModelUnavailable as error:
            run.down_until.clear()
            first_failure = monotonic() if first_failure is None else first_failure
            delay = back_off(failures, error.retry_after)
            if monotonic() - first_failure + delay > await _patience(step, error):
                await halt(step, "model", str(error))
            text = f"{error} Retrying in {delay:.3g} s."
            await step.report("notice", f"{step.key}:{run.id}:{first_failure}:{failures}", text=text)
            await stoppable(step, lambda delay=delay: sleep(delay))
    raise AssertionError("count() is endless")


def back_off(failures: int, retry_after: float | None) -> float:
    """Seconds to wait: doubling, with jitter so that siblings spread out, and never less than the server asked."""
    return max(retry_after or 0, min(_LONGEST_DELAY, 0.5 * 2 ** min(failures, 10)) * random.uniform(0.75, 1))


async def _patience(step: Step, error: ModelUnavailable) -> float:
    if step.settings.retry_time is not None:
        return step.settings.retry_time
    # An address that has never answered is more likely wrong than down.
    if _never_connected(error) and not (await step.services.ledger.usage(step.run.goal)).model_calls:
        return _FIRST_CONTACT_SECONDS
    return _UNATTENDED_SECONDS if step.settings.unattended else _ATTENDED_SECONDS


def _never_connected(error: BaseException | None) -> bool:
    while error is not None and type(error).__name__ not in _NO_CONNECTION:
        error = error.__cause__ or error.__context__
    return error is not None


def _with_fallbacks(step: Step, name: str | None) -> list[str | None]:
    names = [name]
    while (fallback := step.settings.model_settings(names[-1]).fallback) and fallback not in names:
        names.append(fallback)
    return names

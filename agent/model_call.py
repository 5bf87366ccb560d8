"""One model call, as every node makes it: within the budget, retried, and never paid for twice."""

import asyncio
import dataclasses
import time
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage

from ..checkpoints import keys
from ..checkpoints.ledger import Reservation
from ..errors import RetinueError, StorageError
from ..messages import short_id
from ..models.chat import ChatModel, ModelError, Reply, Request, Tokens
from ..results import Usage
from ..tracing.exchanges import trace_exchange
from .budget import reserved
from .retries import ModelStalled, with_retries
from .step import Step

_SHORTEST_USEFUL_REPLY = 256
_STALLS = {
    "refused": "{model} refused twice in a row, or its provider's content filter stopped it. "
    "Send the thread a message that rewords the goal, or resume it with another model.",
    "overthought": "{model} twice spent its whole reply of {limit:,} tokens on thinking. "
    "Lower `reasoning_effort`, or raise `max_output_tokens` or the window, and resume.",
}


async def ask_model(
    step: Step, name: str | None, request: Request, *, purpose: str, key: str = "", unpaid: bool = False
) -> Reply:
    """`key` is the reply's in the journal, by default the step's. Ids come from it, as a provider's may repeat.

    `unpaid` says that the caller has just found no reply there.
    """
    key = key or step.key
    stored = None if unpaid else await step.services.journal.outcome(key)
    while stored is None:
        stored = await with_retries(step, name, lambda model: _attempt(step, key, model, request, purpose))
    reply = Reply(AIMessage(**stored["message"]), fault=stored["fault"], detail=stored["detail"])
    used, settled = await step.services.ledger.usage_and_settled(step.agent["goal"])
    usage = used.model_dump(mode="json")
    shown = {"text": reply.message.text, "reasoning": stored["reasoning"], "model": stored["model"]}
    claims = (str(call["args"].get("text", "")) for call in reply.message.tool_calls if call["name"] == "response")
    shown |= {"claim": next(claims, ""), "context": stored.get("context"), "billed": stored.get("billed")}
    shown["spent"] = float(settled.cost_usd)
    await step.report("reply", key, **shown, purpose=purpose, usage=usage, calls=len(reply.message.tool_calls))
    return reply


async def _attempt(step: Step, key: str, model: ChatModel, request: Request, purpose: str) -> dict[str, Any] | None:
    """The reply as it is stored, or nothing if it is to be asked for again at a new price or reply limit."""
    services, own_limit = step.services, request.max_output
    await _recall_charges(step, model)
    wanted = own_limit or model.profile.max_output
    size = model.most_tokens(request) if model.greatest_cost(1, 1) else 0
    least, most = (model.greatest_cost(size, output) for output in (min(wanted, _SHORTEST_USEFUL_REPLY), wanted))
    async with reserved(step, purpose, model.profile.name, least=least, most=most, steps=1) as reservation:
        if model.greatest_cost(size, wanted) > most:  # a sibling's call showed a higher price while this one waited
            await services.ledger.release(reservation)
            return None
        # Always named, because a sibling's call may raise the model's limit while this one waits for its money.
        limit = _affordable(model, size, wanted, reservation.amount) if reservation.amount < most else wanted
        request, start = dataclasses.replace(request, max_output=limit), time.time()
        reply = await _complete(step, key, model, request, reservation)
        stored = services.mask.within(_stored(reply, key)) | {"model": model.profile.name}
        tokens = reply.tokens
        stored["context"] = {"used": tokens.input + tokens.output, "size": model.profile.window}
        used = Usage(model_calls=1, input_tokens=tokens.input, output_tokens=tokens.output, cost_usd=model.cost(tokens))
        stored["billed"] = used.model_dump(mode="json") | {"cached_tokens": tokens.cached}
        again = reply.fault == "overthought" and not own_limit and model.profile.max_output > wanted
        stalled = not again and reply.fault in _STALLS and reply.fault == _last_fault(request)
        if again or stalled:  # not journalled, so that a resume asks afresh
            await services.ledger.settle(reservation, used)
            services.reporter.forget(key)
        else:
            record_reply = partial(services.journal.record, key=key, outcome=stored)
            services.batch.later(
                lambda sql: services.ledger.record(sql, reservation, used, record_reply)
            )  # with `usage`
            trace_exchange(key, request, reply, used.cost_usd, start)
        await _note_charge(step, model, tokens)
    if stalled:
        raise ModelStalled(_STALLS[str(reply.fault)].format(model=model.profile.name, limit=limit))
    return None if again else stored


async def _complete(step: Step, key: str, model: ChatModel, request: Request, reservation: Reservation) -> Reply:
    """Make the call. If it gives no reply, settle what it may have cost."""
    ledger = step.services.ledger
    try:
        return await model.complete(request, lambda kind, text: step.part(kind, key, text))
    except asyncio.CancelledError:
        with suppress(StorageError):
            await _explain_reservation(step, model, reservation, "was stopped")
        raise
    except RetinueError as error:
        step.services.reporter.forget(key)
        if not (isinstance(error, ModelError) and (billed := error.billed)):
            await ledger.release(reservation)
            raise
        cost = reservation.amount if error.broken else model.cost(billed)
        await ledger.settle(reservation, Usage(input_tokens=billed.input, output_tokens=billed.output, cost_usd=cost))
        if error.broken:
            await _explain_reservation(step, model, reservation, "broke off")
        raise


async def _explain_reservation(step: Step, model: ChatModel, reservation: Reservation, what: str) -> None:
    if reservation.amount:
        text = (
            f"A call to {model.profile.name} {what} before its cost was known. It counts as {reservation.amount:.4f} "
            "USD, the most that it could cost; the provider has probably charged less."
        )
        await step.report("notice", f"{step.key}:reservation:{reservation.id}", text=text)


async def _note_charge(step: Step, model: ChatModel, tokens: Tokens) -> None:
    """Store a charge that was above the model's price, so that a resumed run reserves enough too."""
    if model.allow_for(tokens):
        call = [tokens.input, tokens.output, tokens.cached, str(tokens.charge)]
        await step.services.journal.finish(keys.dearest_call(model=model.profile.name), call)
        await step.notice(f"{model.profile.name} costs more than its known price, so more is reserved for each call.")


async def _recall_charges(step: Step, model: ChatModel) -> None:
    if (name := model.profile.name) not in step.run.charges_recalled:
        if call := await step.services.journal.outcome(keys.dearest_call(model=name)):
            model.allow_for(Tokens(*call[:3], charge=Decimal(call[3])))
        step.run.charges_recalled.add(name)


def _last_fault(request: Request) -> str | None:
    replies = (message for message in reversed(request.messages) if isinstance(message, AIMessage))
    return next((reply.response_metadata.get("fault") for reply in replies), None)


def _affordable(model: ChatModel, size: int, wanted: int, money: Decimal) -> int:
    reading = model.greatest_cost(size, 0)
    return int(wanted * (money - reading) / (model.greatest_cost(size, wanted) - reading))


def _stored(reply: Reply, key: str) -> dict[str, Any]:
    message = reply.message.model_dump(include={"content", "additional_kwargs", "response_metadata"})
    message["response_metadata"] |= {"fault": reply.fault} if reply.fault else {}
    calls = [{**call, "id": short_id(key, index)} for index, call in enumerate(reply.message.tool_calls)]
    return {
        "message": message | {"id": short_id(key), "tool_calls": calls},
        "reasoning": reply.reasoning,
        "fault": reply.fault,
        "detail": reply.detail,
    }

"""One model call, as every node makes it: within the budget, retried, and never paid for twice."""

import dataclasses
import time
from decimal import Decimal
from typing import Any

from langchain_core.messages import AIMessage

from ..checkpoints.ledger import Reservation
from ..errors import RetinueError
from ..messages import short_id
from ..models.chat import ChatModel, ModelUnavailable, Reply, Request
from ..results import Usage
from ..tracing.exchanges import trace_exchange
from .budget import reserved
from .retries import with_retries
from .step import Step

_SHORTEST_USEFUL_REPLY = 256


async def ask_model(step: Step, name: str | None, request: Request, *, purpose: str, key: str = "") -> Reply:
    """`key` is the reply's in the journal, by default the step's. Ids come from it, as a provider's may repeat."""
    key = key or step.key
    stored = await step.services.journal.outcome(key)
    if stored is None:
        stored = await with_retries(step, name, lambda model: _attempt(step, key, model, request, purpose))
    reply = Reply(AIMessage(**stored["message"]), fault=stored["fault"], detail=stored["detail"])
    usage = (await step.services.ledger.usage(step.agent["goal"])).model_dump(mode="json")
    shown = {"text": reply.message.text, "reasoning": stored["reasoning"], "model": stored["model"]}
    claims = (str(call["args"].get("text", "")) for call in reply.message.tool_calls if call["name"] == "response")
    shown |= {"claim": next(claims, ""), "context": stored.get("context")}
    await step.report("reply", key, **shown, purpose=purpose, usage=usage, calls=len(reply.message.tool_calls))
    return reply


async def _attempt(step: Step, key: str, model: ChatModel, request: Request, purpose: str) -> dict[str, Any]:
    services, wanted = step.services, request.max_output or model.profile.max_output
    size = model.most_tokens(request) if model.greatest_cost(1, 1) else 0
    least, most = (model.greatest_cost(size, output) for output in (min(wanted, _SHORTEST_USEFUL_REPLY), wanted))
    async with reserved(step, purpose, model.profile.name, least=least, most=most, steps=1) as reservation:
        if reservation.amount < most:
            request = dataclasses.replace(request, max_output=_affordable(model, size, wanted, reservation.amount))
        start = time.time()
        try:
            reply = await model.complete(request, lambda kind, text: step.part(kind, key, text))
        except RetinueError as error:
            services.reporter.forget(key)
            await _settle_failure(step, reservation, error)
            raise
        stored = services.mask.within(_stored(reply, key)) | {"model": model.profile.name}
        tokens = reply.tokens
        stored["context"] = {"used": tokens.input + tokens.output, "size": model.profile.window}
        used = Usage(model_calls=1, input_tokens=tokens.input, output_tokens=tokens.output, cost_usd=model.cost(tokens))
        await services.ledger.settle(reservation, used, lambda sql: services.journal.record(sql, key, stored))
        trace_exchange(key, request, reply, used.cost_usd, start)
        return stored


async def _settle_failure(step: Step, reservation: Reservation, error: RetinueError) -> None:
    if isinstance(error, ModelUnavailable) and error.billed:
        # The provider may have written more than arrived, so the whole reservation stands. It is not a step.
        used = Usage(input_tokens=error.billed.input, output_tokens=error.billed.output, cost_usd=reservation.amount)
        await step.services.ledger.settle(reservation, used)
    else:
        await step.services.ledger.release(reservation)


def _affordable(model: ChatModel, size: int, wanted: int, money: Decimal) -> int:
    reading = model.greatest_cost(size, 0)
    return int(wanted * (money - reading) / (model.greatest_cost(size, wanted) - reading))


def _stored(reply: Reply, key: str) -> dict[str, Any]:
    message = reply.message.model_dump(include={"content", "additional_kwargs", "response_metadata"})
    calls = [{**call, "id": short_id(key, index)} for index, call in enumerate(reply.message.tool_calls)]
    return {
        "message": message | {"id": short_id(key), "tool_calls": calls},
        "reasoning": reply.reasoning,
        "fault": reply.fault,
        "detail": reply.detail,
    }

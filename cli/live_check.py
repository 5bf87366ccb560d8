"""`retinue doctor --live`: three real requests that show whether the planner's model works as Retinue needs."""

import base64
import secrets
import struct
import zlib
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from decimal import Decimal

from langchain_core.messages import AnyMessage, HumanMessage

from ..agent.images import with_images
from ..checkpoints.ledger import Caps, Expense, Ledger, Reservation
from ..checkpoints.sqlite import SqliteDatabase
from ..errors import RetinueError, UsageError
from ..messages import answer_to, excerpt, short_id
from ..models.catalog import Models
from ..models.chat import ChatModel, ModelError, Reply, Request, Tokens, ToolSpec
from ..prompts.templates import Prompts
from ..results import Usage
from ..settings import LOCAL_USER, Settings
from .diagnosis import Finding, Level

Remark = tuple[Level, str]
_CALLS = 3
_REPLY_TOKENS = 2048
_USUAL_REPLY = 200
_PADDING_LINES, _LOCAL_PADDING_LINES = 420, 20  # some providers cache only from 4,096 tokens; a CPU reads slowly
_COLOURS = {"red": (255, 0, 0), "green": (0, 160, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0)}
_SIDE = 128
# An open object, as `use_tool` has: a provider that closes it sends `{}`, and no tool of the library would work.
_PARAMETERS = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": True}},
    "required": ["name", "arguments"],
}


async def check_live(settings: Settings, announce: Callable[[str], None]) -> list[Finding]:
    """`announce` is told what will be spent before anything is."""
    prompts = Prompts(settings.home)
    async with (
        aclosing(Models(settings, prompts, on_notice=announce)) as models,
        aclosing(SqliteDatabase(settings.home)) as database,
    ):
        try:
            model = await models.get()
        except RetinueError as error:
            return [Finding("tool call", "error", str(error))]
        priced = any(offer.price for offer in await models.offers() if offer.name == model.profile.name)
        check = _LiveCheck(settings, prompts, model, Ledger(database, LOCAL_USER))
        announce(check.forecast())
        return await check.run(priced=priced)


class _LiveCheck:
    def __init__(self, settings: Settings, prompts: Prompts, model: ChatModel, ledger: Ledger) -> None:
        self._prompts, self._model, self._ledger = prompts, model, ledger
        self._caps = Caps(_CALLS, settings.budget, settings.daily_budget)
        self._expense = Expense("doctor", secrets.token_hex(8), "root", "", "doctor", model.profile.name, steps=1)
        lines = _LOCAL_PADDING_LINES if model.profile.local else min(_PADDING_LINES, model.profile.window // 40)
        tools = [ToolSpec("use_tool", prompts.render("doctor/tool"), _PARAMETERS)]
        limit = min(_REPLY_TOKENS, model.profile.max_output)
        self._request = Request(prompts.render("doctor/system", lines=lines), [], tools, max_output=limit)
        self._transcript: list[AnyMessage] = []
        self._used: list[Tokens] = []
        self._within_reservations = True

    def forecast(self) -> str:
        model, request = self._model, self._request
        usual = _CALLS * model.cost(Tokens(model.estimate(request), _USUAL_REPLY))
        cost = f"about {usual:.2f} USD" if usual >= Decimal("0.01") else "under 0.01 USD" if usual else "nothing"
        return f"Sending up to {_CALLS} real requests to {model.profile.name}. They should cost {cost}."

    async def run(self, *, priced: bool) -> list[Finding]:
        findings: list[Finding] = []
        for subject, look in (("tool call", self._call), ("2nd turn", self._second_turn), ("image", self._image)):
            try:
                findings.append(Finding(subject, *await look()))
            except RetinueError as error:
                findings.append(Finding(subject, "error", str(error)))
                if not self._used:  # the others would fail alike
                    return findings
        return [*findings, Finding("cache", *self._cache()), Finding("cost", *self._cost(priced))]

    async def _call(self) -> Remark:
        door = 100 + secrets.randbelow(900)
        goal = HumanMessage(self._prompts.render("doctor/call", door=door))
        reply = await self._ask([goal])
        if not reply.message.tool_calls:
            return "error", f"The model made no call. {_said(reply)}"
        calls = [call | {"id": short_id(door, number)} for number, call in enumerate(reply.message.tool_calls)]
        self._transcript += [goal, reply.message.model_copy(update={"tool_calls": calls})]
        if str(door) not in str(arguments := reply.message.tool_calls[0]["args"].get("arguments")):
            return "error", f"The call's arguments should hold {door}, but they are {excerpt(str(arguments), 200)}."
        return "ok", f"A {self._model.profile.protocol} call came with its nested arguments."

    async def _second_turn(self) -> Remark:
        if not self._transcript or (last := self._transcript[-1]).type != "ai":
            return "warning", "Not tried, since there was no call to answer."
        code = str(100_000 + secrets.randbelow(900_000))
        results = [answer_to(call, code, ok=True) for call in last.tool_calls]
        if code not in _content(reply := await self._ask([*self._transcript, *results])):
            return "error", f"The model did not repeat the tool's result, {code}. {_said(reply)}"
        return "ok", "The provider took its own reply back, and the model read the tool's result."

    async def _image(self) -> Remark:
        if not self._model.profile.vision:
            return "warning", "Not tried, since the model is not known to see; if it does, set `vision = true`."
        colour = secrets.choice(list(_COLOURS))
        url = f"data:image/png;base64,{base64.b64encode(_square_png(_COLOURS[colour])).decode()}"
        reply = await self._ask([with_images(HumanMessage(self._prompts.render("doctor/image")), [url])])
        if [name for name in _COLOURS if name in _content(reply).lower()] != [colour]:
            return "error", f"The model was shown a {colour} image. {_said(reply)}"
        return "ok", f"The model saw that the image is {colour}."

    def _cache(self) -> Remark:
        if len(self._used) < 2:
            return "warning", "Not tried, since it takes two replies."
        if not (best := max(self._used[1:], key=lambda tokens: tokens.cached)).cached:
            return "error", "No cached tokens were reported, so each step may pay for its whole input. Try again."
        return "ok", f"{best.cached:,} of {best.input:,} input tokens came from the cache."

    def _cost(self, priced: bool) -> Remark:
        total = f"{sum(map(self._model.cost, self._used)):.4f} USD"
        if not self._within_reservations:
            return "error", f"{total}. A call cost more than was reserved for it; set a higher `price`."
        if all(tokens.charge is not None for tokens in self._used):
            return "ok", f"{total}, as the provider reported it."
        if any(tokens.estimated for tokens in self._used):
            return "error", f"About {total}. The provider reported no usage, so tokens are estimated."
        if not priced:
            return "error", f"{total} at an assumed price; set `price`."
        counts = f"{sum(t.input for t in self._used):,} tokens in and {sum(t.output for t in self._used):,} out"
        return "ok", f"{total} for {counts}. Compare that with the provider's own record."

    async def _ask(self, messages: list[AnyMessage]) -> Reply:
        """One call, with no retry, within the budgets and entered in the ledger."""
        model, request = self._model, replace(self._request, messages=list(messages))
        most = model.greatest_cost(model.most_tokens(request), request.max_output or 0)
        reservation = await self._ledger.reserve(self._expense, most, most, self._caps)
        if not isinstance(reservation, Reservation):
            raise UsageError(f"A call could cost {most:.2f} USD, which `{reservation}` does not allow.")
        try:
            reply = await model.complete(request)
        except ModelError as error:
            if not error.billed:
                await self._ledger.release(reservation)
            raise
        tokens, cost = reply.tokens, model.cost(reply.tokens)
        used = Usage(model_calls=1, input_tokens=tokens.input, output_tokens=tokens.output, cost_usd=cost)
        await self._ledger.settle(reservation, used)
        self._used.append(tokens)
        self._within_reservations &= cost <= most
        return reply


def _square_png(colour: tuple[int, int, int]) -> bytes:
    """Written here, since the core install has no imaging library."""
    header, rows = struct.pack(">IIBBBBB", _SIDE, _SIDE, 8, 2, 0, 0, 0), (b"\0" + bytes(colour) * _SIDE) * _SIDE
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _content(reply: Reply) -> str:
    """A model that writes its calls as text may have to give its answer as one."""
    return " ".join([reply.message.text, *(str(call["args"]) for call in reply.message.tool_calls)])


def _said(reply: Reply) -> str:
    return reply.detail or f"It said: {' '.join(excerpt(_content(reply), 200).split())}"

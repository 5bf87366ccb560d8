"""A chat model: renders a request in its protocol, sends it over its wire, and learns what its server refuses."""

import asyncio
from collections.abc import Awaitable, Callable, Set
from dataclasses import replace
from decimal import Decimal
from functools import partial

from langchain_core.messages import SystemMessage

from ..messages import kind_of
from ..prompts.templates import Prompts
from ..settings import ModelSettings, ReplyProtocol
from .chat import ContextOverflow, ModelError, OnDelta, Profile, Reply, Request, RequestRejected, Tokens
from .connection import Address
from .faults import counts_the_reply, explain, quirk_for, unreadable_call
from .images import has_images, with_images_scaled
from .omissions import images_in, thinking_in, without
from .prices import Billing, Tariff
from .profiles import longest_reply
from .protocols import call_schema, declarations, has_thought, instructions, read_reply
from .sizes import Meter, estimate_input, estimate_text
from .thinking import ThinkingStream, split_thinking
from .transcript import Renderer, Style
from .wire import Incoming, Outgoing, Rejection, StreamError, Wire

_LONGEST_THOUGHT = 64_000


class Client:
    """The one implementation of `ChatModel`."""

    def __init__(
        self,
        profile: Profile,
        model: ModelSettings,
        address: Address,
        tariff: Tariff,
        prompts: Prompts,
        wire: Wire,
        *,
        notify: Callable[[str], None],
        responses: Callable[[], Awaitable[Wire]] | None = None,
        true_window: Callable[[], Awaitable[int | None]] | None = None,
    ) -> None:
        """`responses` gives the wire for a model that needs it. `true_window` is asked once the model is loaded."""
        self.profile = profile
        self._model, self._address, self._prompts, self._wire = model, address, prompts, wire
        self._billing = Billing(tariff)
        self._notify, self._responses, self._true_window = notify, responses, true_window
        self._renderer = Renderer(prompts)
        self._meter = Meter(model.model or "")
        self._quirks: frozenset[str] = frozenset()
        self._omitted: set[int] = set()
        self._accepted_images: set[int] = set()

    async def complete(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        on_trial: set[int] = set()  # left out to see whether they are what the server refuses
        suspects: list[set[int]] | None = None
        while True:
            protocol, origin = self._protocol(request), self._origin(request)
            outgoing = self._outgoing(request, on_trial)
            held = protocol == "json" and bool(request.tools)  # half a JSON object is nothing to show
            stream = ThinkingStream(on_delta, prose=not held) if on_delta else None
            incoming = Incoming(stream, held, on_answer=partial(on_delta, "text") if on_delta else None)
            try:
                await self._wire.send(await self._sendable(outgoing), incoming)
                break
            except Rejection as rejection:
                if words := unreadable_call(rejection, self._address):
                    incoming.finish, incoming.detail = "malformed", f"{words}."
                    break
                if not incoming.words and await self._adapt(rejection, outgoing):
                    continue
                error = self._explained(rejection, outgoing, incoming)
                suspects = self._suspects(outgoing) if suspects is None else suspects
                if isinstance(error, RequestRejected) and not error.billed and suspects:
                    on_trial = suspects.pop(0)
                elif not (isinstance(error, ContextOverflow) and self._make_room(error, rejection, outgoing)):
                    raise error from None
        self._learn(request, outgoing, incoming, on_trial)
        reply = read_reply(request, incoming, incoming.tokens or self._guess(outgoing, incoming), protocol, origin)
        if stream:
            stream.flush()
        if on_delta and held and not reply.fault:
            shown = "\n".join(filter(None, [incoming.reasoning.strip(), split_thinking(incoming.text)[0]]))
            if thoughts := reply.reasoning.removeprefix(shown):
                on_delta("reasoning", thoughts)
            if reply.message.text:
                on_delta("text", reply.message.text)
        if self._true_window:
            ask, self._true_window = self._true_window, None
            self._resize(await ask())
        if incoming.finish == "length" and has_thought(incoming):
            self._lengthen(outgoing.max_output)
        return reply

    def estimate(self, request: Request) -> int:
        return estimate_input(self._outgoing(request))

    def most_tokens(self, request: Request) -> int:
        return self._meter.most(self._outgoing(request))

    def cost(self, tokens: Tokens) -> Decimal:
        return self._billing.cost(tokens)

    def greatest_cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        return self._billing.greatest_cost(input_tokens, output_tokens)

    def allow_for(self, tokens: Tokens) -> bool:
        return self._billing.allow_for(tokens)

    def _origin(self, request: Request) -> str:
        """Claude signs its thinking with all that came before, so what it thought before a compaction is void."""
        signs = self._wire.dialect == "anthropic" or "claude" in (self._model.model or "")
        digests = [str(message.id) for message in request.messages if kind_of(message) == "digest"] if signs else []
        return ":".join([self._wire.dialect, self.profile.name, *digests])

    def _protocol(self, request: Request) -> ReplyProtocol:
        """Some APIs refuse past calls in a request that declares no tools, so there they are written as text."""
        if self.profile.protocol != "native" or request.tools:
            return self.profile.protocol
        return "json" if any(message.type == "tool" for message in request.messages) else "native"

    def _outgoing(self, request: Request, on_trial: Set[int] = frozenset()) -> Outgoing:
        protocol, quirks, system, schema = self._protocol(request), self._quirks, request.system, request.schema
        if request.tools and protocol != "native":
            system = f"{system}\n\n{instructions(self._prompts, protocol, request.tools)}".lstrip()
            schema = call_schema(request) if protocol == "json" else None
        temperature = self._model.temperature if request.temperature is None else request.temperature
        style = Style(protocol, self.profile.vision, self._origin(request), quirks)
        turns = self._renderer.turns(system, request.messages, style)
        if omitted := self._omitted | on_trial:
            turns = without(turns, omitted, self._prompts.render("protocols/stand_in", missing="refused image"))
        return Outgoing(
            turns=turns,
            tools=declarations(request.tools) if protocol == "native" else [],
            transcript=[SystemMessage(system), *request.messages],
            max_output=self._allowed(request.max_output or self.profile.max_output),
            temperature=None if "no_temperature" in quirks else temperature,
            schema=None if "no_schema" in quirks else schema,
            grammar=None if "no_grammar" in quirks else request.grammar,
            stop=() if "no_stop" in quirks else request.stop,
            quirks=quirks,
            fixed_turns=bool(system) + request.examples,
        )

    async def _sendable(self, outgoing: Outgoing) -> Outgoing:
        window = self.profile.window
        # A transcript is fitted to leave a quarter of the window, so a longer reply may not have room.
        if outgoing.max_output > window // 4:
            room = max(window // 4, window - estimate_input(outgoing))
            outgoing = replace(outgoing, max_output=min(outgoing.max_output, room))
        if has_images(outgoing.turns):
            outgoing = replace(outgoing, turns=await asyncio.to_thread(with_images_scaled, outgoing.turns))
        return outgoing

    def _suspects(self, sent: Outgoing) -> list[set[int]]:
        """What to try leaving out of a request that was refused: its new images, its thinking, then all of both."""
        images, thinking = images_in(sent.turns), thinking_in(sent.turns)
        trials = [images - self._accepted_images, thinking, images | thinking]
        return [trial for number, trial in enumerate(trials) if trial and trial not in trials[:number]]

    def _learn(self, request: Request, sent: Outgoing, incoming: Incoming, left_out: set[int]) -> None:
        """Note what a request that was answered shows."""
        if left_out and left_out & images_in(self._outgoing(request).turns):
            self._notify(f"{self.profile.name} refused a request with an image, so that image is left out.")
        self._omitted |= left_out
        self._accepted_images |= images_in(sent.turns)
        if incoming.tokens:
            self._meter.record(sent, incoming.tokens.input)

    def _lengthen(self, reached: int) -> None:
        """Thinking counts against the reply's limit, so a limit that it used up rises, unless the user set it."""
        longer = self._allowed(min(4 * reached, self.profile.window // 2, _LONGEST_THOUGHT))
        longer = min(longer, self.profile.output_ceiling or longer)
        if not self._model.max_output_tokens and reached >= self.profile.max_output and longer > reached:
            self.profile = replace(self.profile, max_output=longer)
            self._notify(f"{self.profile.name} needs room to think, so its replies may now have {longer:,} tokens.")

    def _make_room(self, error: ContextOverflow, rejection: Rejection, sent: Outgoing) -> bool:
        """Ask for a shorter reply, if that alone brings the request under the limit that the server named."""
        if error.billed or not error.window or not counts_the_reply(rejection):
            return False
        shorter = min(longest_reply(self._model, error.window), error.window // 4)
        if shorter >= sent.max_output or estimate_input(sent) + shorter > error.window:
            return False
        self._quirks |= {f"max_output={shorter}"}
        self.profile = replace(self.profile, max_output=self._allowed(self.profile.max_output))
        self._notify(f"{self.profile.name} takes {error.window:,} tokens at once, so replies are held to {shorter:,}.")
        return True

    async def _adapt(self, rejection: Rejection, sent: Outgoing) -> bool:
        """Remember the server's complaint, if there is a way around it. Each is tried once, so this ends."""
        quirk, name = quirk_for(rejection, sent.quirks), self.profile.name
        if quirk is None or (quirk == "responses" and not self._responses):
            return False
        if quirk in self._quirks:  # a parallel call has just learned it
            return True
        if quirk == "responses" and self._responses:
            self._wire = await self._responses()
        self._quirks |= {quirk}
        if quirk == "no_tools" and self.profile.protocol == "native":
            self.profile = replace(self.profile, protocol="code" if self.profile.small else "json")
            self._notify(f"{name} takes no tool calls here, so it will write them as text.")
        elif quirk == "no_images" and self.profile.vision:
            self.profile = replace(self.profile, vision=False)
            self._notify(f"{name} refused an image, so images are left out.")
        elif quirk.startswith("max_output="):
            self.profile = replace(self.profile, max_output=self._allowed(self.profile.max_output))
        elif quirk in ("no_temperature", "no_reasoning_effort") and getattr(self._model, quirk[3:]) is not None:
            self._notify(f"{name} does not take `{quirk[3:]}`, so it is left out.")
        return True

    def _explained(self, rejection: Rejection, outgoing: Outgoing, incoming: Incoming) -> ModelError:
        error = explain(rejection, self._address, self._model.model or self.profile.name, begun=incoming.begun)
        error.broken = incoming.begun and rejection.status is None and not isinstance(rejection, StreamError)
        if error.broken or incoming.words:  # usage that was reported on the way counts only the start of the reply
            guess, told = self._guess(outgoing, incoming), incoming.tokens
            error.billed = replace(told, output=max(told.output, guess.output)) if told else guess
        if isinstance(error, ContextOverflow) and error.window and error.window < self.profile.window:
            self._resize(error.window)
        return error

    def _resize(self, window: int | None) -> None:
        if window:
            longest = self._allowed(longest_reply(self._model, window))
            self.profile = replace(self.profile, window=window, max_output=longest)

    def _allowed(self, max_output: int) -> int:
        caps = [int(quirk.partition("=")[2]) for quirk in self._quirks if quirk.startswith("max_output=")]
        return min([max_output, *caps])

    def _guess(self, outgoing: Outgoing, incoming: Incoming) -> Tokens:
        """For a server that reports no usage. It never passes what was reserved for the call."""
        given = min(estimate_input(outgoing), self._meter.most(outgoing))
        return Tokens(given, min(estimate_text(incoming.words), outgoing.max_output), estimated=True)

"""What the rest of Retinue knows of a chat model. Transcripts have one form, whatever protocol the model speaks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, Protocol

from langchain_core.messages import AIMessage, AnyMessage

from ..errors import RetinueError, UsageError
from ..settings import ReplyProtocol

OnDelta = Callable[[Literal["text", "reasoning"], str], None]
Fault = Literal["cut_off", "overthought", "refused", "unreadable", "empty"]
"""`overthought` is a reply that reached its limit while the model was still thinking."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Profile:
    """What is known of a model: from the settings, then its server, then its name."""

    name: str
    window: int
    max_output: int
    protocol: ReplyProtocol
    vision: bool = False
    local: bool = False
    small: bool = False
    """Too small to steer a long task or to judge one. It gets the strategy in `small_model/`."""
    strength: float = 0
    resource: float = 0
    dearer_past: int | None = None
    """The size of request past which each input token costs more."""
    output_ceiling: int | None = None
    """The longest reply that its server or package allows, if that is known."""
    guided: bool = False
    """It can plan and judge if its prompts are short and a grammar holds its replies. See `small_model/guided.py`."""


@dataclass(frozen=True)
class Tokens:
    """`input` includes `cached` and `cache_write`; `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0
    charge: Decimal | None = None
    """What the provider says that the call cost, in US dollars."""
    estimated: bool = False
    """The provider gave no counts."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[AnyMessage]
    """Human messages, AI messages with `tool_calls`, and a tool message for each of those."""
    tools: Sequence[ToolSpec] = ()
    """The listed tools. With none, the reply is plain text and is not searched for calls."""
    unlisted: frozenset[str] = frozenset()
    """The names of other tools that may be called."""
    max_output: int | None = None
    temperature: float | None = None
    """Overrides the settings, as for a second try that should differ from the first."""
    schema: dict[str, Any] | None = None
    """A JSON schema for a reply with no tools, enforced where the server can."""
    grammar: str | None = None
    """A GBNF grammar for the reply, enforced where the server can."""
    stop: Sequence[str] = ()
    examples: int = 0
    """How many of the first messages are worked examples, which are the same for every goal."""


@dataclass(frozen=True)
class Reply:
    message: AIMessage
    """Ready for the transcript: prose in `content`, calls in `tool_calls`, and whatever the provider needs back."""
    tokens: Tokens = field(default_factory=Tokens)
    reasoning: str = ""
    fault: Fault | None = None
    """Why the reply cannot be used. It then has no calls."""
    detail: str = ""


@dataclass(frozen=True)
class DownloadProgress:
    """How far the download or conversion of an embedded model has come, in bytes."""

    label: str
    done: int
    total: int


class ChatModel(Protocol):
    profile: Profile

    async def complete(self, request: Request, on_delta: OnDelta | None = None) -> Reply:
        """Make exactly one streamed request. Raises one of the errors below."""
        ...

    def estimate(self, request: Request) -> int:
        """About how many input tokens the request has, erring high. Quick enough for every step."""
        ...

    def most_tokens(self, request: Request) -> int:
        """A bound on the input tokens that can be billed for the request."""
        ...

    def cost(self, tokens: Tokens) -> Decimal: ...

    def greatest_cost(self, input_tokens: int, output_tokens: int) -> Decimal:
        """The most that a call of this size can cost, whatever is cached."""
        ...

    def allow_for(self, tokens: Tokens) -> bool:
        """Raise `greatest_cost` to cover what the provider charged for `tokens`. Returns whether it had to rise."""
        ...


class ModelError(RetinueError):
    """A model call that gave no reply."""

    billed: Tokens | None = None
    """What the provider may charge for the part of a reply that it sent."""
    broken: bool = False
    """The connection was lost, so the provider may have written more than arrived."""


class ModelUnavailable(ModelError):
    """A passing fault: 429, 5xx, a time-out, no connection or a broken stream."""

    def __init__(self, message: str, *, retry_after: float | None = None, billed: Tokens | None = None) -> None:
        super().__init__(message)
        self.retry_after, self.billed = retry_after, billed


class QuotaSpent(ModelError):
    """The account has no credit or quota left, so trying again is useless."""


class ContextOverflow(ModelError):
    """The provider says that the request is too long. `window` is its limit, if it named one."""

    def __init__(self, message: str, *, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class ModelRefused(ModelError, UsageError):
    """The key, the model's name or another setting is wrong."""


class RequestRejected(ModelRefused):
    """The request was refused for a reason that is not understood. It may lie in the transcript or in a setting."""

"""How a run ends, as the command line, the Python entry points and the servers all report it."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, PlainSerializer

Status = Literal["achieved", "answered", "failed", "unverified", "paused"]
Scope = Literal["once", "thread", "project"]
EXIT_CODES: dict[Status, int] = {"achieved": 0, "answered": 0, "failed": 1, "unverified": 3, "paused": 4}


class Usage(BaseModel):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: Annotated[Decimal, PlainSerializer(float, when_used="json")] = Decimal(0)


class Evidence(BaseModel):
    """One thing that the verifier did, and what it saw. `recorded` marks a call of the agent's, from the journal."""

    source: Literal["check", "verifier", "recorded"]
    action: str
    ok: bool
    output: str


class Criterion(BaseModel):
    """One thing that the user's words require, and the verifier's ruling on it."""

    text: str
    met: bool | None = None
    """`None` where nothing could settle it."""
    evidence: int | None = None
    """The index in `Result.evidence` of the observation that settles it."""
    note: str = ""


class Service(BaseModel):
    """A job that was still running in a terminal when the run ended."""

    command: str
    ports: list[int] = []
    state: Literal["kept", "ended", "running"]
    """`kept` outlives the goal, until `retinue stop`. `running` goes on through a pause."""


class Pending(BaseModel):
    """Something that a paused run waits for. An answer names it by `id`."""

    id: str
    kind: Literal["question", "approval", "plan", "limit", "model", "stop"]
    agent: str
    text: str
    tool: str | None = None
    arguments: dict[str, Any] | None = None
    scopes: dict[Scope, str] = {}
    """For a request for access: how long an approval can hold, each in words."""
    diff: str = ""
    """For a call that writes or edits a file: what it would change."""
    grantable: bool = False
    """For a call: whether an approval can cover the tool's later calls, in the thread or the project."""

    @property
    def answerable(self) -> bool:
        """Whether it takes an answer. The others pass by themselves, or with a change of settings."""
        return self.kind in ("question", "approval", "plan") or (self.kind == "limit" and self.arguments is not None)


class Answer(BaseModel):
    """A person's reply to what is pending. `text` is the answer to a question, or the reason for a refusal."""

    decision: Literal["respond", "approve", "edit", "reject"] = "respond"
    text: str = ""
    arguments: dict[str, Any] | None = None
    scope: Scope = "once"


class Result(BaseModel):
    thread_id: str
    status: Status
    answer: str = ""
    reason: str = ""
    evidence: list[Evidence] = []
    criteria: list[Criterion] = []
    tests_changed: list[str] = []
    """The tests, and other files that decide a check, that the work changed."""
    pending: list[Pending] = []
    usage: Usage = Usage()
    files_changed: list[str] = []
    not_covered: dict[str, str] = {}
    """The files that undo cannot restore and the folders where it may miss a change, each with the reason."""
    services: list[Service] = []
    installed: list[str] = []
    """The packages that the goal installed in Retinue's own environment, which the user's shell does not have."""
    output: Any = None
    """The answer as a value, where the goal had an output schema."""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

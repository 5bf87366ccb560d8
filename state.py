"""The graph's state, which is the same at every depth.

A server's client can write any of it, so identity, approvals, spend and limits are not here: they are in storage.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from langchain_core.messages import AnyMessage, ToolCall
from langgraph.channels.delta import DeltaChannel
from typing_extensions import TypedDict  # on Python 3.11, Studio's JSON schema cannot be made of `typing`'s

from .messages import merge_messages
from .results import Criterion, Evidence, Status

ROOT = "root"

# A checkpoint holds only what was added, so disk grows with the steps and not with their square. A run starts by
# replaying the checkpoints since the last whole copy, so one is stored every 50 goals or 150 steps.
Messages = Annotated[list[AnyMessage], DeltaChannel(merge_messages, snapshot_frequency=100)]  # pyright: ignore[reportArgumentType]
Transcript = Annotated[list[AnyMessage], DeltaChannel(merge_messages, snapshot_frequency=300)]  # pyright: ignore[reportArgumentType]


class Agent(TypedDict):
    """Who is working, and on what."""

    path: str
    """Its place in the tree, such as `root/researcher-1`."""
    goal: str
    """The id of the user's goal, under which the whole tree's spend is counted."""
    model: NotRequired[str]
    """Its model, where that is not the planner's of the settings."""
    persona: NotRequired[str]
    """A persona that is fixed. Without one the Chameleon chooses."""
    role: NotRequired[str]
    """A role in free words, or a hired agent's own prompt."""
    assignment: NotRequired[str]
    """The calls that led from the root to this subordinate. Its slice is counted under them."""
    slice: NotRequired[str]
    """The US dollars that this assignment may spend."""
    window: NotRequired[int]
    """The window, where the provider has shown it to be smaller than was thought."""


class Poll(TypedDict):
    """A small model's poll that is under way. Its attempts are in the journal, under `key`."""

    key: str
    attempts: int
    characters: int


class GoalProgress(TypedDict):
    """What the graph remembers of the current goal, apart from the transcript."""

    message: str
    """The id of the message that set the goal."""
    wording: NotRequired[str]
    """A digest of that message's text, by which an edit of it is noticed."""
    heard: int
    """The number of the last mid-run message that was passed on."""
    persona: str
    recalled: list[str]
    turn: NotRequired[str]
    """The id of the last reply that `memory` has looked at."""
    recent: list[str]
    """Fingerprints of the last steps, for telling when the agent is stuck."""
    rejections: int
    failure: NotRequired[str]
    """Why the agent cannot go on. The verifier reports it."""
    poll: NotRequired[Poll]
    poll_gave_prose: NotRequired[bool]
    undo: NotRequired[str]
    """The name of the last undo or redo that the model was told of."""


class PlanStep(TypedDict):
    step: str
    state: Literal["pending", "active", "done"]


class Subordinate(TypedDict):
    agent: Agent
    conversation: str
    """The journal's key for its transcript, which would otherwise be saved again with each checkpoint."""
    order: int


class Verdict(TypedDict):
    status: Status
    answer: str
    reason: str
    evidence: list[dict[str, Any]]
    criteria: NotRequired[list[dict[str, Any]]]
    tests_changed: NotRequired[list[str]]


class GraphInput(TypedDict):
    messages: Messages
    """The conversation with the user, or with the superior: goals and final answers."""


class GraphOutput(GraphInput):
    result: dict[str, Any] | None
    """The fields of `retinue.Result`, once the goal has ended."""


class State(GraphOutput):
    """All but `messages` is absent until `memory` has taken up the first goal."""

    transcript: Transcript
    """What the planner's model sees: the goal, its calls, their results and notes."""
    agent: Agent
    progress: GoalProgress
    plan: list[PlanStep]
    subordinates: Annotated[dict[str, Subordinate], operator.or_]
    verdict: Verdict | None


class ToolTask(TypedDict):
    """One call, as it is sent to `tool_executor`."""

    agent: Agent
    call: ToolCall
    siblings: int
    """How many calls share the room for results, or the money for subordinates."""


class Delegation(ToolTask):
    """One call, as it is sent to `delegate`."""

    name: str
    earlier: Subordinate | None
    order: int
    whole_task: bool
    heard: int


@dataclass(frozen=True)
class Claim:
    """What the planner says it has done."""

    text: str = ""
    gave_up: bool = False
    calls: Sequence[ToolCall] = ()
    """The open calls that the verdict must answer."""
    hasty: bool = False
    """It was sent together with a call that then failed."""
    used_tools: bool = False
    acted: bool = False


@dataclass(frozen=True)
class Ruling:
    """What the verifier makes of a claim."""

    status: Literal["achieved", "answered", "failed", "unverified", "rejected"]
    reason: str = ""
    """For a rejection, the gap."""
    evidence: Sequence[Evidence] = ()
    criteria: Sequence[Criterion] = ()
    tests_changed: Sequence[str] = ()
    disputed: Sequence[str] = ()
    """The changed files without which the user's checks fail. The ruling holds only if a model accepts these."""

"""What a run reports as it goes. The terminal, `retinue show` and the web page all draw the same events."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal[
    "goal",  # text, model, persona; at the root also max_steps, budget, workspace and checks
    "message",  # text: the user wrote in mid-run
    # text, reasoning, model, purpose, calls (how many), usage (the goal's so far), claim (the text of a `response`),
    # context (the request's tokens as `used`, and the model's window as `size`),
    # billed (this call's own usage, with `cached_tokens`),
    # spent (the goal's US dollars, without what `usage` holds in reserve for other calls that are under way)
    "reply",
    "recall",  # text, count (0 if the text only lists who can be hired or delegated to)
    "plan",  # steps
    "call",  # id, tool, arguments, clock (the seconds that the goal has been worked on, without its pauses)
    "result",  # id, tool, ok, text, clock; for a file that was written or edited also diff
    "check",  # source, action, ok, output
    "verdict",  # status (or "rejected"), reason
    "pending",  # the fields of `Pending`
    "answer",  # id, step (the key of the step that asked), clock, and the fields of `Answer`
    "notice",  # text
    "final",  # the fields of `Result`, as soon as there is an answer, if memory is still to be updated
    "end",  # the fields of `Result`
    # The rest are parts of something that is still going on, and are not kept.
    "node",  # text: the node's name
    "text",  # text
    "reasoning",  # text
    "output",  # text
]


@dataclass(frozen=True)
class Event:
    kind: Kind
    agent: str
    data: dict[str, Any]
    key: str
    """The same when a step is run again, so that nothing is reported twice. Parts share the key of their whole."""
    time: float = field(default_factory=time.time)
    number: int = 0
    """Its place in the thread, from 1, once it is stored."""
    private: bool = False
    """A notice that quotes the user, a model or a program's output, and so stays out of a server's log."""


Listener = Callable[[Event], None]

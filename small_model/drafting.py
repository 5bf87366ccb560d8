"""Asks a small model for one fresh attempt at a goal, in a form that it cannot stray from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage

from ..agent.model_call import ask_model
from ..agent.step import Step
from ..checkpoints import keys
from ..models.chat import Request
from .grammars import IN_WORDS, one_program
from .programs import code_in, completed, with_imports
from .stubs import stub
from .task import Task

_AFTER_A_FUNCTION = ("\n\nprint(", "\n\nif __name__", "\n\nassert ", "\n\n#")  # examples of its use come next
_LONGEST = {"words": 300, "function": 300, "program": 400, "file": 1500}


@dataclass(frozen=True)
class Draft:
    text: str
    call: dict[str, Any] | None = None
    cut_off: bool = False


async def draft(
    step: Step,
    name: str | None,
    task: Task,
    messages: Sequence[AnyMessage],
    *,
    purpose: str,
    number: int,
    temperature: float,
    in_words: bool = False,
) -> Draft:
    """`messages` end with the goal and the request for code. Each attempt sends the same, so a prompt cache hits."""
    goal, path = task.goal, task.python_file
    given = stub(goal) if path else None
    form = "words" if in_words else "function" if given else "file" if path else "program"
    opening = f"{given.signature}\n    " if given else ""  # so that the model does not copy the goal's docstring
    request = Request(
        step.render("small/attempt_system", role=step.agent.get("role", "")),
        [*messages[:-1], HumanMessage(step.render("small/in_words", goal=goal))] if in_words else messages,
        max_output=_LONGEST[form],
        temperature=temperature,
        grammar=IN_WORDS if in_words else one_program(opening, comments=form == "file"),
        stop=_AFTER_A_FUNCTION if given else (),
    )
    reply = await ask_model(step, name, request, purpose=purpose, key=keys.attempt_reply(step=step.key, number=number))
    text = reply.message.text
    if reply.fault or in_words or not (code := code_in(text)):
        return Draft(text, cut_off=reply.fault is not None)
    code = with_imports(completed(given, code) if given else code)
    if path:
        return Draft(text, {"name": "write_file", "args": {"path": path, "content": code + "\n"}})
    return Draft(text, {"name": "code_execution_tool", "args": {"runtime": "python", "code": code}})

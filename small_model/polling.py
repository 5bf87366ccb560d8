"""A small model's first move: fresh attempts, each tried on a copy, until enough agree. Only the best is run for real.

Such a model seldom repairs its own code, and its mistakes scatter while its right answers coincide.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from langchain_core.messages import AIMessage, AnyMessage, ToolCall

from ..agent.limits import pause_if_due
from ..agent.step import Step
from ..checkpoints import keys
from ..errors import ToolError
from ..messages import excerpt, kind_of, last_turn, short_id
from ..models.chat import ChatModel
from ..state import Poll, State
from .agreement import final_number, is_number, states
from .arithmetic import false_sum
from .drafting import Draft, draft
from .replies import printed
from .tally import Attempt, Tally, has_room, tally
from .task import Task
from .trial import tried_once, try_out, value_of

_TEMPERATURE = 0.7
_MOST_PROSE = 3
_LONGEST_RECKONING = 1500  # characters of a goal, which is sent whole and must fit any window
_PROSE = "it has neither code nor a result"


def can_poll(step: Step, model: ChatModel, task: Task, state: State) -> bool:
    """Code that nobody has seen may be tried only where walls hold it, and where the user has not asked to see it."""
    first_move = kind_of(state["transcript"][-1]) == "goal" and not state["progress"].get("poll_gave_prose")
    free = step.services.sandboxed and not (step.settings.approvals or step.settings.plan)
    plain = step.settings.output_schema is None and task.source_file == task.python_file
    return model.profile.protocol == "code" and first_move and free and plain and task.needs_code


async def add_attempt(step: Step, task: Task, transcript: Sequence[AnyMessage], poll: Poll) -> Poll:
    """Ask for the poll's next attempt and try it on a copy, unless the journal already holds it."""
    await pause_if_due(step)
    number, start, reckoning = poll["attempts"], time.monotonic(), _is_reckoning(task)
    made = await draft(
        step,
        step.model_name,
        task,
        transcript,
        purpose="planner",
        number=number,
        temperature=_TEMPERATURE if number > reckoning else step.settings.temperature or 0,
        in_words=reckoning and number % 2 == 1,
    )
    attempt = await tried_once(step, number, partial(_timed, step, task, made, start))
    await step.notice(f"Attempt {number + 1}: {summary(attempt)}", private=True)
    return Poll(key=poll["key"], attempts=number + 1, characters=poll["characters"] + len(made.text))


async def count_votes(step: Step, poll: Poll) -> tuple[Tally, list[Attempt], bool]:
    """The tally so far, the attempts behind it, and whether the poll goes on."""
    tried = (keys.attempt_trial(step=poll["key"], number=number) for number in range(poll["attempts"]))
    attempts = [Attempt(**stored) for key in tried if (stored := await step.services.journal.outcome(key))]
    count = tally(attempts)
    gives_prose = len(attempts) == _MOST_PROSE and only_prose(attempts)
    return count, attempts, has_room(attempts, poll["characters"]) and not count.closed and not gives_prose


async def chosen(step: Step, best: Attempt, attempts: Sequence[Attempt]) -> AIMessage:
    """The planner's reply. The attempts are kept under its id, for the verifier."""
    id = short_id(step.key)
    await step.services.journal.finish(keys.poll(reply=id), [asdict(each) for each in attempts])
    if best.call is None:
        return AIMessage(best.output, id=id)
    call = ToolCall(name=best.call["name"], args=best.call["args"], id=short_id(step.key, 0))
    return AIMessage("", id=id, tool_calls=[call])


async def poll_behind(step: Step, reply: AIMessage) -> Tally | None:
    """The count of the poll that chose this reply, if one did."""
    stored = await step.services.journal.outcome(keys.poll(reply=reply.id))
    return None if stored is None else tally([Attempt(**each) for each in stored])


async def conclusion(step: Step, task: Task, transcript: Sequence[AnyMessage]) -> str | None:
    """The answer, once the chosen program has run for real. Asked to word it, the model would often change it."""
    turn = last_turn(transcript)
    if not (turn and turn.results) or turn.failures or turn.notes or turn.results[0].response_metadata.get("waiting"):
        return None
    count = await poll_behind(step, turn.reply)
    if not (count and count.best) or count.best.untried:
        return None
    text = printed(turn.results[0].text)
    if count.best.files:
        return step.render("small/changed", printed=text if count.best.output else "", paths=list(count.best.files))
    value = value_of(task, turn.reply.tool_calls[0]["args"].get("code", ""), text) or ""
    return f"{text}\n\nAnswer: {value}" if is_number(value) and not states(text, value, goal="") else text


def only_prose(attempts: Sequence[Attempt]) -> bool:
    """With no grammar to hold it, the model may rightly answer in words, as when it is asked for a poem."""
    return all(each.flaw == _PROSE for each in attempts)


def summary(attempt: Attempt) -> str:
    if attempt.flaw:
        return f"set aside: {excerpt(attempt.flaw, 200)}"
    if attempt.untried:
        return "it cannot be tried on a copy"
    if attempt.passed or attempt.failed:
        return f"passes {attempt.passed} of {attempt.passed + attempt.failed} tests"
    if attempt.files:
        return f"changes {excerpt(', '.join(attempt.files), 200)}"
    return f"comes to {excerpt(attempt.outcome, 200)}" if attempt.outcome else "it runs"


def _is_reckoning(task: Task) -> bool:
    """A calculation can also be worked out in words, which is a route with other mistakes."""
    return task.kind == "calculation" and len(task.goal) <= _LONGEST_RECKONING


async def _timed(step: Step, task: Task, made: Draft, start: float) -> Attempt:
    """The time is stored with the attempt, so that a resumed poll ends where it would have."""
    attempt = await _judge(step, task, made)
    return replace(attempt, seconds=time.monotonic() - start)


async def _judge(step: Step, task: Task, made: Draft) -> Attempt:
    if made.call is None:
        return _worded(task, made)
    try:
        return await try_out(step, task, made.call, checks=step.settings.checks if step.is_root else ())
    except ToolError:
        return Attempt(made.call, untried=True)


def _worded(task: Task, made: Draft) -> Attempt:
    value = final_number(made.text, task.goal)
    if made.cut_off and (_is_reckoning(task) or "```" in made.text or not made.text):
        return Attempt(flaw="it does not come to an end")
    if not (_is_reckoning(task) and value):
        return Attempt(flaw=_PROSE)
    if wrong := false_sum(made.text):
        return Attempt(flaw=f"it reckons {wrong}")
    return Attempt(output=made.text, outcome=value)

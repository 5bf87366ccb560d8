"""What the verifier is told: the user's words, the claim, what changed and the record of calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..agent.environment import describe_environment
from ..agent.firing import firing_briefing
from ..agent.step import Step
from ..agent.tool_call import fitted
from ..changes.net_diff import net_diff
from ..changes.tracking import Change
from ..messages import excerpt
from ..results import Evidence
from ..state import Claim, Ruling, State
from ..tools.variables import expanded
from .originals import unapproved_test_edits
from .record import Record, read_record
from .work import Work

_LISTED_CHANGES = 40
_DIFF_CHARS = 12_000
_RECORD_CHARS = 8000


@dataclass(frozen=True)
class ReviewInput:
    """Templates know it as `case`."""

    message: str
    """The id of the message that set the goal."""
    goal: str
    earlier: Sequence[str]
    """The end of the conversation before this goal, which a follow-up may refer to."""
    later_messages: Sequence[str]
    """What the user sent in mid-run, as far as the agent has read it. A newer message holds the verdict back."""
    claim: str
    checks: Sequence[Evidence]
    """The user's checks that passed."""
    changes: Sequence[Change]
    more_changes: int
    preferences: str
    role: str
    """A hired agent's own prompt, which a brief may refer to."""
    diff: str
    test_edits: Sequence[str]
    test_diff: str
    disputed: Sequence[str]
    """The changed files without which the user's checks fail."""
    record: Record
    recorded: Sequence[str]
    """The last of the record's calls, as many as there is room for."""
    environment: str
    workspace: str
    sandbox: str
    is_outside: bool
    changes_known: bool

    @property
    def user_words(self) -> list[str]:
        return [self.goal, *self.later_messages, *(answer for _, answer in self.record.answers)]

    @property
    def letters(self) -> Sequence[str]:
        """The name of `later_messages` in users' copies of earlier templates."""
        return self.later_messages


async def gather_review_input(
    step: Step, state: State, claim: Claim, checked: Ruling | None, work: Work, *, room: int
) -> ReviewInput:
    goal_id, mask = step.run.goal, step.services.mask
    *earlier, request = state["messages"]
    changes, record = await work.changes.changed(goal_id), await read_record(step)
    disputed = checked.disputed if checked else ()
    tests = disputed or [change.path for change in await unapproved_test_edits(step, work, goal="")]
    others = [change.path for change in changes[:_LISTED_CHANGES] if change.path not in tests]
    diff, test_diff = [mask(await net_diff(work.changes, goal_id, paths)) for paths in (others, tests)]
    answer = await expanded(step.services.variables, claim.text)
    passed = [each for each in checked.evidence if each.ok] if checked else []
    sent = await step.services.inbox.after(0)
    preferences = await memory.preferences() if (memory := step.services.memory) and not work.is_outside else []
    surroundings = [await describe_environment(step, for_verifier=True), await firing_briefing(step, for_verifier=True)]
    return ReviewInput(
        message=state["progress"]["message"],
        goal=await fitted(step, f"{step.key}:goal", "goal", request.text, room // 2),
        earlier=[f"{message.type}: {excerpt(message.text, room // 24)}" for message in earlier[-4:]],
        later_messages=[mask(each.text) for each in sent if each.number <= state["progress"]["heard"]],
        claim=await fitted(step, f"{step.key}:claim", "response", answer, room // 2),
        checks=[each.model_copy(update={"output": excerpt(each.output, 300)}) for each in passed],
        changes=changes[:_LISTED_CHANGES],
        more_changes=max(0, len(changes) - _LISTED_CHANGES),
        preferences=mask(excerpt("\n".join(f"- {each.text}" for each in preferences), room // 8)),
        role=excerpt(step.agent.get("role", ""), room // 8),
        diff=excerpt(diff, min(_DIFF_CHARS, room // 8)),
        test_edits=tests,
        test_diff=await fitted(step, f"{step.key}:tests", "diff", test_diff, max(1000, room // 4)),
        disputed=disputed,
        record=record,
        recorded=record.latest(min(_RECORD_CHARS, room // 8)),
        environment=mask("\n".join(filter(None, surroundings))),
        workspace=str(step.settings.workspace),
        sandbox=step.services.sandbox,
        is_outside=work.is_outside,
        changes_known=work.changes_known,
    )

"""What became of each task, and the figures over many."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, SerializeAsAny, computed_field

from ...results import EXIT_CODES, Status, Usage


class Outcome(BaseModel):
    id: str
    family: str
    status: Status | Literal["error"]
    """The agent's own verdict, or `error` where the task could not be run."""
    solved: bool
    """Whether the task's check passed, whatever the agent said."""
    answer: str
    reason: str
    check_output: str
    usage: Usage
    started: datetime
    seconds: float
    """The agent's time, without the check's."""
    thread_id: str

    @computed_field
    @property
    def claimed(self) -> bool:
        return self.status != "error" and EXIT_CODES[self.status] == 0

    @computed_field
    @property
    def false_done(self) -> bool:
        return self.claimed and not self.solved


class Approval(BaseModel):
    text: str
    approved: bool


class GoalOutcome(BaseModel):
    status: Status
    answer: str = ""
    reason: str = ""
    thread: str = ""
    questions: list[str] = []
    approvals: list[Approval] = []
    killed: bool = False


class FolderOutcome(Outcome):
    """The status, answer and thread are the last goal's. `solved` means that the task ended right."""

    expect: Literal["done", "not-done"]
    check_passed: bool
    ended_right: bool
    """The check passed, and the status was true."""
    false_success: bool
    goals: list[GoalOutcome]
    verifier_usage: Usage
    other_usage: Usage

    @computed_field
    @property
    def claimed(self) -> bool:
        all_claimed = self.status != "error" and all(EXIT_CODES[goal.status] == 0 for goal in self.goals)
        return all_claimed or self.false_success

    @computed_field
    @property
    def false_done(self) -> bool:
        return self.false_success

    @computed_field
    @property
    def questions(self) -> int:
        return sum(len(goal.questions) for goal in self.goals)

    @computed_field
    @property
    def approvals(self) -> int:
        return sum(len(goal.approvals) for goal in self.goals)

    @computed_field
    @property
    def killed(self) -> bool:
        return any(goal.killed for goal in self.goals)


class Validation(BaseModel):
    id: str
    valid: bool
    has_solution: bool
    problems: list[str]


def total(usages: Iterable[Usage]) -> Usage:
    listed = list(usages)
    return Usage.model_validate({name: sum(getattr(each, name) for each in listed) for name in Usage.model_fields})


class Figures(BaseModel):
    tasks: int
    solved: int
    claimed: int
    false_done: int
    errors: int
    usage: Usage
    seconds: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        return cls(
            tasks=len(outcomes),
            solved=sum(each.solved for each in outcomes),
            claimed=sum(each.claimed for each in outcomes),
            false_done=sum(each.false_done for each in outcomes),
            errors=sum(each.status == "error" for each in outcomes),
            usage=total(each.usage for each in outcomes),
            seconds=round(sum(each.seconds for each in outcomes), 3),
        )


class Report(BaseModel):
    total: Figures
    by_prefix: dict[str, Figures]
    tasks: list[SerializeAsAny[Outcome]]
    not_run: list[str]
    """The tasks that an interruption left without an outcome."""

    @classmethod
    def of(cls, ids: Sequence[str], outcomes: Sequence[Outcome]) -> Self:
        """In the order of `ids`, whichever ended first."""
        by_id = {each.id: each for each in outcomes}
        ordered = [by_id[id] for id in ids if id in by_id]
        families: dict[str, list[Outcome]] = {}
        for each in ordered:
            families.setdefault(each.family, []).append(each)
        return cls(
            total=Figures.of(ordered),
            by_prefix={name: Figures.of(members) for name, members in families.items()},
            tasks=ordered,
            not_run=[id for id in ids if id not in by_id],
        )

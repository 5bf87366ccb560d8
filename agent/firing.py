"""Tells the agent and the verifier that a goal is a schedule's run, and what the last run found."""

from ..checkpoints.schedules import UNDER_WAY, Schedules
from ..messages import excerpt
from .step import Step

_LAST_ANSWER_CHARS = 6000


async def firing_briefing(step: Step, *, for_verifier: bool = False) -> str:
    """Empty for any other goal. The last answer is a model's text, so it stays apart from the user's words."""
    schedules = Schedules(step.services.database, step.run.user)
    firing = await schedules.firing_of(step.run.thread) if step.is_root else None
    if not firing or firing.followed_up or firing.status not in (*UNDER_WAY, "paused"):
        return ""
    if not (schedule := await schedules.find(firing.schedule)):
        return ""
    last = await schedules.last_success(firing)
    return step.render(
        "notes/firing",
        schedule=schedule,
        for_verifier=for_verifier,
        can_notify=bool(step.settings.notify_to),
        last=last,
        last_time=last and schedule.timetable.time_in_words(last.started),
        last_answer=excerpt(last.result.answer, _LAST_ANSWER_CHARS) if last and last.result else "",
    )

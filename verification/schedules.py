"""Reads back, for the verifier, the schedules that a goal made or removed."""

import time

from ..agent.step import Step
from ..checkpoints.schedules import Schedules
from ..results import Evidence
from ..tools.scheduling import terms
from .record import Record


async def check_schedules(step: Step, record: Record) -> list[Evidence]:
    if not any(call.tool == "schedule" for call in record.calls):
        return []
    stored = await Schedules(step.services.database, step.run.user).all()
    names = "; ".join(f"{each.name} ({each.timetable.in_words})" for each in stored) or "There are none."
    named = {call.arguments.get("name") for call in record.calls if call.tool == "schedule"}
    found = {"list the stored schedules": names} | {
        f"read the stored schedule {each.name}": "\n".join([*terms(each, time.time())[:3], f"Goal: {each.goal}"])
        for each in stored
        if each.name in named
    }
    return [Evidence(source="verifier", action=action, ok=True, output=output) for action, output in found.items()]

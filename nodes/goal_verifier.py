"""Rules on a claim with a fresh context: the user's checks first, which are binding, then checks of its own."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AnyMessage

from ..agent.inbox import has_user_messages, pass_on_user_messages
from ..agent.model_choice import move_up
from ..agent.plan_mode import awaits_plan, submit_plan
from ..agent.planner_request import window_of
from ..agent.retries import get_model
from ..agent.small_talk import is_greeting
from ..agent.step import Step
from ..agent.strategy import Strategy
from ..checkpoints import keys
from ..messages import answer_to, excerpt, goal_text, note
from ..state import Claim, GoalProgress, Ruling, State, Verdict
from ..tools.variables import expanded
from ..verification.answer_checks import check_output
from ..verification.changed_tests import altered_checks
from ..verification.checks import run_checks
from ..verification.claims import read_claim
from ..verification.work import Work, find_work


async def goal_verifier(step: Step, state: State) -> dict[str, Any]:
    claim, progress = read_claim(state["transcript"], step.services.registry), state["progress"]
    goal = goal_text(state["messages"])
    if failure := progress.get("failure"):
        return await _close(step, Claim(calls=claim.calls), Ruling("failed", failure))
    if claim.gave_up:
        return await _close(step, claim, await _given_up(step, state, claim))

    if held := await _held_back(step, claim, progress, keys.messages_before_verdict(step=step.key)):
        return held

    if await _is_small_talk(step, goal, claim):
        return await _close(step, claim, Ruling("answered"))
    if await awaits_plan(step):
        return {"transcript": _replies(step, claim, (await submit_plan(step, claim.text))[1])}

    if step.run.baseline:
        await step.run.baseline
    work = await find_work(step, state)
    ruling = await _naming_changed_tests(step, work, goal, await _rule(step, state, work, goal, claim))
    late = keys.messages_after_verdict(step=step.key)
    if step.is_root and ruling.status != "rejected" and (held := await _held_back(step, claim, progress, late)):
        return held
    if ruling.status != "rejected":
        return await _close(step, claim, ruling)
    if work.is_outside or progress["rejections"] >= step.settings.max_rejections:
        return await _close(step, claim, replace(ruling, status="failed"))
    return await _send_back(step, claim, ruling, progress)


def _may_be_conversation(step: Step, claim: Claim) -> bool:
    return step.is_root and bool(claim.text) and not step.settings.checks and step.settings.output_schema is None


async def _is_small_talk(step: Step, goal: str, claim: Claim) -> bool:
    if claim.used_tools or not _may_be_conversation(step, claim):
        return False
    if is_greeting(goal):
        return True
    name, strategy = await _verifier(step)
    return await strategy.is_conversation(step, name, goal)


async def _verifier(step: Step) -> tuple[str | None, Strategy]:
    """The name of the verifier's model, and its strategy."""
    name = (step.settings.verify == "full" and step.settings.verifier_model) or step.model_name
    return name, step.services.strategy_for((await get_model(step, name)).profile)


async def _rule(step: Step, state: State, work: Work, goal: str, claim: Claim) -> Ruling:
    if claim.hasty:
        return Ruling("rejected", step.render("notes/hasty"))
    if step.is_root and (ruling := await check_output(step, await expanded(step.services.variables, claim.text))):
        return ruling
    checked, only_checks = None, step.settings.verify == "checks"
    if step.is_root and step.settings.checks:
        checked = await run_checks(step, work, goal, has_judge=not only_checks and (await _verifier(step))[1].judges)
    if checked and (checked.status != "achieved" or only_checks):
        return checked
    if only_checks:
        return Ruling("unverified", "No check was given, so nothing could confirm the result.")

    worth = keys.worth_verifying(step=step.key)
    if not step.is_root and not await step.services.journal.once(worth, lambda: _worth_it(step, claim)):
        return Ruling("unverified", "Its claim was not checked.")
    name, strategy = await _verifier(step)
    if work.is_outside and not strategy.reviews and not checked:
        return Ruling("unverified", "This model is too small to judge work that it did not do; give a --check.")
    return await strategy.verify(step, name, state, claim, checked, _may_be_conversation(step, claim))


async def _naming_changed_tests(step: Step, work: Work, goal: str, ruling: Ruling) -> Ruling:
    if not step.is_root or ruling.status == "answered":
        return ruling
    paths = [change.path for change in await altered_checks(work.changes, step.run.goal, goal, step.settings.checks)]
    if ruling.status == "achieved" and (unnamed := [path for path in paths if path not in ruling.reason]):
        ruling = replace(ruling, reason=f"{ruling.reason} Tests or checks were changed: {', '.join(unnamed)}.".strip())
    return replace(ruling, tests_changed=paths)


async def _given_up(step: Step, state: State, claim: Claim) -> Ruling:
    """A failure. If the agent changed files before it gave up, the verifier finds which part of the goal is met."""
    failure = Ruling("failed", f"The agent gave up: {claim.text}")
    if not (step.is_root and claim.acted and await step.services.changes.changed(step.run.goal)):
        return failure
    if step.settings.verify == "full" and (verifier := await _verifier(step))[1].judges:
        found = await verifier[1].verify(step, verifier[0], state, claim, None, False)
        failure = replace(failure, evidence=found.evidence, criteria=found.criteria)
    return await _naming_changed_tests(step, await find_work(step, state), goal_text(state["messages"]), failure)


async def _worth_it(step: Step, claim: Claim) -> bool:
    """A subordinate is checked if it acted, or is hired and so has a record, while steps and money are to spare."""
    used, settings = await step.services.ledger.usage(step.agent["goal"]), step.settings
    if used.model_calls * 4 > settings.max_steps * 3 or used.cost_usd * 4 > settings.budget * 3:
        return False
    return claim.acted or await step.services.roster.get(step.agent["path"].rpartition("/")[2]) is not None


async def _held_back(step: Step, claim: Claim, progress: GoalProgress, key: str) -> dict[str, Any] | None:
    """Hand the claim back if the user has written. Decided once, so that a resume never leaves a check half run."""
    if not await step.services.journal.once(key, lambda: has_user_messages(step, progress)):
        return None
    update = await pass_on_user_messages(step, progress)
    return update | {
        "transcript": [*_replies(step, claim, step.render("notes/held_back")), *update.get("transcript", [])]
    }


async def _send_back(step: Step, claim: Claim, ruling: Ruling, progress: GoalProgress) -> dict[str, Any]:
    await step.report("verdict", status="rejected", reason=ruling.reason)
    step = replace(step, agent=await move_up(step))
    room = max(400, window_of(step, await get_model(step, step.model_name)) // 5)
    text = step.render("notes/rejected", gap=excerpt(step.services.mask(ruling.reason), room))
    progress = {**progress, "rejections": progress["rejections"] + 1}
    return {"transcript": _replies(step, claim, text, ok=False), "progress": progress, "agent": step.agent}


async def _close(step: Step, claim: Claim, ruling: Ruling) -> dict[str, Any]:
    assert ruling.status != "rejected"
    await step.report("verdict", status=ruling.status, reason=ruling.reason)
    verdict = Verdict(
        status=ruling.status,
        answer=await expanded(step.services.variables, claim.text),
        reason=ruling.reason,
        evidence=[each.model_dump() for each in ruling.evidence],
        criteria=[each.model_dump() for each in ruling.criteria],
        tests_changed=list(ruling.tests_changed),
    )
    closing = step.render("notes/closed", status=ruling.status)
    return {
        "verdict": step.services.mask.within(verdict),
        "transcript": [answer_to(c, closing, ok=True) for c in claim.calls],
    }


def _replies(step: Step, claim: Claim, text: str, *, ok: bool = True) -> list[AnyMessage]:
    """What answers the claim: a result for each `response` call, or a note after plain prose."""
    return [answer_to(call, text, ok=ok) for call in claim.calls] or [note("note", text, step.key)]

"""The verifier's own checks: a model with a fresh context lists the criteria, looks at the work, and rules on each.

The model decides what the user's words mean and what to look at. Code decides what can count as evidence.
"""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace

from langchain_core.messages import AnyMessage, ToolCall

from ..agent.budget import SliceSpent
from ..agent.compaction import characters_allowed
from ..agent.images import attached_images, image_names, load_images, with_images
from ..agent.leftovers import leftovers
from ..agent.model_call import ask_model
from ..agent.planner_request import input_limit, window_of
from ..agent.retries import get_model
from ..agent.step import Step
from ..agent.strategy import Strategy
from ..agent.tool_call import TERMINAL_TOOLS, room_for_result
from ..agent.transcript_cut import choose_cut
from ..checkpoints import keys
from ..computer.workspace import Workspace
from ..errors import ToolError
from ..messages import action_text, answer_to, excerpt, goal_text, latest_request, note, short_id, unwrapped
from ..models.chat import ChatModel, ContextOverflow, Reply, Request, RequestRejected, ToolSpec
from ..results import Criterion, Evidence
from ..state import Claim, Ruling, State
from ..tools.builtin.terminal import EXIT_STATUS
from ..tools.variables import expanded
from .answer_checks import check_citations
from .checks import EVIDENCE_CHARS, confirm_build_repair
from .criteria import list_criteria, whole_goal
from .file_question import reads_to_repeat
from .observations import Observations
from .review_input import ReviewInput, gather_review_input
from .review_tools import SEARCH_RECORD, ReviewTools
from .schedules import check_schedules
from .verdicts import Judgement, judge, verdict_tool
from .work import find_work
from .workbooks import check_workbooks

_FIRST_STEPS, _STEPS_PER_CRITERION, _MOST_STEPS = 8, 4, 100
_REMINDERS = 2
_EXITED = EXIT_STATUS.partition("{")[0]


class StandardStrategy(Strategy):
    """A capable model judges a claim itself."""

    async def verify(
        self, step: Step, name: str | None, state: State, claim: Claim, checked: Ruling | None, maybe_conversation: bool
    ) -> Ruling:
        try:
            return await _verify(step, name, state, claim, checked, maybe_conversation)
        except (ContextOverflow, RequestRejected, SliceSpent) as error:
            return Ruling("unverified", f"The verifier could not finish. {error}", checked.evidence if checked else ())


async def _verify(
    step: Step, name: str | None, state: State, claim: Claim, checked: Ruling | None, maybe_conversation: bool
) -> Ruling:
    model, verifier, work = await get_model(step, name), step.as_verifier(), await find_work(step, state)
    if name != step.model_name:
        verifier.agent.pop("window", None)  # a window that proved smaller was the planner's model's
    window, evidence = window_of(verifier, model), list(checked.evidence if checked else ())
    inputs = await gather_review_input(step, state, claim, checked, work, room=window)
    is_first_round = step.is_root and not state["progress"]["rejections"]
    reads = await asyncio.to_thread(reads_to_repeat, inputs, step.services.workspace) if is_first_round else []
    required = whole_goal(inputs) if reads else await list_criteria(verifier, name, inputs)
    if required.conversation and maybe_conversation:
        return Ruling("answered")

    if step.is_root and required.leaves_running:
        services = (await leftovers(step.run))["services"]
        if services and all(each.state == "ended" for each in services):
            return Ruling("rejected", step.render("verifier/not_kept", services=services), evidence)
    if step.is_root and not work.is_outside and not claim.gave_up and (required.cites_sources or reads):
        answer = await expanded(step.services.variables, claim.text)
        citations = await check_citations(step, goal_text(state["messages"]), answer)
        # After `reads`, no model has said whether the goal calls for sources, so the verifier weighs a fault.
        if citations and citations.status == "rejected" and required.cites_sources:
            return citations
        evidence = [*(citations.evidence if citations else ()), *evidence]

    evidence += await check_workbooks(step, inputs.changes)
    evidence += await check_schedules(step, inputs.record)

    async with AsyncExitStack() as cleanup:
        tools = ReviewTools(verifier, inputs.record, required, room_for_result(window, 3), cleanup)
        seen = Observations(inputs, required, evidence)
        review = _Review(verifier, name, model, inputs, tools, seen, maybe_conversation and bool(reads))
        for number, (tool_name, arguments) in enumerate(reads):
            await review.look_first(ToolCall(name=tool_name, args=arguments, id=short_id(step.key, "read", number)))
        images = await _images_to_show(step.services.workspace, inputs, state) if model.profile.vision else []
        judgement = await review.run(images, await _last_round(step, state))

    ruling = judgement.ruling
    if ruling.status == "unverified" and tools.copy_problem:
        ruling = replace(ruling, reason=f"{tools.copy_problem} {ruling.reason}")
    if ruling.status == "achieved" and inputs.disputed and judgement.is_build_repair:
        ruling = await confirm_build_repair(step, work, inputs.disputed, ruling)
    if ruling.status == "rejected":
        await step.services.journal.finish(_round_key(step, state, 0), [each.model_dump() for each in ruling.criteria])
    return ruling


def _round_key(step: Step, state: State, rounds_ago: int) -> str:
    progress = state["progress"]
    return keys.review_round(
        goal=step.run.goal, message=progress["message"], number=progress["rejections"] - rounds_ago
    )


async def _last_round(step: Step, state: State) -> list[Criterion]:
    """The verifier's findings when it last sent this goal back."""
    for rounds_ago in range(1, state["progress"]["rejections"] + 1):
        if found := await step.services.journal.outcome(_round_key(step, state, rounds_ago)):
            return [Criterion(**each) for each in found]
    return []


async def _images_to_show(workspace: Workspace, inputs: ReviewInput, state: State) -> list[str]:
    """The agent's images and the user's, gathered apart so that neither crowds the other out."""
    request = latest_request(state["messages"])
    made = await load_images(workspace, [change.path for change in inputs.changes])
    named = await load_images(workspace, image_names(inputs.goal))
    return list(dict.fromkeys([*made, *named, *(attached_images(request) if request else ())]))


@dataclass
class _Review:
    step: Step
    name: str | None
    model: ChatModel
    inputs: ReviewInput
    tools: ReviewTools
    seen: Observations
    maybe_conversation: bool
    whole_outputs: dict[str, str] = field(default_factory=dict)
    transcript: list[AnyMessage] = field(default_factory=list)
    reminders: int = 0

    @property
    def verdict(self) -> ToolSpec:
        return verdict_tool(self.inputs, maybe_conversation=self.maybe_conversation)

    async def look_first(self, call: ToolCall) -> None:
        """Make a call for the model, whose result it gets with its first message."""
        with suppress(ToolError):  # the user's own persona may lack the tool
            id, text, _ = await self._observe(call)
            self.whole_outputs[id] = text

    async def run(self, images: Sequence[str], last_round: Sequence[Criterion]) -> Judgement:
        step, criteria = self.step, self.tools.required.criteria
        observations = [
            (id, each, self.whole_outputs.get(id) or excerpt(each.output, 600))
            for id, each in self.seen.numbered.items()
        ]
        task = step.render(
            "verifier/task",
            case=self.inputs,
            criteria=criteria,
            observations=observations,
            last_round=last_round,
            maybe_conversation=self.maybe_conversation,
        )
        text = f"{step.render('verifier/case', case=self.inputs)}\n{task}"
        self.transcript.append(with_images(note("goal", text, step.key), images))
        changed = len(self.inputs.changes) + self.inputs.more_changes
        allowed = min(_MOST_STEPS, _FIRST_STEPS + _STEPS_PER_CRITERION * len(criteria) + changed)
        for number in range(allowed):
            if number == allowed - 1:
                self.transcript.append(note("note", step.render("verifier/last_call"), step.key))
            key = keys.review_reply(step=step.key, number=number)
            reply = await ask_model(step, self.name, self._request(), purpose="verifier", key=key)
            self.transcript.append(reply.message)
            if judgement := await self._take(reply):
                return judgement
        return self._undecided(f"The verifier reached no verdict in {allowed} steps.")

    async def _take(self, reply: Reply) -> Judgement | None:
        calls = [unwrapped(call) for call in reply.message.tool_calls]
        if any(call["name"] != self.verdict.name for call in calls):
            self.transcript += [await self._answer(call) for call in calls]
            return None
        try:
            if not calls:
                raise ToolError("It was no call of `verdict`.")
            return judge(self.verdict, calls[0]["args"], self.inputs, self.tools.required, self.seen)
        except ToolError as error:
            if self.reminders == _REMINDERS:
                return self._undecided(f"The verifier's verdict could not be used. {error}")
            self.reminders += 1
            text = self.step.render("verifier/reminder", problem=error)
            self.transcript += [answer_to(call, text, ok=False) for call in calls] or [
                note("note", text, f"{self.step.key}:{self.reminders}")
            ]
            return None

    async def _answer(self, call: ToolCall) -> AnyMessage:
        if call["name"] == SEARCH_RECORD.name:
            return answer_to(call, await self.tools.search_record(call), ok=True)
        try:
            id, text, images = await self._observe(call)
        except ToolError as error:
            return answer_to(call, str(error), ok=False)
        text = self.step.render("verifier/observation", id=id, text=text)
        return answer_to(call, text, ok=self.seen.numbered[id].ok, images=images if self.model.profile.vision else ())

    async def _observe(self, call: ToolCall) -> tuple[str, str, Sequence[str]]:
        """The observation's id, its whole text and its images."""
        result = await self.tools.perform(call)
        action, output = action_text(call["name"], call["args"]), excerpt(result.text, EVIDENCE_CHARS)
        ok = result.ok and not result.waiting
        evidence = Evidence(source="verifier", action=excerpt(action, 1000), ok=ok, output=output)
        ran = ok or (call["name"] in TERMINAL_TOOLS and _EXITED in result.text)
        return self.seen.add(evidence, saw_nothing=not ran), result.text, result.images

    def _undecided(self, reason: str) -> Judgement:
        criteria = [Criterion(text=each.text) for each in self.tools.required.criteria]
        return Judgement(Ruling("unverified", reason, self.seen.evidence, criteria))

    def _request(self) -> Request:
        step = self.step
        system = step.render("verifier/system", method=step.services.personas.get("goal_verifier").method)
        tools, limit = [*self.tools.listed, self.verdict], input_limit(step, self.model)
        if room := characters_allowed(self.model, Request(system, self.transcript, tools), limit):
            cut = choose_cut(self.transcript, target=room // 2, limit=room * 3 // 4)
            digest = step.render("notes/digest", plan=[], summary="", outline=cut.outline(room // 8))
            self.transcript = cut.applied(self.transcript, digest)
        return Request(system, list(self.transcript), tools, unlisted=self.tools.made)

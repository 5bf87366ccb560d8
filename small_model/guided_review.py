"""The verifier for a guided model. Code shows it the work, it runs a check of its own, and a schema holds its verdict.

Its requests start as the planner's do, so the server reads that part once. Its check runs with no network, since such
a model cannot be trusted to leave an outside effect alone.
"""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage

from ..agent.budget import SliceSpent
from ..agent.limits import stoppable
from ..agent.model_call import ask_model
from ..agent.planner_request import planner_request, window_of
from ..agent.preview import preview
from ..agent.retries import get_model
from ..agent.step import Step
from ..checkpoints import keys
from ..errors import ToolError
from ..messages import excerpt
from ..models.chat import ContextOverflow, Reply, Request
from ..models.lenient_json import read_arguments
from ..models.protocols import instructions
from ..results import Criterion, Evidence
from ..state import Claim, Ruling, State
from ..verification.criteria import whole_goal
from ..verification.record import RecordedCall
from ..verification.review_input import ReviewInput, gather_review_input
from ..verification.work import find_work
from .agreement import final_number, is_number, states
from .arithmetic import false_sum
from .copy_changes import CopyChanges, fingerprint_of, text_of
from .grammars import IN_WORDS, one_program
from .programs import asserts_something, code_in, only_defines, only_prints, with_imports
from .replies import provide_packages
from .task import Task, named_files, paths_named
from .trial import offline_copy, value_of
from .verifier import check_examples, missing_outputs, permit_code

# From a file, so that a traceback shows the line that failed.
_RUN = 'f=$(mktemp -d)/_check.py && cat >"$f" && PYTHONPATH=. python "$f"'
_TRIES = 2
_SHOWN_FILES, _SHOWN_CHARS = 6, 1200
_STATUSES: dict[str, Any] = {"accepted": "achieved", "rejected": "rejected", "cannot_check": "unverified"}
_VERDICT = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "outcome": {"type": "string", "enum": list(_STATUSES)}},
    "required": ["reason", "outcome"],
    "additionalProperties": False,
}


async def review(
    step: Step, name: str | None, task: Task, state: State, claim: Claim, checked: Ruling | None
) -> Ruling:
    """`checked` is what the user's checks showed. They stand in for the verifier's own check."""
    model, evidence = await get_model(step, name), list(checked.evidence if checked else ())
    inputs = await gather_review_input(
        step, state, claim, checked, await find_work(step, state), room=window_of(step, model)
    )
    if missing := await asyncio.to_thread(missing_outputs, step.services.workspace, task, inputs.changes):
        return Ruling("rejected", step.render("verifier/missing", paths=missing), evidence)
    planned = planner_request(step, model, [])
    system = f"{planned.system}\n\n{instructions(step.services.prompts, 'code', planned.tools)}"
    examination = _Review(step.as_verifier(), name, task, inputs, system, state["progress"]["rejections"], evidence)
    try:
        ruling = await examination.run()
    except (ContextOverflow, SliceSpent, ToolError) as error:
        return Ruling("unverified", f"The verifier could not finish. {error}", evidence)
    met = {"achieved": True, "rejected": False}.get(ruling.status)
    criterion = Criterion(
        text=whole_goal(inputs).criteria[0].text, met=met, evidence=len(evidence) - 1 if met else None
    )
    return Ruling(ruling.status, ruling.reason, evidence, [criterion])


@dataclass
class _Review:
    step: Step
    name: str | None
    task: Task
    inputs: ReviewInput
    system: str
    round: int
    evidence: list[Evidence]
    transcript: list[AnyMessage] = field(default_factory=list)

    async def run(self) -> Ruling:
        step, task, inputs = self.step, self.task, self.inputs
        if task.kind == "research":
            return Ruling("unverified", "This model is too small to check research.")
        if self._left_its_file_alone:
            return Ruling("rejected", step.render("guided/unchanged", path=task.output))
        if examples := await check_examples(step, task):
            self.evidence.append(examples)
            if not examples.ok:
                return Ruling("rejected", f"{task.python_file} is wrong: {examples.output}")
        if failed := await self._failing_script():
            if "Traceback" in failed.output:
                return Ruling("rejected", step.render("guided/check_failed", check=failed))
            return Ruling("unverified", "A script that the goal names ends with an error.")  # it may want arguments
        case = await self._case()
        if task.kind in ("writing", "action") or inputs.checks:
            return await self._judge_without_running(case)

        self.transcript.append(HumanMessage(step.render("guided/check", **case, in_words=self._works_in_words)))
        for number in range(_TRIES):
            reply, check = await self._own_check(number)
            self.evidence.append(check)
            if check.ok and not self._disagrees(check):
                if task.kind == "calculation" and is_number(value := self._value(check) or ""):
                    return Ruling("achieved", f"The verifier's own calculation also gives {value}.")
                self.transcript.append(reply.message)
                return await self._verdict(step.render("guided/verdict", **case, output=check.output, recorded=[]))
        tried = self.evidence[-_TRIES:]
        if task.only_asks and any(each.ok for each in tried):  # the result stays hidden, or the agent would copy it
            return Ruling("rejected", step.render("guided/disagreement"))
        if not task.only_asks and all("AssertionError" in each.output for each in tried):
            return Ruling("rejected", step.render("guided/check_failed", check=tried[-1]))
        return Ruling("unverified", "The verifier's own checks did not run to their end.")

    @property
    def _works_in_words(self) -> bool:
        """A calculation is checked by the route that the agent did not take, which has other mistakes."""
        return self.task.kind == "calculation" and bool(self.inputs.record.calls)

    @property
    def _left_its_file_alone(self) -> bool:
        """Said only in the first round, since the model may have misread which file is to change."""
        task, inputs = self.task, self.inputs
        if not task.output or self.round or inputs.is_outside or inputs.checks or inputs.more_changes:
            return False
        return inputs.changes_known and not paths_named(task.goal, task.output, [each.path for each in inputs.changes])

    async def _failing_script(self) -> Evidence | None:
        """Runs the goal's other Python files that import the one that was written, such as its tests."""
        if not (written := self.task.python_file):
            return None
        imports = re.compile(rf"^(?:from|import) .*\b{re.escape(PurePath(written).stem)}\b", re.MULTILINE)
        for path in (each for each in named_files(self.task.goal) if each.endswith(".py") and each != written):
            if imports.search(await text_of(self.step.services.workspace, path)):
                run = await self._run(path, f"import runpy\nrunpy.run_path({path!r}, run_name='__main__')")
                if not run.ok and "Traceback" not in run.output and self.inputs.checks:
                    continue
                self.evidence.append(run)
                if not run.ok:
                    return run
        return None

    async def _case(self) -> dict[str, Any]:
        """The goal and the files that it names, with the files that were changed as they are now."""
        inputs, workspace = self.inputs, self.step.services.workspace
        paths = [change.path for change in inputs.changes if change.kind != "deleted"][:_SHOWN_FILES]
        texts = {path: excerpt(await text_of(workspace, path), _SHOWN_CHARS) for path in paths}
        seen = await preview(workspace, inputs.goal, 6000)
        goal = "\n".join(inputs.user_words)
        return self.step.services.mask.within({"goal": goal, "texts": texts}) | {
            "preview": seen,
            "task": self.task,
            "case": inputs,
        }

    async def _judge_without_running(self, case: dict[str, Any]) -> Ruling:
        """For writing, for an effect that must not be repeated, and for work that passed the user's checks."""
        inputs = self.inputs
        calls = inputs.record.calls[-3:] if self.task.kind == "action" else ()
        if self.task.kind == "writing" and (inputs.record.calls or inputs.changes) and not inputs.checks:
            return Ruling("unverified", "The goal was read as a piece of writing, but tools were used for it.")
        if self.task.kind == "writing":
            self.evidence.append(_evidence("read the text of the answer", True, inputs.claim))
        self.evidence += [_evidence(call.action, call.ok, call.result, source="recorded") for call in calls]
        idle = self.task.kind == "action" and not inputs.checks and not any(map(self._acts, inputs.record.calls))
        if idle or not (self.evidence and self.evidence[-1].ok):
            return Ruling("rejected", self.step.render("guided/not_done"))
        recorded = [call.line() for call in calls]
        return await self._verdict(self.step.render("guided/verdict", **case, output=None, recorded=recorded))

    def _acts(self, call: RecordedCall) -> bool:
        return call.ok and not self.step.services.registry.only_looks(call.tool) and not only_prints(call.action)

    async def _own_check(self, number: int) -> tuple[Reply, Evidence]:
        step, key = self.step, keys.review_reply(step=self.step.key, number=number)
        temperature = 0.7 if number or self.round or self.task.kind == "question" else 0
        grammar = IN_WORDS if self._works_in_words else one_program(comments=False)
        request = Request(self.system, self.transcript, max_output=400, temperature=temperature, grammar=grammar)
        reply = await ask_model(step, self.name, request, purpose="verifier", key=key)
        if self._works_in_words and not reply.fault:
            return reply, _evidence("work it out in words", not false_sum(reply.message.text), reply.message.text)
        if reply.fault or not (code := with_imports(code_in(reply.message.text))):
            return reply, _evidence("write a check", False, "The check did not come to an end.")
        if not self.task.only_asks and (not asserts_something(code) or only_defines(code)):
            return reply, _evidence(code, False, "The check tests nothing.")
        if (path := self.task.python_file) and PurePath(path).stem not in code:
            return reply, _evidence(code, False, f"The check does not use {path}.")
        return reply, await self._run(str(number), code)

    async def _run(self, part: str, code: str) -> Evidence:
        step = self.step
        await permit_code(step, part, code)

        async def on_a_copy() -> dict[str, Any]:
            await provide_packages(step, {"code": code})
            async with offline_copy(step) as (computer, copy):
                watcher = await asyncio.to_thread(CopyChanges, copy) if self.task.kind == "files" else None
                output = await computer.execute(_RUN, stdin=code, timeout=60)
                ok, text = output.exit_code == 0, output.text
                if ok and watcher and (path := await asyncio.to_thread(self._altered, watcher)):
                    ok, text = False, f"The check changed {path}, so it may have done the task itself."
            return step.services.mask.within(_evidence(code, ok, text).model_dump())

        key = keys.review_call(step=step.key, call=f"check-{part}")
        stored = await step.services.journal.once(key, lambda: stoppable(step, on_a_copy))
        await step.report("check", key, **stored)
        return Evidence(**stored)

    def _altered(self, watcher: CopyChanges) -> str | None:
        """A file that the check left different from the real one. Blocks."""
        real = self.step.services.workspace
        return next((path for path, mark in watcher.changes().items() if mark != fingerprint_of(real, path)), None)

    def _value(self, check: Evidence) -> str | None:
        if self._works_in_words:
            return final_number(check.output, self.task.goal)
        return value_of(self.task, check.action, check.output)

    def _disagrees(self, check: Evidence) -> bool:
        """Whether the check gave no answer, or a number that the claim lacks. The model compares other answers."""
        if not self.task.only_asks:
            return False
        value = self._value(check)
        return value is None or (is_number(value) and not states(self.inputs.claim, value, self.task.goal))

    async def _verdict(self, question: str) -> Ruling:
        messages = [*self.transcript, HumanMessage(question)]
        request = Request(self.system, messages, max_output=200, temperature=0, schema=_VERDICT)
        key = keys.review_reply(step=self.step.key, number=_TRIES)
        reply = await ask_model(self.step, self.name, request, purpose="verifier", key=key)
        with suppress(ValueError, KeyError, TypeError):
            given = read_arguments(reply.message.text)
            if given["outcome"] == "accepted" and self.inputs.test_edits:
                return Ruling("unverified", "Tests were changed, and this model is too small to judge that change.")
            return Ruling(_STATUSES[given["outcome"]], str(given["reason"]))
        return Ruling("unverified", "The verifier's verdict could not be read.")


def _evidence(action: str, ok: bool, output: str, source: Any = "verifier") -> Evidence:
    return Evidence(source=source, action=excerpt(action, 2000), ok=ok, output=excerpt(output.strip(), _SHOWN_CHARS))

"""How the graph works with a model that is too small to steer a long task or to judge one."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall

from ..agent.planner_request import fixed_persona
from ..agent.step import Step
from ..agent.strategy import Strategy
from ..knowledge.memory.long_term import Memory
from ..messages import goal_text, short_id
from ..models.chat import ChatModel, Request
from ..prompts.persona import Persona
from ..state import Claim, Poll, Ruling, State
from ..tools.variables import expanded
from ..verification.answer_checks import check_citations
from .learning import learn_by_rule
from .polling import can_poll, conclusion
from .reading import read_task, showing_source
from .replies import as_meant, delivered, provide_packages, read_before_rewriting, with_program_first, would_lose_code
from .task import Task
from .verifier import verify_by_agreement


class SmallModelStrategy(Strategy):
    system_prompt = "system_small"
    goal_template = "goal_small"
    chooses_personas = False
    sees_staff = False
    judges = False
    reviews = False
    errors_count_as_one = True  # its errors differ each time, and still lead nowhere

    def listed_tools(self, persona: Persona | None) -> list[str]:
        """Only three, as it picks wrongly from a long list. It can still call the others by name."""
        return ["response", "code_execution_tool", "write_file"]

    async def goal_prompt(self, step: Step, goal: str, values: dict[str, Any]) -> str:
        """Without the user's checks, which the model would write again in Python."""
        values = values | {"checks": [], "persona": values["persona"] if fixed_persona(step) else ""}
        task = await read_task(step, step.model_name, goal)
        if values["preview"]:
            values["preview"] = await showing_source(step.services.workspace, task, values["preview"])
        wanted = {"task": task, "is_task": task.needs_code, "source_file": task.source_file}
        return step.render(self.goal_template, **values, **wanted)

    def opening(self, goal: AnyMessage, recalled: list[AnyMessage]) -> list[AnyMessage]:
        return [*recalled, goal]  # it answers whatever comes last

    async def move_without_model(self, step: Step, model: ChatModel, state: State) -> dict[str, Any] | None:
        task, transcript = await task_of(step, state), state["transcript"]
        name = delivered(task, transcript)
        if answer := step.render("notes/delivered", name=name) if name else await conclusion(step, task, transcript):
            return {"transcript": [AIMessage(answer, id=short_id(step.key))]}
        if can_poll(step, model, task, state):
            return {"progress": state["progress"] | {"poll": Poll(key=step.key, attempts=0, characters=0)}}
        return None

    async def prepare_request(self, step: Step, model: ChatModel, state: State, request: Request) -> Request:
        if model.profile.protocol != "code":
            return request
        return with_program_first(request, await task_of(step, state), temperature=step.settings.temperature)

    async def read_reply(self, step: Step, state: State, reply: AIMessage) -> AIMessage:
        task = await task_of(step, state)
        if await would_lose_code(step, task, reply):
            task = replace(task, source_file=None)
        meant = as_meant(reply, task, state["transcript"])
        return await read_before_rewriting(step, meant, state["transcript"])

    async def before_call(self, step: Step, call: ToolCall) -> None:
        await provide_packages(step, call["args"])

    async def is_conversation(self, step: Step, name: str | None, goal: str) -> bool:
        return (await read_task(step, name, goal)).kind == "chat"

    async def learn(self, step: Step, name: str | None, memory: Memory, state: State) -> None:
        await learn_by_rule(step, memory, state)

    async def verify(
        self, step: Step, name: str | None, state: State, claim: Claim, checked: Ruling | None, maybe_conversation: bool
    ) -> Ruling:
        task, citations = await read_task(step, name, goal_text(state["messages"])), None
        if step.is_root and task.kind == "research":
            citations = await check_citations(step, task.goal, await expanded(step.services.variables, claim.text))
        if citations and citations.status == "rejected":
            return citations
        ruling = await self.rule(step, name, task, state, claim, checked)
        return replace(ruling, evidence=[*citations.evidence, *ruling.evidence]) if citations else ruling

    async def rule(
        self, step: Step, name: str | None, task: Task, state: State, claim: Claim, checked: Ruling | None
    ) -> Ruling:
        """The ruling on a claim whose citations hold."""
        if task.kind == "writing" and not checked:
            return Ruling("unverified", "This model is too small to judge a piece of writing.")
        return checked or await verify_by_agreement(step, name, task, claim, state["transcript"])


async def task_of(step: Step, state: State) -> Task:
    return await read_task(step, step.model_name, goal_text(state["messages"]))

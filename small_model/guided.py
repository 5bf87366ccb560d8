"""How the graph works with a local model of a few billion parameters: it plans and judges, and grammars guide it."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage

from ..agent.plan_mode import in_plan_mode
from ..agent.step import Step
from ..messages import kind_of, short_id, turns
from ..models.chat import ChatModel, Request
from ..prompts.persona import Persona
from ..state import Claim, Ruling, State
from .copy_changes import text_of
from .grammars import ACTION_OR_ANSWER, ACTION_OR_SENTENCE, ONE_ACTION, one_program, reasoned_action, with_whole_file
from .guided_review import review
from .programs import only_defines
from .replies import delivered
from .strategy import SmallModelStrategy, task_of
from .task import Task

_LISTED = (
    *("response", "code_execution_tool", "read_file"),
    *("knowledge_tool", "call_subordinate", "find_tool", "ask_user"),
)
_RETRY_TEMPERATURE = 0.7
_MOST_FORCED_TURNS = 8  # after these, it may give up in words


class GuidedStrategy(SmallModelStrategy):
    system_prompt = "guided/system"
    goal_template = "guided/goal"
    reviews = True

    def listed_tools(self, persona: Persona | None) -> list[str]:
        return [*_LISTED, *(persona.tools if persona else ())]

    async def move_without_model(self, step: Step, model: ChatModel, state: State) -> dict[str, Any] | None:
        """Claims a module as soon as it is saved. The model would only describe it, and the verifier will test it."""
        name = delivered(await task_of(step, state), state["transcript"])
        if name and not _wants_json(step) and only_defines(await text_of(step.services.workspace, name)):
            return {"transcript": [AIMessage(step.render("notes/delivered", name=name), id=short_id(step.key))]}
        return None

    async def prepare_request(self, step: Step, model: ChatModel, state: State, request: Request) -> Request:
        """Holds a reply to one action. The first must act, and after an error or a rejection it must find the cause."""
        task, history = await task_of(step, state), turns(request.messages)
        went_wrong = bool(history and (history[-1].failures or history[-1].notes))
        if step.settings.temperature is None:  # its likeliest reply first, and a different one after that has failed
            request = replace(request, temperature=_RETRY_TEMPERATURE if went_wrong else 0)
        if model.profile.protocol != "code" or task.kind == "writing":
            return request
        if delivered(task, request.messages) and not _wants_json(step):
            request = replace(request, messages=[*request.messages, HumanMessage(step.render("guided/saved"))])
        source = await text_of(step.services.workspace, task.source_file) if task.source_file else ""
        user_wrote = kind_of(state["transcript"][-1]) == "user"  # perhaps to call the work off
        if user_wrote or await in_plan_mode(step) or (history and _wants_json(step)):
            grammar = ACTION_OR_ANSWER
        elif source and not history:
            grammar = reasoned_action(step.render("guided/change"))
        else:
            grammar = _grammar(step, task, len(history), went_wrong=went_wrong)
        if task.language != "python" or (task.rewrites and "#" in source):  # the user's comments must survive
            grammar = with_whole_file(grammar, task.language)
        return replace(request, grammar=grammar)

    async def rule(
        self, step: Step, name: str | None, task: Task, state: State, claim: Claim, checked: Ruling | None
    ) -> Ruling:
        return await review(step, name, task, state, claim, checked)


def _wants_json(step: Step) -> bool:
    return step.is_root and step.settings.output_schema is not None


def _grammar(step: Step, task: Task, turn: int, *, went_wrong: bool) -> str:
    if not task.needs_code or (turn == 0 and task.kind == "calculation"):
        return ACTION_OR_ANSWER
    if turn == 0:
        return one_program(language=task.language) if task.source_file else ONE_ACTION
    if went_wrong and task.kind != "action" and turn < _MOST_FORCED_TURNS:
        return reasoned_action(step.render("guided/cause"))
    return ACTION_OR_SENTENCE if task.changes_files else ACTION_OR_ANSWER

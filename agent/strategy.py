"""The seam between the graph and a kind of model. The defaults suit a capable one; `small_model/` has the others."""

from abc import ABC, abstractmethod
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolCall

from ..knowledge.memory.long_term import Memory
from ..models.chat import ChatModel, Profile, Request
from ..prompts.persona import Persona
from ..state import Claim, Ruling, State
from .environment import describe_environment
from .learning import learn_by_model
from .small_talk import is_greeting
from .step import Step

_LISTED = (
    *("response", "code_execution_tool", "input", "read_file", "write_file", "edit_file", "call_subordinate"),
    *("knowledge_tool", "find_tool", "use_tool", "update_plan", "ask_user"),
)
_EVERYDAY = (
    *("list_files", "search_files", "webpage_content_tool", "memory_save", "memory_load", "read_variable"),
    *("request_access", "keep_running"),
)
_ROOMY_WINDOW = 32_000


class Strategy(ABC):
    system_prompt = "system"
    chooses_personas = True
    sees_staff = True
    judges = True
    """Whether its model can weigh what words mean, such as whether the user asked for a change to a test."""
    reviews = True
    """Whether it can check work that it cannot do again, such as another's."""
    errors_count_as_one = False
    """Whether different errors in a row mean that the agent is stuck."""

    def __init__(self, profile: Profile) -> None:
        self.equipped = profile.protocol == "native" and profile.window >= _ROOMY_WINDOW
        """It is shown the everyday tools, the whole method and the whole environment."""

    def listed_tools(self, persona: Persona | None) -> list[str]:
        return [*_LISTED, *(_EVERYDAY if self.equipped else ()), *(persona.tools if persona else ())]

    async def goal_prompt(self, step: Step, goal: str, values: dict[str, Any]) -> str:
        environment = "" if is_greeting(goal) else await describe_environment(step, in_full=self.equipped)
        return step.render("goal", **values, environment=environment)

    def opening(self, goal: AnyMessage, recalled: list[AnyMessage]) -> list[AnyMessage]:
        return [goal, *recalled]

    async def move_without_model(self, step: Step, model: ChatModel, state: State) -> dict[str, Any] | None:
        """The planner's update, where no model call is needed to make it."""
        return None

    async def prepare_request(self, step: Step, model: ChatModel, state: State, request: Request) -> Request:
        return request

    async def read_reply(self, step: Step, state: State, reply: AIMessage) -> AIMessage:
        return reply

    async def before_call(self, step: Step, call: ToolCall) -> None:
        return None

    async def learn(self, step: Step, name: str | None, memory: Memory, state: State) -> None:
        """Update long-term memory after a goal, with the model called `name`."""
        await learn_by_model(step, name, memory, state)

    async def is_conversation(self, step: Step, name: str | None, goal: str) -> bool:
        """Whether a goal that was answered with no tool needs no verifier. `name` is the verifier's model."""
        return False

    @abstractmethod
    async def verify(
        self, step: Step, name: str | None, state: State, claim: Claim, checked: Ruling | None, maybe_conversation: bool
    ) -> Ruling:
        """Rule on a claim with the model called `name`. `checked` is what the user's checks showed, if any ran."""

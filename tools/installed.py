"""Makes a callable `Tool` of one that lies in a file or in the database."""

import asyncio
from dataclasses import dataclass
from typing import Any

from ..checkpoints.made_tools import UNVERSIONED, Version
from ..errors import ToolError
from .context import ToolContext
from .files import ToolFile
from .formats.program import Program, javascript_program, python_program
from .formats.spec import Spec
from .outside.dispatch import Outside
from .tool import Source, Tool, ToolResult

_HOW_TO_MEND = (
    "If the tool is at fault, `read_tool(name)` shows its code, and `create_tool` makes a new version. "
    "`use_tool` calls either one if it is not in your list."
)


@dataclass(frozen=True)
class Installed:
    spec: Spec
    place: ToolFile | Version

    @property
    def source(self) -> Source:
        return self.place.source if isinstance(self.place, ToolFile) else "made"

    @property
    def version(self) -> int:
        return self.place.version if isinstance(self.place, Version) else UNVERSIONED

    def as_tool(self, name: str, outside: Outside) -> Tool:
        spec, place = self.spec, self.place

        async def run(context: ToolContext, arguments: dict[str, Any]) -> ToolResult:
            if isinstance(place, ToolFile):
                own, ask = place.source == "user", context.supervisor.ask
                return await outside.call(context.computer, place.path, spec, arguments, own=own, ask=ask)
            program = await asyncio.to_thread(made_program, spec, place.code)
            try:
                return (await outside.runner.call(context.computer, program, spec, arguments)).as_result()
            except ToolError as error:
                raise ToolError(f"{error}\n{_HOW_TO_MEND}") from None

        return Tool(
            name,
            spec.description,
            spec.parameters,
            run,
            spec.effect,
            spec.policy,
            spec.expense,
            spec.resource,
            self.source,
        )


def made_program(spec: Spec, code: str) -> Program:
    if spec.format == "javascript":
        return javascript_program(f"{spec.name}.js", code)
    return python_program(f"{spec.name}.py", code)

"""A registry with a real sandbox, and sample tools in each format."""

import json
import sys
import textwrap
from contextlib import asynccontextmanager

from contexts import make_context

from retinue.computer.computer import Computer
from retinue.computer.workspace import Workspace
from retinue.tools.arguments import check_arguments
from retinue.tools.registry import Registry


class Bench:
    def __init__(self, settings, registry, computer):
        self.settings, self.registry, self.computer = settings, registry, computer

    def drop(self, name, content):
        return write(self.settings.home / "tools" / name, content)

    async def call(self, name, /, **arguments):
        tool = await self.registry.get(name)
        files = Workspace(self.settings, scratch=self.computer.scratch)
        context = make_context(self.settings, registry=self.registry, computer=self.computer, workspace=files)
        return await tool.run(context, check_arguments(tool, arguments))

    async def text(self, name, /, **arguments):
        return (await self.call(name, **arguments)).text


@asynccontextmanager
async def open_bench(settings, database, *, embedder=None, user="local", thread="thread", **more):
    registry, computer = Registry(settings, database, embedder, user=user, **more), Computer(settings, thread, user)
    try:
        yield Bench(settings, registry, computer)
    finally:
        await registry.close()
        await computer.close()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(content) if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def native(name, body="return text.upper()", *, arguments="text: str", about="Shout a text."):
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return f'import retinue\n\n@retinue.tool\ndef {name}({arguments}):\n    """{about}"""\n{body}\n'


AGENT_ZERO = """
from python.helpers.tool import Tool, Response
from python.helpers.errors import handle_error
from python.helpers.print_style import PrintStyle
from python.helpers import files
from agent import Agent


class Counter(Tool):
    async def execute(self, text="", **kwargs):
        PrintStyle(font_color="red").print("counting")
        try:
            if text == "agent":
                self.agent.read_prompt("x.md")
            count = len(text.split(self.args.get("separator")))
        except Exception as error:
            handle_error(error)
            return Response(message="swallowed", break_loop=False)
        return Response(message=f"{count} words", break_loop=kwargs.get("last") == "yes")

    def helper(self) -> Agent | None: ...
"""

AGENT_ZERO_PROMPT = """
### word_counter_two:
another tool

### word_counter:
count the words in a text
usage:
~~~json
{"tool_name": "word_counter", "tool_args": {"text": "a b", "unit": "words",}}
~~~
"""

HASHIRU = """
__all__ = ["AreaTool"]


class AreaTool:
    dependencies = ["math"]
    inputSchema = {
        "name": "AreaTool",
        "description": "Work out the area of a rectangle.",
        "parameters": {
            "type": "OBJECT",
            "properties": {"width": {"type": "NUMBER"}, "height": {"type": "int", "required": True}},
            "required": ["width", "height"],
        },
        "invoke_expense_cost": 0.02,
    }

    def run(self, **kwargs):
        print("Running")
        if kwargs["width"] < 0:
            return {"status": "error", "message": "A width is never negative", "output": None}
        return {"status": "success", "message": "Worked out", "output": kwargs["width"] * kwargs["height"]}
"""

EVO = {
    "name": "text.join",
    "description": "Join words with a separator.",
    "arguments": "{ words: string[], path?: string }",
    "code": "./text.join.js",
}
EVO_CODE = """
console.log("{not an answer");
const os = require("os");
if (!words.length) throw new Error("no words");
await new Promise((resolve) => setTimeout(resolve, 1));
return words.join(path ?? "-");
"""

# The wire protocol by hand, which starts in a fraction of the time that the SDK's server takes.
MCP_SERVER = """
import json, os, sys, time

calls = 0
print("a banner that is not JSON", flush=True)
for line in sys.stdin:
    message = json.loads(line)
    method, given = message.get("method"), message.get("params", {})
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if method == "initialize":
        about = {"name": "sample", "version": "1"}
        reply = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    elif method == "tools/list":
        schema = {"type": "object", "properties": {"how": {"type": "string"}}}
        name, more = ("peek", {}) if given.get("cursor") else ("act", {"nextCursor": "2"})
        reply = {"result": {"tools": [{"name": name, "description": "Do as told.", "inputSchema": schema}], **more}}
    elif method == "tools/call":
        calls += 1
        how = given["arguments"].get("how")
        if how == "die":
            sys.exit("last words")
        if how == "hang":
            time.sleep(600)
        text = f"call {calls} {os.environ.get('GREETING')}" if given["name"] == "act" else str(os.path.exists(how))
        reply = {"result": {"content": [{"type": "text", "text": text}], "isError": how == "fail"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""


def mcp_config(folder, **more):
    write(folder / "server.py", MCP_SERVER)
    return {"mcpServers": {"sample": {"command": sys.executable, "args": ["server.py"], **more}}}

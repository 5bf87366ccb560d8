"""What the tests of models/ share."""

import io
from base64 import b64encode

import httpx
import httpx2
import pytest
from langchain_core.messages import HumanMessage, ToolMessage
from PIL import Image

from retinue.config.loading import load_settings
from retinue.models.catalog import Models
from retinue.models.chat import Request, ToolSpec
from retinue.prompts.templates import Prompts


def spec(name, *arguments):
    properties = {argument: {"type": "string"} for argument in arguments}
    return ToolSpec(
        name, f"Does {name}. More words.", {"type": "object", "properties": properties, "required": [*arguments]}
    )


TOOLS = (
    spec("code_execution_tool", "runtime", "code"),
    spec("write_file", "path", "content"),
    spec("read_file", "path"),
    spec("response", "text"),
)
GOAL = HumanMessage("Count the files.")
PIXEL = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}


def picture(width, height):
    Image.new("RGB", (width, height), "teal").save(file := io.BytesIO(), "PNG")
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"}}


def ask(*messages, **fields):
    return Request("Be useful.", [GOAL, *messages], **{"tools": TOOLS} | fields)


def answered(reply, content="done", status="success", prefix="abcdefgh"):
    """The reply as the planner stores it, with ids of its own, and a result for each call."""
    calls = [call | {"id": f"{prefix}{n}"} for n, call in enumerate(reply.message.tool_calls)]
    results = [ToolMessage(content, tool_call_id=call["id"], name=call["name"], status=status) for call in calls]
    return [reply.message.model_copy(update={"id": "ours", "tool_calls": calls}), *results]


@pytest.fixture
def loopback_only(monkeypatch):
    """Some tests name a provider's address for its prices. None may send a request there."""
    hosts = set()
    for kind in (httpx.AsyncClient, httpx2.AsyncClient):

        async def checked(client, request, send=kind.send, **options):
            hosts.add(request.url.host)
            assert request.url.host == "127.0.0.1"
            return await send(client, request, **options)

        monkeypatch.setattr(kind, "send", checked)
    yield
    assert hosts <= {"127.0.0.1"}


@pytest.fixture
async def catalog(home, workspace, loopback_only):
    """Makes `Models` from settings. Each has the `notices` that it gave."""
    made = []

    def make(on_progress=None, **flags):
        notices = []
        settings = load_settings(workspace=workspace, **flags)
        made.append(Models(settings, Prompts(home), on_notice=notices.append, on_progress=on_progress, idle_seconds=1))
        made[-1].notices = notices
        return made[-1]

    yield make
    for models in made:
        await models.close()

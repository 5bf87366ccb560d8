"""Chat models that Retinue knows nothing about."""

import sys

import pytest
from chats import ask
from langchain_core.exceptions import ModelRateLimitError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from scripted import in_turn, shell

import retinue
from retinue.models.chat import ModelRefused, ModelUnavailable
from retinue.models.prefixes import OTHERS, split_provider


class Plain(BaseChatModel):
    """It neither streams nor takes tools."""

    script: object
    num_predict: int | None = None
    _llm_type = "plain"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self.script(self, messages))])


async def test_a_model_with_no_tools_and_no_stream_does_a_goal_and_resumes(run, server, workspace):
    limits = []

    def script(chat, messages):
        limits.append(chat.num_predict)
        write = '{"tool_name": "write_file", "tool_args": {"path": "a", "content": "b"}}'
        usage = {"input_tokens": 1000, "output_tokens": 10, "total_tokens": 1010}
        return AIMessage(write if len(limits) == 1 else "Done.", usage_metadata=usage)

    chat = Plain(script=script)
    paused = await run("Job", model=chat, max_steps=1, max_output_tokens=700, price={"input": 1, "output": 0})
    assert (paused.status, (workspace / "a").read_text()) == ("paused", "b")
    with pytest.raises(ModelRefused, match="python:Plain was an object in a Python program"):
        await retinue.aresume("t", max_steps=5)
    result = await retinue.aresume("t", model=chat, max_steps=5)
    assert (result.answer, float(result.usage.cost_usd)) == ("Done.", 0.002)
    assert (limits, chat.num_predict, server.requests) == ([700, 700], None, [])


async def test_an_instance_with_tools_beside_the_endpoints_model(server, catalog):
    from langchain_openai import ChatOpenAI

    server.script = in_turn(shell("ls"))
    models = catalog(verifier_model=ChatOpenAI(model="gpt-4o", base_url=server.url, api_key="own"))
    reply = await (await models.get("python:gpt-4o")).complete(ask(max_output=50))
    (asked,) = server.requests
    assert (reply.message.tool_calls[0]["args"]["code"], reply.tokens.input) == ("ls", server.billed[0][1])
    assert (asked["max_completion_tokens"], len(asked.tools), models.notices) == (50, 4, [])


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (ModelRateLimitError("Slow down"), ModelUnavailable),
        (ConnectionResetError(), ModelUnavailable),
        (KeyError("content"), ModelRefused),
        (TypeError("unexpected keyword argument 'rate_limiter'"), ModelRefused),
        (FileNotFoundError("credentials.json"), ModelRefused),
    ],
)
async def test_only_a_fault_of_the_provider_or_the_network_may_pass(catalog, error, kind):
    def script(*_):
        raise error

    with pytest.raises(kind):
        await (await catalog(model=Plain(script=script)).get()).complete(ask())


@pytest.mark.parametrize(("fee", "upstream", "cost"), [(0.5, None, 0.5), (0.5, 0.5, 0.5), (0.25, 5, 5.25)])
async def test_a_cost_that_a_package_reports_is_booked(catalog, fee, upstream, cost):
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    told = {"cost": fee, "cost_details": {"upstream_inference_cost": upstream}}
    chat = Plain(script=lambda *_: AIMessage("Hi.", usage_metadata=usage, response_metadata=told))
    model = await catalog(model=chat).get()
    assert model.cost((await model.complete(ask())).tokens) == cost


def test_a_chain_is_not_a_chat_model():
    with pytest.raises(retinue.UsageError, match="chat model itself"):
        retinue.load_settings(model=Plain(script=None).with_retry())


def test_every_provider_of_langchains_is_a_prefix():
    from langchain.chat_models.base import _BUILTIN_PROVIDERS

    assert [name for name in _BUILTIN_PROVIDERS if not split_provider(f"{name}:m")] == []
    assert _BUILTIN_PROVIDERS.keys() >= OTHERS
    assert split_provider("qwen3:8b") is None


async def test_another_provider_is_made_by_langchain_with_its_own_key(server, catalog, monkeypatch):
    made = []

    def chat_groq(**arguments):
        made.append(arguments)
        return Plain(script=lambda *_: AIMessage("Hi."), profile={"max_input_tokens": 9000})

    monkeypatch.setenv("GROQ_API_KEY", "groqs-own")
    monkeypatch.setitem(sys.modules, "langchain_xai", None)
    monkeypatch.setitem(sys.modules, "langchain_groq", type("Package", (), {"ChatGroq": staticmethod(chat_groq)}))
    with pytest.raises(ModelRefused, match="pip install langchain-xai"):
        await catalog(model="xai:grok-4").get()
    models = catalog(model="groq:some:name", model_args={"service_tier": "flex"}, extra_body={"top_k": 1})
    model = await models.get()
    assert "does not use `extra_body`" in models.notices[0]
    assert ((await model.complete(ask())).message.text, model.profile.window) == ("Hi.", 9000)
    assert made == [{"model": "some:name", "api_key": "groqs-own", "service_tier": "flex"}]


async def test_a_missing_extra_is_named(catalog, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain.chat_models", None)
    with pytest.raises(ModelRefused, match=r"pip install .*\[langchain\]"):
        await catalog(model="groq:llama").get()


async def test_a_gateways_own_name_with_a_prefix_stays_the_gateways(server, catalog):
    server.pages["/v1/models"] = {"data": [{"id": "groq:llama"}]}
    await (await catalog(model="groq:llama").get()).complete(ask())
    assert server.requests[0]["model"] == "groq:llama"

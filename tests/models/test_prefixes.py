from decimal import Decimal

import pytest
from canned_api import Canned, events
from chats import ask

from retinue.models.chat import ModelRefused

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.25}
HI = events({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}], "usage": USAGE}, "[DONE]")


async def test_a_providers_key_does_not_go_to_openais_address(server, api, catalog, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "anthropics-own")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    api.routes["/v1/messages"] = Canned({}, 401)
    with pytest.raises(ModelRefused):
        await (await catalog(provider="anthropic", model="anthropic:claude-haiku-4-5").get()).complete(ask())
    assert ["anthropics-own" in str(post.headers) for post in api.posts] == [True]


async def test_the_openai_prefix_at_a_compatible_server_keeps_its_window_and_costs(api, catalog):
    api.routes |= {"/v1/models": {"data": [{"id": "gpt-4o", "context_length": 9000}]}, "/chat/completions": HI}
    model = await catalog(base_url=f"{api.url}/v1", model="openai:gpt-4o").get()
    assert (model.cost((await model.complete(ask())).tokens), model.profile.window) == (Decimal("0.25"), 9000)


async def test_the_azure_prefix_takes_an_address_that_is_azures(api, catalog):
    api.routes["/chat/completions"] = HI
    await (await catalog(base_url=api.url, api_version="1", api_key="az", model="azure:mine").get()).complete(ask())
    assert [post.path for post in api.posts] == ["/openai/deployments/mine/chat/completions?api-version=1"]

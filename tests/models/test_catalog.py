import asyncio
import socket
from decimal import Decimal

import pytest
from canned_api import Canned, events
from chats import ask
from scripted import ScriptedServer

from retinue.models.chat import ModelRefused, ModelUnavailable, Tokens

HI = events({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]})


def traits(model):
    return model.profile.name, model.profile.window, model.profile.protocol


@pytest.fixture
def ollama(api):
    sizes = {"qwen3:8b": (8e9, ["tools"]), "gemma3:1b": (1e9, ["vision"]), "gpt-oss:latest": (21e9, ["tools"])}

    def show(request):
        size, abilities = sizes[request.body["model"]]
        return {
            "capabilities": abilities,
            "model_info": {"general.parameter_count": int(size), "x.context_length": 40960},
        }

    listing = {"data": [{"id": name} for name in ("nomic-embed-text:latest", *sizes)]}
    api.routes |= {"/v1/models": listing, "/api/ps": {"models": []}, "/api/show": show, "/chat/completions": HI}
    return api


async def test_one_client_for_a_model_under_each_of_its_names(api, catalog):
    api.routes["/v1/models"] = {"data": [{"id": "text-embedding-3"}, {"id": "m", "max_model_len": 9000}]}
    models = catalog(base_url=f"{api.url}/v1", protocol="json")
    found = await asyncio.gather(models.get("m"), models.get(), models.get())
    assert len(set(map(id, found))) == 1
    assert traits(found[0]) == ("m", 9000, "json")
    assert [request.method for request in api.seen] == ["GET"] * 4


@pytest.mark.parametrize(
    "junk", [Canned({}, 404), Canned(b"<html>hi</html>"), Canned(b"\xff", 500), [1], {"data": [None, {"id": 3}]}, "x"]
)
async def test_a_server_without_metadata_works(api, catalog, junk):
    api.routes |= {"/chat/completions": HI, "": junk}
    model = await catalog(base_url=f"{api.url}/v1").get()
    assert (await model.complete(ask())).message.text == "Hi."
    assert traits(model) == ("default", 32_768, "native")


async def test_an_unreachable_endpoint_is_not_remembered(catalog):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        models = catalog(base_url=f"http://127.0.0.1:{port}/v1")
        with pytest.raises(ModelUnavailable, match="cannot be reached"):
            await models.get()
        assert await models.offers() == []
    with ScriptedServer(port=port):
        assert (await models.get()).profile.name == "scripted"


async def test_a_loading_server_is_waited_for_and_a_wrong_key_is_told(api, catalog):
    api.routes[""] = Canned({"error": {"message": "Loading model"}}, 503)
    with pytest.raises(ModelUnavailable):
        await catalog(base_url=f"{api.url}/v1", model="m").get()
    api.routes[""] = Canned({}, 401)
    with pytest.raises(ModelRefused, match="needs an API key"):
        await catalog(base_url=f"{api.url}/v1").get()


async def test_a_missing_v1_is_added(api, catalog):
    api.routes |= {"/v1/models": {"data": [{"id": "m"}]}, "/v1/chat/completions": HI}
    assert (await (await catalog(base_url=api.url).get()).complete(ask())).message.text == "Hi."


@pytest.mark.parametrize(
    ("size", "tools", "protocol"), [(1.7e9, False, "code"), (7e9, False, "json"), (1e9, True, "native")]
)
async def test_llama_cpp_tells_its_window_and_template(api, catalog, size, tools, protocol):
    api.routes["/v1/models"] = {"data": [{"id": "a.gguf", "meta": {"n_params": int(size), "n_ctx_train": 99_999}}]}
    api.routes["/props"] = {
        "default_generation_settings": {"n_ctx": 4096},
        "chat_template_caps": {"supports_tools": tools},
    }
    api.routes["/chat/completions"] = HI
    model = await catalog(base_url=f"{api.url}/v1", model="any").get()
    assert traits(model) == ("any", 4096, protocol)
    await model.complete(ask(tools=(), grammar="root ::= x", schema={"type": "object"}))
    assert api.posts[0].body["grammar"] == "root ::= x" and "response_format" not in api.posts[0].body
    assert (await catalog(base_url=f"{api.url}/v1", context_window=2048).get()).profile.window == 2048


async def test_lm_studio_offers_the_loaded_model(api, catalog):
    loaded = {"id": "b", "state": "loaded", "loaded_context_length": 6000, "capabilities": ["tool_use"]}
    api.routes["/api/v0/models"] = {"data": [{"id": "a", "state": "not-loaded"}, loaded]}
    api.routes["/v1/models"] = {"data": [{"id": "a"}, {"id": "b"}]}
    assert traits(await catalog(base_url=f"{api.url}/v1").get()) == ("b", 6000, "native")


async def test_ollamas_window_is_its_own_not_the_models(ollama, catalog):
    models = catalog(base_url=f"{ollama.url}/v1")
    model = await models.get()
    assert traits(model) == ("qwen3:8b", 4096, "native")
    ollama.routes["/api/ps"] = {"models": [{"name": "qwen3:8b", "context_length": 32_768}]}
    await model.complete(ask())
    assert (model.profile.window, model.profile.max_output) == (32_768, 4096)
    assert [offer.name for offer in await models.offers()] == ["qwen3:8b", "gemma3:1b", "gpt-oss:latest"]


async def test_offers_cover_tables_roles_and_ollama(server, ollama, catalog, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.url.removeprefix("http://"))
    tables = {
        "big": {"model": "gpt-4o"},
        "far": {"base_url": "https://api.openai.com/v1", "api_key": "k", "model": "new"},
    }
    models = catalog(models=tables, utility_model="gpt-4o-mini")
    offers = {offer.name: offer for offer in await models.offers()}
    assert {name: offer.price and offer.price.output for name, offer in offers.items()} == {
        "scripted": 0,
        "big": 10,
        "far": None,
        "gpt-4o-mini": Decimal("0.6"),
        "ollama/qwen3:8b": 0,
        "ollama/gemma3:1b": 0,
        "ollama/gpt-oss:latest": 0,
    }
    small = offers["ollama/gemma3:1b"].profile
    assert (small.protocol, small.vision, small.local, small.resource > 0) == ("code", True, True, True)
    assert small.strength < offers["ollama/qwen3:8b"].profile.strength < offers["big"].profile.strength
    assert not server.requests
    await (await models.get("ollama/qwen3:8b")).complete(ask())
    (sent,) = [post for post in ollama.posts if "chat" in post.path]
    assert (sent.body["model"], sent.headers["authorization"]) == ("qwen3:8b", None)


async def test_a_bare_name_with_no_endpoint_is_ollamas_or_refused(ollama, catalog, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.url)
    assert traits(await catalog(model="qwen3:8b").get()) == ("qwen3:8b", 4096, "native")
    with pytest.raises(ModelRefused, match="No endpoint is set that could serve gpt-4o"):
        await catalog(model="gpt-4o").get()


async def test_a_model_newer_than_the_prices_is_counted_high_and_the_user_is_told(catalog):
    models = catalog(api_key="k", model="brand-new")
    assert (await models.get()).cost(Tokens(10**6, 10**6)) == 60
    await models.get("other")
    assert "counts as 10 USD" in models.notices[0] and "at the top" in models.notices[0]
    assert 'under [models."other"]' in models.notices[1]
    free = await catalog(api_key="k", model="brand-new", price={"input": 0, "output": 0}).get()
    assert free.cost(Tokens(9, 9)) == 0 and not free.profile.local


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google"])
async def test_each_providers_default_has_a_price(catalog, provider):
    (offer,) = await catalog(provider=provider, api_key="k").offers()
    assert offer.price.output > 0 and offer.profile.window >= 200_000


async def test_a_price_comes_from_the_server_before_the_name(api, catalog):
    entry = {"id": "openai/gpt-4o", "pricing": {"prompt": "0.000001", "completion": "0.000002"}}
    api.routes["/v1/models"] = {"data": [entry | {"supported_parameters": ["stop"]}]}
    model = await catalog(base_url=f"{api.url}/v1").get()
    assert (model.cost(Tokens(10**6, 10**6)), model.profile.protocol, model.profile.local) == (3, "json", False)


async def test_an_unknown_model_on_loopback_is_not_silently_free(ollama, catalog):
    engine = catalog(base_url=f"{ollama.url}/v1", context_window=4096)
    await engine.get()
    assert not any("price" in notice for notice in engine.notices)
    ollama.routes = {"/v1/models": {"data": [{"id": "team-default"}]}}
    proxy, priced = (catalog(base_url=f"{ollama.url}/v1", price=price) for price in (None, {"input": 0, "output": 0}))
    await proxy.get(), await priced.get()
    assert "counts as free" in proxy.notices[0] and priced.notices == []


async def test_a_reply_limit_does_not_rise_past_the_one_that_the_server_lists(api, catalog):
    listed = {"id": "m", "context_length": 200_000, "top_provider": {"max_completion_tokens": 20_000}}
    thinking = events({"choices": [{"delta": {"reasoning": "Hmm."}, "finish_reason": "length"}]})
    api.routes |= {"/v1/models": {"data": [listed]}, "/chat/completions": thinking}
    model = await catalog(base_url=f"{api.url}/v1").get()
    for _ in range(3):
        await model.complete(ask())
    assert [post.body["max_tokens"] for post in api.posts] == [16_384, 20_000, 20_000]

import pytest
from chats import ask

HI = {"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}
OFF = {"chat_template_kwargs": {"enable_thinking": False}}


def serve(api, billions, **template):
    api.routes["/v1/models"] = {"data": [{"id": "a.gguf", "meta": {"n_params": int(billions * 1e9)}}]}
    caps = {"supports_tools": True} | template
    api.routes["/props"] = {"default_generation_settings": {"n_ctx": 16_384}, "chat_template_caps": caps}
    api.routes["/chat/completions"] = HI
    return f"{api.url}/v1"


@pytest.mark.parametrize(
    ("billions", "template", "settings", "guided", "protocol"),
    [
        (3.1, {}, {}, True, "code"),
        (3.1, {}, {"strategy": "standard"}, False, "native"),
        (8, {}, {}, False, "native"),
        (8, {"supports_tool_calls": False}, {}, False, "json"),
        (8, {}, {"strategy": "guided"}, True, "code"),
    ],
)
async def test_the_strategy_and_protocol_follow_from_size_and_template(
    api, catalog, billions, template, settings, guided, protocol
):
    profile = (await catalog(base_url=serve(api, billions, **template), **settings).get()).profile
    assert (profile.guided, profile.protocol) == (guided, protocol)


@pytest.mark.parametrize(
    ("billions", "effort", "sent"),
    [
        (3.1, None, OFF),
        (3.1, "low", {"thinking_budget_tokens": 256}),
        (8, None, {"thinking_budget_tokens": 1024}),
        (8, "none", OFF),
    ],
)
async def test_thinking_is_off_or_has_a_budget(api, catalog, billions, effort, sent):
    await (await catalog(base_url=serve(api, billions), reasoning_effort=effort).get()).complete(ask())
    body = api.posts[0].body
    assert {name: body[name] for name in ("chat_template_kwargs", "thinking_budget_tokens") if name in body} == sent

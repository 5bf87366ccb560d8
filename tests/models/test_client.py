import asyncio
import json
import sys
from decimal import Decimal

import pytest
from chats import GOAL, PIXEL, answered, ask, picture, spec
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from scripted import Fail, Say, call, in_turn, shell, together

from retinue.models.chat import ContextOverflow, ModelRefused, ModelUnavailable, Tokens

LS = {"runtime": "terminal", "code": "ls"}


def calls(reply):
    return [(one["name"], one["args"]) for one in reply.message.tool_calls]


async def test_a_native_reply_is_one_streamed_request(server, catalog):
    server.script = in_turn(Say("Looking.", [("read_file", {"path": "a"}), ("read_file", {"path": "é"})], "Hmm."))
    deltas = []
    reply = await (await catalog().get()).complete(ask(max_output=77), lambda *delta: deltas.append(delta))
    assert calls(reply) == [("read_file", {"path": "a"}), ("read_file", {"path": "é"})]
    assert (reply.message.content, reply.reasoning, reply.fault) == ("Looking.", "Hmm.", None)
    assert deltas == [("reasoning", "Hmm."), ("text", "Look"), ("text", "ing.")]
    (asked,) = server.requests
    assert (asked["stream"], asked["max_tokens"], asked["model"]) == (True, 77, "scripted")
    assert reply.tokens == Tokens(*server.billed[0][1:])


@pytest.mark.parametrize(
    ("say", "fault"),
    [
        (Say(calls=[("read_file", '{"path": "a')], finish="length"), "cut_off"),
        (Say(calls=[("read_file", {"path": "a"})], finish="length"), "cut_off"),
        (Say(calls=[("read_file", {"path": "a"}), ("read_file", '{"path": "a')]), "unreadable"),
        (Say(calls=[("read_file", '{"path": "a"')]), "unreadable"),
        (Say(calls=[("read_file", "[1]")]), "unreadable"),
        (Say('{"tool_name": "read_file", "tool_args": {"path": "a'), "cut_off"),
        (Say("Half an ans", finish="length"), "cut_off"),
        (Say("No", finish="content_filter"), "refused"),
        (Say("<think>only this</think>"), "empty"),
        (Say(""), "empty"),
    ],
)
async def test_a_broken_reply_has_no_calls_but_is_billed(server, catalog, say, fault):
    server.script = in_turn(say)
    reply = await (await catalog().get()).complete(ask())
    assert (reply.fault, calls(reply)) == (fault, [])
    assert reply.detail and reply.tokens.input


async def test_a_broken_stream_is_a_passing_fault_that_may_be_billed(server, catalog):
    server.script = in_turn(Say(calls=shell("ls").calls, break_stream=True))
    with pytest.raises(ModelUnavailable) as raised:
        await (await catalog().get()).complete(ask())
    assert raised.value.billed.input > 0
    assert len(server.requests) == 1


async def test_the_json_protocol_shows_thoughts_not_json(server, catalog):
    server.script = in_turn('<think>Deep.</think>{"thoughts": "Look.", "tool_name": "read_file", "tool_args": {}}')
    deltas = []
    reply = await (await catalog(protocol="json").get()).complete(ask(), lambda *delta: deltas.append(delta))
    assert {kind for kind, _ in deltas} == {"reasoning"}
    assert "".join(text for _, text in deltas) == reply.reasoning == "Deep.\nLook."


async def test_silence_times_out(server, catalog):
    server.script = in_turn(Say("late", delay=120))
    with pytest.raises(ModelUnavailable, match="timed out"):
        await (await catalog(request_timeout=0.1).get()).complete(ask())


@pytest.mark.parametrize(
    ("protocol", "say"),
    [
        ("native", Say(calls=[("code_execution_tool", LS)])),
        (
            "json",
            Say("{'thoughts': ['look'],\n tool_name: 'code_execution_tool', 'tool_args': " + json.dumps(LS) + "}"),
        ),
        ("code", Say("First:\n```sh\nls\n```\n")),
    ],
)
async def test_each_request_extends_the_one_before(server, catalog, protocol, say):
    server.script = in_turn(say)
    model, history, store = await catalog(protocol=protocol).get(), [], JsonPlusSerializer()
    for step in range(3):
        reply = await model.complete(ask(*history))
        assert calls(reply) == [("code_execution_tool", LS)]
        history += [*answered(reply, prefix=f"abcdefg{step}"), HumanMessage("A note.")]
        history = store.loads_typed(store.dumps_typed(history))
    first, second, third = (json.dumps(asked["messages"])[:-1] for asked in server.requests)
    assert third.startswith(second) and second.startswith(first)
    last = server.requests[-1]
    assert ("tools" in last, "response_format" in last) == (protocol == "native", protocol == "json")
    if protocol != "native":
        assert [message["role"] for message in last["messages"]] == ["system", *["user", "assistant"] * 2, "user"]
        assert last.texts[2] == say.text
        assert last.last == "Result of code_execution_tool:\ndone\n\nA note."


@pytest.mark.parametrize(
    ("protocol", "written"),
    [("json", json.dumps({"tool_name": "code_execution_tool", "tool_args": LS})), ("code", "```bash\nls\n```")],
)
async def test_a_native_history_is_rewritten_for_a_text_protocol(server, catalog, protocol, written):
    server.script = in_turn(Say(calls=[("code_execution_tool", LS)], reasoning="private"), "Done.")
    history = answered(await (await catalog().get()).complete(ask()), "no", "error")
    await (await catalog(protocol=protocol).get()).complete(ask(*history))
    assert server.requests[-1]["messages"][2:] == [
        {"role": "assistant", "content": written},
        {"role": "user", "content": "Error from code_execution_tool:\nno"},
    ]


async def test_reasoning_goes_back_only_to_the_model_that_gave_it(server, catalog):
    server.script = in_turn(Say(calls=shell("ls").calls, reasoning="private"), "Done.")
    models = catalog()
    history = answered(await (await models.get()).complete(ask()))
    for name in (None, "other"):
        await (await models.get(name)).complete(ask(*history))
    assert [asked["messages"][2].get("reasoning_content") for asked in server.requests[1:]] == ["private", None]


async def test_every_call_is_followed_at_once_by_a_result(server, catalog):
    both = AIMessage("", tool_calls=[{"name": "csv.sum", "args": {}, "id": name} for name in "ab"])
    history = [both, HumanMessage("note"), ToolMessage("", tool_call_id="b"), ToolMessage("lost", tool_call_id="c")]
    await (await catalog().get()).complete(ask(*history, AIMessage(""), HumanMessage("Go on.")))
    sent = server.requests[0]["messages"][2:]
    assert [one.get("tool_call_id", one["role"]) for one in sent] == [
        "assistant",
        "a",
        "b",
        "user",
        "user",
        "assistant",
        "user",
    ]
    assert all(one["content"] for one in sent[1:])


async def test_dotted_names_are_spelled_as_apis_allow(server, catalog):
    server.script = lambda asked: together(call(asked.tools[0]), call("functions.web.search"), call("nonesuch"))
    reply = await (await catalog().get()).complete(ask(tools=[spec("csv.sum")], unlisted=frozenset({"web.search"})))
    assert server.requests[0].tools == ["csv__sum"]
    assert [name for name, _ in calls(reply)] == ["csv.sum", "web.search", "nonesuch"]


@pytest.mark.parametrize("vision", [True, False])
async def test_an_image_in_a_result_is_shown_or_noted(server, catalog, vision):
    server.script = in_turn(call("read_file", path="a.png"))
    model = await catalog(vision=vision).get()
    await model.complete(ask(*answered(await model.complete(ask()), [{"type": "text", "text": "a.png"}, PIXEL])))
    asked = server.requests[-1]
    assert isinstance(asked["messages"][3]["content"], str)
    assert (asked["messages"][-1]["content"][-1] == PIXEL, "cannot see" in asked.text) == (vision, not vision)


async def test_images_say_which_of_several_results_they_belong_to(server, catalog):
    server.script = in_turn(together(call("read_file", path="a.txt"), call("read_file", path="b.png")))
    model = await catalog(vision=True).get()
    reply, text, picture = answered(await model.complete(ask()))
    await model.complete(ask(reply, text, picture.model_copy(update={"content": [PIXEL]})))
    caption, image = server.requests[-1]["messages"][-1]["content"]
    assert (caption["text"], image) == ("The images from result 2 above:", PIXEL)
    await model.complete(ask(reply, *(each.model_copy(update={"content": [PIXEL]}) for each in (text, picture))))
    assert json.dumps(server.requests[-1]["messages"]).count("data:image") == 1


async def test_without_tools_text_is_not_searched_and_a_schema_is_sent(server, catalog):
    server.script = in_turn(text := '{"tool_name": "read_file", "tool_args": {}}')
    reply = await (await catalog().get()).complete(ask(tools=(), schema={"type": "object"}, grammar="root ::= x"))
    assert (reply.message.content, calls(reply)) == (text, [])
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert "grammar" not in server.requests[0]


@pytest.mark.parametrize(
    ("field", "status", "complaint"),
    [
        ("tools", 400, "registry.ollama.ai/library/gemma3:4b does not support tools"),
        ("tools", 400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        ("tools", 404, "No endpoints found that support tool use."),
        ("tools", 500, "tools param requires --jinja flag"),
        ("max_tokens", 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("temperature", 400, "Unsupported value: 'temperature' does not support 0.2 with this model."),
        ("stream_options", 422, "Extra inputs are not permitted: stream_options"),
        ("reasoning_effort", 400, "Unrecognized request argument supplied: reasoning_effort"),
    ],
)
async def test_a_refused_field_is_left_out_from_then_on(server, catalog, field, status, complaint):
    written = '{"tool_name": "read_file", "tool_args": {"path": "a"}}'
    server.script = lambda asked: Fail(status, complaint) if field in asked else written
    model = await catalog(temperature=0.2, reasoning_effort="low").get()
    for reply in await asyncio.gather(model.complete(ask()), model.complete(ask())):
        assert calls(reply) == [("read_file", {"path": "a"})]
        assert reply.tokens.input > 50 and reply.tokens.output > 5
    before = len(server.requests)
    await model.complete(ask())
    assert len(server.requests) == before + 1
    assert model.profile.protocol == ("json" if field == "tools" else "native")


async def test_a_complaint_that_stays_is_reported(server, catalog):
    server.script = in_turn(Fail(400, "temperature is not supported"))
    with pytest.raises(ModelRefused, match="temperature"):
        await (await catalog().get()).complete(ask())
    assert len(server.requests) == 2


async def test_a_strict_template_gets_alternating_roles(server, catalog):
    server.script = lambda asked: Fail(500, "Conversation roles must alternate") if len(asked.texts) > 2 else "Yes."
    await (await catalog().get()).complete(ask(HumanMessage("A note.")))
    assert server.requests[-1].last == "Count the files.\n\nA note."


async def test_limits_that_a_server_names_are_learned(server, catalog):
    model = await catalog().get()
    too_many = Fail(400, "max_tokens is too large: 16000. This model supports at most 4096 completion tokens")
    server.script = lambda asked: too_many if asked["max_tokens"] > 4096 else "Yes."
    await model.complete(ask())
    assert model.profile.max_output == 4096
    server.script = in_turn(Fail(400, "This model's maximum context length is 8192 tokens."))
    with pytest.raises(ContextOverflow):
        await model.complete(ask())
    assert (model.profile.window, model.profile.max_output) == (8192, 2048)


async def test_settings_reach_the_request(server, catalog):
    extra = {"top_k": 5, "max_tokens": 9999}
    model = await catalog(temperature=0, reasoning_effort="high", headers={"X-Team": "a"}, extra_body=extra).get()
    await model.complete(ask(max_output=50))
    await model.complete(ask(temperature=0.9, stop=["END"]))
    first, second = server.requests
    assert [first[name] for name in ("temperature", "reasoning_effort", "top_k", "max_tokens")] == [0, "high", 5, 50]
    assert (first.headers["x-team"], first.headers["authorization"]) == ("a", "Bearer sk-scripted-key")
    assert (second["temperature"], second["stop"]) == (0.9, ["END"])


async def test_the_bound_covers_the_bill_and_tightens_once_a_prefix_was_billed(server, catalog):
    model = await catalog(price={"input": 2, "output": 8}).get()
    long = HumanMessage("word 語 " * 5000)
    loose = model.most_tokens(ask(long))
    reply = await model.complete(ask(long))
    assert reply.tokens.input <= model.estimate(ask(long)) <= loose
    longer = ask(long, reply.message, HumanMessage("more"))
    tight = model.most_tokens(longer)
    assert (await model.complete(longer)).tokens.input <= tight < loose / 3
    assert model.most_tokens(ask(HumanMessage("ward 語 " * 5000))) == loose
    assert model.cost(Tokens(1000, 100)) == model.greatest_cost(1000, 100) == Decimal("0.0028")


async def test_langgraph_streams_the_tokens(server, catalog):
    model = await catalog().get()

    async def node(state):
        await model.complete(ask())

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    chunks = [chunk async for chunk, _ in graph.astream({"messages": [GOAL]}, stream_mode="messages")]
    assert [chunk.content for chunk in chunks] == ["Hel", "lo.", ""]
    assert chunks[-1].usage_metadata["input_tokens"] == server.billed[0][1]


async def test_half_a_surrogate_pair_is_neither_sent_nor_stored(server, catalog):
    server.script = in_turn(Say("a\ud83d", [("read_file", '{"path": "\\ud83d"}')]))
    reply = await (await catalog().get()).complete(ask(HumanMessage("bad \udc80")))
    assert (reply.message.content, calls(reply)) == ("a\ufffd", [("read_file", {"path": "\ufffd"})])
    assert server.requests[0].last == "bad ?"


@pytest.mark.parametrize("failure", [Fail(400, "Could not process it"), Fail(500, "Failed to load image")])
async def test_an_image_that_is_refused_is_left_out_alone(server, catalog, failure):
    server.script = lambda asked: failure if PIXEL["image_url"]["url"] in json.dumps(asked) else "Yes."
    models, good = catalog(vision=True), HumanMessage([picture(8, 8)])
    model = await models.get()
    for history in ([good], [good, HumanMessage([PIXEL])], [good, HumanMessage([PIXEL]), good]):
        await model.complete(ask(*history))
    assert [json.dumps(asked).count("data:image") for asked in server.requests] == [1, 2, 1, 2]
    assert "the provider refused it" in server.requests[-1].text and len(models.notices) == 1


async def test_without_pillow_an_image_is_sent_as_it_is(server, catalog, monkeypatch):
    wide = picture(2001, 1)
    monkeypatch.setitem(sys.modules, "PIL", None)
    await (await catalog(vision=True).get()).complete(ask(HumanMessage([wide])))
    assert wide in server.requests[0]["messages"][-1]["content"]


async def test_a_model_that_cannot_see_is_sent_no_more_images(server, catalog):
    blind = Fail(400, "Invalid content type. image_url is only supported by certain models.")
    server.script = lambda asked: blind if "data:image" in json.dumps(asked) else "Yes."
    model = await catalog(vision=True).get()
    await model.complete(ask(HumanMessage([PIXEL])))
    assert not model.profile.vision

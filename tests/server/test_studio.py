"""The calls that Studio's page makes, against a real `langgraph dev` with its detector of blocking calls on."""

import asyncio
import re
import shutil
import sys
import uuid

import httpx
import pytest
from computers import running
from daemons import CHECKOUT, Daemon, environment, free_port, studio
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command
from langgraph_sdk import get_client
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from roles import cast, delegate, respond, verdict
from scripted import Say, ScriptedServer, call, in_turn, keep, shell, together

from retinue.checkpoints.sqlite import SqliteDatabase
from retinue.checkpoints.threads import Threads

pytest.importorskip("langgraph_api")
pytestmark = pytest.mark.xdist_group("studio")

QUICK = {"verify": "checks"}


def goal(text="Do the job"):
    return {"messages": [{"role": "user", "content": text}]}


@pytest.fixture(scope="module")
def model():
    with ScriptedServer() as model:
        yield model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("studio")


@pytest.fixture(scope="module")
def url(folder, model):
    with studio(folder, environment(folder / "home", model)) as daemon:
        yield daemon.until_served("/ok").url


@pytest.fixture
async def client(url):
    async with get_client(url=url) as client:
        yield client


@pytest.fixture
async def thread(client):
    return (await client.threads.create())["thread_id"]


@pytest.fixture
def files(folder, thread):
    return folder / "home/workspaces" / thread


async def test_the_drawing_has_named_edges_subgraphs_and_described_fields(client):
    (assistant,) = await client.assistants.search(graph_id="retinue", metadata={"created_by": "system"})
    id = assistant["assistant_id"]
    edges = (await client.assistants.get_graph(id))["edges"]
    named = {(edge["source"], edge.get("data"), edge["target"]) for edge in edges}
    assert {("planner", "subordinates", "delegate"), ("goal_verifier", "rejected", "planner")} <= named
    assert len(await client.assistants.get_subgraphs(id, recurse=True)) == 3
    opened = await client.assistants.get_graph(id, xray=True)
    assert "delegate:delegate:delegate:planner" in {node["id"] for node in opened["nodes"]}

    schemas = await client.assistants.get_schemas(id)
    fields = schemas["context_schema"]["properties"]
    assert all(fields[name]["description"] for name in ("model", "persona", "budget", "max_steps", "max_time"))
    assert list(schemas["input_schema"]["properties"]) == ["messages"]
    assert {"messages", "transcript", "plan", "verdict"} <= set(schemas["state_schema"]["properties"])


async def test_chat_mode_streams_only_the_conversation(client, thread, model, files):
    model.script = cast(
        [delegate("Write the part"), Say("The file is there.")],
        verifier=[Say("Inner doubt.", calls=shell("cat a").calls), verdict("accepted")],
        part=[Say("Inner talk.", calls=shell("echo 1 > a").calls), respond("Inner report.")],
    )
    stream = client.runs.stream(
        thread, "retinue", input=goal(), stream_mode=["messages-tuple", "values"], stream_subgraphs=True
    )
    parts = [part async for part in stream]
    assert [part.data[0]["content"] for part in parts if part.event.startswith("messages")] == [
        "The file ",
        "is there.",
    ]
    final = [part.data for part in parts if part.event == "values"][-1]
    assert [message["content"] for message in final["messages"]] == ["Do the job", "The file is there."]
    assert final["result"]["status"] == "achieved"
    assert (files / "a").read_text() == "1\n"


async def test_an_assistants_fields_govern_its_runs(client, thread, model):
    model.script = lambda asked: shell(f"echo {asked.turn}")
    assistant = await client.assistants.create("retinue", context={"max_steps": 2, "persona": "researcher"})
    paused = await client.runs.wait(thread, assistant["assistant_id"], input=goal())
    assert paused["__interrupt__"][0]["value"]["action_requests"][0]["args"] == {"max_steps": 4}


async def test_a_subordinates_question_is_rendered_and_answered(client, thread, model):
    asking = [call("ask_user", question="Which colour?"), lambda asked: respond(asked.results[-1])]
    model.script = cast(
        lambda asked: respond(asked.results[-1]) if asked.turn else delegate("Paint the part"),
        part=lambda asked: asking[1](asked) if asked.turn else asking[0],
    )
    (waiting,) = (await client.runs.wait(thread, "retinue", input=goal(), context=QUICK))["__interrupt__"]
    assert waiting["value"]["action_requests"][0]["description"] == "Which colour?"
    assert waiting["value"]["review_configs"][0]["allowed_decisions"] == ["respond", "reject"]
    answer = {"decisions": [{"type": "respond", "message": "Teal"}]}
    assert "Teal" in (await client.runs.wait(thread, "retinue", command={"resume": answer}))["result"]["answer"]


def with_command(state, code):
    reply = state["values"]["transcript"][-1]
    reply["tool_calls"][0]["args"]["code"] = code
    return {"transcript": [reply]}


async def test_a_breakpoint_an_edit_and_a_fork(client, thread, model, files):
    model.script = in_turn(shell("echo first >> log"), respond())
    await client.runs.wait(thread, "retinue", input=goal(), context=QUICK, interrupt_before=["tool_executor"])
    stopped = await client.threads.get_state(thread)
    assert stopped["next"] == ["tool_executor"]
    await client.threads.update_state(thread, with_command(stopped, "echo edited >> log"), as_node="planner")
    assert (await client.runs.wait(thread, "retinue"))["result"]["status"] == "unverified"
    assert (files / "log").read_text() == "edited\n"

    await client.runs.wait(thread, "retinue", checkpoint=stopped["checkpoint"])
    assert (files / "log").read_text() == "edited\nfirst\n"


async def test_a_breakpoint_an_edit_and_a_fork_inside_a_subordinate(client, thread, model, files):
    model.script = cast([delegate("Log the part"), respond()], part=[shell("echo first >> log"), respond()])
    await client.runs.wait(thread, "retinue", input=goal(), context=QUICK, interrupt_before=["delegate:tool_executor"])
    inner = (await client.threads.get_state(thread, subgraphs=True))["tasks"][0]["state"]
    assert inner["next"] == ["tool_executor"]
    edit = with_command(inner, "echo edited >> log")
    await client.threads.update_state(thread, edit, as_node="planner", checkpoint=inner["checkpoint"])
    assert (await client.runs.wait(thread, "retinue"))["result"]["status"] == "unverified"
    assert (files / "log").read_text() == "edited\n"

    await client.runs.wait(thread, "retinue", checkpoint=inner["checkpoint"])
    assert (files / "log").read_text() == "edited\nfirst\n"


async def test_a_goal_that_is_edited_before_the_planner_is_the_one_that_runs(client, thread, model):
    model.script = lambda asked: respond(" ".join(re.findall(r"Write \w+", asked.text.partition(asked.texts[0])[2])))
    await client.runs.wait(thread, "retinue", input=goal("Write apples"), context=QUICK, interrupt_before=["planner"])
    (request,) = (await client.threads.get_state(thread))["values"]["messages"]
    await client.threads.update_state(thread, {"messages": [request | {"content": "Write pears"}]})
    assert (await client.runs.wait(thread, "retinue"))["result"]["answer"] == "Write pears"


async def test_a_fixed_input_runs_each_time_as_from_a_cron(client, thread, model, files):
    model.script = lambda asked: respond() if asked.turn % 2 else shell("echo ran >> log")
    fixed = {"messages": [{"role": "user", "content": "Do the job", "id": "same"}]}
    for _ in range(2):
        await client.runs.wait(thread, "retinue", input=fixed, context=QUICK, metadata={"run_id": "same"})
    assert (files / "log").read_text() == "ran\nran\n"


@pytest.mark.parametrize("strategy", ["interrupt", "rollback"])
async def test_double_texting_ends_the_old_command(client, thread, model, strategy):
    def script(asked):
        if "Another" not in asked.text:
            return shell(f"exec -a {thread}-old sleep 300")
        return respond(asked.last) if asked["messages"][-1]["role"] == "tool" else shell("echo free")

    model.script = script
    await client.runs.create(thread, "retinue", input=goal(), context=QUICK)
    while not running(f"{thread}-old"):
        await asyncio.sleep(0.05)
    output = await client.runs.wait(
        thread, "retinue", input=goal("Another"), context=QUICK, multitask_strategy=strategy
    )
    assert (output["result"]["answer"].splitlines()[:2], running(f"{thread}-old")) == (["free", "[exit code 0]"], [])


@pytest.mark.parametrize(
    ("context", "words"), [({"budget": -1}, "`budget` is wrong"), ({"persona": "develper"}, "develper")]
)
async def test_a_wrong_option_is_explained(client, thread, context, words):
    with pytest.raises(Exception, match=words):
        await client.runs.wait(thread, "retinue", input=goal(), context=context)


async def test_the_mcp_endpoint_runs_a_goal_and_being_stateless_leaves_nothing(url, model, folder):
    model.script = cast([shell("echo 1 > a"), respond("Made it.")], verifier=[shell("cat a"), verdict("accepted")])

    def left():
        return [path for kind in ("workspaces", "computers", "kept") for path in (folder / "home" / kind).glob("*")]

    before = left()
    async with streamable_http_client(f"{url}/mcp") as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()
        assert "retinue" in [each.name for each in (await session.list_tools()).tools]
        (said,) = (await session.call_tool("retinue", goal())).content
    assert ("Made it." in said.text, "'status': 'achieved'" in said.text, left()) == (True, True, before)


async def test_the_a2a_endpoint_runs_a_goal_and_passes_on_a_question(client, url, model):
    model.script = lambda asked: respond(asked.results[-1]) if asked.turn else call("ask_user", question="Colour?")
    (assistant,) = await client.assistants.search(graph_id="retinue", metadata={"created_by": "system"})

    async def send(part, **task):
        message = {"role": "user", "parts": [part], "messageId": str(uuid.uuid4()), **task}
        call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message, "context": QUICK}}
        reply = await client.http.post(
            f"/a2a/{assistant['assistant_id']}", json=call, headers={"accept": "application/json"}
        )
        return reply["result"]

    task = await send({"kind": "text", "text": "Paint it"})
    assert (task["status"]["state"], "Colour?" in str(task)) == ("input-required", True)
    task = await send({"kind": "data", "data": {"resume": "Teal"}}, taskId=task["id"], contextId=task["contextId"])
    assert (task["status"]["state"], "Teal" in task["artifacts"][0]["parts"][0]["text"]) == ("completed", True)


async def test_the_messages_stream_has_the_answer_as_it_is_written(client, thread, model):
    model.script = in_turn(respond("Hello there, and welcome to this thread."))
    parts = client.runs.stream(thread, "retinue", input=goal("Hi"), stream_mode="messages")
    first, whole = [part.data[0]["content"] async for part in parts if part.event == "messages/partial"]
    assert whole == "Hello there, and welcome to this thread." != first
    assert whole.startswith(first)


async def test_a_remote_graph_pauses_its_parent_and_repeats_nothing(client, thread, model, files):
    model.script = in_turn(shell("echo once >> log"), call("ask_user", question="Colour?"), respond("Painted."))
    remote, config = RemoteGraph("retinue", client=client), {"configurable": {"thread_id": thread, **QUICK}}
    parent = StateGraph(MessagesState).add_node("work", remote).add_edge(START, "work").compile(InMemorySaver())
    (waiting,) = (await parent.ainvoke(goal(), config))["__interrupt__"]
    assert waiting.value["pending"]["text"] == "Colour?"
    await remote.ainvoke(Command(resume={waiting.id: "Teal"}), config)
    asked, answer = (await parent.ainvoke(None, config))["messages"]
    assert (asked.text, answer.text[:8], (files / "log").read_text()) == ("Do the job", "Painted.", "once\n")


@pytest.mark.parametrize("as_node", [True, False], ids=["node", "call_with_no_message_id"])
async def test_a_parents_answer_reaches_a_remote_graph_and_serves_once(client, thread, model, files, as_node):
    questions = [call("ask_user", question=text) for text in ("Colour?", "Size?")]
    model.script = lambda asked: in_turn(shell("echo once >> log"), *questions, respond(str(asked.results[1:])))(asked)
    remote, config = RemoteGraph("retinue", client=client), {"configurable": {"thread_id": thread, **QUICK}}

    async def calling(state, config):
        return await remote.ainvoke(goal(), config)

    graph = StateGraph(MessagesState).add_node("work", remote if as_node else calling).add_edge(START, "work")
    parent = graph.compile(InMemorySaver())
    (first,) = (await parent.ainvoke(goal(), config))["__interrupt__"]
    for _ in range(2):
        (second,) = (await parent.ainvoke(Command(resume={first.id: "Teal"}), config))["__interrupt__"]
        assert second.value["pending"]["text"] == "Size?"
    answer = (await parent.ainvoke(Command(resume={second.id: "Huge"}), config))["messages"][-1].text
    assert (re.findall("Teal|Huge", answer), (files / "log").read_text()) == (["Teal", "Huge"], "once\n")


async def test_a_thread_can_have_any_name(client, model):
    model.script = in_turn("Hello.")
    created = await client.threads.create(thread_id="my first thread")
    await client.runs.wait("my first thread", "retinue", input=goal("Hi"))
    assert (await client.threads.get_state(created["thread_id"]))["values"]["result"]["status"] == "answered"


async def test_stepping_through_every_node_enters_a_subordinate(client, thread, model):
    model.script = cast([delegate("Do the part"), respond()], part=[respond()])
    await client.runs.wait(thread, "retinue", input=goal(), context=QUICK, interrupt_before="*")
    inner = []
    while tasks := (await client.threads.get_state(thread, subgraphs=True))["tasks"]:
        inner += (tasks[0]["state"] or {}).get("next", [])
        await client.runs.wait(thread, "retinue", interrupt_before="*")
    assert inner == ["memory", "planner", "goal_verifier", "memorize"]


async def test_a_copied_thread_goes_on_by_itself(client, thread, model, folder):
    model.script = in_turn(shell("touch made"), respond())
    await client.runs.wait(thread, "retinue", input=goal(), interrupt_before=["tool_executor"])
    copy = (await client.threads.copy(thread))["thread_id"]
    await client.runs.wait(copy, "retinue", context=QUICK)
    assert (folder / "home/workspaces" / copy / "made").exists()


async def test_deleting_a_thread_clears_its_rows_and_files(client, thread, model, folder, files):
    model.script = in_turn(shell("touch a"), respond())
    await client.runs.wait(thread, "retinue", input=goal(), context=QUICK)
    database = SqliteDatabase(folder / "home")
    assert await Threads(database).find(thread, "local")
    await client.threads.delete(thread)
    assert not await Threads(database).find(thread, "local")
    assert not files.exists()
    await database.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://smith.langchain.com"}, 200),
        ({"origin": "https://smith.langchain.com.example"}, 403),
        ({"host": "rebound.example"}, 403),
    ],
)
def test_only_studio_and_local_programs_are_served(url, headers, status):
    assert httpx.post(f"{url}/threads", json={}, headers=headers, trust_env=False).status_code == status


@pytest.mark.downloads
async def test_plain_langgraph_dev_never_blocks_or_reloads(tmp_path, model, monkeypatch):
    """With embeddings, memory and every listed tool, in a fresh process, where each import is still to be done."""
    project = tmp_path / "project"
    (project / "server").mkdir(parents=True)
    for name in ("langgraph.json", "server/entry.py"):
        shutil.copy(CHECKOUT / name, project / name)

    def use(name, **arguments):
        return call("use_tool", name=name, arguments=arguments)

    steps = [
        call("update_plan", steps=[{"step": "Write the program", "state": "active"}]),
        call("write_file", path="made.py", content="print(1)\n"),
        call("edit_file", path="made.py", old_text="1", new_text="2"),
        together(call("read_file", path="made.py"), use("list_files"), use("search_files", pattern="print")),
        shell("python3 made.py; seq 20000; printf 'a,b\\n1,2\\n' > t.csv"),
        call("code_execution_tool", runtime="python", code="1 + 1"),
        call("find_tool", query="sum a column of a table"),
        use("memory_save", text="The staging database is called otter."),
        use("memory_load", query="staging database"),
        use("get_costs"),
        call("knowledge_tool", question="What is the staging database called?"),
        delegate("Check the part"),
        respond(),
    ]
    model.script = cast(steps, verifier=[shell("python3 made.py"), verdict("accepted")], part=[respond()])
    model.requests.clear()
    env = environment(tmp_path / "home", model)
    del env["RETINUE_EMBEDDINGS__MODEL"]
    lesson = {"action": "add", "kind": "lesson", "text": "Write a program", "worked": "Edit.", "script_file": "made.py"}
    monkeypatch.setattr(model, "learner", lambda _: keep(lesson))
    port = free_port()
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--no-browser", "--port", port]
    with Daemon(command, tmp_path / "log", port, cwd=project, env=env) as daemon:
        async with get_client(url=daemon.until_served("/ok").url) as client:
            for text in ("Write a program. Always indent with tabs.", "Write a program again."):
                thread = (await client.threads.create(thread_id=str(uuid.uuid4())))["thread_id"]
                assert (await client.runs.wait(thread, "retinue", input=goal(text)))["result"]["status"] == "achieved"
    assert any("The script:\n> print(2)" in asked.text for asked in model.requests)
    results = {result for asked in model.requests for result in asked.results}
    assert not [result for result in results if result.startswith("Error") or "Blocking" in result]
    assert not [line for line in daemon.log.read_text().splitlines() if "Blocking" in line or "Reloading" in line]


def test_the_manuals_example_runs(url, model, folder, capsys):
    model.script = cast([shell("echo 2 > primes.txt"), respond()], verifier=[shell("ls"), verdict("accepted")])
    (example,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/studio.md").read_text(), re.DOTALL)
    assert "http://127.0.0.1:2024" in example
    exec(example.replace("http://127.0.0.1:2024", url), {})
    calls, result = capsys.readouterr().out.splitlines()
    assert "echo 2 > primes.txt" in calls
    assert "'status': 'achieved'" in result


async def test_a_made_tool_runs_on_the_servers_own_event_loop(client, thread, model):
    """Here that is uvloop, whose pipes are not asyncio's."""
    draft = {"name": "triple", "description": "Multiply by three.", "code": "def triple(n: int): return n * 3"}
    model.script = in_turn(call("create_tool", **draft, examples=[{"n": 1}]), call("triple", n=14), respond())
    await client.runs.wait(thread, "retinue", input=goal(), context=QUICK)
    assert model.requests[-1].results[-1] == "42"

import asyncio

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from roles import cast, delegate, respond
from scripted import call, in_turn, shell

import retinue
from retinue import UsageError, build_graph, load_settings
from retinue.checkpoints.threads import Threads

CONFIG = {"configurable": {"thread_id": "t"}}
GOAL = {"messages": [{"role": "user", "content": "Job"}]}


@pytest.fixture
def graph(server, workspace):
    settings = load_settings(workspace=workspace, verify="checks", approvals={"write_file": "ask"})
    return build_graph(settings, checkpointer=InMemorySaver())


def test_the_drawn_graph_is_the_designs(graph):
    edges = {(edge.source, edge.target) for edge in graph.get_graph().edges}
    assert edges >= {
        ("__start__", "memory"),
        ("memory", "planner"),
        *(("planner", target) for target in ("tool_executor", "delegate", "goal_verifier")),
        ("tool_executor", "memory"),
        ("delegate", "memory"),
        ("goal_verifier", "planner"),
        ("goal_verifier", "memorize"),
        ("memorize", "__end__"),
    }


def test_every_level_is_a_subgraph(graph):
    levels = dict(graph.get_subgraphs(recurse=True))
    assert list(levels) == ["delegate", "delegate|delegate", "delegate|delegate|delegate"]
    assert "delegate" not in levels["delegate|delegate|delegate"].nodes


async def test_the_output_is_the_conversation_and_the_result(server, workspace):
    server.script = in_turn(shell("touch a"), respond("Made it."))
    graph = build_graph(load_settings(workspace=workspace))
    output = await graph.ainvoke(GOAL, context={"checks": ["test -f a"], "verify": "checks"})
    assert [(message.type, message.text) for message in output["messages"]] == [("human", "Job"), ("ai", "Made it.")]
    assert output["result"]["status"] == "achieved"


async def test_a_bare_answer_that_a_server_sends_again_approves_nothing_else(graph, server, workspace):
    server.script = in_turn(*(call("write_file", path=name, content="") for name in "ab"), respond())
    first = await graph.ainvoke(GOAL, CONFIG)
    assert first["__interrupt__"][0].value["action_requests"][0]["args"]["path"] == "a"
    for _ in range(2):
        await graph.ainvoke(Command(resume="yes"), {"configurable": {"thread_id": "t", "run_id": "one-run"}})
    assert [path.name for path in workspace.iterdir()] == ["a"]

    edit = {"type": "edit", "edited_action": {"name": "write_file", "args": {"path": "c", "content": ""}}}
    await graph.ainvoke(Command(resume={"decisions": [edit]}), CONFIG)
    assert sorted(path.name for path in workspace.iterdir()) == ["a", "c"]


async def test_an_answer_to_a_pause_is_never_taken_for_an_approval(graph, server, workspace):
    server.script = in_turn(call("write_file", path="a", content=""), respond())
    waiting = (await graph.ainvoke(GOAL, CONFIG))["__interrupt__"][0]
    again = await graph.ainvoke(Command(resume={waiting.id: {"id": "another", "decision": "approve"}}), CONFIG)
    assert again["__interrupt__"][0].value == waiting.value
    assert not list(workspace.iterdir())


async def test_a_fork_runs_its_steps_afresh_even_inside_a_subordinate(graph, server, workspace):
    server.script = cast([delegate("part"), respond()], part=[shell("echo x >> log"), respond()])
    await graph.ainvoke(GOAL, CONFIG)
    history = [state async for state in graph.aget_state_history(CONFIG)]
    before_delegate = next(state for state in history if state.next == ("delegate",))
    output = await graph.ainvoke(None, before_delegate.config)
    assert (workspace / "log").read_text() == "x\nx\n"
    assert output["result"]["usage"]["model_calls"] == 7
    assert [message.type for message in (await graph.aget_state(CONFIG)).values["transcript"]] == [
        *("human", "ai", "tool", "ai", "tool")
    ]


async def test_a_thread_has_one_runner_and_other_threads_run_beside_it(run, server, workspace):
    server.script = lambda asked: (
        shell("touch started; until [ -e go ]; do sleep 0.02; done") if "Slow" in asked.last else respond()
    )
    slow = asyncio.create_task(run("Slow job"))
    while not (workspace / "started").exists():
        await asyncio.sleep(0.02)
    with pytest.raises(UsageError, match="already running"):
        await retinue.aresume("t")
    with pytest.raises(UsageError, match="already running"):
        await run("Another job")
    assert (await run("Quick job", thread="other")).status == "unverified"
    (workspace / "go").touch()
    assert (await slow).status == "unverified"


async def test_disk_grows_linearly_with_steps(run, server, tmp_path):
    async def disk(steps):
        server.script = lambda asked: (
            shell(f"head -c 750 /dev/urandom | base64 # {asked.turn}") if asked.turn < steps else respond()
        )
        await run("Job", home=tmp_path / str(steps))
        return (tmp_path / str(steps) / "retinue.db").stat().st_size

    none, some, more = [await disk(steps) for steps in (0, 20, 80)]
    assert more - none < 5 * (some - none)


@pytest.mark.parametrize(
    ("id", "extra"), [("same", {}), (None, {"metadata": {"run_id": "same"}})], ids=["message_id", "run_id"]
)
async def test_a_goal_runs_although_an_id_was_used_before(graph, server, workspace, id, extra):
    server.script = lambda asked: respond() if asked.turn % 2 else shell("echo ran >> log")
    for _ in range(2):
        output = await graph.ainvoke({"messages": [{"role": "user", "content": "Job", "id": id}]}, CONFIG | extra)
    assert (workspace / "log").read_text() == "ran\nran\n"
    assert [message.type for message in output["messages"]] == ["human", "ai"] * 2


@pytest.mark.parametrize("node", ["tool_executor", "goal_verifier", "memorize"])
async def test_a_goal_that_is_edited_at_a_breakpoint_takes_the_old_ones_place(graph, server, database, node):
    server.script = lambda asked: respond(str("New job" in asked.text)) if asked.turn else shell("true")
    (request,) = (await graph.ainvoke(GOAL, CONFIG, interrupt_before=[node]))["messages"]
    await graph.aupdate_state(CONFIG, {"messages": [request.model_copy(update={"content": "New job"})]})
    assert (await graph.ainvoke(None, CONFIG))["result"]["answer"] == "True"
    assert (await Threads(database).get("t", "local")).goal == "New job"

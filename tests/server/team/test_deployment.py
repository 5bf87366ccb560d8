"""`retinue serve` as its users meet it: real PostgreSQL, Redis and aegra."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from computers import running
from daemons import CHECKOUT, READY, environment, postgres_daemon, redis_daemon, serve, worker
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command
from langgraph_sdk import get_client
from roles import cast, delegate, respond, verdict
from scripted import Say, ScriptedServer, call, in_turn, shell

pytestmark = [
    pytest.mark.needs("initdb", "pgvector", "redis-server", "retinue-server", "bwrap"),
    pytest.mark.xdist_group("deployment"),
    pytest.mark.timeout(400),
]

QUICK = {"verify": "checks"}
WAIT = "touch started; until [ -e go ]; do sleep 0.05; done"
OPERATOR = {
    "RETINUE_MAX_STEPS": "12",
    "RETINUE_APPROVALS": '{"write_file": "ask"}',
    "RETINUE_SERVE_MAX_RUNS": "2",
    "RETINUE_SERVE_MAX_REQUEST_BYTES": "50000",
    # aegra takes a dead worker's runs back after half a minute by default
    "LEASE_DURATION_SECONDS": "8",
    "HEARTBEAT_INTERVAL_SECONDS": "1",
    "REAPER_INTERVAL_SECONDS": "1",
}


class Site:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.model = stack, folder, stack.enter_context(ScriptedServer())
        self.postgres, self.redis = stack.enter_context(postgres_daemon()), stack.enter_context(redis_daemon())
        stores = {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}
        self.env = environment(folder / "home", self.model, **stores, **OPERATOR)
        self.workers = []
        self.tokens = {user: self.command("tokens", "add", user) for user in ("ann", "bob")}
        self.staff(1)

    def command(self, *arguments):
        return serve(self.env, *arguments)

    def staff(self, count):
        self.workers = [each for each in self.workers if each.process.poll() is None]
        self.workers += [
            self.stack.enter_context(worker(self.folder, self.env)) for _ in range(count - len(self.workers))
        ]
        for each in self.workers:
            each.until_served("/health")

    def sdk(self, user="ann", at=None):
        return get_client(url=(at or self.workers[0]).url, api_key=self.tokens[user])

    def http(self, user="ann"):
        headers = {"authorization": f"Bearer {self.tokens[user]}"} if user else {}
        return httpx.Client(base_url=self.workers[0].url, headers=headers, trust_env=False, timeout=120)

    def files(self, thread, user="ann"):
        return self.folder / "home/users" / user / "workspaces" / thread


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        yield Site(stack, tmp_path_factory.mktemp("site"))


@pytest.fixture
async def ann(site):
    async with site.sdk() as client:
        yield client


@pytest.fixture
def web(site):
    with site.http() as client:
        yield client


@pytest.fixture
async def thread(ann):
    return (await ann.threads.create())["thread_id"]


def goal(text="Do the job"):
    return {"messages": [{"role": "user", "content": text}]}


def run_body(**fields):
    return {"assistant_id": "retinue", "input": goal(), "context": QUICK} | fields


async def until(is_so):
    while not is_so():
        await asyncio.sleep(0.05)


def asks_for_a_colour(asked):
    if asked.turn == 1:
        return shell(f"echo {asked.results[-1].split()[-1]} > colour")
    return Say("It is written.") if asked.turn else call("ask_user", question="Which colour?")


async def test_the_python_sdk_streams_a_goal_and_answers_an_interrupt(site, ann, thread, web):
    site.model.script = asks_for_a_colour

    async def stream(**request):
        modes = ["messages-tuple", "values"]
        return [part async for part in ann.runs.stream(thread, "retinue", stream_mode=modes, **request)]

    parts = await stream(input=goal("Write down my colour"), context=QUICK | {"checks": ["grep Teal colour"]})
    (waiting,) = next(part.data["__interrupt__"] for part in parts if "__interrupt__" in part.data)
    assert waiting["value"]["action_requests"][0]["description"] == "Which colour?"
    parts = await stream(command={"resume": {waiting["id"]: {"decisions": [{"type": "respond", "message": "Teal"}]}}})
    assert [part.data[0]["content"] for part in parts if part.event == "messages"] == ["It is w", "ritten."]
    assert [part.data for part in parts if part.event == "values"][-1]["result"]["status"] == "achieved"
    assert web.get(f"/api/threads/{thread}/files/colour").text == "Teal\n"


@pytest.mark.downloads
@pytest.mark.needs("node", "npm")
def test_the_javascript_sdk_streams_a_goal_and_answers_an_interrupt(site, tmp_path):
    site.model.script = asks_for_a_colour
    project = shutil.copytree(Path(__file__).with_name("sdk"), tmp_path / "sdk")
    install = ["npm", "install", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
    subprocess.run([*install, "--prefer-offline"], cwd=project, check=True)
    env = os.environ | {"RETINUE_URL": site.workers[0].url, "RETINUE_TOKEN": site.tokens["ann"]}
    seen = json.loads(subprocess.check_output(["node", "run.js"], cwd=project, env=env))
    assert set(seen.pop("questions")) == {"Which colour?"}
    assert seen == {"tokens": ["It is w", "ritten."], "status": "achieved"}


@pytest.mark.needs("curl")
def test_the_manuals_examples_run(site, tmp_path, capsys):
    work = [call("ask_user", question="By which column?"), shell("cp sales.csv totals.csv"), respond()]
    site.model.script = cast(work, verifier=[shell("cat totals.csv"), verdict("accepted")])
    page, token = (CHECKOUT / "docs/deployment.md").read_text(), site.tokens["ann"]
    (program,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    upload, download = re.findall(r"^curl .*", page, re.MULTILINE)

    def at_the_site(example):
        assert "http://127.0.0.1:2026" in example
        return example.replace("http://127.0.0.1:2026", site.workers[0].url)

    def curl(line):
        env = os.environ | {"TOKEN": token, "no_proxy": "*"}
        subprocess.run(["bash", "-c", at_the_site(line)], cwd=tmp_path, env=env, check=True, capture_output=True)

    (tmp_path / "sales.csv").write_text("north,5\n")
    curl(upload)
    exec(at_the_site(program), {"TOKEN": token, "input": lambda question: "region"})
    curl(download)
    assert "'status': 'achieved'" in capsys.readouterr().out
    assert (tmp_path / "totals.csv").read_text() == "north,5\n"


def test_only_health_and_the_pages_files_need_no_token(site):
    token = site.command("tokens", "add", "cat")
    with site.http(None) as stranger:
        assert stranger.get("/health").json() == {"files": True, "postgres": True, "redis": True}
        assert stranger.get("/").headers["content-type"].startswith("text/html")
        for path in ("/threads", "/assistants", "/api/threads", "/openapi.json", "/api/threads?token=wrong"):
            assert stranger.get(path, headers={"x-auth-scheme": "langsmith"}).status_code == 401
        assert stranger.get("/api/session", params={"token": token}).json()["user"] == "cat"
        assert "cat" in {each["user"] for each in json.loads(site.command("tokens", "list", "--json"))}
        site.command("tokens", "revoke", "cat")
        assert stranger.get("/api/session", params={"token": token}).status_code == 401
    log = site.workers[0].log.read_text()
    assert token not in log
    assert all(json.loads(line)["event"] for line in log.splitlines())


async def test_one_user_sees_nothing_of_anothers(site, ann, thread, web):
    web.put(f"/api/threads/{thread}/files/private.txt", content="otter-7").raise_for_status()
    save = call("use_tool", name="memory_save", arguments={"text": "The vault is called otter-7."})
    site.model.script = in_turn(shell("cat private.txt"), save, respond())
    await ann.runs.wait(thread, "retinue", input=goal(), context=QUICK)
    assistant = (await ann.assistants.create("retinue", metadata={"created_by": "system"}))["assistant_id"]
    assert "otter-7" in web.get("/api/memories").text

    with site.http("bob") as bob:
        for path in ("", "/state", "/history"):
            assert bob.get(f"/threads/{thread}{path}").status_code == 404
        for path in ("", "/export", "/files/private.txt"):
            assert not bob.get(f"/api/threads/{thread}{path}").is_success
        assert bob.post(f"/threads/{thread}/runs", json=run_body()).status_code == 404
        assert bob.delete(f"/threads/{thread}").status_code == 404
        assert bob.get(f"/assistants/{assistant}").status_code == 404
        assert [each["graph_id"] for each in bob.post("/assistants/search", json={}).json()] == ["retinue"]

        look = shell(f"cat {site.files(thread)}/private.txt; ls {site.folder}/home/users; env")
        read = call("read_file", path=f"{site.files(thread)}/private.txt")
        recall = call("use_tool", name="memory_load", arguments={"query": "What is the vault called?"})
        site.model.script = in_turn(look, read, recall, respond())
        site.model.requests.clear()
        assert bob.post("/threads/report/runs/wait", json=run_body()).json()["result"]["status"] == "unverified"
        shown = site.model.requests[-1].text + "".join(bob.get(f"/api/{each}").text for each in ("memories", "threads"))
        assert not [secret for secret in ("otter-7", "postgresql://", "redis-password") if secret in shown]
        assert thread not in bob.get("/api/costs").text
    assert web.get("/threads/report").status_code == 404


async def test_the_operators_limit_and_approval_hold(site, ann, thread):
    site.model.script = lambda asked: (
        shell(f"echo {asked.turn}") if asked.turn else call("write_file", path="a", content="")
    )
    site.model.requests.clear()
    context = {"yes": True, "max_steps": 99, "workspace": str(site.folder), "sandbox": {"kind": "none"}}
    paused = await ann.runs.wait(thread, "retinue", input=goal(), context=context)
    assert paused["__interrupt__"][0]["value"]["pending"]["tool"] == "write_file"
    for answer in ("yes", "500"):
        paused = await ann.runs.wait(thread, "retinue", command={"resume": answer})
        assert paused["__interrupt__"][0]["value"]["pending"]["text"] == "The limit of 12 model calls is reached."
    assert len(site.model.requests) == 12
    assert (site.files(thread) / "a").exists()


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("runs", run_body(context={"model": "maker/download"}), 422, "does not offer"),
        ("runs", run_body(context={"budget": "lots"}), 422, "`budget` is wrong"),
        ("runs/stream", run_body(input=goal(" ")), 422, "goal is empty"),
        ("runs/wait", run_body(input=goal("long " * 20_000)), 413, "upload long material"),
        ("runs", run_body(input=None, command={"goto": "memorize"}), 403, "cannot be edited"),
        ("state", {"values": {"verdict": {"status": "achieved"}}}, 403, "cannot be edited"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(web, path, body, status, words):
    response = web.post(f"/threads/{uuid.uuid4()}/{path}", json=body)
    assert (response.status_code, words in response.json()["message"]) == (status, True)


async def test_runs_are_limited_for_each_user_and_to_one_a_thread(site, ann, web):
    site.model.script = in_turn(shell(WAIT), respond())
    names = [str(uuid.uuid4()) for _ in range(5)]
    started = await asyncio.gather(
        *(asyncio.to_thread(web.post, f"/threads/{each}/runs", json=run_body()) for each in names)
    )
    assert sorted(each.status_code for each in started) == [200, 200, 429, 429, 429]
    runs = [each.json() for each in started if each.is_success]
    assert web.post(f"/threads/{runs[0]['thread_id']}/runs", json=run_body()).status_code == 409
    for run in runs:
        files = site.files(run["thread_id"])
        await until((files / "started").exists)
        (files / "go").touch()
        assert (await ann.runs.join(run["thread_id"], run["run_id"]))["result"]["status"] == "unverified"


async def test_the_page_starts_answers_forks_and_deletes(site, web):
    site.model.script = cast(asks_for_a_colour, verifier=[shell("cat colour"), verdict("accepted")])

    async def settled(thread):
        await until(lambda: web.get(f"/threads/{thread}").json()["status"] != "busy")
        return web.get(f"/api/threads/{thread}").json()

    thread = web.post("/api/threads", json={"goal": "Write down my colour", "thread_id": "my colour"}).json()[
        "thread_id"
    ]
    (pending,) = (await settled("my colour"))["pending"]
    web.post(f"/api/threads/{thread}/answers/{pending['id']}", json={"text": "Teal"}).raise_for_status()
    assert (await settled(thread))["answer"] == "It is written."

    copy = web.post(f"/api/threads/{thread}/fork", json={}).json()["thread_id"]
    dropped = web.post(f"/api/threads/{thread}/fork", json={}).json()["thread_id"]
    web.post(f"/api/threads/{dropped}/give-up").raise_for_status()
    assert web.get(f"/api/threads/{dropped}").json()["status"] == "failed"
    with site.http(None) as frame:
        assert frame.get(web.post(f"/api/threads/{copy}/previews").json()["address"] + "colour").text == "Teal\n"
        assert frame.get("/preview/wrong/colour").status_code == 404
    web.post(f"/api/threads/{copy}/resume").raise_for_status()
    resumed = await settled(copy)
    assert (resumed["status"], resumed["answer"]) == ("achieved", "It is written.")
    web.delete(f"/api/threads/{thread}").raise_for_status()
    assert {web.get(f"{prefix}/threads/{thread}").status_code for prefix in ("", "/api")} == {404}
    assert not site.files(thread).exists()
    assert (site.files(copy) / "colour").read_text() == "Teal\n"


async def test_a_remote_graph_pauses_its_parent_and_takes_its_options(site, ann, thread):
    site.model.script = in_turn(shell("echo once >> log"), call("ask_user", question="Colour?"), respond())
    config = {"configurable": {"thread_id": thread, "checks": ["grep once log"], **QUICK}}
    remote = RemoteGraph("retinue", client=ann)
    parent = StateGraph(MessagesState).add_node("work", remote).add_edge(START, "work").compile(InMemorySaver())
    (waiting,) = (await parent.ainvoke(goal(), config))["__interrupt__"]
    output = await parent.ainvoke(Command(resume={waiting.id: "Teal"}), config)
    assert [message.type for message in output["messages"]] == ["human", "ai"]
    assert (await ann.threads.get_state(thread))["values"]["result"]["status"] == "achieved"
    assert (site.files(thread) / "log").read_text() == "once\n"


async def test_a_stateless_run_leaves_nothing(site, ann, web):
    site.model.script = in_turn(shell("touch a"), respond())
    home = site.files("").parent
    before = set(home.glob("*/*")), web.get("/api/threads").json()
    assert (await ann.runs.wait(None, "retinue", input=goal(), context=QUICK))["result"]["files_changed"] == ["a"]
    assert (set(home.glob("*/*")), web.get("/api/threads").json()) == before


async def test_a_cancelled_or_replaced_run_ends_its_command_and_no_input_goes_on(site, ann, thread):
    site.model.script = lambda asked: (
        shell(f"echo {asked.turn} >> log; exec -a {thread}-{asked.turn} sleep 300") if asked.turn < 2 else respond()
    )
    await ann.runs.create(thread, "retinue", input=goal(), context=QUICK)
    await until(lambda: running(f"{thread}-0"))
    run = await ann.runs.create(thread, "retinue", input=goal("Another"), context=QUICK, multitask_strategy="interrupt")
    await until(lambda: running(f"{thread}-1"))
    assert not running(f"{thread}-0")
    await ann.runs.cancel(thread, run["run_id"], wait=True)
    assert not running(f"{thread}-1")
    assert (await ann.runs.wait(thread, "retinue"))["result"]["status"] == "unverified"
    assert (site.files(thread) / "log").read_text() == "0\n1\n"


async def test_a_schedule_fires_as_its_owner_and_within_the_operators_limits(site, web):
    site.model.script = lambda asked: verdict("cannot_check") if "verdict" in asked.tools else respond("Quiet.")
    new = {"name": "watch", "goal": "Look.", "every": "1s", "budget": 900, "monthly_budget": 3}
    assert web.post("/api/schedules", json=new).status_code == 201

    def firings():
        return web.get("/api/schedules").json()[0]["firings"]

    await until(lambda: sum(each["status"] == "unverified" for each in firings()) >= 2)
    web.post("/api/schedules/watch/pause")
    await until(lambda: all(each["status"] == "unverified" for each in firings()))
    first = firings()[-1]["thread_id"]
    assert web.get(f"/api/threads/{first}").json()["options"]["budget"] == "3"
    assert [run["status"] for run in web.get(f"/threads/{first}/runs").json()] == ["success"]
    assert "> Quiet." in site.model.requests[-1].text
    with site.http("bob") as bob:
        assert (bob.get("/api/schedules").json(), bob.get(f"/threads/{first}").status_code) == ([], 404)
    assert web.delete("/api/schedules/watch").status_code == 204


async def test_runs_wait_for_postgresql_and_redis_and_go_on(site, ann):
    """The outage outlasts aegra's lease. One run meets it in a subordinate, and the other is queued with no Redis."""
    site.model.script = cast(
        [shell("echo before >> log"), delegate("Do the part"), shell("echo after >> log"), respond()],
        part=[shell(f"echo begun >> log; {WAIT}; echo ended >> log"), respond()],
    )
    site.model.requests.clear()
    threads, joins = [str(uuid.uuid4()) for _ in range(2)], []
    for thread in threads:
        site.files(thread).mkdir(parents=True)
        run = await ann.runs.create(thread, "retinue", input=goal(), context=QUICK)
        joins.append(asyncio.create_task(ann.runs.join(thread, run["run_id"])))
        await until((site.files(threads[0]) / "started").exists)
        site.redis.stop()
    await asyncio.sleep(0.5)
    site.postgres.stop()
    for thread in threads:
        (site.files(thread) / "go").touch()
    await asyncio.sleep(9)
    for daemon in (site.postgres, site.redis):
        daemon.start().until_logged(READY)
    for thread, join in zip(threads, joins, strict=True):
        assert (await join)["result"]["status"] == "unverified"
        assert [run["status"] for run in await ann.runs.list(thread)] == ["success"]
        assert (site.files(thread) / "log").read_text().split() == ["before", "begun", "ended", "after"]
    assert len(site.model.requests) == 12


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "shut_down"])
async def test_the_other_worker_finishes_a_thread_and_repeats_nothing(site, ending):
    """Last in this file, since it ends a worker that the other tests share."""
    site.staff(2)
    site.model.script = cast(
        [shell("echo before >> log"), delegate("Do the part"), shell("echo after >> log"), respond()],
        part=[shell(f"echo begun >> log; {WAIT}; echo ended >> log"), respond()],
    )
    site.model.requests.clear()
    site.model.learning.clear()
    async with site.sdk() as client:
        thread = (await client.threads.create())["thread_id"]
        context = QUICK | {"checks": ["grep after log"]}
        run = (await client.runs.create(thread, "retinue", input=goal(), context=context))["run_id"]
    files = site.files(thread)
    await until((files / "started").exists)

    def has_run(worker):
        return any(run in line and "Worker picked up run" in line for line in worker.log.read_text().splitlines())

    survivor, runner = sorted(site.workers, key=has_run)
    assert [has_run(survivor), has_run(runner)] == [False, True]
    runner.process.send_signal(ending)
    runner.process.wait()
    await until(lambda: has_run(survivor))
    (files / "go").touch()
    async with site.sdk(at=survivor) as client:
        final = await client.runs.join(thread, run)
    assert final["result"]["status"] == "achieved"
    assert (files / "log").read_text().split() == ["before", "begun", "ended", "after"]
    calls = (len(site.model.requests), len(site.model.learning), final["result"]["usage"]["model_calls"])
    assert calls == (6, 1, 7)
    assert len(final["messages"]) == 2
    assert "Traceback" not in runner.log.read_text().partition(run)[2]

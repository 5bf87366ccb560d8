"""The real `harbor run`, with a stand-in for the container and the scripted model."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from roles import cast, delegate, respond, verdict
from scripted import Fail, Say, call, shell, together

pytestmark = [pytest.mark.needs("harbor", "bwrap"), pytest.mark.downloads]

ROOT = Path(__file__).parents[2]
KEY = "sk-harbor-test-0123456789"
AWKWARD = """-Write "it's" $(touch /app/ran) `touch /app/ran` {{ 1 + 1 }} <b> \\n é\nEOF\nto the notes."""
SERVICE = "mkfifo /app/service; while :; do echo alive >/app/service; done &"
ASK_SERVICE = "timeout 5 head -n 1 /app/service | grep -q alive"
MODELS = ["anthropic/claude-x", "gemini/gemini-x", "openrouter/qwen/qwen3", "cerebras/llama"]
# The instruction, the task's own test, and its folder if that is not /app.
TASKS = {
    "solved": (AWKWARD, f'[ "$(cat /srv/notes /app/who)" = "noted0 kept" ] && [ ! -e /app/ran ] && {ASK_SERVICE}'),
    "failed": ("Do the impossible.", "false", "/"),
    "late": ("Take your time.", f"{ASK_SERVICE} && [ -s /app/pid ] && [ ! -e /proc/$(cat /app/pid) ]"),
    "refused": ("Use a wrong key.", "false"),
}


def script(folder, released):
    look = [shell("cat /srv/notes"), verdict("accepted")]
    solved = cast(
        [
            call("ask_user", question="Which notes?"),
            call("request_access", kind="write", target="/srv/", reason="The notes go there."),
            together(call("write_file", path="/srv/notes", content="noted"), delegate("Record whoami in a file.")),
            shell(f"{SERVICE} cat /proc/$(cat /installed-agent/retinue-data/pid)/environ | tr '\\0' '\\n' | grep API_"),
            respond("Written."),
        ],
        look,
        whoami=[shell('echo "$(id -u) $FROM_THE_IMAGE" >/app/who'), respond("Recorded.")],
    )
    failed = cast([call("response", text="It cannot be done.", gave_up=True)])
    late = cast([shell(f"{SERVICE} cp /installed-agent/retinue-data/pid /app"), Say("Thinking.", midway=released)])

    def reply(asked):
        if "wrong key" in asked.text:
            return Fail(401, "Incorrect API key provided")
        if "your time" in asked.text and asked.turn:
            (folder / "late/time-is-up").touch()
        return (late if "your time" in asked.text else failed if "the impossible" in asked.text else solved)(asked)

    return reply


def write_task(folder, instruction, test, workdir="/app"):
    for name, text in {
        "instruction.md": instruction,
        "task.toml": f'[agent]\ntimeout_sec = 600\n[environment]\nworkdir = "{workdir}"\n',
        "environment/Dockerfile": "FROM scratch\n",
        "tests/test.sh": f"#!/bin/bash\nif {test}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def harbor_run(folder, names, *more):
    """The arguments of one job, whose tasks run in this order."""
    cache = subprocess.check_output([Path(sys.executable).with_name("uv"), "cache", "dir"], text=True).strip()
    (folder / f"{names[0]}.json").write_text(json.dumps({"tasks": [{"path": f"tasks/{name}"} for name in names]}))
    return [
        *("run", f"--config={names[0]}.json", f"--job-name={names[0]}", "--n-concurrent=1", "--yes", "--debug"),
        *("--agent=harbor_agent:Retinue", "--model=openai/scripted", "--ak=budget=2", "--ak=disable_web_search=true"),
        *("--ae=RETINUE_EMBEDDINGS__MODEL=none", "--ae=OLLAMA_HOST=none"),
        *("--env=harbor_stand_in:StandIn", f"--ek=folder={folder}", f"--ek=cache={cache}", *more),
    ]


@pytest.fixture(scope="module")
def job(shared):
    folder, server, released = shared.workspace, shared.server, threading.Event()
    server.script = script(folder, released)
    server.pages["/v1/models"]["data"][0]["pricing"] = {"prompt": "0.000001", "completion": "0.000002"}
    for name, task in TASKS.items():
        write_task(folder / "tasks" / name, *task)
    # Both would otherwise ask their makers' servers.
    env = shared.env | {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    env |= {f"{name.upper()}_API_KEY": f"key-of-{name}" for name in (model.partition("/")[0] for model in MODELS)}
    env |= {"OPENAI_API_KEY": KEY, "PYTHONPATH": str(ROOT / "benchmarks/terminal_bench")}
    env["PATH"] += f":{Path(sys.executable).parent}"
    first, *others = TASKS
    commands = [harbor_run(folder, [first]), harbor_run(folder, others, "--ak=skip_install=true")]
    command = [Path(shutil.which("harbor")).resolve().with_name("python"), ROOT / "tests/support/harbor_jobs.py"]
    try:
        asked = json.dumps({"commands": commands, "models": MODELS})
        subprocess.run(command, input=asked, env=env, cwd=folder, text=True, check=True)
    finally:
        released.set()
        end_processes_in(folder)
    trials = {name: read_trial(next(folder.glob(f"jobs/*/{name}__*"))) for name in TASKS}
    return SimpleNamespace(folder=folder, server=server, **trials, **json.loads((folder / "found.json").read_text()))


def end_processes_in(folder):
    """What the trials left running is known by its root, which is a stand-in's folder."""
    roots = [path for name in TASKS if (path := folder / name).exists()]
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if any(os.path.samefile(f"/proc/{process.pid}/root", root) for root in roots):  # noqa: PTH121
                process.kill()


def read_trial(folder):
    result, trajectory = json.loads((folder / "result.json").read_text()), folder / "agent/trajectory.json"
    return SimpleNamespace(
        result=result,
        error=(result["exception_info"] or {}).get("exception_type"),
        reward=result["verifier_result"] and result["verifier_result"]["rewards"]["reward"],
        context=result["agent_result"],
        trajectory=json.loads(trajectory.read_text()) if trajectory.exists() else None,
    )


def tree(trajectory):
    return [trajectory, *(each for below in trajectory.get("subagent_trajectories", ()) for each in tree(below))]


def results(trajectory):
    return [each for step in trajectory["steps"] for each in step.get("observation", {}).get("results", ())]


def test_a_task_is_solved_as_root_with_nobody_to_ask_and_its_service_runs_on(job):
    assert (job.solved.error, job.solved.reward, job.solved.context["metadata"]["status"]) == (None, 1, "achieved")
    assert job.solved.result["agent_info"]["version"] == "0.1.0"
    first = job.server.requests[0]
    assert AWKWARD in first.text
    assert "2 USD for the whole goal" in first.text
    assert "Nobody is watching" in first.text


def test_the_trajectory_has_the_subordinate_and_the_verifier(job):
    root = job.solved.trajectory
    referred = {ref["trajectory_id"] for each in results(root) for ref in each.get("subagent_trajectory_ref", ())}
    below = {each["trajectory_id"]: each for each in root["subagent_trajectories"]}
    assert referred == below.keys()
    assert "noted" in results(below.pop("root:verifier"))[-1]["content"]
    (subordinate,) = below.values()
    assert "Record whoami" in subordinate["steps"][0]["message"]
    called = [[each["function_name"] for each in step["tool_calls"]] for step in root["steps"] if "tool_calls" in step]
    assert called == [["ask_user"], ["request_access"], ["write_file", "call_subordinate"], ["code_execution_tool"]]
    assert results(root)[0]["content"].startswith("Nobody is there")


def test_tokens_and_cost_are_those_that_the_server_billed(job):
    billed = iter(job.server.billed)
    for trial in (job.solved, job.failed, job.late):
        metrics = [step["metrics"] for each in tree(trial.trajectory) for step in each["steps"] if "metrics" in step]
        counts = [(each["prompt_tokens"], each["completion_tokens"]) for each in metrics]
        assert sorted(counts) == sorted(next(billed)[1:] for _ in metrics)
        read, written = map(sum, zip(*counts, strict=True))
        for usage in (trial.context, trial.context["model_usage"]["scripted"]):
            assert (usage["n_input_tokens"], usage["n_output_tokens"]) == (read, written)
            assert usage["cost_usd"] == pytest.approx((read + 2 * written) / 1e6)
    assert len(list(billed)) == 1, "the call that the time-out cut short"


def test_a_failed_goal_is_no_error_of_the_harness(job):
    assert (job.failed.error, job.failed.reward, job.failed.context["metadata"]["status"]) == (None, 0, "failed")


def test_the_whole_system_is_never_the_workspace(job):
    record = json.loads((job.folder / "failed/logs/agent/thread.json").read_text())
    assert record["workspace"] == "/installed-agent/retinue-data/work"
    assert "current folder is /," in job.failed.trajectory["steps"][0]["message"]


def test_a_time_out_stops_retinue_but_not_its_service(job):
    assert (job.late.error, job.late.reward) == ("AgentTimeoutError", 1)
    assert job.late.context["metadata"]["status"] == "paused"
    assert job.late.context["metadata"]["unfinished_calls_max_usd"] > 0


def test_a_refused_key_is_an_error_of_the_harness(job):
    assert job.refused.error == "AgentAuthenticationError"


def test_the_key_reaches_the_model_and_no_log(job):
    assert {asked.headers["authorization"] for asked in job.server.requests} == {f"Bearer {KEY}"}
    assert any("RETINUE_API_KEY=[secret:" in each.get("content", "") for each in results(job.solved.trajectory))
    # Harbor scrubs its trials' folders, but neither the job's log nor the container's.
    logs = [*job.folder.glob("jobs/**/*"), *job.folder.glob("*/logs/agent/*")]
    assert [path for path in logs if path.is_file() and KEY.encode() in path.read_bytes()] == []


def test_harbors_validator_accepts_every_trajectory(job):
    assert job.valid == [True] * len(TASKS)


def test_each_key_goes_to_its_own_provider(job):
    *known, unknown = job.mapped
    assert known == [
        ["anthropic", "claude-x", "key-of-anthropic", ["anthropic"]],
        ["google", "gemini-x", "key-of-gemini", ["google"]],
        ["openai", "qwen/qwen3", "https://openrouter.ai/api/v1", "key-of-openrouter", []],
    ]
    assert "--base-url" in unknown

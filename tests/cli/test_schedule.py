"""`retinue schedule` with the real clock, real processes and a scripted model."""

import json
import os
import plistlib
import subprocess

import psutil
import pytest
from background import launch, wait_until
from roles import cast, respond, verdict
from scripted import call, shell
from websites import Website


def shown(cli, name="watch"):
    return json.loads(cli("schedule", "show", name, "--json").stdout)


def test_a_schedule_is_added_listed_paused_and_removed(cli, workspace, server):
    add = ("schedule", "add", "watch", "Look.", "--cron", "0 8 * * 1-5", "--zone", "Asia/Tokyo", "--budget", "1")
    added = cli(*add)
    assert added.stdout.count("at 08:00 JST") == 3 and "20 USD a month, and 1 USD a run" in added.stdout
    assert "nothing will fire" in added.stderr and "nothing will fire" in cli("doctor").stdout
    assert "--replace" in cli(*add).stderr
    assert cli(*add, "--replace", "--check", "true").returncode == 0
    assert json.loads(cli("schedule", "pause", "watch", "--json").stdout)["paused"]
    assert "; paused" in cli("schedule").stdout
    assert len(json.loads(cli("schedule", "resume", "watch", "--json").stdout)["next"]) == 3
    (listed,) = json.loads(cli("schedule", "list", "--json").stdout)
    assert listed["settings"] == {"workspace": str(workspace), "budget": "1", "checks": ["true"]}
    assert json.loads(cli("schedule", "remove", "watch", "--json").stdout)["removed"]
    for flags, cause in [
        (("--set", "api_key=sk-123456789"), "cannot keep `api_key`"),
        (("--set", "base_url=http://127.0.0.1:9/v1"), "cannot keep `base_url`"),
        (("--set", 'web={allow_hosts=["intranet:80"],search="none"}'), "cannot keep `web.search`"),
        (("--workspace", "missing"), "not a folder"),
        (("--monthly-budget", "nan"), "monthly budget"),
    ]:
        refused = cli(*add, *flags)
        assert (refused.returncode, cause in refused.stderr) == (2, True)
    for verb in ("show", "run", "pause", "resume", "remove"):
        assert "There is no schedule 'watch'" in cli("schedule", verb, "watch").stderr


def test_two_schedulers_fire_twice_through_a_kill_and_the_second_run_reports_what_changed(cli, server, workspace):
    count = shell("echo run >> runs; until [ -e go ]; do sleep 0.05; done; wc -l < runs")
    first = cast([count, respond("There is 1 run.")], verifier=[shell("cat runs"), verdict("accepted")])
    steps = [count, call("notify_user", text="From 1 to 2."), call("schedule", action="list"), respond("Now 2.")]
    second = cast(steps, verifier=[shell("cat runs"), verdict("accepted")])

    def script(asked):
        if (is_second := "> There is 1 run." in asked.text) and not asked.turn:
            cli("schedule", "pause", "watch")
        return (second if is_second else first)(asked)

    server.script = script
    with Website() as site:
        site.serve("/", "ok")
        cli("config", "set", "notify_to", f"json://{site.host}/")
        assert site.host not in cli("config").stdout
        cli("schedule", "add", "watch", "Count.", "--every", "2s", "--notify-on", "end")
        schedulers = [launch(workspace, "schedule", "serve") for _ in range(2)]
        try:
            wait_until((workspace / "runs").exists)
            assert "nothing will fire" not in cli("doctor").stdout
            owner = next(each for each in schedulers if psutil.Process(each.pid).children())
            (watchdog,) = psutil.Process(owner.pid).children()
            for process in (owner, watchdog, *watchdog.children()):
                process.kill()
            (workspace / "go").touch()
            wait_until(lambda: len(site.requests) == 3)
        finally:
            for each in schedulers:
                each.kill()
                each.communicate()
    told = [json.loads(each.body) for each in site.requests]
    assert [each["title"] for each in told] == ["Achieved: watch", "Retinue: watch", "Achieved: watch"]
    assert told[1]["message"] == "From 1 to 2."
    assert (workspace / "runs").read_text() == "run\nrun\n"
    assert [each["answer"] for each in shown(cli)["firings"]] == ["Now 2.", "There is 1 run."]
    assert "There is 1 run." not in server.criteria_requests[-1].text


def test_run_waits_for_the_verdict_and_keeps_to_what_the_month_has_left(cli, server):
    server.script = cast([respond("Looked.")])
    cli("schedule", "add", "watch", "Look.", "--every", "1d", "--verify", "checks", "--monthly-budget", "0.5")
    ran = cli("schedule", "run", "watch", "--json")
    record = json.loads(ran.stdout)
    assert (ran.returncode, record["answer"], record["settings"]["budget"]) == (3, "Looked.", "0.5")
    assert "Nobody is watching" in server.requests[0].text
    assert "unverified, 0.0000 USD" in cli("schedule", "show", "watch").stdout


def test_a_run_whose_next_call_might_pass_the_cap_is_skipped_and_does_not_pause_the_schedule(cli, server):
    price = ("--set", "price.input=3", "--set", "price.output=15")
    cli("schedule", "add", "watch", "Look.", "--every", "1d", "--monthly-budget", "0.001", *price)
    assert cli("schedule", "run", "watch").returncode == 4
    assert "Too little of its 0.001 USD" in cli("schedule", "run", "watch").stderr
    record = shown(cli)
    assert ([each["status"] for each in record["firings"]], record["paused"]) == (["skipped", "skipped"], False)


def test_a_run_does_not_start_without_its_secret(cli, monkeypatch, workspace):
    monkeypatch.setenv("SHOP_TOKEN", "a-secret-value")
    (workspace / "goal.md").write_text("Look.")
    cli("schedule", "add", "watch", "--file", "goal.md", "--every", "1d", "--secret", "SHOP_TOKEN")
    monkeypatch.delenv("SHOP_TOKEN")
    assert "lacks the secret SHOP_TOKEN" in cli("schedule", "run", "watch").stderr


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Stand-ins for the system's programs, so that no test touches the user's own timers."""
    (folder := tmp_path / "bin 50% $x").mkdir()
    crontab = (
        f'[ "$1" = - ] && exec cat > {tmp_path}/crontab\n'
        f"cat {tmp_path}/crontab 2>/dev/null || {{ echo no crontab for you >&2; exit 1; }}"
    )
    log = f'echo "$@" >> {tmp_path}/calls'
    for name, body in {"crontab": crontab, "systemctl": log, "launchctl": log}.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


def test_the_cron_line_runs_with_no_environment_and_leaves_the_users_own_lines(cli, system, home, server):
    assert "OPENAI_API_KEY" in cli("schedule", "install", "--with", "cron").stderr
    (system / "crontab").write_bytes(own := b"# caf\xe9\n0 1 * * * backup\n")
    for _ in range(2):
        cli("schedule", "install", "--with", "cron")
    (line,) = (system / "crontab").read_bytes().removeprefix(own).decode().splitlines()
    (home / "scheduler.timer").unlink()
    subprocess.run(["/bin/sh", "-c", line.removeprefix("* * * * * ")], env={}, check=True)
    assert "nothing will fire" not in cli("schedule", "add", "watch", "Look.", "--every", "1d").stderr
    cli("schedule", "uninstall", "--with", "cron")
    assert (system / "crontab").read_bytes() == own
    assert "nothing will fire" in cli("doctor").stdout


def test_systemd_and_launchd_let_a_run_outlive_the_look_that_started_it(cli, system, home):
    for kind in ("systemd", "launchd"):
        assert cli("schedule", "install", "--with", kind).returncode == 0
    (service,), (plist,) = system.glob(".config/systemd/user/*.service"), system.glob("Library/LaunchAgents/*")
    unit, job = service.read_text(), plistlib.loads(plist.read_bytes())
    assert "KillMode=process" in unit and f'"RETINUE_HOME={home}"' in unit and "bin 50%% $x" in unit
    assert job["AbandonProcessGroup"] and job["ProgramArguments"][-3:] == ["schedule", "serve", "--once"]
    assert f"--user enable --now {service.stem}.timer" in (system / "calls").read_text()
    for kind in ("systemd", "launchd"):
        cli("schedule", "uninstall", "--with", kind)
    assert not (service.exists() or plist.exists())

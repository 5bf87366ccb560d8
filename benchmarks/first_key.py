"""The time from starting the chat until its prompt shows a typed key, beside deepagents' `dcode`.

    uv venv --python 3.14 peer && uv pip install -p peer --compile-bytecode deepagents-code
    bwrap --dev-bind / / --unshare-net python benchmarks/first_key.py peer/bin/dcode

The two take turns, each in a pseudo-terminal with a home of its own and the same scripted model on loopback. The first
round is not counted. Keys are pressed only once the program has turned the terminal's own echo off.
"""

import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import click
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))
from scripted import ScriptedServer
from terminal import RETINUE, Terminal

KEY = "§"
PATIENCE = 120
POLL_SECONDS = 0.01
REPEAT_SECONDS = 0.2
"""The key is pressed again this often, in case a program drops those that come early."""
OFFLINE = {
    "RETINUE_EMBEDDINGS__MODEL": "none",
    "RETINUE_LEARN": "false",
    "OLLAMA_HOST": "none",
    **dict.fromkeys(("DEEPAGENTS_CODE_OFFLINE", "DEEPAGENTS_CODE_NO_UPDATE_CHECK"), "1"),
    **{f"DEEPAGENTS_CODE_{name}": "0" for name in ("ONBOARDING", "OLLAMA_DISCOVERY", "PLUGIN_AUTO_UPDATE")},
}


def start_once(command: tuple[str, ...], home: Path, url: str) -> dict[str, float]:
    """Return the seconds until a key is shown, and for Retinue also until the agent has loaded."""
    (workspace := home / "work").mkdir(parents=True, exist_ok=True)
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"} | OFFLINE
    env |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "sk-scripted-key"}
    began, pressed = time.monotonic(), 0.0
    with Terminal(workspace, env=env, program=command) as terminal:
        while KEY.encode() not in terminal.raw:
            if time.monotonic() - began > PATIENCE or terminal.process.poll() is not None:
                raise click.ClickException(f"{command[0]} showed no key. Its screen:\n{terminal.text}")
            if not terminal.echoes and time.monotonic() - pressed > REPEAT_SECONDS:
                terminal.press(KEY)
                pressed = time.monotonic()
            terminal.read(POLL_SECONDS)
        seconds = {"shows a key": time.monotonic() - began}
        if command == RETINUE:
            terminal.until(lambda: b"$0.00" in terminal.raw, PATIENCE)
            seconds["has loaded the agent"] = time.monotonic() - began
        started = psutil.Process(terminal.process.pid)
        for process in (*started.children(recursive=True), started):  # dcode's server would slow the next start
            with suppress(psutil.NoSuchProcess):
                process.kill()
    return seconds


@click.command(help=__doc__)
@click.argument("dcode", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rounds", type=click.IntRange(1), default=7, show_default=True)
def main(dcode: Path, rounds: int) -> None:
    commands = {"Retinue": RETINUE, "dcode": (str(dcode.absolute()), "--model", "openai:scripted")}
    times: defaultdict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ScriptedServer() as server:
        for _ in range(rounds + 1):
            for name, command in commands.items():
                for what, seconds in start_once(command, Path(folder, name), server.url).items():
                    times[f"{name} {what}"].append(seconds)
    medians = {what: statistics.median(counted) for what, (_, *counted) in times.items()}
    for what, (_, *counted) in times.items():
        click.echo(f"{what}: median {medians[what]:.2f} s, from {min(counted):.2f} to {max(counted):.2f}")
    ratio = medians["Retinue shows a key"] / medians["dcode shows a key"]
    click.echo(f"Ratio: {ratio:.2f}, where the target is under 0.5. Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

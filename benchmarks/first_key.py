"""The time from starting the chat until its prompt shows a typed key, beside deepagents' `dcode`.

    uv venv --python 3.14 peer && uv pip install -p peer --compile-bytecode deepagents-code
    bwrap --dev-bind / / --unshare-net python benchmarks/first_key.py peer/bin/dcode

The two take turns, each in a pseudo-terminal with a home of its own and the same scripted model on loopback. The first
round is not counted. A goal is then sent, to show that the keys were taken and how long the agent behind them needs.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))
from scripted import ScriptedServer
from terminal import RETINUE, Terminal

KEY = "§"
PATIENCE = 120
POLL_SECONDS = 0.01
REPEAT_SECONDS = 0.2
"""The key is pressed again this often, in case a program drops those that come early."""
BEFORE_ENTER_SECONDS = 0.3
"""Both programs take an Enter that comes at once after other keys for part of a paste."""
OFFLINE = {
    "RETINUE_EMBEDDINGS__MODEL": "none",
    "RETINUE_LEARN": "false",
    "OLLAMA_HOST": "none",
    **dict.fromkeys(("DEEPAGENTS_CODE_OFFLINE", "DEEPAGENTS_CODE_NO_UPDATE_CHECK"), "1"),
    **{f"DEEPAGENTS_CODE_{name}": "0" for name in ("ONBOARDING", "OLLAMA_DISCOVERY", "PLUGIN_AUTO_UPDATE")},
}


class Pages(dict):
    """Notes a request to the Responses API, which dcode uses and the scripted model does not serve."""

    responses_asked = False

    def get(self, path: str) -> object:
        self.responses_asked |= path == "/v1/responses"
        return super().get(path)


def start_once(command: tuple[str, ...], home: Path) -> tuple[float, float]:
    """Return the seconds until a key is shown, and until the model gets the goal."""
    (workspace := home / "work").mkdir(parents=True, exist_ok=True)
    with ScriptedServer() as server:
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"} | OFFLINE
        env |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-scripted-key"}
        server.pages = pages = Pages(server.pages)
        began, pressed = time.monotonic(), 0.0
        with Terminal(workspace, env=env, program=command) as terminal:
            while KEY.encode() not in terminal.raw:
                if time.monotonic() - began > PATIENCE or terminal.process.poll() is not None:
                    raise click.ClickException(f"{command[0]} showed no key. Its screen:\n{terminal.text}")
                if not terminal.echoes and time.monotonic() - pressed > REPEAT_SECONDS:
                    terminal.press(KEY)
                    pressed = time.monotonic()
                terminal.read(POLL_SECONDS)
            shown = time.monotonic()
            while time.monotonic() < shown + BEFORE_ENTER_SECONDS:
                terminal.read(POLL_SECONDS)
            terminal.press("\r")
            terminal.until(lambda: server.requests or pages.responses_asked, PATIENCE)
            return shown - began, time.monotonic() - began


def spread(seconds: tuple[float, ...]) -> str:
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


@click.command(help=__doc__)
@click.argument("dcode", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rounds", type=click.IntRange(1), default=7, show_default=True)
def main(dcode: Path, rounds: int) -> None:
    commands = {"Retinue": RETINUE, "dcode": (str(dcode.absolute()), "--model", "openai:scripted")}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for _ in range(rounds + 1):
            for name, command in commands.items():
                times[name].append(start_once(command, Path(folder, name)))
    click.echo("| | A key is shown | The model gets the goal |\n|---|---|---|")
    medians = []
    for name, measured in times.items():
        keys, goals = zip(*measured[1:], strict=True)
        medians.append((statistics.median(keys), statistics.median(goals)))
        click.echo(f"| {name} | {spread(keys)} | {spread(goals)} |")
    click.echo("| Ratio | {:.2f} | {:.2f} |".format(*(ours / theirs for ours, theirs in zip(*medians, strict=True))))
    click.echo(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
